"""Which jobs a project wants run, and which of them cron has left undone."""

from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple

from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, health, lines
from handoff_tools.schedule.expression import CLEANUPS, Schedule
from handoff_tools.schedule.health import GRACE
from handoff_tools.schedule.lines import CronJob
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

JobName = Literal["snapshot", "cleanup"]
LOST_LINE = (
    "is gone or cannot be read, and only cron could run it. Put it back with `crontab -e`. Or run "
    "`continuity schedule remove`, which forgets your edits of both jobs, and then `init --cron`."
)


class Job(NamedTuple):
    """One that is wanted. `options` are those that the user has added to its crontab line."""

    name: JobName
    schedule: str
    options: tuple[str, ...] = ()
    is_in_crontab: bool = False
    needs_cron: bool = False  # its line does more than we can repeat


class _Wanted(Record):
    """The jobs as they were last seen, for when the crontab is gone or cannot be read."""

    jobs: list[Job] = []


class _NothingDue(Record):
    start: datetime | None = None
    end: datetime | None = None


def note(project: Project, jobs: list[Job]) -> None:
    """Remember that these are wanted, whether or not cron has them."""
    kept = [job._replace(is_in_crontab=False) for job in jobs]
    _file(project).store(_Wanted(jobs=kept))
    _nothing_due_file(project).delete()


def end(project: Project) -> None:
    """Remember that no longer."""
    _file(project).delete()


def is_noted(project: Project) -> bool:
    """Whether a schedule is wanted even without its crontab lines."""
    return _file(project).exists()


def jobs(project: Project) -> list[Job]:
    """The crontab's, where it has any: the user may have edited them, or commented them out."""
    with suppress(ContinuityError):
        text = crontab.read()
        paths = health.paths_of(project)
        if lines.marked_lines(text, paths):
            return [_job_of(CronJob.parse(line)) for line in lines.our_lines(text, paths)]
    noted = _file(project).load().jobs
    if project.git:
        return noted
    # Here the record lies among the project's files, and may have come with them.
    return [job for job in noted if job == Job("snapshot", job.schedule)]


def snapshot(project: Project) -> Job | None:
    """The one of them that keeps the project safe."""
    return next((job for job in jobs(project) if job.name == "snapshot"), None)


def lines_of(name: JobName, project: Project) -> list[CronJob]:
    """A job's lines in the crontab, also those that are commented out."""
    marked = lines.marked_lines(crontab.read(), health.paths_of(project))
    return [line for line in map(CronJob.parse, marked) if _name_of(line) == name]


def as_edited(name: JobName, project: Project) -> Job | None:
    """A job with the user's times and options, also where its line is paused or lost."""
    if found := [job for job in jobs(project) if job.name == name]:
        differ = len({(job.schedule, job.options) for job in found}) > 1
        return found[0]._replace(needs_cron=differ or found[0].needs_cron)
    with suppress(ContinuityError):
        paused = (line for line in lines_of(name, project) if line.options is not None)
        return next(map(_job_of, paused), None)
    return None


def usual_jobs(project: Project, snapshots: str) -> list[Job]:
    """Outside git a deletion is final, so it is never left to a timer."""
    cleanup = [Job("cleanup", CLEANUPS)] if project.git else []
    return [Job("snapshot", snapshots), *cleanup]


def due_at(job: Job, project: Project, now: datetime) -> datetime:
    """When it will have missed its time. One that has never run, and has no cron, is due now."""
    last = runs.last(project.home, job.name)
    if not last and job.is_in_crontab:
        last = health.watched_since(project, now)
    if not last or last.at > now + GRACE:  # as after the clock was set back
        return now
    due = Schedule.parse(job.schedule, now).next_after(last.at)
    return due + GRACE if job.is_in_crontab else due


def note_nothing_due(project: Project, now: datetime, end: datetime) -> None:
    """Note that no job can fall due before `end`. To work that out takes a slow library."""
    _nothing_due_file(project).try_to_store(_NothingDue(start=now, end=end))


def may_be_due(project: Project, now: datetime) -> bool:
    """False if no job is, for certain."""
    known = _nothing_due_file(project).load()
    if known.start and known.end and known.start <= now < known.end:
        return False
    return is_noted(project) or bool(jobs(project))


def _name_of(line: CronJob) -> JobName:
    return "snapshot" if line.is_snapshot else "cleanup"


def _job_of(line: CronJob) -> Job:
    return Job(
        name=_name_of(line),
        schedule=line.schedule,
        options=line.options or (),
        is_in_crontab=True,
        needs_cron=line.options is None,
    )


def _nothing_due_file(project: Project) -> RecordFile[_NothingDue]:
    return RecordFile(project.memory, "nothing-due", _NothingDue, durable=False)


def _file(project: Project) -> RecordFile[_Wanted]:
    return RecordFile(project.memory, "schedule", _Wanted)
