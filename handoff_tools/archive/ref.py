"""`refs/continuity/handoffs`: every handoff, for good. Only `forget` takes from it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from handoff_tools.archive.listing import Listing, Names
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import objects, refs
from handoff_tools.git.objects import blob_id
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import date_in, read_header
from handoff_tools.system.errors import GitError
from handoff_tools.system.text import count

MONTH = r"(?:\d\d\d\d-\d\d|undated)"  # the name of a folder in the ref
_ATTEMPTS = 5
_LARGEST_COMMIT = 16 * 2**20  # of content, held in memory
_ABANDONED_AFTER = 60  # seconds


class Ref:
    """One project's part of the ref. Make one only while holding the archive's lock to add."""

    def __init__(self, git: Git, prefix: str, tip: str, listing: Listing) -> None:
        self._listing = listing
        self._git = git
        self._prefix = prefix
        self.tip = tip

    @cached_property
    def names(self) -> Names:
        """Those of its handoffs, each with its blob."""
        return self._listing.load(self.tip, self._blobs_by_git)

    @property
    def blobs(self) -> dict[str, str]:
        """The blob of every handoff, by name."""
        return self.names.all

    def _blobs_by_git(self) -> dict[str, str]:
        folders = re.escape(self._prefix) + MONTH
        return objects.blobs_by_name(self._git, self.tip, folders) if self.tip else {}

    def remember(self) -> None:
        """Spare later runs the listing."""
        if self._listing.lacks(self.tip, len(self.blobs)):
            self._listing.store(self.tip, self.blobs)

    def is_same(self, name: str, content: bytes) -> bool:
        """Whether it holds this content under this name. A checkout may change line ends."""
        forms = content, content.replace(b"\r\n", b"\n")
        return any(self.names.get(name) == blob_id(form, self.tip) for form in forms)

    def add(self, handoffs: Iterable[tuple[str, bytes]], now: datetime) -> str:
        """Commit those that it does not hold. The last commit, or empty if it holds them all."""
        batch: dict[str, bytes] = {}
        size = 0
        commit = ""
        for name, content in handoffs:
            if self._place_for(name, content):
                batch[name] = content
                size += len(content)
            if size > _LARGEST_COMMIT:
                commit = self._add(batch, now)
                batch.clear()
                size = 0
        return self._add(batch, now) or commit

    def _add(self, handoffs: dict[str, bytes], now: datetime) -> str:
        for attempt in range(1, _ATTEMPTS + 1):
            places = ((self._place_for(name, data), data) for name, data in handoffs.items())
            new = {name: data for name, data in places if name}
            if not new:
                break
            self._clear_abandoned_lock(now)
            changes = {self._path(name, data): data for name, data in new.items()}
            commit = objects.make_commit(self._git, self.tip, changes, describe(list(new)))
            try:
                refs.move(self._git, REF, commit, self.tip)
            except GitError:  # someone else has moved the ref, or holds its lock
                if attempt == _ATTEMPTS:
                    raise
                (self.tip,) = self._git.resolve(REF)
                del self.names
                continue
            self.tip = commit
            self.blobs.update({name: blob_id(data, commit) for name, data in new.items()})
            return commit
        return ""

    def _place_for(self, name: str, content: bytes) -> str | None:
        """The name to commit under. Other content of a taken name is kept beside it."""
        if name not in self.blobs:
            return name
        if self.is_same(name, content):
            return None
        id = blob_id(content, self.tip)
        second = second_name(name, id)
        return None if self.blobs.get(second) == id else second

    def _path(self, name: str, content: bytes) -> str:
        date = date_in(name) or read_header(name, content.decode(errors="replace")).date
        return f"{self._prefix}{date.isoformat()[:7] if date else 'undated'}/{name}"

    def _clear_abandoned_lock(self, now: datetime) -> None:
        """Of all git's locks only this one is ours, and it would block every later commit."""
        lock = self._git.common_dir / f"{REF}.lock"
        with suppress(OSError):
            if abs(now.timestamp() - lock.stat().st_mtime) > _ABANDONED_AFTER:
                lock.unlink()


def second_name(name: str, blob: str) -> str:
    """The name by which one of two handoffs with the same name is told from the other."""
    return f"{name.removesuffix('.md')}-{blob[:8]}.md"


def describe(names: list[str]) -> str:
    """What a commit of these handoffs is called."""
    return f"add {names[0] if len(names) == 1 else count(len(names), 'handoff')}"
