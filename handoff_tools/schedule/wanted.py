"""Which jobs a project wants run, and which of them cron has left undone."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from handoff_tools.project import runs
from handoff_tools.project.cache import CacheFile
from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.schedule.expression import CLEANUPS, Schedule
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record

JobName = Literal["snapshot", "cleanup"]
_GRACE = timedelta(minutes=1)  # in which cron may still be starting a job


class Job(NamedTuple):
    """One that is wanted. `options` are those that the user has added to its crontab line."""

    name: JobName
    schedule: str
    options: tuple[str, ...] = ()
    is_in_crontab: bool = False


class _Wish(Record):
    snapshots: str = ""  # their schedule


class _Lull(Record):
    start: datetime | None = None
    end: datetime | None = None


def note(project: Project, snapshots: Schedule) -> None:
    """Remember that a schedule is wanted, whether or not cron can have it."""
    _file(project).store(_Wish(snapshots=snapshots.expression))
    _lull_file(project).delete()


def end(project: Project) -> None:
    """Remember that no longer."""
    _file(project).delete()


def is_noted(project: Project) -> bool:
    """Whether a schedule is wanted even without its crontab lines."""
    return _file(project).exists()


def jobs(project: Project) -> list[Job]:
    """The crontab's, where it has any: the user may have edited them, or taken one out."""
    with suppress(ContinuityError):  # a crontab that we may not read runs nothing of ours
        if lines := health.installed(project):
            return [
                Job(
                    "snapshot" if each.is_snapshot else "cleanup", each.schedule, each.options, True
                )
                for each in lines
            ]
    if not (snapshots := _file(project).load().snapshots):
        return []
    return usual_jobs(project, snapshots)


def usual_jobs(project: Project, snapshots: str) -> list[Job]:
    """Outside git a deletion is final, so it is never left to a timer."""
    cleanup = [Job("cleanup", CLEANUPS)] if project.git else []
    return [Job("snapshot", snapshots), *cleanup]


def due_at(job: Job, project: Project, now: datetime) -> datetime:
    """When it will have missed its time. One that has never run, and has no cron, is due now."""
    last = runs.last(project.home, job.name)
    if not last and job.is_in_crontab:
        last = health.watched_since(project, now)
    if not last or last.at > now + _GRACE:  # as after the clock was set back
        return now
    due = Schedule.parse(job.schedule, now).next_after(last.at)
    return due + _GRACE if job.is_in_crontab else due


def note_lull(project: Project, now: datetime, end: datetime) -> None:
    """Note that no job can fall due before `end`. To work that out takes a slow library."""
    with suppress(OSError):
        _lull_file(project).store(_Lull(start=now, end=end))


def may_be_due(project: Project, now: datetime) -> bool:
    """False if no job is, for certain."""
    lull = _lull_file(project).load()
    if lull.start and lull.end and lull.start <= now < lull.end:
        return False
    return is_noted(project) or bool(jobs(project))


def _lull_file(project: Project) -> CacheFile[_Lull]:
    return CacheFile(str(project.home.root), "runs/lull", _Lull)


def _file(project: Project) -> RecordFile[_Wish]:
    return RecordFile(project.memory, "schedule", _Wish)
