"""Our own track record: when jobs ran, what failed, and a log."""

import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.privacy.secrets import redact
from handoff_tools.project import cache
from handoff_tools.project.cache import CacheFile
from handoff_tools.project.failures import clear_failure, failure_name
from handoff_tools.project.places import CACHE
from handoff_tools.project.project import Project
from handoff_tools.system.dates import utc_minute, utc_stamp
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.text import one_line, printable

_LOG = f"{CACHE}/continuity.log"
_LARGEST_LOG = 2**20
_MOST_ODDITIES = 20
_REPORTED_FOR = timedelta(days=7)
# Keeping the record must never be what stops a job.
_UNRECORDABLE = OSError, ContinuityError


class Run(NamedTuple):
    """When a job last ran, and how long the machine has been awake since."""

    at: datetime
    awake: timedelta


class _RunRecord(Record):
    at: datetime | None = None
    awake: float = 0  # the monotonic clock, which stands still in sleep and restarts at boot


class _FailureRecord(Record):
    """When a job failed, and why."""

    at: datetime | None = None
    failure: str = ""


class _Oddities(Record):
    noted: dict[str, datetime] = {}


def note_run(project: Project, job: str, now: datetime) -> None:
    """Note that a job has run."""
    with suppress(*_UNRECORDABLE):
        run = _RunRecord(at=now.replace(microsecond=0), awake=time.monotonic())
        _run_file(project, job).store(run)


def last(project: Project, job: str) -> Run | None:
    """A job's last run."""
    run = _run_file(project, job).load()
    if not run.at:
        return None
    uptime = time.monotonic()
    has_rebooted = not 0 <= run.awake <= uptime
    return Run(run.at, timedelta(seconds=uptime if has_rebooted else uptime - run.awake))


def note_outcome(project: Project, job: str, failure: str, now: datetime) -> None:
    """Note that a job failed, or with no `failure`, that it works again."""
    with suppress(*_UNRECORDABLE):
        if not failure:
            clear_failure(str(project.root), job)
            return
        failure = one_line(redact(printable(failure)), 500)
        file = _failure_file(project, job)
        is_news = file.load().failure != failure
        file.store(_FailureRecord(at=now, failure=failure))
        if is_news:
            log(project, f"{job} failed: {failure}", now)


def note_once(project: Project, message: str, now: datetime) -> None:
    """Note something odd that is no failure, unless it has been noted before."""
    with suppress(*_UNRECORDABLE):
        message = one_line(redact(printable(message)), 200)
        file = _oddities_file(project)
        if message not in (noted := file.load().noted):
            file.store(_Oddities(noted=dict([*noted.items(), (message, now)][-_MOST_ODDITIES:])))
            log(project, message, now)


def oddities(project: Project, now: datetime) -> list[str]:
    """A line for each of those that was first noted lately."""
    noted = _oddities_file(project).load().noted.items()
    lines = (
        f"{text} First seen: {utc_minute(at)}." for text, at in noted if now - at < _REPORTED_FOR
    )
    return [one_line(line, 300) for line in lines]


def failures(project: Project, now: datetime) -> list[str]:
    """A line for each job that has not worked since it failed."""
    lines = []
    for path in sorted(project.path(f"{CACHE}/failures").glob("*.json")):
        record = _failure_file(project, path.stem).load()
        if record.at and now - record.at < _REPORTED_FOR:
            line = f"{path.stem} failed at {utc_minute(record.at)}: {record.failure}"
            lines.append(one_line(line, 600))
    return lines


def log(project: Project, message: str, now: datetime) -> None:
    """Append a line to the log, which keeps one older generation."""
    with suppress(*_UNRECORDABLE):
        cache.folder(str(project.root))
        path = project.path(_LOG)
        if path.exists() and path.stat().st_size > _LARGEST_LOG:
            os.replace(path, f"{path}.1")
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{utc_stamp(now)} {printable(message)}\n")


def _run_file(project: Project, job: str) -> CacheFile[_RunRecord]:
    return CacheFile(str(project.root), f"runs/{job}", _RunRecord)


def _oddities_file(project: Project) -> CacheFile[_Oddities]:
    return CacheFile(str(project.root), "oddities", _Oddities)


def _failure_file(project: Project, job: str) -> CacheFile[_FailureRecord]:
    return CacheFile(str(project.root), failure_name(job), _FailureRecord)
