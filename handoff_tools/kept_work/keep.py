"""Keeps a copy of uncommitted work, unless the latest copy is the same."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from handoff_tools.git import history, index, objects
from handoff_tools.kept_work import copies, limits
from handoff_tools.kept_work.causes import CopyCause
from handoff_tools.kept_work.copies import FILE_MODES, Contents, Copy, KeptFile
from handoff_tools.kept_work.limits import LARGEST_FILE, LeftOut
from handoff_tools.kept_work.look import Look, look_at, remember
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView

_LONGEST_WAIT = timedelta(minutes=2)  # for the lock


class Kept(NamedTuple):
    """`name` is empty if nothing differs from HEAD."""

    name: str
    is_new: bool
    paths: list[str]
    left_out: LeftOut


def keep(view: WorkTreeView, cause: CopyCause) -> Kept:
    """Keep the work tree's changes. The view must be a locked one."""
    return store(view, look_at(view.project, takes_backlog=cause == "asked"), cause)


def store(view: WorkTreeView, look: Look, cause: CopyCause) -> Kept:
    """The same, for a look that was taken under that lock."""
    project = view.project
    latest = look.latest
    name = latest.name if latest else ""
    is_new = not (look.is_clean or _is_in(latest, look, view.branch_name))
    if is_new:
        date = _after(latest, view.now)
        about = copies.describe(project, look.contents, view.branch_name, cause, date)
        about.follows_clean = look.follows_clean
        name = copies.add(copies.git_of(project), about, look.contents, like=latest)
    remember(project, look, name)
    paths = [change.path for change in look.contents.changes]
    return Kept("" if look.is_clean else name, is_new, paths, look.left_out)


def _is_in(copy: Copy | None, look: Look, branch: str) -> bool:
    if not copy or look.follows_clean:
        return False
    return (copy.about.digest, copy.about.branch) == (look.contents.digest, branch)


def _after(latest: Copy | None, now: datetime) -> datetime:
    """`now`, unless a run that began after ours has got the lock first."""
    if latest and now <= latest.date < now + _LONGEST_WAIT:
        return latest.date + timedelta(microseconds=1)
    return now


def keep_stashes(view: WorkTreeView, numbers: list[int] | None) -> None:
    """Keep these entries of the stash, or with None all of them."""
    if numbers == []:
        return
    project = view.project
    git = copies.git_of(project)
    for number, stash in enumerate(history.stashes(git)):
        is_wanted = numbers is None or number in numbers
        if is_wanted and (changes := _changes_in_stash(project, stash)):
            about = copies.describe(project, Contents(changes), view.branch_name, "stash", view.now)
            about.stashed = datetime.fromtimestamp(history.committed_at(git, stash), UTC)
            copies.add(git, about, Contents(changes))


def _changes_in_stash(project: Project, stash: str) -> list[KeptFile]:
    """What the commit of an entry holds, apart from the kinds of file that no copy takes."""
    git = copies.git_of(project)
    paths = objects.changed_paths(git, f"{stash}^1", stash, project.users_files)
    before = objects.files_in(git, f"{stash}^1", paths)
    after = objects.files_in(git, stash, paths)
    if untracked := git.resolve(f"{stash}^3")[0]:
        added = objects.changed_paths(git, objects.empty_tree(git), untracked, project.users_files)
        after |= objects.files_in(git, untracked, sorted({*added} - index.ignored(git, added)))
    skipped = {path for path, entry in (before | after).items() if entry.mode not in FILE_MODES}
    skipped.update(limits.behind_filters(git, list(before | after)))
    ids = {path: entry.id for path, entry in after.items() if path not in skipped}
    contents = objects.contents(git, list(ids.values()), LARGEST_FILE)
    for path, content in zip(ids, contents, strict=True):
        if content is None or project.forgotten.are_in(content):
            skipped.add(path)
    return [KeptFile(p, before.get(p), after.get(p)) for p in sorted({*before, *after} - skipped)]
