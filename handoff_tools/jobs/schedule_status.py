"""What keeps a project's schedule: cron, the start of each session, or nothing."""

from collections.abc import Iterator
from datetime import datetime

from handoff_tools.jobs.hook_status import Level, clients_that_will_run
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, health, wanted
from handoff_tools.schedule.expression import Schedule
from handoff_tools.schedule.lines import CronJob
from handoff_tools.sync import consent
from handoff_tools.system.dates import utc_minute

_Lines = Iterator[tuple[Level, str]]
_AT_START = "the start of a session runs what is due"


def standing_of_schedule(project: Project, now: datetime) -> _Lines:
    """The lines of `status`."""
    run = runs.last(project, "snapshot")
    last = f"Last run: {utc_minute(run.at) if run else 'never'}."
    if not (job := wanted.snapshot(project)):
        what = "Only the cleanup, and no snapshot" if wanted.jobs(project) else "None"
        command = "schedule install" if crontab.is_available() else "init --cron"
        yield "note", f"{what}; `continuity {command}` adds one. {last}"
    elif job.is_in_crontab and (line := health.snapshot_line(project)):
        yield from _with_cron(project, line, last, now)
    elif job.needs_cron:
        yield "problem", f"The snapshot's line {wanted.LOST_LINE} {last}"
    else:
        yield from _without_cron(project, Schedule.parse(job.schedule, now), last, now)


def _with_cron(project: Project, job: CronJob, last: str, now: datetime) -> _Lines:
    schedule = Schedule.parse(job.schedule, now)
    when = schedule.expression
    has_stand_in = health.has_stood_in_for(job, project) and bool(clients_that_will_run(project))
    if trouble := health.trouble(project, job, now, has_stand_in=has_stand_in):
        yield "problem", trouble
    if health.silent_since(project, job, now) and has_stand_in:
        yield "note", f"Cron is not running {when}, so {_AT_START}. {last}"
        yield from _lack_of_sync(project)
    elif trouble:
        yield "note", f"{when}. {last}"
    else:
        keeper = "Cron runs it" if health.has_run(project) else "Cron has yet to run it"
        if has_stand_in:
            keeper = "Cron has missed it, so the start of a session ran it"
        yield "ok", f"{when}. {keeper}. {last} Next run: {utc_minute(schedule.next_after(now))}."
        if missing := health.missing_from(job, project):
            lacks = (
                f"The cron job lacks your {' and '.join(missing)}, so its git differs from yours."
            )
            yield "problem", f"{lacks} {health.how_to_mend(job)}"


def _without_cron(project: Project, schedule: Schedule, last: str, now: datetime) -> _Lines:
    timed = runs.last(project.home, "scheduled")
    no_cron = f"{schedule.expression}. There is no cron job"
    if timed and now < schedule.second_after(timed.at):
        yield "ok", f"{no_cron}, but `continuity watch` or another timer has run it. {last}"
    elif any(map(clients_that_will_run, project.work_trees or [project])):  # each serves them all
        yield "ok", f"{no_cron}, so {_AT_START}. {last}"
        if crontab.is_available():
            yield "note", "`continuity schedule install` has cron run it on time."
        yield from _lack_of_sync(project)
    else:
        advice = "Run `continuity hooks install`, or keep `continuity watch` running."
        yield "problem", f"{no_cron} and no hook that is known to run, so nothing runs it. {advice}"


def _lack_of_sync(project: Project) -> _Lines:
    if consent.of(project).auto:
        advice = "Run `continuity sync` by hand, or keep `continuity watch` running."
        yield "problem", f"Automatic sync is on, but the start of a session never syncs. {advice}"
