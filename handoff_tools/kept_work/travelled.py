"""The versions of uncommitted files that a work tree has published, or taken from another clone.

A file that is still as it travelled holds no work of this side's that the other has not been sent.
So a later version from there may replace it.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.git.objects import TreeEntry
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import Copy, KeptFile
from handoff_tools.kept_work.disk import Disk
from handoff_tools.project.project import Project
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record

_MOST_VERSIONS = 10  # of one file
_REMEMBERED_FOR = timedelta(days=30)  # once a file has no changes


class _Version(NamedTuple):
    entry: TreeEntry | None  # None for a deletion
    date: datetime  # of the first copy that had it


class Travelled(Record):
    """Those of each file, the latest last."""

    versions: dict[str, list[_Version]] = {}

    def is_unchanged(self, path: str, disk: Disk) -> bool:
        """Whether a file is as it last travelled."""
        return path in self.versions and disk.holds(path, self.versions[path][-1].entry)

    def is_behind(self, path: str, entry: TreeEntry | None, copy: Copy) -> bool:
        """Whether what a copy has of a file is a version that this work tree has left behind."""
        known = self.versions.get(path, [])
        return any(each.entry == entry or each.date > copy.date for each in known)


def of(project: Project) -> Travelled:
    """Those of a work tree."""
    return _file(project).load()


def note(project: Project, copy: Copy, changes: list[KeptFile]) -> None:
    """Remember that these files of a copy have travelled."""
    record = of(project)
    oldest = copy.date.timestamp() - _REMEMBERED_FOR.total_seconds()
    paths = {change.path for change in changes}
    record.versions = {
        path: known
        for path, known in record.versions.items()
        if path in paths or known[-1].date.timestamp() > oldest
    }
    for change in changes:
        known = record.versions.setdefault(change.path, [])
        if not known or known[-1].entry != change.after:
            known[:] = [*known, _Version(change.after, copy.date)][-_MOST_VERSIONS:]
    _file(project).try_to_store(record)


def note_arrival(project: Project, copy: Copy) -> None:
    """The same for those files of a fetched copy that are now on disk as it has them."""
    disk = Disk(copies.git_of(project))
    changes = copies.changes_in(copy, project)
    note(project, copy, [change for change in changes if disk.holds(change.path, change.after)])


def _file(project: Project) -> RecordFile[Travelled]:
    return RecordFile(project.work_tree_memory, "work/travelled", Travelled)
