"""Brings a task's branch, commits and uncommitted files here, from what `sync` has fetched."""

from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.evidence.fetched_code import FetchedCode
from handoff_tools.git import branches, index, objects, refs, trees
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import arriving, copies, limits, restoring, steps, travelled
from handoff_tools.kept_work.arriving import FilePlan
from handoff_tools.kept_work.changing import change_files
from handoff_tools.kept_work.steps import Step
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.text import count, some_of
from handoff_tools.view import WorkTreeView


class Delivery(NamedTuple):
    """All that will be done to a work tree."""

    code: FetchedCode
    commit: str  # where its branch will stand
    moves_head: bool
    new_commits: int
    files: FilePlan

    @property
    def changes_anything(self) -> bool:
        """Whether it needs the user's yes."""
        return self.moves_head or bool(self.files.brought)


def plan(code: FetchedCode, view: WorkTreeView) -> Delivery:
    """Raises ContinuityError if that cannot be done without harm. It changes nothing."""
    git = copies.git_of(view.project)
    ours = git.resolve(f"refs/heads/{code.branch}")[0] if code.branch else view.head
    commit = _commit_for(code, ours, view, git)
    # With HEAD detached there, any branch will do here that has the commit.
    stays = commit == view.head and code.branch in ("", view.branch_name)
    committed = trees.differences(git, view.head or objects.empty_tree(git), commit)
    files = arriving.plan(view.project, commit, committed, code.copy)
    if files.in_the_way:
        raise ContinuityError(
            f"The task's code is from {code.clone.whose}, but uncommitted work is in the way "
            f"({count(len(files.in_the_way), 'file')}: {some_of(files.in_the_way, 5)}). "
            "Nothing was changed. Commit, stash or move that first."
        )
    new = branches.count_beyond(git, commit, *filter(None, [view.head, ours]))
    return Delivery(code, commit, not stays, new, files)


def _commit_for(code: FetchedCode, ours: str, view: WorkTreeView, git: Git) -> str:
    """Where the task's branch is to stand, if it now stands at `ours`. It only moves forward."""
    theirs = code.commit
    if not ours:
        if not theirs:
            raise ContinuityError(
                f"The task is on the branch {code.branch!r}, which this clone lacks. Run "
                "`continuity sync --work` there and `continuity sync` here, or fetch the branch."
            )
        return theirs
    if theirs and refs.is_ancestor(git, ours, theirs):
        return theirs
    if not code.ref or branches.arrival(git, theirs, ours, view.project.users_files).has_arrived:
        return ours
    if not code.branch and branches.any_has(git, ours):
        return theirs  # leaving a commit that a branch has loses nothing
    raise ContinuityError(
        f"{code.branch or 'HEAD'} has other commits here than on {code.clone.whose}, so nothing "
        f"was changed. Join them first, as with `git merge {code.ref}` on that branch."
    )


def deliver(delivery: Delivery, project: Project, now: datetime) -> list[str]:
    """Do as planned. Returns lines on what was replaced or left."""
    with WorkTreeView.locked(project, now) as view:
        if plan(delivery.code, view) != delivery:
            raise ContinuityError(
                "The work tree has just changed, so it was left alone. Run again."
            )
        kept = [_move_head(delivery, view)] if delivery.moves_head else []
        left = {}
        if copy := delivery.code.copy:
            view = WorkTreeView(project, now + timedelta(milliseconds=2))  # so that copies sort
            wanted = restoring.wanted_from(copy, delivery.files.brought, project)
            writing = steps.plan(view, wanted.steps)
            name = change_files(view, writing) if writing.steps else ""
            kept += [name] if writing.replaces_edits else []
            left = writing.obstacles
            travelled.note_arrival(project, copy)
    names = " and ".join(filter(None, kept))
    lines = [f"What was there is kept as {names}."] if names else []
    return lines + limits.in_words("Not brought", left)


def _move_head(delivery: Delivery, view: WorkTreeView) -> str:
    """Returns the name of the copy of what was set aside for that, if anything was."""
    git = copies.git_of(view.project)
    files = delivery.files
    name = _set_aside(files.set_aside, view, git) if files.set_aside else ""
    if files.same:  # git would take them for work in its way
        index.stage(git, files.same, or_removal=True)
    try:
        branches.switch_forward(git, delivery.code.branch, delivery.commit)
    except GitError as error:
        if files.same and view.head:
            index.unstage(git, files.same)
        if not name:
            raise
        raise ContinuityError(
            f"{error} `continuity work restore {name}` brings back the files that were set aside."
        ) from error
    return name


def _set_aside(paths: list[str], view: WorkTreeView, git: Git) -> str:
    in_head = objects.files_in(git, "HEAD", paths)
    back = steps.plan(view, [Step(path, in_head.get(path), needs_checkout=True) for path in paths])
    if back.obstacles:
        path, why = min(back.obstacles.items())
        raise ContinuityError(f"Nothing was changed, because of {path}: {why}. Move that away.")
    name = change_files(view, back)
    index.unstage(git, paths)
    return name
