"""The command `watch`, which stands in for cron."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.cleanup import say_cleanups
from handoff_tools.cli.outcomes import say_reports
from handoff_tools.cli.schedule import schedule_in
from handoff_tools.handoffs.header import Trigger
from handoff_tools.jobs.cleanup import Policy, clean_all
from handoff_tools.jobs.snapshot import snapshot_all
from handoff_tools.schedule.expression import CLEANUPS, SNAPSHOTS, Schedule
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError, explain

_LONGEST_NAP = 30  # seconds; a sleeping laptop does not count them, so check the clock often


def watch(cron: opt.Cron = SNAPSHOTS, quiet: opt.Quiet = False, _: opt.Directory = None) -> None:
    """Keep the schedule without cron: its jobs run in the foreground, first at start."""
    now = datetime.now(UTC)
    jobs = {_watched_snapshot: schedule_in(cron, now), _watched_cleanup: Schedule(CLEANUPS)}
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
    project, now = opt.here()
    say_reports(snapshot_all(project, Trigger.SCHEDULED, now, scheduled=True), quiet)


def _watched_cleanup(quiet: bool) -> None:
    project, now = opt.here()
    if project.git:  # outside git a deletion is final, so it is never left to a timer
        results = clean_all(project.work_trees, Policy(unattended=True), now)
        say_cleanups(results, dry_run=False, quiet=quiet, as_json=False)
