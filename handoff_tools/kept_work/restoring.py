"""Works out which files a restore takes from which copies, and what it has to leave alone."""

from collections.abc import Iterator
from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.git.objects import LINK, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, limits, merging
from handoff_tools.kept_work.copies import ABSENT, AFTER, SIDES, Copy, KeptFile
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.steps import Step
from handoff_tools.project.project import Project

_MOST_TRIED = 200  # copies, in the search for a file's earlier version


class Wanted(NamedTuple):
    """What would bring files of one copy back. `conflicts` are as they were kept, unmerged."""

    copy: Copy
    steps: list[Step]
    conflicts: list[Step]


def wanted_from(copy: Copy, changes: list[KeptFile], project: Project) -> Wanted:
    """A step for each change that is not on disk, merged with what HEAD has gained since."""
    git = copies.git_of(project)
    disk = Disk(git)
    paths = [change.path for change in changes]
    in_head = objects.files_in(git, "HEAD", paths)
    stored_by_git = limits.without_filters(git, paths) if copy.about.cause == "stash" else set()
    wanted = Wanted(copy, [], [])
    for change in changes:
        if disk.holds(change.path, change.after):
            continue
        step = Step(change.path, change.after, change.permissions, change.path in stored_by_git)
        head = in_head.get(change.path)
        if head in (None, change.before, change.after):
            wanted.steps.append(step)
        elif (merged := _merged(change, head, git)) is None:
            wanted.conflicts.append(step)
        elif merged != disk.content(change.path):
            wanted.steps.append(step._replace(merged=merged))
    return wanted


def conflicts_with(then: dict[str, TreeEntry], changes: list[KeptFile], git: Git) -> list[str]:
    """The files whose changes cannot be merged with the versions that a commit has."""
    moved = (c for c in changes if then.get(c.path) not in (None, c.before, c.after))
    return [change.path for change in moved if _merged(change, then[change.path], git) is None]


def wanted_for(lost: list[Loss], project: Project) -> Wanted:
    """The same for losses of one copy."""
    copy = lost[0].copy
    paths = {loss.path for loss in lost}
    changes = [change for change in copies.changes_in(copy, project) if change.path in paths]
    return wanted_from(copy, changes, project)


def _merged(change: KeptFile, head: TreeEntry | None, git: Git) -> bytes | None:
    _, before, after, _ = change
    if not (head and before and after) or head.mode not in copies.FILE_MODES:
        return None
    if LINK in (head.mode, before.mode, after.mode):
        return None
    content = next(objects.contents(git, [head.id], limits.LARGEST_FILE))
    return None if content is None else merging.merged(git, content, before.id, after.id)


def is_below(path: str, places: list[str]) -> bool:
    """Whether a file is one of these places, or in one."""
    return any(place == "." or f"{path}/".startswith(f"{place}/") for place in places)


class Trace(NamedTuple):
    """What one copy has of a file."""

    copy: Copy
    other_blob: str  # empty if the copy has no version, or the one on disk


def traces_of(path: str, known: list[Copy], project: Project) -> Iterator[Trace]:
    """A trace for each recent copy that has anything at a path, the latest first."""
    git = copies.git_of(project)
    disk = Disk(git)
    places = [f"{side}/{path}" for side in (*SIDES, ABSENT)]
    for copy in known[:_MOST_TRIED]:
        if sides := objects.files_in(git, copy.tree, places):
            entry = sides.get(f"{AFTER}/{path}")
            yield Trace(copy, entry.id if entry and not disk.holds(path, entry) else "")


def copy_with_other_version(path: str, known: list[Copy], project: Project) -> Copy | None:
    """The latest copy with a version of a file that is not the one on disk.

    The search ends at the file's last restore, so that to repeat one goes no further back.
    """
    found = None
    for copy, other_blob in traces_of(path, known, project):
        if found and copy.date < found.date:
            break
        if copy.about.cause == "restore":
            return None
        if other_blob and not found:
            found = copy
    return found
