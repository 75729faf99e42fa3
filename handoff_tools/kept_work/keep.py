"""Keeps a copy of uncommitted work, unless the latest copy is the same."""

from typing import NamedTuple

from handoff_tools.git import history, objects
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, uncommitted
from handoff_tools.kept_work.copies import KeptFile
from handoff_tools.view import WorkTreeView


class Kept(NamedTuple):
    """`name` is empty if nothing differs from HEAD. `skipped` says why a path is not in it."""

    name: str
    is_new: bool
    paths: list[str]
    skipped: dict[str, str]


def keep(view: WorkTreeView, cause: copies.CopyCause) -> Kept:
    """Keep the work tree's changes. The archive must be opened."""
    project = view.project
    changes, skipped = uncommitted.in_work_tree(project)
    paths = [change.path for change in changes]
    if not changes:
        return Kept("", False, paths, skipped)
    latest = next(
        (copy for copy in copies.of(project) if copies.was_made_here(copy, project)), None
    )
    if latest and (latest.digest, latest.branch) == (
        copies.digest_of(changes),
        view.branch_name,
    ):
        return Kept(latest.name, False, paths, skipped)
    changes = _stored(copies.git_of(project), changes)
    name = copies.add(project, changes, view.branch_name, cause, view.now)
    return Kept(name, True, paths, skipped)


def keep_stashes(view: WorkTreeView, numbers: list[int] | None) -> None:
    """Keep these entries of the stash, or with None all of them."""
    project = view.project
    if numbers == []:
        return
    for number, stash in enumerate(history.stashes(copies.git_of(project))):
        is_wanted = numbers is None or number in numbers
        if is_wanted and (changes := uncommitted.in_stash(project, stash)):
            copies.add(project, changes, view.branch_name, "stash", view.now)


def _stored(git: Git, changes: list[KeptFile]) -> list[KeptFile]:
    """Give git the files. They are read again, so that few are in memory, and may have changed."""
    stored = []
    batch: dict[str, bytes] = {}
    size = 0
    for change in changes:
        file = uncommitted.on_disk(git, change.path) if change.after else None
        if file and len(file.content) > copies.LARGEST_FILE:
            continue
        stored.append(change._replace(after=uncommitted.entry_of(git, file)))
        if file:
            batch[str(len(batch))] = file.content
            size = size + len(file.content)
        if size > 4 * copies.LARGEST_FILE:
            objects.make_commit(git, "", batch, "store files")
            batch = {}
            size = 0
    objects.make_commit(git, "", batch, "store files")
    return stored
