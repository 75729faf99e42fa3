"""Keeps what a restore or an undo is about to replace. Restoring that copy reverses it."""

from collections.abc import Iterable
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.git.objects import TreeEntry
from handoff_tools.kept_work import copies, limits
from handoff_tools.kept_work.copies import Contents, KeptFile
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.limits import LeftOut, Reason
from handoff_tools.view import WorkTreeView


class Replaced(NamedTuple):
    """How some paths stand now."""

    files: dict[str, KeptFile]  # one that is missing has no `after`
    unkept: LeftOut  # the others
    uncommitted: set[str]  # those that are on disk, and differ from HEAD


def at(view: WorkTreeView, paths: list[str]) -> Replaced:
    """What stands at these paths."""
    git = copies.git_of(view.project)
    disk = Disk(git)
    present = list(filter(disk.facts, paths))
    in_head = objects.files_in(git, "HEAD", paths)
    unkept = limits.behind_filters(git, present)
    files = {}
    for path in (path for path in paths if path not in unkept):
        if not (facts := disk.facts(path)):
            files[path] = KeptFile(path, in_head.get(path), None)
        elif (content := disk.content(path)) is None:
            unkept[path] = Reason.UNREADABLE
        elif len(content) > limits.LARGEST_FILE:
            unkept[path] = Reason.LARGE
        elif view.project.forgotten.are_in(content):
            unkept[path] = Reason.FORGOTTEN
        else:
            entry = TreeEntry(facts.mode, disk.id_of(content))
            files[path] = KeptFile(path, in_head.get(path), entry, facts.permissions)
    return Replaced(files, unkept, set(present) - unchanged_among(view, in_head))


def keep(view: WorkTreeView, files: list[KeptFile]) -> str:
    """Store them as a copy, and return its name. They are read again, so few are in memory."""
    git = copies.git_of(view.project)
    disk = Disk(git)
    contents = Contents(files, blobs=(disk.read(file.path) for file in files if file.after))
    about = copies.describe(view.project, contents, view.branch_name, "restore", view.now)
    return copies.add(git, about, contents)


def unchanged_among(view: WorkTreeView, tracked: Iterable[str]) -> set[str]:
    """Those of HEAD's files that git knows to be as it has them."""
    project = view.project
    if not (paths := set(tracked)):
        return paths
    changed = {project.prefix + change.path for change in view.status.changes}
    return paths.difference(changed, index.overlooked(copies.git_of(project), project.users_files))
