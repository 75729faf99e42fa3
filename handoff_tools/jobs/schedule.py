"""Starts and ends a project's schedule, and puts it into the crontab where there is one."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from handoff_tools.clients import all_clients
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, health, lines, wanted
from handoff_tools.schedule.expression import Schedule
from handoff_tools.schedule.wanted import Job
from handoff_tools.system import files, programs

_KEEP_TRACKED = "--keep-tracked"


@dataclass(frozen=True)
class CrontabEdit:
    """Our lines before and after."""

    before: list[str]
    after: list[str]


def install(
    project: Project, schedule: Schedule, now: datetime, dry_run: bool = False
) -> CrontabEdit:
    """Put in the lines that serve every work tree. Raises ContinuityError if cron refuses them."""
    if not dry_run:
        project.prepare()
    home = project.home
    jobs = _with_users_options(wanted.usual_jobs(home, schedule.expression), home)
    change = _replace(home, _lines_for(home, jobs), dry_run)
    if not dry_run:
        _want(project, jobs)
        if change.before != change.after:
            runs.note_run(home, "watched", now)
    return change


def do_without_cron(project: Project, schedule: Schedule) -> None:
    """Have the start of a session keep the schedule. The user's edits of lost lines still hold."""
    if not (snapshot := wanted.snapshot(project)) or snapshot.needs_cron:
        _want(project, wanted.usual_jobs(project, schedule.expression))
    else:
        _want(project, wanted.jobs(project))


def _want(project: Project, jobs: list[Job]) -> None:
    project.prepare()
    project.home.prepare()
    wanted.note(project, jobs)


def end_stand_in(project: Project, dry_run: bool = False) -> bool:
    """Have the start of a session keep the schedule no longer. Returns whether it did."""
    was_wanted = wanted.is_noted(project)
    if not dry_run:
        wanted.end(project)
    return was_wanted


def remove_lines(project: Project, dry_run: bool = False) -> CrontabEdit:
    """Take out a project's lines alone."""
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


def _with_users_options(jobs: list[Job], home: Project) -> list[Job]:
    """Those of the present lines, or of lost ones. One of them may keep a secret out."""
    added = {
        job.name: tuple(each for each in job.options if each != _KEEP_TRACKED)
        for job in wanted.jobs(home)
    }
    return [job._replace(options=added.get(job.name, ())) for job in jobs]


def _lines_for(home: Project, jobs: list[Job]) -> list[str]:
    environment = health.environment(home)
    homes = {c.home_variable: os.environ.get(c.home_variable) for c in all_clients()}
    environment |= {name: os.path.abspath(path) for name, path in homes.items() if path}
    unattended = ["-C", str(home.root), "--quiet", "--scheduled"]
    keep = [_KEEP_TRACKED] if home.git and home.git.has_remote else []
    commands = {
        "snapshot": [programs.path_of("continuity"), "snapshot", *unattended],
        "cleanup": [programs.path_of("artifact-cleanup"), *unattended, *keep],
    }
    return [
        lines.line(job.schedule, environment, commands[job.name], home.root, job.options)
        for job in jobs
    ]


def _replace(project: Project, ours: list[str], dry_run: bool) -> CrontabEdit:
    # One crontab serves all of a user's projects, so the lock is on something they all share.
    with files.locked(Path.home() if Path.home().is_dir() else project.root):
        old = crontab.read()
        new = lines.with_lines(old, health.paths_of(project), ours)
        if new != old and not dry_run:
            crontab.write(new)
    return CrontabEdit(lines.our_lines(old, health.paths_of(project)), ours)
