"""`refs/continuity/handoffs`: every handoff, for good. Only `forget` takes from it."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from handoff_tools.archive.ref_names import REF
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import date_in, read_header
from handoff_tools.system.errors import GitError
from handoff_tools.system.text import count

_ATTEMPTS = 5
_LARGEST_COMMIT = 16 * 2**20  # of content, held in memory
_ABANDONED_AFTER = 60  # seconds


class Ref:
    """One project's part of the ref. Make one only while holding the archive's lock to add."""

    def __init__(self, git: Git, prefix: str) -> None:
        self._git, self._prefix = git, prefix
        self._read()

    def _read(self) -> None:
        self.tip, self.head = self._git.resolve(REF, "HEAD")
        vars(self).pop("blobs", None)

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The blob of each handoff, by name."""
        listing = self._git.run("ls-tree", "-r", "-z", self.tip) if self.tip else ""
        entry = rf" blob ([^\t]+)\t{re.escape(self._prefix)}(?:\d\d\d\d-\d\d|undated)/([^\0]+)"
        return {name: id for id, name in re.findall(entry, listing) if "/" not in name}

    def is_same(self, name: str, content: bytes) -> bool:
        """Whether it holds this content under this name. A checkout may change line ends."""
        forms = content, content.replace(b"\r\n", b"\n")
        return any(self.blobs.get(name) == blob_id(form, self.tip) for form in forms)

    def add(self, handoffs: Iterable[tuple[str, bytes]], now: datetime) -> str:
        """Commit those that it does not hold. The last commit, or empty if it holds them all."""
        batch, size, commit = {}, 0, ""
        for name, content in handoffs:
            if self._place_for(name, content):
                batch[name], size = content, size + len(content)
            if size > _LARGEST_COMMIT:
                commit, batch, size = self._add(batch, now), {}, 0
        return self._add(batch, now) or commit

    def _add(self, handoffs: dict[str, bytes], now: datetime) -> str:
        for attempt in range(1, _ATTEMPTS + 1):
            places = ((self._place_for(name, data), data) for name, data in handoffs.items())
            new = {name: data for name, data in places if name}
            if not new:
                break
            self._clear_abandoned_lock(now)
            changes = {self._path(name, data): data for name, data in new.items()}
            commit = self._git.make_commit(self.tip, changes, describe(list(new)))
            try:
                self._git.run("update-ref", "--no-deref", REF, commit, self.tip)
            except GitError:  # someone else has moved the ref, or holds its lock
                if attempt == _ATTEMPTS:
                    raise
                self._read()
                continue
            self.tip = commit
            self.blobs |= {name: blob_id(data, commit) for name, data in new.items()}
            return commit
        return ""

    def _place_for(self, name: str, content: bytes) -> str | None:
        """The name to commit under. Other content of a taken name is kept beside it."""
        if name not in self.blobs:
            return name
        if self.is_same(name, content):
            return None
        twin = twin_name(name, id := blob_id(content, self.tip))
        return None if self.blobs.get(twin) == id else twin

    def _path(self, name: str, content: bytes) -> str:
        date = date_in(name) or read_header(name, content.decode(errors="replace")).date
        return f"{self._prefix}{date.isoformat()[:7] if date else 'undated'}/{name}"

    def _clear_abandoned_lock(self, now: datetime) -> None:
        """Of all git's locks only this one is ours, and it would block every later commit."""
        lock = self._git.common_dir / f"{REF}.lock"
        with suppress(OSError):
            if abs(now.timestamp() - lock.stat().st_mtime) > _ABANDONED_AFTER:
                lock.unlink()


def twin_name(name: str, blob: str) -> str:
    """The name by which one of two handoffs with the same name is told from the other."""
    return f"{name.removesuffix('.md')}-{blob[:8]}.md"


def describe(names: list[str]) -> str:
    """What a commit of these handoffs is called."""
    return f"add {names[0] if len(names) == 1 else count(len(names), 'handoff')}"


def blob_id(content: bytes, like: str) -> str:
    """Git's id for `content`, in a repository whose ids look `like` this one."""
    algorithm = "sha256" if len(like) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest()
