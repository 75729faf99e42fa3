"""The files that git has been seen to ignore. A rule can go, and its file is still a secret."""

import os
from collections.abc import Collection
from contextlib import suppress

from handoff_tools.git import index
from handoff_tools.kept_work import copies, limits
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum

_MOST = 100_000


class _Seen(Record):
    paths: list[str] = []  # from the top; a folder ends in a slash


class _LastSeen(Record):
    checksum: int = 0  # which spares most looks the reading of the whole list


def look(project: Project) -> None:
    """Remember the paths that git ignores in a work tree now."""
    note(project, index.differences(copies.git_of(project), project.users_files).ignored)


def note(project: Project, ignored: list[str]) -> None:
    """The same, for those that a look at the work tree has found."""
    last = RecordFile(project.work_tree_memory, "work/last-ignored", _LastSeen, durable=False)
    digest = checksum("\0".join(ignored))
    if not ignored or last.load().checksum == digest:
        return
    # What a build has made lies deeper than what a person has put there.
    with suppress(OSError):  # as in an agent's sandbox
        os.makedirs(project.memory, exist_ok=True)
        with files.locked(project.memory):
            paths = sorted(
                {*_file(project).load().paths, *ignored}, key=lambda p: (p.count("/"), p)
            )
            _file(project).store(_Seen(paths=paths[:_MOST]))
        last.store(_LastSeen(checksum=digest))


def among(paths: Collection[str], projects: list[Project]) -> set[str]:
    """Those of `paths` that git ignores or ignored, in any work tree of these projects."""
    seen = (
        {path for project in projects for path in _file(project).load().paths} if paths else set()
    )
    earlier = {path for path in paths if not seen.isdisjoint([path, *limits.folders_of(path)])}
    return earlier | now_among(paths, projects)


def now_among(paths: Collection[str], projects: list[Project]) -> set[str]:
    """Those that it ignores now."""
    gits = {git.top: git for p in projects for git in map(copies.git_of, p.work_trees) if paths}
    found: set[str] = set()
    for top, git in gits.items():
        # Git gives up on all of them at a path behind a symlink, or in another repository.
        folders = {folder for path in paths for folder in limits.folders_of(path)}
        barred = {f for f in folders if (top / f).is_symlink() or os.path.lexists(top / f / ".git")}
        found |= index.ignored(git, [p for p in paths if barred.isdisjoint(limits.folders_of(p))])
    return found


def _file(project: Project) -> RecordFile[_Seen]:
    return RecordFile(project.memory, "ever-ignored", _Seen)
