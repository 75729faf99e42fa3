"""Our own track record: when jobs ran, what failed, and a log."""

import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from handoff_tools.privacy.redaction import redact
from handoff_tools.project import cache
from handoff_tools.project.places import CACHE
from handoff_tools.project.project import Project
from handoff_tools.system.dates import instant, utc_minute, utc_stamp
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import one_line, printable

LOG = f"{CACHE}/continuity.log"
_LARGEST_LOG = 2**20
_NEWS_FOR = timedelta(days=7)
# Keeping the record must never be what stops a job.
_UNRECORDABLE = OSError, ContinuityError


class Run(NamedTuple):
    """When a job last ran, and how long the machine has been awake since."""

    at: datetime
    awake: timedelta


def record(project: Project, job: str, now: datetime) -> None:
    """Note that a job has run."""
    with suppress(*_UNRECORDABLE):
        run = {"at": utc_stamp(now), "awake": time.monotonic()}
        cache.store(str(project.root), f"runs/{job}", run)


def last(project: Project, job: str) -> Run | None:
    """A job's last run."""
    run = cache.load(str(project.root), f"runs/{job}")
    if not (at := instant(str(run.get("at", "")))) or not isinstance(run.get("awake"), float):
        return None
    # The monotonic clock stands still during sleep, and starts again from zero at boot.
    uptime = time.monotonic()
    return Run(
        at, timedelta(seconds=uptime - run["awake"] if 0 <= run["awake"] <= uptime else uptime)
    )


def outcome(project: Project, job: str, failure: str, now: datetime) -> None:
    """Note that a job failed, or with no `failure`, that it works again."""
    with suppress(*_UNRECORDABLE):
        if failure:
            entry = {"at": utc_stamp(now), "failure": one_line(redact(printable(failure)), 500)}
            cache.store(str(project.root), f"failures/{job}", entry)
            log(project, f"{job} failed: {entry['failure']}", now)
        else:
            cache.forget(str(project.root), f"failures/{job}")


def failures(project: Project, now: datetime) -> list[str]:
    """A line for each job that has not worked since it failed."""
    lines = []
    for path in sorted(project.path(f"{CACHE}/failures").glob("*.json")):
        entry = cache.load(str(project.root), f"failures/{path.stem}")
        if (at := instant(str(entry.get("at", "")))) and now - at < _NEWS_FOR:
            lines.append(
                one_line(f"{path.stem} failed at {utc_minute(at)}: {entry.get('failure')}", 600)
            )
    return lines


def log(project: Project, message: str, now: datetime) -> None:
    """Append a line to the log, which keeps one older generation."""
    with suppress(*_UNRECORDABLE):
        cache.folder(str(project.root), "")
        path = project.path(LOG)
        if path.exists() and path.stat().st_size > _LARGEST_LOG:
            os.replace(path, f"{path}.1")
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{utc_stamp(now)} {printable(message)}\n")
