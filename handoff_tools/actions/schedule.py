"""Installs, inspects and removes our cron jobs."""

import os
import shlex
import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from handoff_tools.agents import all_clients
from handoff_tools.cron import crontab as lines
from handoff_tools.cron.schedule import CLEANUPS, Schedule
from handoff_tools.errors import ContinuityError
from handoff_tools.notes.dates import utc_minute
from handoff_tools.store import crontab, files, programs, runs
from handoff_tools.store.project import Project

_GRACE = timedelta(minutes=1)


@dataclass(frozen=True)
class Change:
    """Our lines before and after."""

    before: list[str]
    after: list[str]


def install(project: Project, schedule: Schedule, now: datetime, dry_run: bool = False) -> Change:
    """Put in the lines that serve every work tree of the project."""
    home, git = project.home, shutil.which("git")
    if home.git and not git:
        raise ContinuityError("git is not on PATH. Install git, or add its folder to PATH.")
    folders = [os.path.dirname(os.path.abspath(git))] if git else []
    environment = {"PATH": ":".join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))}
    homes = {c.home_variable: os.environ.get(c.home_variable) for c in all_clients()}
    environment |= {name: os.path.abspath(path) for name, path in homes.items() if path}
    unattended = ["-C", str(home.root), "--quiet", "--scheduled"]
    jobs = [(schedule.expression, [programs.path_of("continuity"), "snapshot", *unattended])]
    if home.git:  # outside git a deletion is final, so it is never left to a timer
        keep = ["--keep-tracked"] if home.git.has_remote else []
        jobs.append((CLEANUPS, [programs.path_of("artifact-cleanup"), *unattended, *keep]))
    change = _replace(
        home, [lines.line(when, environment, job, home.root) for when, job in jobs], dry_run
    )
    if not dry_run:
        home.prepare()
        if change.before != change.after:
            runs.record(home, "watched", now)
    return change


def remove(project: Project, dry_run: bool = False) -> Change:
    """Take our lines out."""
    return _replace(project.home, [], dry_run)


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


def _replace(project: Project, ours: list[str], dry_run: bool) -> Change:
    # One crontab serves all of a user's projects, so the lock is on something they all share.
    with files.locked(Path.home() if Path.home().is_dir() else project.root):
        old = crontab.read()
        new = lines.with_lines(old, project.root, ours)
        if new != old and not dry_run:
            crontab.write(new)
    return Change(lines.our_lines(old, project.root), ours)
