"""The versions of uncommitted files that a work tree has published, or taken from another clone.

A clone publishes which versions it has taken, and which changes it has undone. So we can tell its
later version of our file, which may replace ours, from one that was written beside ours. Files are
named there by keys, which give away neither a path nor a content.
"""

import hashlib
import json
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import Clone
from handoff_tools.git import history
from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.disk import Disk, uncommitted_among
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import from_json, to_json
from handoff_tools.view import WorkTreeView

_REMEMBERED_FOR = timedelta(days=30)  # once a file has no changes
_PATH_IN_KEY = 8  # characters


class _Version(NamedTuple):
    entry: TreeEntry | None  # None for a deletion
    date: datetime  # of the first copy that had it, or of the latest that it was taken from
    branch: str
    source: str = ""  # the id of the clone that it was taken from


class _Travelled(Record):
    versions: dict[str, list[_Version]] = {}  # by path, the latest last
    inherited: dict[str, float] = {}  # what the sources had taken in their turn


class _Published(Record):
    taken: dict[str, float] = {}  # the date of the copy that each version was taken from
    undone: list[str] = []  # the files of a branch that have travelled, and have no changes now


class Lineage:
    """How a work tree's files stand to those that another clone had at a `date`."""

    def __init__(self, project: Project, clone: Clone, date: datetime) -> None:
        git = copies.git_of(project)
        self._ours = _file(project).load()
        self._theirs = _published_by(git, clone)
        self._is_users = clone.is_users(git)
        self._disk = Disk(git)
        self._clone = clone
        self._date = date

    def has_had(self, path: str, entry: TreeEntry | None) -> bool:
        """Whether this work tree has had a version, or one that was built on it."""
        is_known = any(each.entry == entry for each in self._ours.versions.get(path, []))
        return is_known or _key(path, entry) in self._ours.inherited

    def may_replace(self, path: str, entry: TreeEntry | None) -> bool:
        """Whether a file is as it last travelled, and the other clone's version is further."""
        if not (last := self._as_it_travelled(path)):
            return False
        if self._was_theirs_too(path, last):
            return True
        if self._theirs.taken or last.source:
            return False
        # Format 2 does not say what it has taken, nor does a clone that publishes no work.
        return last.date <= self._date and not self.has_had(path, entry)

    def undone_there(self, branch: str) -> list[str]:
        """The files whose changes the other clone has had too, and no longer has on a branch."""
        undone = set(self._theirs.undone)
        paths = (path for path in self._ours.versions if _key_on(branch, path) in undone)
        lasts = ((path, self._as_it_travelled(path)) for path in paths)
        return [path for path, last in lasts if last and self._was_theirs_too(path, last)]

    def _was_theirs_too(self, path: str, version: _Version) -> bool:
        if version.source == self._clone.id:
            return version.date <= self._date
        taken_at = self._theirs.taken.get(_key(path, version.entry))
        if taken_at is None:
            return False
        # If we have gone back to a version, what it has taken was the earlier time of it.
        return bool(version.source) or taken_at >= version.date.timestamp()

    def _as_it_travelled(self, path: str) -> _Version | None:
        """A teammate's version never takes the place of the user's."""
        known = self._ours.versions.get(path) if self._is_users else None
        return known[-1] if known and self._disk.holds(path, known[-1].entry) else None


def to_publish(views: list[WorkTreeView]) -> bytes:
    """What these work trees have taken and undone, as a file; empty if there is nothing to say."""
    published = _Published()
    for view in views:
        record = _file(view.project).load()
        published.taken |= record.inherited
        for path, known in record.versions.items():
            published.taken |= {_key(path, v.entry): v.date.timestamp() for v in known if v.source}
        published.undone += [_key_on(view.branch_name, path) for path in _undone(record, view)]
    if not (published.taken or published.undone):
        return b""
    return json.dumps(to_json(published), sort_keys=True).encode()


def _undone(record: _Travelled, view: WorkTreeView) -> list[str]:
    """The files that are as HEAD has them, and whose changes were not put aside or left behind."""
    git = copies.git_of(view.project)
    last = {path: known[-1] for path, known in record.versions.items() if known}
    paths = [path for path, version in last.items() if version.branch == view.branch_name]
    if not (clean := sorted(set(paths) - uncommitted_among(git, paths))):
        return []
    stashed = history.stashed_versions(git, clean, history.stashes(git) if view.stash else [])
    return sorted(set(clean) - {version.path for version in stashed})


def note_published(project: Project, copy: Copy) -> None:
    """Remember that the files of one of a work tree's copies have travelled."""
    changes = copies.changes_in(copy, project)
    _note(project, {c.path: _Version(c.after, copy.date, copy.about.branch) for c in changes}, {})


def note_taken(project: Project, copy: Copy) -> None:
    """The same for those files of a fetched copy that are now on disk as it has them."""
    if not (clone := copy.clone):
        return
    git = copies.git_of(project)
    disk = Disk(git)
    here = (c for c in copies.changes_in(copy, project) if disk.holds(c.path, c.after))
    versions = {c.path: _Version(c.after, copy.date, copy.about.branch, clone.id) for c in here}
    _note(project, versions, _of_paths(_published_by(git, clone).taken, list(versions)))


def _note(project: Project, new: dict[str, _Version], inherited: dict[str, float]) -> None:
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
        else:
            known[-1] = version if version.source else known[-1]._replace(branch=version.branch)
    record.inherited = _of_paths(record.inherited | inherited, list(record.versions))
    _file(project).try_to_store(record)


def _published_by(git: Git, clone: Clone) -> _Published:
    with suppress(ValueError, RecursionError):
        return from_json(_Published, json.loads(fetched.lineage_of(git, clone)))
    return _Published()


def _key(path: str, entry: TreeEntry | None) -> str:
    """That of a version. It starts with a part for the path alone."""
    return _hash(path)[:_PATH_IN_KEY] + _hash(f"{path} {entry and tuple(entry)}")[:12]


def _key_on(branch: str, path: str) -> str:
    return _hash(f"{branch} {path}")[:16]


def _of_paths(keys: dict[str, float], paths: list[str]) -> dict[str, float]:
    starts = {_hash(path)[:_PATH_IN_KEY] for path in paths}
    return {key: date for key, date in keys.items() if key[:_PATH_IN_KEY] in starts}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _file(project: Project) -> RecordFile[_Travelled]:
    return RecordFile(project.work_tree_memory, "work/travelled", _Travelled)
