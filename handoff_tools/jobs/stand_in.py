"""Runs the scheduled jobs that cron has left undone. The start of a session asks for that."""

import subprocess
from datetime import UTC, datetime

from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import wanted
from handoff_tools.schedule.wanted import Job
from handoff_tools.system import programs
from handoff_tools.system.errors import ContinuityError

_TIMEOUT = 900  # seconds, for each job


def run_what_is_due(project: Project, now: datetime) -> None:
    """Run the jobs that have missed their time. Raises ContinuityError if one does not finish."""
    seen = wanted.jobs(project)
    if wanted.is_noted(project):
        wanted.note(project, seen)
    jobs = [job for job in seen if not job.needs_cron]
    for job in jobs:
        if wanted.due_at(job, project, now) <= now:
            _run(job, project.home, now)
    later = datetime.now(UTC)
    next_due = min((wanted.due_at(job, project, later) for job in jobs), default=now)
    wanted.note_nothing_due(project, now, next_due)


def _run(job: Job, home: Project, now: datetime) -> None:
    """Run it as a command, since its crontab line may give it any option."""
    # To a snapshot, `--scheduled` would mean that it may sync, and that cron is alive.
    unattended = ["--scheduled"] if job.name == "cleanup" else []
    command = programs.path_of("continuity"), job.name, "--quiet", *unattended, *job.options
    try:
        run = subprocess.run(
            command, cwd=home.root, capture_output=True, timeout=_TIMEOUT, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise ContinuityError(f"The {job.name} took over {_TIMEOUT} seconds.") from error
    last = runs.last(home, job.name)
    if not last or last.at < now.replace(microsecond=0):  # else it has told of any failure itself
        raise ContinuityError(run.stderr.decode(errors="replace") or "It was killed.")
    if job.name == "snapshot":
        runs.note_run(home, "stood-in", now)
