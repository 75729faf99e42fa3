"""Whether a project's cron jobs are installed, and running."""

import os
import shlex
from datetime import datetime, timedelta

from handoff_tools.project import runs
from handoff_tools.project.dates import utc_minute
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, lines
from handoff_tools.schedule.expression import Schedule

_GRACE = timedelta(minutes=1)


def installed(project: Project) -> list[str]:
    """Our lines in the crontab."""
    return lines.our_lines(crontab.read(), project.home.root) if crontab.is_available() else []


def schedule_of(line: str, now: datetime) -> Schedule:
    """When a line fires."""
    return Schedule.parse(lines.parts_of(line)[0], now)


def trouble(project: Project, line: str, now: datetime) -> str:
    """Why the job of this line is not running; empty if, as far as we can tell, it is."""
    (expression, command), home = lines.parts_of(line), project.home
    program = next((word for word in shlex.split(command) if word.startswith("/")), "")
    if not os.access(program, os.X_OK):
        return f"The cron job cannot start: {program} is gone. Run `continuity schedule install`."
    signs = [run for job in ("scheduled", "watched") if (run := runs.last(home, job))]
    if not signs:  # the cache was deleted, so start counting again
        runs.record(home, "watched", now)
        return ""
    since, awake = max(signs)
    awake = min(awake, now - since) - _GRACE
    if awake < Schedule(expression).least_gap:
        return ""
    # We know how long the machine was awake but not when, so two runs must have been missed
    # whether it slept at the end of that time or at the start.
    schedule = schedule_of(line, now)
    if all(schedule.second_after(start) <= start + awake for start in (since, now - awake)):
        return (
            f"The cron job is not running: no run since {utc_minute(since)}. Check that the cron "
            "daemon is up, and try the command in `continuity schedule show` by hand."
        )
    return ""
