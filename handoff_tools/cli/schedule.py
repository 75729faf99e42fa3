"""The command `schedule`."""

import shlex
from datetime import datetime

import typer

from handoff_tools.cli import options as opt
from handoff_tools.cli.output import say, say_json
from handoff_tools.jobs import schedule
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, health, wanted
from handoff_tools.schedule.expression import SNAPSHOTS, Schedule
from handoff_tools.sync import consent
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError


def install_schedule(
    cron: opt.Cron = "", dry_run: opt.DryRun = False, _: opt.Directory = None
) -> None:
    """Install cron jobs that serve all work trees. Your own times and options are kept."""
    project, now = opt.here()
    if not crontab.is_available():
        raise ContinuityError(
            "`crontab` is not on PATH. Install cron, run `continuity watch`, or have the start "
            "of a session stand in for it: `continuity init --hooks --cron`."
        )
    _install(project, _times(project, cron, now), now, dry_run)


def start_schedule(project: Project, now: datetime, dry_run: bool) -> None:
    """Start it, in cron or else without, and say which."""
    when = _times(project, "", now)
    try:
        _install(project, when, now, dry_run)
    except ContinuityError as error:
        if not dry_run:
            schedule.do_without_cron(project, when)
        say(f"No cron job can be installed: {error}")
        if not ((job := wanted.snapshot(project)) and job.needs_cron):
            verb = "would run" if dry_run else "runs"
            say(f"With hooks, the start of a session {verb} what is due.")


def _times(project: Project, cron: str, now: datetime) -> Schedule:
    """Those of the snapshot: the ones asked for, else the present ones, else the usual."""
    present = wanted.as_edited("snapshot", project)
    if cron or not present:
        return schedule_in(cron or SNAPSHOTS, now)
    try:
        return Schedule.parse(present.schedule, now)
    except ContinuityError as error:
        advice = "`continuity schedule install --cron EXPR` gives it others."
        raise ContinuityError(f"The snapshot cannot keep its times. {error} {advice}") from error


def _install(project: Project, when: Schedule, now: datetime, dry_run: bool) -> None:
    change = schedule.install(project, when, now, dry_run)
    verb = "Would install" if dry_run else "Installed"
    if change.before == change.after:
        verb = "Already installed"
    if change.after:
        say("\n".join([f"{verb} in your crontab:", *change.after]))
    if change.kept:
        advice = "To mend one, or to put it back in force, run `crontab -e`"
        say("\n".join([f"Not rewritten, as your edits would be lost. {advice}:", *change.kept]))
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
    elif runs:
        say("\n".join(f"{line}\n  Next run: {utc_minute(time)}" for line, time in runs.items()))
    elif without_cron := [job for job in wanted.jobs(project) if not job.needs_cron]:
        say("No cron job. With hooks, the start of a session runs these when they are due:")
        say(
            "\n".join(
                f"  {job.schedule}  {shlex.join([job.name, *job.options])}" for job in without_cron
            )
        )
    else:
        say("No cron job. `continuity schedule install` adds one.")


def remove_schedule(dry_run: opt.DryRun = False, folder: opt.AnyDirectory = ".") -> None:
    """End the schedule, in your crontab and at the start of sessions."""
    project = Project.last_seen_at(folder)
    if was_wanted := schedule.end_stand_in(project, dry_run):
        say(f"{'Would end' if dry_run else 'Ended'} the schedule for the start of a session.")
    if not crontab.is_available():
        say("No crontab was looked at, since `crontab` is not on PATH.")
    elif lines := schedule.remove_lines(project, dry_run).before:
        verb = "Would remove" if dry_run else "Removed"
        say("\n".join([f"{verb} from your crontab:", *lines]))
    elif not was_wanted:
        say("Nothing to remove: your crontab has no job for this project.")


def schedule_in(expression: str, now: datetime) -> Schedule:
    """The value of --cron. A bad one is bad usage."""
    try:
        return Schedule.parse(expression, now)
    except ContinuityError as error:
        raise typer.BadParameter(str(error)) from error


GROUP = opt.Group(
    "The schedule: a snapshot every half hour, and a daily cleanup.",
    {"install": install_schedule, "show": show_schedule, "remove": remove_schedule},
)
