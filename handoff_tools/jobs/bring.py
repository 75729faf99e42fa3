"""Brings a task's branch, commits, uncommitted files and plan here, from another clone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.evidence.fetched_code import FetchedCode
from handoff_tools.evidence.tasks import Survey
from handoff_tools.git import branches, index, objects, refs, trees
from handoff_tools.git.repository import Git
from handoff_tools.jobs.resume import resume
from handoff_tools.kept_work import copies, ever_ignored, limits, restoring, steps, travelled
from handoff_tools.kept_work.arriving import FilePlan, Planner
from handoff_tools.kept_work.changing import change_files
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.steps import Step
from handoff_tools.kept_work.travelled import Lineage
from handoff_tools.ledger import originals
from handoff_tools.project.project import Project
from handoff_tools.sync import heads
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.system.text import count, some_of
from handoff_tools.tasks.task import Task
from handoff_tools.view import WorkTreeView


class Delivery(NamedTuple):
    """All that will be done to a work tree."""

    code: FetchedCode
    commit: str  # where its branch will stand
    moves_head: bool
    new_commits: int
    committed: list[str]  # the files that differ there from HEAD
    files: FilePlan
    takes_plan: bool = False

    @property
    def changes_anything(self) -> bool:
        """Whether it needs the user's yes."""
        return self.moves_head or self.takes_plan or bool(self.files.brought or self.files.dropped)


def is_news(code: FetchedCode, view: WorkTreeView) -> bool:
    """Whether there is a commit or a version in it that the work tree has never had."""
    git = copies.git_of(view.project)
    region = view.project.users_files
    if code.ref and not heads.has_come(git, code.commit, code.branch, region):
        return True
    lineage = Lineage(view.project, code.clone, code.date)
    changes = copies.changes_in(code.copy, view.project) if code.copy else []
    return not all(lineage.has_had(change.path, change.after) for change in changes)


def plan(code: FetchedCode, view: WorkTreeView) -> Delivery:
    """Raises ContinuityError if that cannot be done without harm. It changes nothing."""
    project = view.project
    git = copies.git_of(project)
    ours = git.resolve(f"refs/heads/{code.branch}")[0] if code.branch else view.head
    commit = _commit_for(code, ours, view, git)
    # With HEAD detached there, any branch will do here that has the commit.
    moves_head = commit != view.head or code.branch not in ("", view.branch_name)
    with _in_partial_clone(git, commit):
        committed = trees.differences(git, view.head or objects.empty_tree(git), commit)
    changes = copies.changes_in(code.copy, project) if code.copy else []
    lineage = Lineage(project, code.clone, code.date)
    # A clone that has only cleared its work tree has not decided against anything.
    has_gone_on = bool(code.copy) or moves_head
    is_whole = bool(code.ref) and not code.lacks_commits and code.branch == view.branch_name
    undone = lineage.undone_there(code.branch) if has_gone_on and is_whole else []
    # What is uncommitted on any other branch is another task's.
    is_tasks = view.branch_name in code.branches
    files = Planner(project, lineage if is_tasks else None, committed, changes, undone).plan(commit)
    if files.in_the_way:
        raise ContinuityError(
            f"The task's code is from {code.clone.whose}, but uncommitted work is in the way "
            f"({count(len(files.in_the_way), 'file')}: {some_of(files.in_the_way, 5)}). "
            "Nothing was changed. Stash or move that first, and merge it in afterwards."
        )
    new = branches.count_beyond(git, commit, *filter(None, [view.head, ours]))
    return Delivery(code, commit, moves_head, new, list(committed), files)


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
    if not theirs or heads.has_come(git, theirs, code.branch, view.project.users_files):
        return ours
    if refs.is_ancestor(git, ours, theirs):
        return theirs
    if not code.ref:  # a handoff's commit may since have been amended or rebased
        return ours
    if not code.branch and branches.any_has(git, ours):
        return theirs  # leaving a commit that a branch has loses nothing
    raise ContinuityError(
        f"{code.branch or 'HEAD'} has other commits here than on {code.clone.whose}, so nothing "
        f"was changed. On that branch, `git merge {code.ref}` joins them. If it was amended or "
        "rebased there, `git reset --keep` with that ref takes theirs in the place of these."
    )


def deliver(delivery: Delivery, project: Project, now: datetime) -> list[str]:
    """Bring the code as planned. Returns lines on what was replaced or left."""
    git = copies.git_of(project)
    with WorkTreeView.locked(project, now) as view:
        if plan(delivery.code, view) != delivery._replace(takes_plan=False):
            raise ContinuityError("The work tree has just changed, and was left alone. Run again.")
        ever_ignored.look(project)  # the commits may take a rule away
        # Each of these is staged, if at all, as it is on disk.
        if giving_way := sorted({*delivery.files.set_aside, *delivery.files.replaced}):
            index.unstage(git, giving_way)
        set_aside_in = _set_aside(delivery.files.set_aside, view, git)
        try:
            replaced_in, notes = _bring(delivery, view, git)
        except (ContinuityError, OSError) as error:
            if not set_aside_in:
                raise
            advice = f"`continuity work restore {set_aside_in}` brings back what was set aside."
            raise ContinuityError(f"{explain(error)} {advice}") from error
    names = " and ".join(filter(None, [set_aside_in, replaced_in]))
    return [f"What was there is kept as {names}.", *notes] if names else notes


