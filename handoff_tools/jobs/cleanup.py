"""Prunes old handoffs from the folder. It decides first, and deletes only what git holds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.archive.archive import handoff_from, text_from
from handoff_tools.archive.branch import Branch, Waiting
from handoff_tools.capture.outcome import Report
from handoff_tools.handoffs.header import read_date
from handoff_tools.kept_work import upkeep
from handoff_tools.kept_work.presence import may_have_copies
from handoff_tools.project import runs
from handoff_tools.project.places import ARCHIVE, CACHE
from handoff_tools.project.project import Project
from handoff_tools.project.settings import Share
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.system.text import count
from handoff_tools.view import WorkTreeView

_HOOK_MEMORY = timedelta(days=30)


class Policy(NamedTuple):
    """How to prune, beyond the project's `max_age_days`."""

    dry_run: bool = False
    keep_tracked: bool = False
    unattended: bool = False


class Verdict(NamedTuple):
    """What happens to one file, and why."""

    name: str
    remove: bool
    reason: str
    is_old: bool = True


@dataclass
class Cleanup(Report):
    """A report, with a verdict for every handoff in the folder."""

    plan: list[Verdict] = field(default_factory=list)


def clean_all(work_trees: list[Project], policy: Policy, now: datetime) -> list[Cleanup]:
    """Prune these work trees. One that fails does not stop the others."""
    results = []
    for tree in work_trees:
        try:
            results.append(clean(tree, policy, now))
        except Exception as error:
            results.append(Cleanup(tree, error=explain(error)))
        if not policy.dry_run and tree.has_opted_in:
            runs.note_outcome(tree, "cleanup", results[-1].error, now)
            if policy.unattended:
                runs.note_run(tree, "cleanup", now)
    return results


def clean(project: Project, policy: Policy, now: datetime) -> Cleanup:
    """Prune one work tree."""
    result = Cleanup(project)
    max_age = timedelta(days=project.settings.max_age_days)
    if not project.path(ARCHIVE).is_dir():
        return result
    _drop_old_copies(result, policy.dry_run, now)
    if policy.dry_run:
        result.plan = _plan(WorkTreeView(project, now), max_age, policy).verdicts
        return result
    with WorkTreeView.locked(project, now) as view:
        result.plan, going = _plan(view, max_age, policy)
        if view.archive.ref and view.archive.branch and going:
            result.ref_commit = view.archive.ref.add(_not_yet_safe(going, view), now)
            if tracked := sorted(view.archive.branch.tracked.intersection(going)):
                what = f"prune {count(len(tracked), 'handoff')}"
                try:
                    result.branch_commit = view.archive.branch.commit(
                        [], tracked, what, policy.unattended
                    )
                    result.branch = view.archive.branch.name
                except (Waiting, GitError) as reason:
                    stays = {name: Verdict(name, False, _waits(reason)) for name in tracked}
                    result.plan = [stays.get(verdict.name, verdict) for verdict in result.plan]
        for verdict in result.plan:
            if verdict.remove:
                (view.archive.folder / verdict.name).unlink(missing_ok=True)
    _drop_hook_memories(project, now)
    return result


def _drop_old_copies(result: Cleanup, dry_run: bool, now: datetime) -> None:
    project = result.project
    if not (project.git and project.git.is_writable and may_have_copies(project.git)):
        return
    if not (old := upkeep.to_drop(WorkTreeView(project, now))):
        return
    if not dry_run:
        with WorkTreeView.locked(project, now):
            upkeep.drop(project.git, old)
    verb = "Would drop" if dry_run else "Dropped"
    result.notes.append(f"{verb} {len(old)} of the copies of uncommitted work, by their age.")


def _not_yet_safe(going: dict[str, bool], view: WorkTreeView) -> Iterator[tuple[str, bytes]]:
    for name, content in view.archive.contents([name for name in going if not going[name]]):
        if isinstance(content, ContinuityError):
            raise content
        yield name, content


