"""The commits and the uncommitted files that have come with a task from another clone."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import Clone
from handoff_tools.evidence.tasks import Survey
from handoff_tools.git import branches, history
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import Handoff, Header
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.limits import LeftOut
from handoff_tools.sync import heads
from handoff_tools.system.errors import ContinuityError
from handoff_tools.tasks.task import Plan, Task, last_active
from handoff_tools.view import WorkTreeView

_LATEST_COPIES = 300


class FetchedCode(NamedTuple):
    """How the task's work tree stood there, as far as this clone can tell."""

    clone: Clone
    handoff: str  # the name of the task's latest from there
    date: datetime  # of that or of the copy, whichever is later
    branch: str  # empty for a detached HEAD
    branches: set[str]  # all that the task has been on
    commit: str  # empty if it is not in this clone
    ref: str  # that holds it, if it has come by `sync`
    lacks_commits: bool  # that the handoff tells of
    copy: Copy | None
    left_out: LeftOut  # of that copy, when it was fetched
    lacks_files: list[str]  # that the task had left uncommitted


class _Stay(NamedTuple):
    """A task's latest time in another work tree."""

    handoff: Handoff
    branch: str
    uncommitted: list[str]


def of(task: Task, survey: Survey) -> FetchedCode | None:
    """None unless the task has been worked on in a clone that `sync` has fetched."""
    view = survey.view
    git = view.git
    if not (git and fetched.may_have_any(git) and (stay := _latest_stay(task, survey))):
        return None
    handoff, branch, uncommitted = stay
    header = handoff.header
    name = heads.name_for(branch, header.worktree)
    if not (clone := _clone_with(handoff, name, view, git)):
        return None
    if branch and not branches.is_name(git, branch):
        raise ContinuityError(
            f"The task is on the branch {branch!r}, which this clone lacks, and which is no name "
            f"for a branch. `continuity load {task.id}` briefs on it."
        )
    head = heads.fetched_commit(git, clone.id, name)
    commit = head or _as_pushed(header, branch, view, git)
    copy = _copy_of(clone, branch, header.worktree, git, view.project.prefix)
    kept = copies.changes_in(copy, view.project) if copy else []
    paths = {view.project.prefix + path for path in uncommitted} - {each.path for each in kept}
    return FetchedCode(
        clone=clone,
        handoff=handoff.name,
        date=max(filter(None, [header.date, copy and copy.date]), default=view.now),
        branch=branch,
        branches={branch, *(each.branch for each in task.sessions)},
        commit=commit,
        ref=heads.fetched_ref(clone.id, name) if head else "",
        lacks_commits=not commit or _is_older(commit, header, git),
        copy=copy,
        left_out=copies.left_out_of(git, copy) if copy else {},
        lacks_files=sorted(paths) if commit in ("", header.commit) else [],
    )


def _latest_stay(task: Task, survey: Survey) -> _Stay | None:
    sessions = [each for each in task.sessions if each.id in survey.sessions.elsewhere]
    last = max(sessions, key=last_active, default=None)
    plan = _plan_from_elsewhere(task, survey)
    if plan and (not last or plan.written >= last_active(last)):
        name, branch = plan.handoff, plan.branch
    elif last:
        name, branch = survey.sessions.handoffs[last.id].name, last.branch
    else:
        return None
    handoff = next(iter(survey.view.archive.readable([name])), None)
    branch = task.branch if task.elsewhere else branch
    return handoff and _Stay(handoff, branch, last.uncommitted if last else [])


def _plan_from_elsewhere(task: Task, survey: Survey) -> Plan | None:
    """The task's plan as another work tree last had it, even if it has been edited here since."""
    own = task.plan
    if not own or own.elsewhere:
        return own
    if not own.goal:  # then any two plans of a branch have one id
        return None
    versions = [
        each
        for each in survey.plans
        if (each.id, each.branch) == (own.id, own.branch) and not each.is_replaced
        if each.elsewhere and not each.elsewhere.teammate
    ]
    latest = max(versions, key=lambda each: each.written, default=None)
    return latest if latest and not _has_other_work_followed(latest, task, survey) else None


def _has_other_work_followed(plan: Plan, task: Task, survey: Survey) -> bool:
    """Whether the files of a plan's work tree may by now be another task's."""
    others = (each for other in survey.tasks if other.id != task.id for each in other.sessions)
    later = (each for each in others if last_active(each) > plan.written)
    places = (survey.sessions.elsewhere.get(each.id) for each in later)
    work_trees = {place.work_tree for place in places if place}
    return bool(plan.elsewhere and plan.elsewhere.work_tree in work_trees)


def _clone_with(handoff: Handoff, head: str, view: WorkTreeView, git: Git) -> Clone | None:
    """A clone that has drawn a new id has its handoffs under both. The one with code counts."""
    origin = view.archive.fetched.get(handoff.name)

    def has_it(clone: Clone) -> bool:
        published = fetched.handoffs_of(git, clone, view.project.prefix)
        if origin:
            return clone.person == origin.clone.person and origin.blob in {
                h.blob for h in published
            }
        return any(each.name == handoff.name for each in published)  # it is on the branch too

    def rank(clone: Clone) -> tuple[bool, int]:
        has_code = heads.fetched_commit(git, clone.id, head) or copies.of_fetched(git, clone, 1)
        return bool(has_code), history.committed_at(git, clone.commit)

    return max(filter(has_it, fetched.clones(git)), key=rank, default=None)


def _as_pushed(header: Header, branch: str, view: WorkTreeView, git: Git) -> str:
    """A handoff's commit, if the user has pushed and fetched it as usual."""
    if header.branch != branch or not history.is_commit_id(header.commit):
        return ""
    (commit,) = git.resolve(f"{header.commit}^{{commit}}")
    return commit if commit and (commit == view.head or branches.any_has(git, commit)) else ""


def _is_older(commit: str, header: Header, git: Git) -> bool:
    """Whether a head is from before a handoff's commit, as when a host has refused that."""
    if not (header.date and history.is_commit_id(header.commit)) or git.resolve(header.commit)[0]:
        return False
    return history.committed_at(git, commit) <= header.date.timestamp()


def _copy_of(clone: Clone, branch: str, work_tree: str, git: Git, prefix: str) -> Copy | None:
    """A branch is checked out in only one work tree, but any number can be detached."""
    latest: dict[str, Copy] = {}
    for copy in copies.of_fetched(git, clone, _LATEST_COPIES):
        if copy.is_of_work_tree and copy.about.project == prefix:
            latest.setdefault(copy.about.worktree, copy)
    of_branch = (copy for copy in latest.values() if copy.about.branch == branch)
    return next((copy for copy in of_branch if branch or copy.about.worktree == work_tree), None)
