"""How a project's syncs have gone, for `status` and the briefing."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from handoff_tools.project import runs
from handoff_tools.project.failures import clear_failure
from handoff_tools.project.project import Project
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

if TYPE_CHECKING:  # a briefing does without
    from handoff_tools.sync.remotes import Remote

_OFFLINE_FOR = timedelta(days=3)  # of failed tries; then the host is more likely gone than the line
_REPORTED_FOR = timedelta(days=7)
_MOST_WARNINGS = 10


class Failure(NamedTuple):
    """The latest try has failed, as have all since the `first`."""

    at: datetime
    first: datetime
    message: str
    is_offline: bool = False
    is_scheduled: bool = False

    def is_problem(self, now: datetime) -> bool:
        """Whether the user has to act."""
        is_passing = self.is_offline and self.at - self.first < _OFFLINE_FOR
        return not is_passing and now - self.at < _REPORTED_FOR

    @property
    def in_words(self) -> str:
        """When and why."""
        since = "" if self.at == self.first else f", as it has since {utc_minute(self.first)}"
        which = "The scheduled sync" if self.is_scheduled else "The sync"
        return f"{which} failed at {utc_minute(self.at)}{since}: {self.message}"


class Outcomes(Record):
    """The last sync that arrived, and any failure since."""

    arrived: datetime | None = None
    remote: str = ""  # its label
    warnings: list[str] = []  # of what it left out or passed over
    failure: Failure | None = None
    owed: list[str] = []  # the addresses that may still have a text that was forgotten since


def of(project: Project) -> Outcomes:
    """Those so far."""
    return _file(project).load()


def note_arrival(project: Project, remote: "Remote", warnings: list[str], now: datetime) -> None:
    """Note that the remote has all that it should."""
    redacted = list(map(project.redact, warnings[:_MOST_WARNINGS]))
    owed = [address for address in of(project).owed if address != remote.address]
    _file(project).try_to_store(
        Outcomes(arrived=now, remote=remote.label, warnings=redacted, owed=owed)
    )
    _drop_failure_of_format_2(project)


def note_forgetting(project: Project, addresses: list[str]) -> None:
    """Note that these remotes need a sync, and take the text out of what has been noted."""
    record = of(project)
    record.owed = sorted({*record.owed, *addresses})
    record.warnings = list(map(project.redact, record.warnings))
    if record.owed or record.warnings:
        _file(project).try_to_store(record)


def note_failure(
    project: Project, message: str, now: datetime, *, is_offline: bool, is_scheduled: bool
) -> None:
    """Note that a sync has not arrived. Being offline hides no problem that is known."""
    record = of(project)
    earlier = record.failure
    if earlier and is_offline and not earlier.is_offline and earlier.is_problem(now):
        return
    first = earlier.first if earlier and now - earlier.at < _OFFLINE_FOR else now
    record.failure = Failure(now, first, project.redact(message), is_offline, is_scheduled)
    _file(project).try_to_store(record)
    if project.has_opted_in and not is_offline:
        runs.log(project.home, f"sync failed: {record.failure.message}", now)


def drop_failure(project: Project) -> None:
    """Report none, as the user has given that remote up."""
    if (record := of(project)).failure:
        record.failure = None
        _file(project).try_to_store(record)
    _drop_failure_of_format_2(project)


def problem(project: Project, now: datetime) -> str:
    """Why syncs do not arrive; empty if nothing needs the user."""
    failure = of(project).failure
    return failure.in_words if failure and failure.is_problem(now) else ""


def _drop_failure_of_format_2(project: Project) -> None:
    with suppress(OSError, ContinuityError):
        clear_failure(str(project.home.root), "sync")


def _file(project: Project) -> RecordFile[Outcomes]:
    return RecordFile(project.memory, "synced", Outcomes)
