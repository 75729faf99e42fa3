"""Runs the scheduled jobs that cron has left undone. The start of a session asks for that."""

import subprocess
from datetime import datetime

from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import wanted
from handoff_tools.schedule.wanted import Job
from handoff_tools.system import programs
from handoff_tools.system.errors import ContinuityError


def catch_up(project: Project, jobs: list[Job], now: datetime) -> None:
    """Run those that are overdue as commands, since a crontab line may give them any option."""
    home = project.home
    for job in jobs:
        if not wanted.is_overdue(job, project, now):
            continue
        # To a snapshot, that flag means that it may sync, and that cron is alive.
        unattended = ["--scheduled"] if job.name == "cleanup" else []
        command = programs.path_of("continuity"), job.name, "--quiet", *unattended, *job.options
        run = subprocess.run(command, cwd=home.root, capture_output=True, check=False)
        last = runs.last(home, job.name)
        has_run = last and last.at >= now.replace(microsecond=0)  # and so has told of any failure
        if not has_run:
            raise ContinuityError(run.stderr.decode(errors="replace") or "It was killed.")
        if job.name == "snapshot":
            runs.note_run(home, "caught-up", now)
