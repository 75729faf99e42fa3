"""The commands that run unattended: snapshot, cleanup, and `watch`, which stands in for cron."""

import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cron.schedule import CLEANUPS, SNAPSHOTS, Schedule
from handoff_tools.errors import ContinuityError, explain
from handoff_tools.notes.dates import utc_minute
from handoff_tools.notes.text import count

if TYPE_CHECKING:
    from handoff_tools.actions.cleanup import Cleanup

_LONGEST_NAP = 30  # seconds; a sleeping laptop does not count them, so check the clock often


class SnapshotTrigger(StrEnum):
    """What a snapshot may be called."""

    SCHEDULED = "scheduled"
    SESSION_END = "session-end"
    PRE_COMPACT = "pre-compact"


def snapshot(
    trigger: Annotated[
        SnapshotTrigger, Option(help="For readers that do not accept `scheduled`.")
    ] = SnapshotTrigger.SCHEDULED,
    scheduled: Annotated[
        bool, Option("--scheduled", help="Tell `status` that the scheduler is alive.")
    ] = False,
    ledger: opt.LedgerFile = None,
    share: opt.Share = None,
    stale_after_hours: opt.StaleAfter = None,
    redact: opt.Redact = None,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Archive what is new in every work tree. With nothing new, write nothing."""
    from handoff_tools.actions.snapshot import snapshot_all

    project, now = opt.here(
        ledger=ledger, share=share, stale_after_hours=stale_after_hours, redact=redact
    )
    reports = snapshot_all(project, str(trigger), now, scheduled)
    raise typer.Exit(output.say_reports(reports, quiet, as_json))


def cleanup(
    max_age: Annotated[
        float | None, Option(min=0, metavar="DAYS", help="Prune what is older (default 30).")
    ] = None,
    keep_tracked: Annotated[
        bool, Option("--keep-tracked", help="Leave handoffs that are on the branch.")
    ] = False,
    scheduled: Annotated[
        bool,
        Option("--scheduled", help="Cover every work tree; never sign or commit past staged work."),
    ] = False,
    dry_run: opt.DryRun = False,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Prune old handoffs from the folder. Git keeps them, and search still finds them."""
    from handoff_tools.actions.cleanup import Policy, clean_all

    project, now = opt.here(max_age_days=max_age)
    policy = Policy(dry_run, keep_tracked, scheduled)
    results = clean_all(project.work_trees if scheduled else [project], policy, now)
    raise typer.Exit(_say_cleanups(results, dry_run, quiet, as_json))


def _say_cleanups(results: list["Cleanup"], dry_run: bool, quiet: bool, as_json: bool) -> int:
    verb = "Would remove" if dry_run else "Removed"
    for result in [] if as_json or quiet else results:
        lines = [
            f"{verb if verdict.remove else 'Kept'} {verdict.name}: {verdict.reason}."
            for verdict in result.plan
            if verdict.is_old
        ]
        totals = Counter(verdict.remove for verdict in result.plan)
        total = f"{verb} {count(totals[True], 'handoff')}; {totals[False]:,} kept."
        result.notes.append("\n".join([*lines, total if lines else "No handoff is old enough."]))
    return output.say_reports(results, quiet, as_json)


def watch(cron: opt.Cron = SNAPSHOTS, quiet: opt.Quiet = False, _: opt.Directory = None) -> None:
    """Stand in for cron. The same jobs run in the foreground, first at start."""
    now = datetime.now(UTC)
    jobs = {_watched_snapshot: opt.schedule_in(cron, now), _watched_cleanup: Schedule(CLEANUPS)}
    due = dict.fromkeys(jobs, now)
    with suppress(KeyboardInterrupt):
        while True:
            now = datetime.now(UTC)
            for job in [job for job in jobs if due[job] <= now]:
                try:
                    job(quiet)
                except (ContinuityError, OSError) as error:
                    output.complain(explain(error))
                if not quiet and job is _watched_snapshot:
                    output.say(f"Next snapshot: {utc_minute(jobs[job].next_after(now))}")
            # Working this out afresh each time also follows a clock that was set back.
            due = {job: schedule.next_after(now) for job, schedule in jobs.items()}
            wait = min(due.values()) - datetime.now(UTC)
            time.sleep(min(max(wait.total_seconds(), 0), _LONGEST_NAP))


def _watched_snapshot(quiet: bool) -> None:
    from handoff_tools.actions.snapshot import snapshot_all

    project, now = opt.here()
    output.say_reports(snapshot_all(project, "scheduled", now, scheduled=True), quiet)


def _watched_cleanup(quiet: bool) -> None:
    from handoff_tools.actions.cleanup import Policy, clean_all

    project, now = opt.here()
    if project.git:  # outside git a deletion is final, so it is never left to a timer
        results = clean_all(project.work_trees, Policy(unattended=True), now)
        _say_cleanups(results, dry_run=False, quiet=quiet, as_json=False)
