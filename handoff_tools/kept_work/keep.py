"""Keeps a copy of uncommitted work, unless the latest copy is the same."""

from typing import NamedTuple

from handoff_tools.archive.archive import Archive
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, uncommitted
from handoff_tools.kept_work.copies import Change


class Kept(NamedTuple):
    """`name` is empty if nothing differs from HEAD. `skipped` says why a path is not in it."""

    name: str
    is_new: bool
    paths: list[str]
    skipped: dict[str, str]


def keep(archive: Archive, cause: str) -> Kept:
    """Keep the work tree's changes. The archive must be opened."""
    project = archive.project
    changes, skipped = uncommitted.in_work_tree(project)
    paths = [change.path for change in changes]
    if not changes:
        return Kept("", False, paths, skipped)
    latest = next((copy for copy in copies.of(project) if copies.is_own(copy, project)), None)
    if latest and (latest.digest, latest.branch) == (
        copies.digest_of(changes),
        archive.branch_name,
    ):
        return Kept(latest.name, False, paths, skipped)
    changes = _stored(copies.git_of(project), changes)
    name = copies.add(project, changes, archive.branch_name, cause, archive.now)
    return Kept(name, True, paths, skipped)


def keep_stashes(archive: Archive, numbers: list[int] | None) -> None:
    """Keep these entries of the stash, or all of them."""
    project = archive.project
    if numbers is None:
        numbers = list(
            range(len(copies.git_of(project).run("stash", "list", "--format=%H").split()))
        )
    for number in numbers:
        if changes := uncommitted.in_stash(project, number):
            copies.add(project, changes, archive.branch_name, "stash", archive.now)


def _stored(git: Git, changes: list[Change]) -> list[Change]:
    """Give git the files. They are read again, so that few are in memory, and may have changed."""
    stored, batch, size = [], dict[str, bytes](), 0
    for change in changes:
        file = uncommitted.on_disk(git, change.path) if change.after else None
        if file and len(file.content) > copies.LARGEST_FILE:
            continue
        stored.append(change._replace(after=uncommitted.entry_of(git, file)))
        if file:
            batch[str(len(batch))], size = file.content, size + len(file.content)
        if size > 4 * copies.LARGEST_FILE:
            git.make_commit("", batch, "store files")
            batch, size = {}, 0
    git.make_commit("", batch, "store files")
    return stored