def _bring(delivery: Delivery, view: WorkTreeView, git: Git) -> tuple[str, list[str]]:
    """Returns the name of the copy of any edits that were replaced, and lines on what was left."""
    notes = []
    if delivery.moves_head:
        _move_head(delivery, git)
        notes += _lfs_pointers(delivery.committed, git)
    if not (copy := delivery.code.copy):
        return "", notes
    project = view.project
    view = WorkTreeView(project, view.now + timedelta(milliseconds=2))  # so that copies sort
    writing = steps.plan(view, restoring.wanted_from(copy, delivery.files.brought, project).steps)
    name = change_files(view, writing) if writing.steps else ""
    travelled.note_taken(project, copy)
    notes += limits.in_words("Not brought", writing.obstacles)
    return name if writing.replaces_edits else "", notes


def _set_aside(paths: list[str], view: WorkTreeView, git: Git) -> str:
    """Put these back as HEAD has them. Returns the name of their copy, if there are any."""
    if not paths:
        return ""
    in_head = objects.files_in(git, "HEAD", paths)
    back = steps.plan(view, [Step(path, in_head.get(path), needs_checkout=True) for path in paths])
    if back.obstacles:
        path, why = min(back.obstacles.items())
        raise ContinuityError(f"Nothing was changed, because of {path}: {why}. Move that away.")
    return change_files(view, back)


def _move_head(delivery: Delivery, git: Git) -> None:
    """Git can fail half way, as at a filter. What it has written by then is taken back."""
    same = delivery.files.same
    before = {path: Disk(git).facts(path) for path in delivery.committed}
    if same:  # git would take them for work in its way
        index.stage(git, same, or_removal=True)
    try:
        with _in_partial_clone(git, delivery.commit):
            branches.switch_forward(git, delivery.code.branch, delivery.commit)
    except ContinuityError as error:
        disk = Disk(git)
        written = [path for path, facts in before.items() if disk.facts(path) != facts]
        if same:
            index.unstage(git, same)
        index.put_back(git, written)
        raise ContinuityError(f"Nothing has come. {error}") from error


@contextmanager
def _in_partial_clone(git: Git, commit: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        if "promisor remote" not in str(error):
            raise
        raise ContinuityError(
            "This partial clone lacks some of the branch's files, and `continue` uses no network. "
            f"`git diff --stat HEAD {commit[:12]}` fetches them; then run again."
        ) from error


def _lfs_pointers(paths: list[str], git: Git) -> list[str]:
    found = [path for path, name in index.filters_of(git, paths).items() if name == "lfs"]
    return [f"Left as pointers, for `git lfs pull`: {some_of(found, 5)}."] if found else []


def with_plan(delivery: Delivery, task: Task, survey: Survey) -> Delivery:
    """A delivery that takes the plan too, if the ledger may turn out to have an older one."""
    name = delivery.code.handoff
    is_other_branch = delivery.code.branch != survey.view.branch_name
    has_ledger = survey.ledger and not survey.ledger.is_unused
    may_lag = delivery.moves_head and (is_other_branch or not has_ledger)
    has_plan = bool(task.plan and survey.view.archive.read(name).header.ledger)
    return delivery._replace(takes_plan=has_plan and (may_lag or _lags(survey, task, name)))


def take_up_plan(task: Task, name: str, project: Project, now: datetime) -> list[str]:
    """Make the plan in a task's handoff the ledger, in the place of an older one. Returns notes."""
    if not _lags(Survey(WorkTreeView(project, now)), task, name):
        return []
    try:
        rewritten = resume(project, name, now)
    except ContinuityError as error:
        return [f"The ledger keeps its own plan. {error}"]
    notes = [f"The ledger now has the plan from {name}. What it had is in {rewritten.archived_as}."]
    if rewritten.has_private_text:
        notes.append(
            "Its private text is in no handoff; `continuity resume` with that name has it."
        )
    return notes


def _lags(survey: Survey, task: Task, name: str) -> bool:
    """Whether the ledger should give way to a handoff's plan. With none, that stands in for it."""
    ledger = survey.ledger
    if not ledger or ledger.is_unused:
        return False
    if survey.view.archive.read(name).header.ledger == ledger.digest:
        return False
    is_only_committed = task.elsewhere and has_only_committed_plan(survey)
    return bool(is_only_committed) or _is_overtaken(survey, task, name)


def has_only_committed_plan(survey: Survey) -> bool:
    """Whether the ledger is as a checkout has written it, which makes it look newer than it is."""
    if not (survey.ledger and originals.is_tracked(survey.view.project)):
        return False
    return all(change.path != survey.ledger.name for change in survey.view.status.changes)


def _is_overtaken(survey: Survey, task: Task, name: str) -> bool:
    """Whether the handoff is newer than the ledger, and that is no other open task's plan."""
    newer = survey.plan.offer or survey.plan.handoff
    if not (newer and newer.name == name):
        return False
    owner = next((each for each in survey.tasks if each.plan and each.plan.is_in_use), None)
    return bool(survey.plan.written_on) or not (owner and owner.is_open) or task.id in owner.ids