def _drop_hook_memories(project: Project, now: datetime) -> None:
    for folder in "hooks", "sessions":
        with suppress(OSError, ContinuityError):
            for memory in project.path(f"{CACHE}/{folder}").iterdir():
                is_old = memory.lstat().st_mtime < (now - _HOOK_MEMORY).timestamp()
                if is_old and re.fullmatch(r"[a-z]+-[0-9a-f]{8}\.json", memory.name):
                    memory.unlink()


class _Pruning(NamedTuple):
    """A verdict for each file and, for each that goes, whether the ref holds it already."""

    verdicts: list[Verdict]
    going: dict[str, bool]


def _plan(view: WorkTreeView, max_age: timedelta, policy: Policy) -> _Pruning:
    if view.git_failure:
        raise GitError(f"Nothing was deleted, since {view.git_failure}")
    ref = view.archive.ref
    verdicts = {}
    old: dict[str, bool] = {}
    order: dict[str, str] = {}  # needed only outside git
    for name, content in view.archive.contents(sorted(view.archive.in_folder)):
        try:
            date = read_date(name, text_from(name, content))
        except ContinuityError:
            verdicts[name] = Verdict(name, False, "it cannot be read")
            continue
        verdicts[name] = _by_age(name, date, view.now, max_age)
        if verdicts[name].remove:
            old[name] = bool(ref and isinstance(content, bytes) and ref.is_same(name, content))
        if not ref and date and date <= view.now:
            order[name] = handoff_from(name, content).order()
    if not old:
        staying = {}
    elif view.project.git:
        staying = _staying_for_git(view, set(old), policy)
    elif policy.unattended:
        reason = "outside git a deletion is final, so only a run by hand does it"
        staying = dict.fromkeys(old, reason)
    else:
        staying = {max(order, key=order.__getitem__): "it is the newest, and there is no git"}
    for name in staying.keys() & old.keys():
        verdicts[name] = Verdict(name, False, staying[name])
        del old[name]
    return _Pruning(list(verdicts.values()), old)


def _by_age(name: str, date: datetime | None, now: datetime, max_age: timedelta) -> Verdict:
    if not date:
        return Verdict(name, False, "it has no date")
    age = f"{max_age / timedelta(days=1):g} days"
    if now - date < max_age:
        return Verdict(name, False, f"it is not older than {age}", is_old=False)
    return Verdict(name, True, f"it is older than {age}")


def _staying_for_git(view: WorkTreeView, old: set[str], policy: Policy) -> dict[str, str]:
    """The old handoffs that have to stay for git's sake, with the reason."""
    if not (branch := view.archive.branch):
        return {}
    if not branch.git.is_writable:
        return dict.fromkeys(old, ".git is read-only here")
    staying = dict.fromkeys(branch.edited(), "you have edited or staged it")
    tracked = branch.tracked & old
    if tracked and (reason := _why_tracked_stay(view, branch, policy)):
        staying |= dict.fromkeys(tracked, reason)
    return staying


def _why_tracked_stay(view: WorkTreeView, branch: Branch, policy: Policy) -> str:
    """Why no tracked handoff may be deleted now; empty if they may."""
    if policy.keep_tracked:
        return "it is tracked, and --keep-tracked is set"
    # A team prunes in one place, even if its remote is newer than this cron line.
    if policy.unattended and (branch.git.has_remote or view.project.share is Share.NONE):
        return "it is tracked, so only a run by hand prunes it"
    try:
        branch.check(policy.unattended)
    except Waiting as reason:
        return _waits(reason)
    # Git reads "delete one, add a similar one" on two branches as conflicting renames.
    if not view.is_on_default_branch:
        return "it is tracked, and this is not the default branch"
    return ""


def _waits(reason: Exception) -> str:
    return f"it is tracked, and cannot be committed now: {str(reason).rstrip('.')}"
