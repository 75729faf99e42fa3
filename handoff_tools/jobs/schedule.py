"""Installs and removes our cron jobs."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from handoff_tools.clients import all_clients
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, health, lines
from handoff_tools.schedule.expression import CLEANUPS, Schedule
from handoff_tools.system import files, programs


@dataclass(frozen=True)
class CrontabEdit:
    """Our lines before and after."""

    before: list[str]
    after: list[str]


def install(
    project: Project, schedule: Schedule, now: datetime, dry_run: bool = False
) -> CrontabEdit:
    """Put in the lines that serve every work tree of the project."""
    if not dry_run:
        project.prepare()
    home = project.home
    environment = health.environment(home)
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
            runs.note_run(home, "watched", now)
    return change


def remove(project: Project, dry_run: bool = False) -> CrontabEdit:
    """Take our lines out."""
    return _replace(project.home, [], dry_run)


def remove_all(dry_run: bool = False) -> CrontabEdit:
    """Take out the lines of every project, wherever it is now."""
    with files.locked(Path.home()):
        text = crontab.read()
        for line in (ours := lines.all_ours(text)):
            text = text.replace(line, "", 1)
        if ours and not dry_run:
            crontab.write(text)
    return CrontabEdit(ours, [])


def _replace(project: Project, ours: list[str], dry_run: bool) -> CrontabEdit:
    # One crontab serves all of a user's projects, so the lock is on something they all share.
    with files.locked(Path.home() if Path.home().is_dir() else project.root):
        old = crontab.read()
        new = lines.with_lines(old, health.paths_of(project), ours)
        if new != old and not dry_run:
            crontab.write(new)
    return CrontabEdit(lines.our_lines(old, health.paths_of(project)), ours)
