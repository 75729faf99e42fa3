"""Runs the scheduled jobs that cron has left undone. The start of a session asks for that."""

import subprocess
from datetime import UTC, datetime

from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import wanted
from handoff_tools.schedule.wanted import Job
from handoff_tools.system import programs
from handoff_tools.system.errors import ContinuityError


def catch_up(project: Project, now: datetime) -> None:
    """Run those that have missed their time. Raises ContinuityError if one cannot start."""
    jobs = wanted.jobs(project)
    for job in jobs:
        if wanted.due_at(job, project, now) <= now:
            _run(job, project.home, now)
    later = datetime.now(UTC)
    wanted.note_lull(
        project, now, min((wanted.due_at(j, project, later) for j in jobs), default=now)
    )


def _run(job: Job, home: Project, now: datetime) -> None:
    """Run it as a command, since its crontab line may give it any option."""
    # To a snapshot, that flag means that it may sync, and that cron is alive.
    unattended = ["--scheduled"] if job.name == "cleanup" else []
    command = programs.path_of("continuity"), job.name, "--quiet", *unattended, *job.options
    run = subprocess.run(command, cwd=home.root, capture_output=True, check=False)
    last = runs.last(home, job.name)
    if not last or last.at < now.replace(microsecond=0):  # else it has told of any failure itself
        raise ContinuityError(run.stderr.decode(errors="replace") or "It was killed.")
    if job.name == "snapshot":
        runs.note_run(home, "caught-up", now)
