"""Which jobs a project wants run, and which of them cron has left undone."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from handoff_tools.project import runs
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


def note(project: Project, snapshots: Schedule) -> None:
    """Remember that a schedule is wanted, whether or not cron can have it."""
    _file(project).store(_Wish(snapshots=snapshots.expression))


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


def is_overdue(job: Job, project: Project, now: datetime) -> bool:
    """Whether it has missed its time, or has never run and no cron will run it."""
    last = runs.last(project.home, job.name)
    if not last and job.is_in_crontab:
        last = health.watched_since(project, now)
    if not last or last.at > now + _GRACE:  # as after the clock was set back
        return True
    due = Schedule.parse(job.schedule, now).next_after(last.at)
    return due + (_GRACE if job.is_in_crontab else timedelta()) <= now


def _file(project: Project) -> RecordFile[_Wish]:
    return RecordFile(project.memory, "schedule", _Wish)
