"""Reads what differs from HEAD, without touching the index, the stash or any file.

A file is read only if it has changed since the last look.
"""

import time
from typing import NamedTuple

from handoff_tools.git import checkout, index, objects
from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, ever_ignored, limits
from handoff_tools.kept_work.copies import AFTER, Contents, Copy, KeptFile, Notes
from handoff_tools.kept_work.disk import Disk, Facts
from handoff_tools.kept_work.limits import Crowds, LeftOut, Reason
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

_COARSEST_CLOCK = 2  # seconds within which a file can change again, and keep its times
_MOST_TRIED = 50  # copies, in the search for a work tree's latest


class LastLook(Record):
    """What a work tree's last look has found."""

    at: float = 0
    copy: str = ""  # the latest one, which has the files with these signatures
    signatures: dict[str, str] = {}
    was_clean: bool = False


class Look(NamedTuple):
    """What is uncommitted. `ignored` has files, and folders with a slash at the end."""

    contents: Contents
    ignored: list[str]
    latest: Copy | None  # of the work tree's copies so far
    follows_clean: bool
    at: float
    signatures: dict[str, str]

    @property
    def left_out(self) -> LeftOut:
        """What a copy cannot hold."""
        return self.contents.notes.left_out

    @property
    def is_clean(self) -> bool:
        """Whether nothing differs from HEAD."""
        return not (self.contents.changes or self.left_out)


def look_at(project: Project, takes_backlog: bool = False) -> Look:
    """Tracked changes, and untracked files that git does not ignore.

    The backlog is what an earlier copy had no room for. Else a heap of data would flow into
    `.git`, 50 MiB at each snapshot.
    """
    git = copies.git_of(project)
    started = time.time()
    last = _file(project).load()
    if not (latest := copies.named(git, last.copy)):
        last = LastLook()
        latest = _latest_copy(project)
    reader = _Reader(project, last, latest, takes_backlog)
    found = index.differences(git, project.users_files)
    overlooked = _overlooked(git, project, reader.disk)
    in_head = overlooked | found.in_head
    left_out = dict.fromkeys(_strangers_among(found.repositories, project), Reason.REPOSITORY)
    tracked = reader.disk.smallest_first([path for path in in_head if path not in found.untracked])
    untracked, crowded_out = _untracked_that_fit(found.untracked, reader.disk)
    paths = tracked + untracked
    left_out |= crowded_out | limits.behind_filters(git, paths)
    changes = []
    for path in (path for path in paths if path not in left_out):
        change = reader.change_of(path, in_head[path])
        if isinstance(change, Reason):
            left_out[path] = change
        elif change.after != change.before:
            changes.append(change)
    changes.sort()
    notes = Notes(
        left_out=dict(sorted(left_out.items())),
        overlooked=[change.path for change in changes if change.path in overlooked],
        merged=_as_merged(git, found.staged, changes, reader),
    )
    contents = Contents(changes, notes, reader.blobs.values())
    return Look(contents, found.ignored, latest, last.was_clean, started, reader.signatures)


def remember(project: Project, look: Look, copy: str) -> None:
    """Note a look, once `copy` is the work tree's latest."""
    last = LastLook(at=look.at, copy=copy, signatures=look.signatures, was_clean=look.is_clean)
    _file(project).try_to_store(last)
    ever_ignored.note(project, look.ignored)


def was_last_clean(project: Project) -> bool:
    """Whether a look has found nothing uncommitted since the work tree's latest copy."""
    return _file(project).load().was_clean


def present_copy(project: Project) -> Copy | None:
    """A work tree's latest copy, unless nothing has been uncommitted since."""
    last = _file(project).load()
    if last.was_clean:
        return None
    return copies.named(copies.git_of(project), last.copy) or _latest_copy(project)


def _file(project: Project) -> RecordFile[LastLook]:
    return RecordFile(project.work_tree_memory, "work/last-look", LastLook, durable=False)


def _latest_copy(project: Project) -> Copy | None:
    found = copies.of_clone(copies.git_of(project), _MOST_TRIED) if project.identity.id else []
    for copy in found:
        is_ours = copies.was_made_here(copy, project) and copy.about.project == project.prefix
        if is_ours and copy.is_of_work_tree:
            return copy
    return None


