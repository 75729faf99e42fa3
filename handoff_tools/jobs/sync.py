"""Publishes this clone's handoffs on a remote, and fetches those of the other clones."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from handoff_tools.archive import erasure, fetched
from handoff_tools.archive.archive import LARGEST_HANDOFF
from handoff_tools.archive.fetched import Fetched
from handoff_tools.archive.ref_names import REF, WORK
from handoff_tools.capture.plan import Request
from handoff_tools.capture.run import capture
from handoff_tools.git import objects
from handoff_tools.git.repository import Git
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.sync.exchange import Exchange, Offline, Remote, remote_for
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.view import WorkTreeView


class Plan(NamedTuple):
    """What a sync would publish, and whether the user has agreed to that."""

    remote: Remote
    with_work: bool
    is_agreed: bool


class Contents(NamedTuple):
    """What there is to publish. `filter` encrypts the branch's copies, and not ours."""

    handoffs: int
    has_work: bool
    filter: str


@dataclass
class Synced:
    """What a sync did. What was fetched stays, even if the push then failed."""

    arrived: list[Fetched] = field(default_factory=list)
    has_fetched: bool = False
    has_pushed: bool = False


def plan(project: Project, given: str | None, work: bool | None) -> Plan:
    """By default the last remote, with what was last chosen for it. It changes nothing."""
    record = project.memory.load("sync")
    remote = remote_for(_git(project), given or record.get("last") or "origin")
    agreed = record.get("agreed", {}).get(remote.address)
    with_work = agreed == "work" if work is None else work
    return Plan(remote, with_work, agreed == "work" or (bool(agreed) and not with_work))


def contents(project: Project, now: datetime) -> Contents:
    """The ref holds the handoffs of every project in the repository."""
    git, view = _git(project), WorkTreeView(project, now)
    number = len(objects.files_in(git, REF)) + len(
        view.archive.in_folder.difference(view.archive.in_ref)
    )
    branch = view.archive.branch
    filter = branch.filter if branch and branch.is_encrypted else ""
    return Contents(number, bool(git.resolve(WORK)[0]), filter)


def agree(project: Project, plan: Plan) -> None:
    """Remember the user's yes. It is for the URL, as a remote's name can be pointed elsewhere."""
    record = project.memory.load("sync")
    choice = {plan.remote.address: "work" if plan.with_work else "handoffs"}
    project.memory.store("sync", record | {"agreed": record.get("agreed", {}) | choice})


def set_auto(project: Project, remote: Remote | None, now: datetime) -> None:
    """Choose the remote that the scheduled snapshot syncs with, or none."""
    _git(project)
    project.memory.store("sync", project.memory.load("sync") | {"auto": remote and remote.label})
    if not remote and project.has_opted_in:
        runs.outcome(project.home, "sync", "", now)


def catch_up(project: Project, now: datetime) -> list[str]:
    """Snapshot first, so that a session which has just died goes along. What went wrong."""
    failures = []
    for tree in project.work_trees if project.has_opted_in else ():
        try:
            report = capture(tree, Request("timer", "scheduled"), now)
            failures += [report.error, report.commit_failure]
        except (ContinuityError, OSError) as error:
            failures.append(explain(error))
    return [f"The latest work may be missing: {why}" for why in failures if why]


def sync(project: Project, plan: Plan, now: datetime, result: Synced, may_prompt: bool) -> None:
    """Fetch, then push, and tell `result` as it goes."""
    git = _git(project)
    with fetched.locked(git):
        exchange = Exchange(git, plan.remote, may_prompt)
        before = {each.blob for each in WorkTreeView(project, now).archive.fetched.values()}
        if changed := exchange.fetch():
            _keep_out_forgotten(project, git, changed)
            after = WorkTreeView(project, now).archive.fetched
            result.has_fetched = True
            result.arrived = [after[n] for n in sorted(after) if after[n].blob not in before]
        result.has_pushed = exchange.push(plan.with_work)
    if project.has_opted_in:
        runs.outcome(project.home, "sync", "", now)


def remember_remote(project: Project, remote: Remote) -> None:
    """Make it the default. Only one that has worked is, so that a typo does not stick."""
    project.memory.store("sync", project.memory.load("sync") | {"last": remote.label})


def on_schedule(project: Project, now: datetime) -> list[str]:
    """Sync if `--auto` is on. Notes; a failure other than being offline is also recorded."""
    if not (remote := project.memory.load("sync").get("auto")):
        return []
    try:
        if not (due := plan(project, remote, None)).is_agreed:
            raise ContinuityError(
                f"{remote} has a new URL, so nothing was published. Run `continuity sync {remote}`."
            )
        sync(project, due, now, Synced(), may_prompt=False)
    except (ContinuityError, OSError) as error:
        if not isinstance(error, Offline):
            runs.outcome(project.home, "sync", explain(error), now)
        return [f"Not synced: {explain(error)}"]
    return []


def _keep_out_forgotten(project: Project, git: Git, changed: list[str]) -> None:
    """The other clone still has what was forgotten here, so every fetch brings it again."""
    if not (marks := project.forgotten):
        return
    erased = set(project.memory.load("forgotten-fetched").get("blobs", []))

    def holds(data: bytes) -> bool:
        return any(next(mark.places_in(data), None) is not None for mark in marks)

    for clone in fetched.clones(git):
        if clone.id in changed:
            blobs = erased & {h.blob for h in fetched.handoffs_of(git, clone, project.prefix)}
            found = fetched.holding(git, clone, project.prefix, holds, LARGEST_HANDOFF)
            if blobs := blobs | {each.blob for each in found}:
                erasure.discard(project.memory, [clone.commit])
                fetched.erase(git, clone, project.prefix, blobs)
    erasure.delete_objects(git, project.memory)


def _git(project: Project) -> Git:
    if not project.git:
        raise ContinuityError("This folder is not in a git repository. Run `git init` first.")
    return project.git
