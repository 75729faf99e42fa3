"""The archive: the handoffs in the folder, those in the ref and fetched ones, seen as one."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, KeysView
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import chain, count
from pathlib import Path

from handoff_tools.archive import ignoring
from handoff_tools.archive.branch import Branch
from handoff_tools.archive.fetched import Clone, Fetched, clones, handoffs_of
from handoff_tools.archive.listing import AT_HAND, Entries, Listing, Names
from handoff_tools.archive.ref import Ref, second_name
from handoff_tools.git import objects
from handoff_tools.git.objects import blob_id
from handoff_tools.handoffs import session_data
from handoff_tools.handoffs.header import (
    LARGEST_HANDOFF,
    Handoff,
    Header,
    handoff_names,
    minute_of,
    read_header,
)
from handoff_tools.project.places import ACTIVE, ARCHIVE, HANDOFF_DRAFT
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.system.text import unix_lines

_LONGEST_READ = 2_300_000  # characters that are briefed and searched: a full ledger's
_LARGEST_HELD = 2**15
_LFS_POINTER = b"version https://git-lfs"
_CLOCK_SLACK = timedelta(minutes=5)
_MINUTE = len("2026-01-15-10-30")


class Archive:
    """The archive at one moment. Without a git that works, it has no `ref` and no `branch`."""

    def __init__(
        self, project: Project, now: datetime, ref: Ref | None, branch: Branch | None
    ) -> None:
        self._project = project
        self._now = now
        self.ref = ref
        self.branch = branch
        self.folder = project.path(ARCHIVE)
        self._listing = Listing(project.work_tree_memory, "folder")
        self._own: list[Handoff] = []

    @property
    def in_folder(self) -> KeysView[str]:
        """The names of all handoffs on disk."""
        return self._on_disk.all.keys()

    def is_on_disk(self, name: str) -> bool:
        """Whether a name is one of them. For a recent one, that needs no list of them all."""
        return self._on_disk.get(name) is not None

    @cached_property
    def _on_disk(self) -> Names:
        version = self._version_of_folder() if self.ref else ""
        return self._listing.load(version, self._look_in_folder)

    def _look_in_folder(self) -> Entries:
        return dict.fromkeys(names_in(self.folder), "")

    def remember_names(self) -> None:
        """Spare later runs the listing of the ref and of the folder. Hold the lock."""
        if self.ref:
            self.ref.remember()
            version = self._version_of_folder()
            if version and self._listing.lacks(version, len(self.in_folder)):
                # Afresh, since git or the user may have changed the folder beside us.
                self._listing.store(version, self._look_in_folder())

    def _version_of_folder(self) -> str:
        """Empty on a disk that counts whole seconds, where two changes can look like one."""
        with suppress(OSError):
            facts = self.folder.stat()
            if facts.st_mtime_ns % 10**9:
                return f"{facts.st_ino}-{facts.st_mtime_ns}-{facts.st_ctime_ns}"
        return ""

    @property
    def in_ref(self) -> dict[str, str]:
        """The blob of each handoff in the ref."""
        return self.ref.blobs if self.ref else {}

    @cached_property
    def fetched(self) -> dict[str, Fetched]:
        """Other clones' handoffs that we lack. One whose name is taken gets a second name."""
        found: dict[str, Fetched] = {}
        git = self._project.git
        if not (git and self.ref and (others := clones(git))):
            return found
        known = set(self.in_ref.items())
        for clone in others:
            with suppress(GitError):  # one broken ref must not hide the rest
                for each in handoffs_of(git, clone, self._project.prefix):
                    other_name = second_name(each.name, each.blob)
                    if known & {(each.name, each.blob), (other_name, each.blob)} or self._is_file(
                        each
                    ):
                        continue
                    known.add((each.name, each.blob))
                    for name in each.name, other_name:
                        if not (name in found or name in self.in_ref or name in self.in_folder):
                            found[name] = each
                            break
        return found

    def _is_file(self, handoff: Fetched) -> bool:
        """Whether it has also come on the branch."""
        with suppress(OSError):
            if handoff.name in self.in_folder and (content := self._file(handoff.name)):
                return blob_id(content.replace(b"\r\n", b"\n"), handoff.blob) == handoff.blob
        return False

    @cached_property
    def names(self) -> list[str]:
        """Every name, sorted."""
        return sorted([*self.in_ref, *(self.in_folder - self.in_ref.keys()), *self.fetched])

    def has_name_like(self, name: str) -> bool:
        """Whether `find` has any to choose from. Only a path may hold a slash, unlike a branch."""
        is_branch = "/" in name and not name.endswith(".md") and ARCHIVE not in name
        return not is_branch and bool(self._matches(os.path.basename(name)))

    def _matches(self, name: str) -> list[str]:
        if name == "latest" and (batch := next(filter(None, self.newest_first()), None)):
            return [batch[0].name]
        matches = [known for known in self.names if known in (name, f"{name}.md")]
        matches = matches or [each for each in (name, f"{name}.md") if self.blob_of(each)]
        return matches or [known for known in self.names if known.startswith(name)]

    def find(self, name: str) -> str:
        """The handoff with this name, or the only one whose name starts so."""
        name = os.path.basename(name)
        matches = self._matches(name)
        if not matches:
            raise ContinuityError(f"No handoff is named {name!r}. `continuity log` lists them.")
        if len(matches) > 1:
            listed = ", ".join(matches if len(matches) < 7 else [matches[0], "…", *matches[-5:]])
            raise ContinuityError(
                f"{name!r} matches {len(matches)} handoffs: {listed}. Type more of the name."
            )
        return matches[0]

    def blob_of(self, name: str) -> str:
        """Git's blob for a name, or for the second name of one that a file hides."""
        if name in self.fetched:
            return self.fetched[name].blob
        if blob := self._blob_in_ref(name):
            return blob
        first = f"{name.rpartition('-')[0]}.md"
        blob = self._blob_in_ref(first)
        return blob if second_name(first, blob) == name else ""

    def _blob_in_ref(self, name: str) -> str:
        return (self.ref and self.ref.names.get(name)) or ""

    def hidden_by(self, name: str, content: bytes) -> str:
        """The second name of a handoff in the ref whose own name this other content has taken."""
        blob = self._blob_in_ref(name)
        is_taken = self.ref and blob and not self.ref.is_same(name, content)
        return second_name(name, blob) if is_taken else ""

    def is_edited(self, name: str) -> bool:
        """Whether a file in the folder differs from the handoff that the ref has by its name."""
        content = self._file(name) if name in self.in_folder else None
        return bool(content and self.hidden_by(name, content))

    def contents(self, names: list[str]) -> Iterator[tuple[str, bytes | ContinuityError]]:
        """The bytes of each handoff, or why it cannot be read."""
        on_disk = set(filter(self.is_on_disk, names))
        ids = [self.blob_of(name) for name in names if name not in on_disk]
        blobs = (
            objects.contents(self._project.git, ids, LARGEST_HANDOFF)
            if self._project.git
            else iter(())
        )
        for name in names:
            try:
                content = self._file(name) if name in on_disk else next(blobs)
                yield name, self._checked(name, content)
            except OSError as error:
                yield name, ContinuityError(explain(error))

    def _file(self, name: str) -> bytes | None:
        with open(f"{self.folder}/{name}", "rb", buffering=0) as file:
            return file.read() if os.fstat(file.fileno()).st_size <= LARGEST_HANDOFF else None

    def _checked(self, name: str, content: bytes | None) -> bytes | ContinuityError:
        if content is None:
            advice = (
                "Its writer can erase it" if name in self.fetched else "Move it out of the archive"
            )
            return ContinuityError(f"{name} is over the limit of 8 MiB. {advice}.")
        looks_plain = content.lstrip(b"\xef\xbb\xbf \r\n").startswith((b"---\n", b"---\r", b"#"))
        is_sealed = not looks_plain and self.branch and self.branch.filter
        if is_sealed or content.startswith((_LFS_POINTER, b"\0")):
            return ContinuityError(f"{name} is encrypted or a pointer. Unlock or fetch it first.")
        if holds_forgotten(self._project, content):
            return ContinuityError(f"{name} holds forgotten text. Run `continuity forget` again.")
        return content

    def read(self, name: str, whole: bool = False) -> Handoff:
        """One handoff."""
        return handoff_from(*next(self.contents([name])), whole)

    def readable(self, names: list[str]) -> list[Handoff]:
        """Those of these handoffs that can be read, and any that their files hide."""
        found: list[Handoff] = []
        hidden: list[str] = []
        for name, content in self.contents(names):
            with suppress(ContinuityError):
                handoff = handoff_from(name, content)
                if len(handoff.text) > _LARGEST_HELD:
                    handoff = handoff._replace(source=partial(self._text_of, name))
                found.append(handoff)
            if self.is_on_disk(name) and isinstance(content, bytes):
                hidden += filter(None, [self.hidden_by(name, content)])
        return found + (self.readable(hidden) if hidden else [])

    def _text_of(self, name: str) -> str:
        return self.read(name).text

    def recent_names(self, most: int) -> list[str]:
        """The latest names of this clone and of each other, sorted, so that none crowds one out.

        A teammate's clone gets a tenth of `most`, unless its handoffs are the latest of all.
        """
        if not self.fetched:
            return self._latest_names(most)
        sources: dict[Clone | None, list[str]] = {}
        for name in self.names:
            each = self.fetched.get(name)
            sources.setdefault(each.clone if each else None, []).append(name)
        recent = set(self.names[-most:])
        git = self._project.git
        for clone, names in sources.items():
            is_teammates = clone and git and not clone.is_users(git)
            recent.update(names[-(most // 10 if is_teammates else most) :])
        return sorted(recent)

    def _latest_names(self, most: int) -> list[str]:
        stores = [self._on_disk, self.ref.names] if self.ref else [self._on_disk]
        listed = chain(*(store.at_least_latest(most) for store in stores), self.fetched)
        return sorted(dict.fromkeys(listed))[-most:]

    def newest_first(self, names: list[str] | None = None) -> Iterator[list[Handoff]]:
        """All handoffs, or those with these sorted names, in order and in growing batches.

        Any dated in the future come last.
        """
        latest = self._latest_names(AT_HAND) if names is None else names
        present = minute_of(self._now + _CLOCK_SLACK) + "~"
        if names is None and len(latest) == AT_HAND:  # few callers go on to the older ones
            edge = min(latest[0][:_MINUTE] + "~", present)
            yield from self._batches(_between(latest, edge, present))
            names = self.names
            yield from self._batches(_between(names, "", edge))
        else:
            names = latest
            yield from self._batches(_between(names, "", present))
        yield from self._batches(names[bisect_right(names, present) :])

    def _batches(self, names: list[str]) -> Iterator[list[Handoff]]:
        end = len(names)
        size = 4
        while end:
            # Names do not sort within their minute, so a batch takes whole minutes.
            start = bisect_left(names, names[max(0, end - size)][:_MINUTE])
            yield sorted(self.readable(names[start:end]), key=Handoff.order, reverse=True)
            end = start
            # A batch of pruned ones starts git. Any other only risks being read for nothing.
            size = min(2 * size, 32 if self.is_on_disk(names[start]) else 500)

    def own(self) -> Iterator[Handoff]:
        """This work tree's handoffs, the latest first. Only as many are read as are asked for."""
        for position in count():
            if position == len(self._own):
                if not (handoff := next(self._unread_own, None)):
                    return
                self._own.append(handoff)
            yield self._own[position]

    @cached_property
    def _unread_own(self) -> Iterator[Handoff]:
        def search() -> Iterator[Handoff]:
            for batch in self.newest_first():
                # A fetched header can claim any work tree.
                ours = [h for h in batch if self.is_own(h.header) and h.name not in self.fetched]
                # Among them the sequence alone counts, since the clock may have been set back.
                yield from sorted(ours, key=lambda handoff: -handoff.header.sequence)
                if any(handoff.header.sequence == 1 for handoff in ours):
                    return

        return search() if self._project.identity.has_history else iter(())

    def is_own(self, header: Header) -> bool:
        """Whether this work tree wrote a handoff."""
        return self._project.identity.has_written(header.worktree, header.sequence)

    def add(self, header: Header, text: str, mark: str) -> Path:
        """Write a new handoff under a name that neither the folder nor the ref has.

        Every handoff passes here, under the lock, so this is where forgotten text is stopped.
        """
        text = _without_forgotten(self._project, text)
        stem = f"{minute_of(self._now)}-{header.trigger}{mark}"
        names = (f"{stem}-{number}.md" if number > 1 else f"{stem}.md" for number in count(1))
        name = next(
            n for n in names if n not in self.in_ref and not os.path.lexists(self.folder / n)
        )
        ignoring.hide_trigger(self._project, header.trigger)
        next(self.own(), None)  # settle the search before the new name can turn up in it
        self.put(name, text.encode(errors="replace"))
        self._own.insert(0, Handoff(name, header, text))
        return self.folder / name

    def put(self, name: str, content: bytes) -> None:
        """Write a file into the folder."""
        files.write(self.folder / name, content, self._project.path(ACTIVE) / HANDOFF_DRAFT)
        self._on_disk.all[name] = ""
        vars(self).pop("names", None)
        if name in vars(self).get("fetched", ()):  # that one now goes by its second name
            other = self.fetched.pop(name)
            self.fetched[second_name(name, other.blob)] = other


def holds_forgotten(project: Project, content: bytes) -> bool:
    """Whether a handoff's file holds any text that `forget` keeps out."""
    return bool(project.forgotten) and project.forgotten.are_in(session_data.readable(content))


def _without_forgotten(project: Project, text: str) -> str:
    """Its parts are redacted already, but putting them together can form a text anew."""
    if not holds_forgotten(project, text.encode(errors="replace")):
        return text
    text = session_data.redacted(text, project.forgotten.redact)
    if holds_forgotten(project, text.encode(errors="replace")):
        raise ContinuityError(
            "No handoff was written: `forget` keeps out a text that is part of a handoff's format. "
            "docs/privacy.md says how to take that back."
        )
    return text


def _between(names: list[str], after: str, last: str) -> list[str]:
    return names[bisect_right(names, after) : bisect_right(names, last)]


def names_in(folder: Path) -> set[str]:
    """The handoffs in a folder. A symlink is none: it could lead anywhere."""
    if not folder.is_dir():
        return set()
    with os.scandir(folder) as entries:
        return handoff_names([e.name for e in entries if e.is_file(follow_symlinks=False)])


def handoff_from(name: str, content: bytes | ContinuityError, whole: bool = False) -> Handoff:
    """A handoff, from what `Archive.contents` gives."""
    text = text_from(name, content)
    if len(text) > _LONGEST_READ and not whole:
        parts = session_data.split(text)
        text = parts.prose[:_LONGEST_READ] + parts.data[:_LONGEST_READ]
    return Handoff(name, read_header(name, text), text)


def text_from(name: str, content: bytes | ContinuityError) -> str:
    """Its text alone."""
    if isinstance(content, ContinuityError):
        raise content
    return unix_lines(files.decode(content, name))
