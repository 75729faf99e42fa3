"""Starts and ends a project's schedule, and puts it into the crontab where there is one."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from handoff_tools.clients import all_clients
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, health, lines, wanted
from handoff_tools.schedule.expression import Schedule
from handoff_tools.schedule.lines import CronJob
from handoff_tools.schedule.wanted import Job
from handoff_tools.system import files, programs
from handoff_tools.system.errors import ContinuityError

_KEEP_TRACKED = "--keep-tracked"


@dataclass(frozen=True)
class CrontabEdit:
    """Our lines before and after."""

    before: list[str]
    after: list[str]
    kept: list[str] = field(default_factory=list)  # the user's own, beside those


def install(
    project: Project, schedule: Schedule, now: datetime, dry_run: bool = False
) -> CrontabEdit:
    """Put in the lines that serve every work tree. Raises ContinuityError if cron refuses them.

    No option or wrapper of the user's is lost, since one may keep a secret out.
    """
    if not dry_run:
        project.prepare()
    home = project.home
    jobs, ours, kept = [], [], []
    for usual in wanted.usual_jobs(home, schedule.expression):
        job = _with_users_edits(usual, home)
        own = _not_ours_to_write(wanted.lines_of(job.name, home), job)
        if job.needs_cron and not own:
            raise ContinuityError(f"The {job.name}'s line {wanted.LOST_LINE}")
        jobs.append(job._replace(needs_cron=bool(own)))
        ours += own or [_line_for(job, home)]
        kept += own
    before = [line for line in _replace(home, ours, dry_run).before if line not in kept]
    change = CrontabEdit(before, [line for line in ours if line not in kept], kept)
    if not dry_run:
        _want(project, jobs)
        if change.before != change.after:
            runs.note_run(home, "watched", now)
    return change


def do_without_cron(project: Project, schedule: Schedule) -> None:
    """Have the start of a session keep the schedule. The user's edits of lost lines still hold."""
    jobs = wanted.jobs(project) or wanted.usual_jobs(project, schedule.expression)
    if all(job.name != "snapshot" for job in jobs):
        jobs = [Job("snapshot", schedule.expression), *jobs]
    _want(project, jobs)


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


def _with_users_edits(job: Job, home: Project) -> Job:
    """A job with the options that it has had. The cleanup keeps its times too."""
    former = wanted.as_edited(job.name, home) or job
    return former if job.name == "cleanup" else former._replace(schedule=job.schedule)


def _not_ours_to_write(present: list[CronJob], job: Job) -> list[str]:
    """A job's lines, unless one line of ours can do all that they do."""
    times = {each.schedule for each in present if not each.is_paused}
    if len(times) < 2 and all(each.options == job.options for each in present):
        return []
    if len(present) == 1:
        return [present[0].at(job.schedule)]
    return [each.line for each in present]  # each has times of its own


def _line_for(job: Job, home: Project) -> str:
    environment = health.environment(home)
    homes = {c.home_variable: os.environ.get(c.home_variable) for c in all_clients()}
    environment |= {name: os.path.abspath(path) for name, path in homes.items() if path}
    unattended = ["-C", str(home.root), "--quiet", "--scheduled"]
    if job.name == "snapshot":
        command = [programs.path_of("continuity"), "snapshot", *unattended]
    else:
        command = [programs.path_of("artifact-cleanup"), *unattended]
        if home.git and home.git.has_remote and _KEEP_TRACKED not in job.options:
            command.append(_KEEP_TRACKED)
    return lines.line(job.schedule, environment, command, home.root, job.options)


def _replace(project: Project, ours: list[str], dry_run: bool) -> CrontabEdit:
    # One crontab serves all of a user's projects, so the lock is on something they all share.
    with files.locked(Path.home() if Path.home().is_dir() else project.root):
        old = crontab.read()
        new = lines.with_lines(old, health.paths_of(project), ours)
        if new != old and not dry_run:
            crontab.write(new)
    return CrontabEdit(lines.marked_lines(old, health.paths_of(project)), ours)
