"""Publishes this clone's handoffs on a remote, and fetches those of the other clones."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NamedTuple

from handoff_tools.archive import erasure, fetched
from handoff_tools.archive.archive import LARGEST_HANDOFF, holds_forgotten
from handoff_tools.archive.fetched import Fetched
from handoff_tools.archive.ref_names import REF, WORK
from handoff_tools.capture.plan import SNAPSHOT
from handoff_tools.capture.run import capture_everywhere
from handoff_tools.git import objects
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.publishing import tree_to_publish
from handoff_tools.project import runs, task_marks
from handoff_tools.project.project import Project
from handoff_tools.sync import consent
from handoff_tools.sync.consent import Terms
from handoff_tools.sync.exchange import Exchange, Offline, Remote, remote_for
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.view import WorkTreeView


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


def terms_of(project: Project, given: str | None, work: bool | None) -> Terms:
    """The terms of a sync, by default with the last remote. It changes nothing."""
    choices = consent.of(project)
    return choices.terms_for(remote_for(_git(project), given or choices.last or "origin"), work)


def contents(project: Project, now: datetime) -> Contents:
    """What there is so far. The ref holds the handoffs of every project in the repository."""
    git = _git(project)
    archive = WorkTreeView(project, now).archive
    number = len(objects.files_in(git, REF)) + len(archive.in_folder.difference(archive.in_ref))
    filter = archive.branch.filter if archive.branch and archive.branch.is_encrypted else ""
    return Contents(number, bool(git.resolve(WORK)[0]), filter)


def set_auto(project: Project, remote: Remote | None, now: datetime) -> None:
    """Choose the remote that the scheduled snapshot syncs with, or none."""
    _git(project)
    consent.set_auto(project, remote)
    if not remote and project.has_opted_in:
        runs.note_outcome(project.home, "sync", "", now)


def catch_up(project: Project, now: datetime) -> list[str]:
    """Snapshot first, so that a session which has just died goes along. Returns what went wrong.

    A sync moves no branch, so a handoff that belongs on one gets there with the next snapshot.
    """
    if not project.has_opted_in:
        return []
    reports = capture_everywhere(project, SNAPSHOT._replace(may_move_branch=False), now)
    failures = (why for report in reports for why in (report.error, report.commit_failure))
    return [f"The latest work may be missing: {why}" for why in failures if why]


def sync(project: Project, terms: Terms, now: datetime, result: Synced, may_prompt: bool) -> None:
    """Fetch, then push, and tell `result` as it goes."""
    git = _git(project)
    with fetched.locked(git):
        exchange = Exchange(git, terms.remote, may_prompt)
        before = {each.blob for each in WorkTreeView(project, now).archive.fetched.values()}
        if changed := exchange.fetch():
            _keep_out_forgotten(project, git, changed)
            after = WorkTreeView(project, now).archive.fetched
            result.has_fetched = True
            result.arrived = [after[n] for n in sorted(after) if after[n].blob not in before]
        work = tree_to_publish(git, exchange.published_copies()) if terms.with_work else ""
        result.has_pushed = exchange.push(work, task_marks.to_publish(project))
    if project.has_opted_in:
        runs.note_outcome(project.home, "sync", "", now)


def on_schedule(project: Project, now: datetime) -> list[str]:
    """Sync if `--auto` is on. Notes; a failure other than being offline is also recorded."""
    if not (remote := consent.of(project).auto):
        return []
    try:
        if not (terms := terms_of(project, remote, None)).is_agreed:
            raise ContinuityError(
                f"{remote} has a new URL, so nothing was published. Run `continuity sync {remote}`."
            )
        sync(project, terms, now, Synced(), may_prompt=False)
    except (ContinuityError, OSError) as error:
        if not isinstance(error, Offline):
            runs.note_outcome(project.home, "sync", explain(error), now)
        return [f"Not synced: {explain(error)}"]
    return []


def _keep_out_forgotten(project: Project, git: Git, changed: list[str]) -> None:
    """Erase it again: the other clone still has what was forgotten here, so a fetch brings it."""
    if not project.forgotten:
        return
    erased = erasure.erased_blobs(project)
    holds = partial(holds_forgotten, project)
    for clone in fetched.clones(git):
        if clone.id not in changed:
            continue
        blobs = erased & {each.blob for each in fetched.handoffs_of(git, clone, project.prefix)}
        found = fetched.holding(git, clone, project.prefix, holds, LARGEST_HANDOFF)
        blobs.update(each.blob for each in found)
        if blobs:
            erasure.erase_fetched(git, project, clone, blobs)
    erasure.delete_objects(git, project)


def _git(project: Project) -> Git:
    if not project.git:
        raise ContinuityError("This folder is not in a git repository. Run `git init` first.")
    return project.git
