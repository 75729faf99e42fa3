"""The commits and the uncommitted files that have come with a task from another clone."""

from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import Clone
from handoff_tools.evidence.tasks import Survey
from handoff_tools.git import branches, history
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import Handoff
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.limits import LeftOut
from handoff_tools.sync import heads
from handoff_tools.system.errors import ContinuityError
from handoff_tools.tasks.task import Task, last_active

_LATEST_COPIES = 300


class FetchedCode(NamedTuple):
    """How the task's work tree stood there, as far as this clone can tell."""

    clone: Clone
    handoff: str  # the name of the task's latest
    branch: str  # empty for a detached HEAD
    commit: str  # empty if it is not in this clone
    ref: str  # that holds it, if it has come by `sync`
    copy: Copy | None
    left_out: LeftOut  # of that copy, when it was fetched


def of(task: Task, survey: Survey) -> FetchedCode | None:
    """None unless the task was last worked on in a clone that `sync` has fetched."""
    view = survey.view
    git = view.git
    if not (git and task.elsewhere and (handoff := _latest_handoff(task, survey))):
        return None
    if not (clone := _clone_with(handoff, task.elsewhere.clone, git, view.project.prefix)):
        return None
    branch = task.branch
    if branch and not branches.is_name(git, branch):
        raise ContinuityError(
            f"The task is on the branch {branch!r}, which this clone lacks, and which is no name "
            f"for a branch. `continuity load {task.id}` briefs on it."
        )
    work_tree = task.elsewhere.work_tree
    name = heads.name_for(branch, work_tree)
    copy = _copy_of(clone, branch, work_tree, git, view.project.prefix)
    left_out = copies.left_out_of(git, copy) if copy else {}
    if commit := heads.fetched_commit(git, clone.id, name):
        ref = heads.fetched_ref(clone.id, name)
        return FetchedCode(clone, handoff.name, branch, commit, ref, copy, left_out)
    # The user may have pushed and fetched it as usual.
    recorded = handoff.header.commit
    is_of_branch = handoff.header.branch == branch and history.is_commit_id(recorded)
    commit = git.resolve(f"{recorded}^{{commit}}")[0] if is_of_branch else ""
    if commit and commit != view.head and not branches.any_has(git, commit):
        commit = ""
    return FetchedCode(clone, handoff.name, branch, commit, "", copy, left_out)


def _latest_handoff(task: Task, survey: Survey) -> Handoff | None:
    entry = survey.sessions.handoffs.get(task.facts.id)
    name = entry.name if entry else ""
    if task.plan and task.plan.written >= last_active(task.facts):
        name = task.plan.handoff
    return next(iter(survey.view.archive.readable([name])), None) if name else None


def _clone_with(handoff: Handoff, id: str, git: Git, prefix: str) -> Clone | None:
    """One that has come on the branch too does not count as fetched, and so names no clone."""

    def has_it(clone: Clone) -> bool:
        return any(each.name == handoff.name for each in fetched.handoffs_of(git, clone, prefix))

    return next((c for c in fetched.clones(git) if (c.id == id if id else has_it(c))), None)


def _copy_of(clone: Clone, branch: str, work_tree: str, git: Git, prefix: str) -> Copy | None:
    """A branch is checked out in only one work tree, but any number can be detached."""
    latest: dict[str, Copy] = {}
    for copy in copies.of_fetched(git, clone, _LATEST_COPIES):
        if copy.is_of_work_tree and copy.about.project == prefix:
            latest.setdefault(copy.about.worktree, copy)
    of_branch = (copy for copy in latest.values() if copy.about.branch == branch)
    return next((copy for copy in of_branch if branch or copy.about.worktree == work_tree), None)
