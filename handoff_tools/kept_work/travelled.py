"""The versions of uncommitted files that a work tree has published, or taken from another clone.

A clone publishes which versions it has taken. So we can tell its later version of our file, which
may replace ours, from one that was written beside ours.
"""

import hashlib
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import Clone
from handoff_tools.git.objects import TreeEntry
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.disk import Disk
from handoff_tools.project.project import Project
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record

_REMEMBERED_FOR = timedelta(days=30)  # once a file has no changes
_PATH_IN_KEY = 8  # characters


class _Version(NamedTuple):
    entry: TreeEntry | None  # None for a deletion
    date: datetime  # of the first copy that had it
    source: str = ""  # the id of the clone that it was taken from


class _Travelled(Record):
    versions: dict[str, list[_Version]] = {}  # by path, the latest last
    inherited: list[str] = []  # keys of what the sources had taken in their turn


class Lineage:
    """How a work tree's files stand to those that another clone had at a `date`."""

    def __init__(self, project: Project, clone: Clone, date: datetime) -> None:
        git = copies.git_of(project)
        record = _file(project).load()
        self._versions = record.versions
        self._inherited = set(record.inherited)
        self._taken_there = fetched.taken_by(git, clone)
        self._is_users = clone.is_users(git)
        self._disk = Disk(git)
        self._clone = clone
        self._date = date

    def has_had(self, path: str, entry: TreeEntry | None) -> bool:
        """Whether this work tree has had a version, or one that was built on it."""
        is_known = any(each.entry == entry for each in self._versions.get(path, []))
        return is_known or _key(path, entry) in self._inherited

    def may_replace(self, path: str) -> bool:
        """Whether a file is as it last travelled, and the other clone is further with it."""
        if not (last := self._as_it_travelled(path)):
            return False
        if _key(path, last.entry) in self._taken_there:
            return True
        # If it has never taken anything of ours, as format 2 does not say, the dates must do.
        return last.date <= self._date and (bool(last.source) or not self._has_taken_ours)

    def shared(self) -> list[str]:
        """The files that are as the other clone has had them too, before that date."""
        versions = ((path, self._as_it_travelled(path)) for path in self._versions)
        return [
            path
            for path, last in versions
            if last and last.date < self._date
            if last.source == self._clone.id or _key(path, last.entry) in self._taken_there
        ]

    def _as_it_travelled(self, path: str) -> _Version | None:
        """A teammate's version never takes the place of the user's."""
        known = self._versions.get(path) if self._is_users else None
        return known[-1] if known and self._disk.holds(path, known[-1].entry) else None

    @cached_property
    def _has_taken_ours(self) -> bool:
        ours = (_key(path, each.entry) for path, known in self._versions.items() for each in known)
        return not self._taken_there.isdisjoint(ours)


def taken(project: Project) -> set[str]:
    """The key of each version that a work tree has taken, to be published."""
    record = _file(project).load()
    versions = record.versions.items()
    keys = {_key(path, each.entry) for path, known in versions for each in known if each.source}
    return keys.union(record.inherited)


def note_published(project: Project, copy: Copy) -> None:
    """Remember that the files of one of a work tree's copies have travelled."""
    changes = copies.changes_in(copy, project)
    _note(project, {change.path: _Version(change.after, copy.date) for change in changes}, set())


def note_taken(project: Project, copy: Copy) -> None:
    """The same for those files of a fetched copy that are now on disk as it has them."""
    if not (clone := copy.clone):
        return
    git = copies.git_of(project)
    disk = Disk(git)
    here = (c for c in copies.changes_in(copy, project) if disk.holds(c.path, c.after))
    versions = {change.path: _Version(change.after, copy.date, clone.id) for change in here}
    _note(project, versions, _of_paths(fetched.taken_by(git, clone), list(versions)))


def _note(project: Project, new: dict[str, _Version], inherited: set[str]) -> None:
    if not new:
        return
    record = _file(project).load()
    oldest = max(each.date for each in new.values()).timestamp() - _REMEMBERED_FOR.total_seconds()
    record.versions = {
        path: known
        for path, known in record.versions.items()
        if path in new or (known and known[-1].date.timestamp() > oldest)
    }
    for path, version in new.items():
        known = record.versions.setdefault(path, [])
        if not known or known[-1].entry != version.entry:
            known.append(version)
        elif version.source:
            known[-1] = known[-1]._replace(source=version.source)
    record.inherited = sorted(_of_paths(inherited.union(record.inherited), list(record.versions)))
    _file(project).try_to_store(record)


def _key(path: str, entry: TreeEntry | None) -> str:
    """It starts with a part for the path alone, and gives away neither that nor the content."""
    return _hash(path)[:_PATH_IN_KEY] + _hash(f"{path} {entry and tuple(entry)}")[:12]


def _of_paths(keys: set[str], paths: list[str]) -> set[str]:
    starts = {_hash(path)[:_PATH_IN_KEY] for path in paths}
    return {key for key in keys if key[:_PATH_IN_KEY] in starts}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _file(project: Project) -> RecordFile[_Travelled]:
    return RecordFile(project.work_tree_memory, "work/travelled", _Travelled)
