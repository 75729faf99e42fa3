"""The command `schedule`."""

from datetime import datetime

import typer

from handoff_tools.cli import options as opt
from handoff_tools.cli.output import say, say_json
from handoff_tools.jobs import schedule
from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.schedule.expression import SNAPSHOTS, Schedule
from handoff_tools.sync import consent
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError


def install_schedule(
    cron: opt.Cron = "", dry_run: opt.DryRun = False, _: opt.Directory = None
) -> None:
    """Add our lines to your crontab, for all work trees. A schedule that you chose is kept."""
    project, now = opt.here()
    chosen = (job.schedule for job in health.installed(project) if job.is_snapshot)
    cron = cron or next(chosen, SNAPSHOTS)
    change = schedule.install(project, schedule_in(cron, now), now, dry_run)
    verb = "Would install" if dry_run else "Installed"
    if change.before == change.after:
        verb = "Already installed"
    say("\n".join([f"{verb} in your crontab:", *change.after]))
    if remote := consent.of(project).auto:
        say(f"Each snapshot publishes on {remote}. `continuity sync --no-auto` ends that.")
    if not project.git:
        say("No cleanup is scheduled: outside git, a deletion would be final.")


def show_schedule(as_json: opt.AsJson = False, _: opt.Directory = None) -> None:
    """Print our lines, and when each runs next."""
    project, now = opt.here()
    jobs = health.installed(project)
    runs = {job.line: Schedule.parse(job.schedule, now).next_after(now) for job in jobs}
    if as_json:
        say_json([{"line": line, "next": time.isoformat()} for line, time in runs.items()])
    else:
        shown_lines = (f"{line}\n  Next run: {utc_minute(time)}" for line, time in runs.items())
        say("\n".join(shown_lines) or "No cron job. `continuity schedule install` adds one.")


def remove_schedule(dry_run: opt.DryRun = False, folder: opt.AnyDirectory = ".") -> None:
    """Take our lines out of your crontab."""
    if lines := schedule.remove(Project.last_seen_at(folder), dry_run).before:
        say("\n".join([f"{'Would remove' if dry_run else 'Removed'} from your crontab:", *lines]))
    else:
        say("Nothing to remove: your crontab has no job for this project.")


def schedule_in(expression: str, now: datetime) -> Schedule:
    """The value of --cron. A bad one is bad usage."""
    try:
        return Schedule.parse(expression, now)
    except ContinuityError as error:
        raise typer.BadParameter(str(error)) from error


GROUP = opt.Group(
    "The cron jobs: a snapshot every half hour, and a daily cleanup.",
    {"install": install_schedule, "show": show_schedule, "remove": remove_schedule},
)