def _overlooked(git: Git, project: Project, disk: Disk) -> dict[str, TreeEntry | None]:
    """HEAD's entry for each file that `git status` does not look at."""
    paths = index.overlooked(git, project.users_files)
    if git.may_be_sparse:  # there a missing file is no deletion
        paths = list(filter(disk.exists, paths))
    in_head = objects.files_in(git, "HEAD", paths) if paths else {}
    return {path: entry for path, entry in in_head.items() if entry.mode in copies.FILE_MODES}


def _as_merged(git: Git, staged: set[str], changes: list[KeptFile], reader: "_Reader") -> list[str]:
    """The files that are as a merge under way has left them, conflict marks and all."""
    if not (stopped := checkout.merge_stopped_at(git)):
        return []
    paths = staged - reader.unmerged_before(changes)
    return sorted(path for path in paths if (f := reader.disk.facts(path)) and f.changed <= stopped)


def _strangers_among(repositories: list[str], project: Project) -> list[str]:
    """Those that are no work trees of this repository, which make copies of their own."""
    top = copies.git_of(project).top
    siblings = project.tree.siblings() if project.tree and repositories else []
    return [path for path in repositories if str(top / path) not in siblings]


def _untracked_that_fit(untracked: set[str], disk: Disk) -> tuple[list[str], LeftOut]:
    """Those that a copy may take, in the order in which they get room, and the others."""
    crowds = Crowds(untracked)
    by_depth: dict[int, list[str]] = {}
    for path in untracked:
        by_depth.setdefault(crowds.depth_of(path), []).append(path)
    ordered: list[str] = []
    for _, paths in sorted(by_depth.items()):
        ordered += disk.smallest_first(paths) if len(ordered) < limits.MOST_UNTRACKED else paths
    others = map(crowds.name_for, ordered[limits.MOST_UNTRACKED :])
    return ordered[: limits.MOST_UNTRACKED], dict.fromkeys(others, Reason.CROWDED)


class _Reader:
    """Reads files until a copy's room is used up."""

    def __init__(
        self, project: Project, last: LastLook, latest: Copy | None, takes_backlog: bool
    ) -> None:
        git = copies.git_of(project)
        self.disk = Disk(git)
        self.blobs: dict[str, bytes] = {}  # new content, by its id
        self.signatures: dict[str, str] = {}
        self._forgotten = project.forgotten
        self._last = last
        self._kept = copies.side_of(git, latest, AFTER) if latest else {}
        self._kept_ids = {entry.id for entry in self._kept.values()}
        self._notes = copies.notes_of(git, [latest])[0] if latest else Notes()
        self._takes_backlog = takes_backlog
        self._room = limits.MOST_NEW_CONTENT

    def change_of(self, path: str, before: TreeEntry | None) -> KeptFile | Reason:
        try:
            if not (facts := self.disk.facts(path)):
                return KeptFile(path, before, None)
            self.signatures[path] = facts.signature
            blob = self._blob_of(path, facts, before)
        except FileNotFoundError:  # since a moment ago
            return KeptFile(path, before, None)
        except OSError:
            return Reason.UNREADABLE
        if isinstance(blob, Reason):
            return blob
        return KeptFile(path, before, TreeEntry(facts.mode, blob), facts.permissions)

    def unmerged_before(self, changes: list[KeptFile]) -> set[str]:
        """The files that the latest copy has just so, and not as a merge had written them."""
        same = {each.path for each in changes if each.after == self._kept.get(each.path)}
        return same.difference(self._notes.merged)

    def _blob_of(self, path: str, facts: Facts, before: TreeEntry | None) -> str | Reason:
        if facts.size > limits.LARGEST_FILE:
            return Reason.LARGE
        if facts.signature == self._last.signatures.get(path):
            if path in self._kept and facts.changed < self._last.at - _COARSEST_CLOCK:
                return self._kept[path].id
            if self._notes.left_out.get(path) is Reason.NO_ROOM and not self._takes_backlog:
                return Reason.NO_ROOM
        if facts.size > self._room and path not in self._kept:  # known without reading it
            return Reason.NO_ROOM
        content = self.disk.read(path)
        id = self.disk.id_of(content)
        if id in self._kept_ids or id in self.blobs or (before and id == before.id):
            return id
        return self._why_not(content) or self._take(id, content)

    def _why_not(self, content: bytes) -> Reason | None:
        if len(content) > limits.LARGEST_FILE:  # it has just grown
            return Reason.LARGE
        if len(content) > self._room:
            return Reason.NO_ROOM
        return Reason.FORGOTTEN if self._forgotten.are_in(content) else None

    def _take(self, id: str, content: bytes) -> str:
        self.blobs[id] = content
        self._room -= len(content)
        return id
