"""A handoff's name and frontmatter: all that can be known of it without parsing its body."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from handoff_tools.ledger import front
from handoff_tools.system.dates import instant, utc_stamp
from handoff_tools.system.errors import ContinuityError


class Trigger(StrEnum):
    """Why a handoff is written. By hand, any other short word will do too."""

    MANUAL = "manual"
    SCHEDULED = "scheduled"
    STALE = "stale"
    REPLACED = "replaced"
    PRE_COMPACT = "pre-compact"
    SESSION_END = "session-end"


class Status(StrEnum):
    """How a session stands at its handoff."""

    COMPLETE = "complete"
    INTERRUPTED = "interrupted"
    HANDOFF = "handoff"


# The triggers that no person chooses, and the status that each gives.
AUTOMATIC: dict[str, Status] = {
    Trigger.PRE_COMPACT: Status.HANDOFF,
    Trigger.SESSION_END: Status.COMPLETE,
    Trigger.STALE: Status.INTERRUPTED,
    Trigger.SCHEDULED: Status.HANDOFF,
    Trigger.REPLACED: Status.HANDOFF,
}
FORMAT = 3
UNKNOWN = "unknown"
LARGEST_HANDOFF = 8 * 2**20  # no ledger within its own limit gives a larger one
_LONGEST_FRONT = 100_000  # characters

_NAME = (
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[-T_](?P<hour>\d\d)[-:]?(?P<minute>\d\d)(?:[-:]\d\d)?(?!\d))?"
    r"[-_]?(?P<trigger>.*?)(?:-\d{1,3})?\.md"
)


class Header(NamedTuple):
    """The frontmatter, in the order in which it is written."""

    date: datetime | None
    session_id: str
    trigger: str
    status: str
    branch: str = ""
    commit: str = ""
    platform: str = ""
    worktree: str = ""  # a random id, the same for every handoff of one work tree
    sequence: int = 0  # its number among them, which no change of the clock can reorder
    shared: bool = False  # whether it belongs on its branch
    ledger_file: str = ""
    ledger: str = ""  # digest of the ledger's content
    ledger_foreign: bool = False  # in neither of our formats, so the lists are our best reading
    ledger_branch: str = ""  # where it was last written, if that is not `branch`
    ledger_stamp: datetime | None = None
    ledger_active: datetime | None = None
    ledger_stale: bool = False  # whether a `stale` handoff of that content and activity exists
    transcript: str = ""  # how far the session had been read
    ending: str = ""  # how that session stood, and what was known of its process
    process: str = ""
    headless: bool = False
    forked_from: str = ""
    session_began: datetime | None = None
    session_active: datetime | None = None
    summary_given: bool = False  # by somebody, and not made from the rest
    format: int = 0  # other tools give none, and nor did formats 1 and 2

    @property
    def is_automatic(self) -> bool:
        """Whether a timer or a hook wrote it."""
        return self.trigger in AUTOMATIC

    @property
    def is_foreign(self) -> bool:
        """Whether another tool wrote it."""
        return not self.worktree

    @property
    def closes_session(self) -> bool:
        """Whether it was written to end a session rather than in the course of one."""
        return self.trigger == Trigger.SESSION_END or not self.is_automatic

    @property
    def is_stuck(self) -> bool:
        """Whether it was written as an agent got stuck. The triggers have no word for that."""
        return self.trigger == Trigger.SCHEDULED and self.status == Status.INTERRUPTED

    @property
    def plan_branch(self) -> str:
        """The branch whose plan it holds."""
        return self.ledger_branch or self.branch

    def values(self) -> dict[str, Any]:
        """The keys to write."""
        return {key: value for key, value in self._asdict().items() if value}


# How to read the value of each key, by its type.
_READER_OF: dict[Any, Callable[[str], Any]] = {
    str: str,
    int: lambda text: int(text[:18]) if text.isdecimal() else 0,
    bool: lambda text: text == "true",
    datetime | None: instant,
}
_READERS = {key: _READER_OF[kind] for key, kind in Header.__annotations__.items()}


class Handoff(NamedTuple):
    """One handoff. A large one is read again when its text is wanted, and so not held."""

    name: str
    header: Header
    source: str | Callable[[], str]

    @property
    def text(self) -> str:
        """Its text, with LF line ends."""
        return self.source if isinstance(self.source, str) else self.source()

    def order(self) -> str:
        """The one key that sorts handoffs from the oldest to the newest."""
        date = utc_stamp(self.header.date) if self.header.date else ""
        # A taken name gets a number after its trigger, which may end in a number itself.
        number = self.name.rpartition(self.header.trigger)[2].removesuffix(".md").lstrip("-")
        return f"{date} {self.header.sequence:09} {number:0>4}"


def read_header(name: str, text: str) -> Header:
    """The header of any tool's handoff. The name supplies what the frontmatter lacks."""
    return _header(name, front.split(text)[0][:_LONGEST_FRONT])


@lru_cache(1024)  # each of a repository's work trees looks through the same recent handoffs
def _header(name: str, yaml: str) -> Header:
    written = front.scalars(yaml)
    values: dict[str, Any] = {"session_id": UNKNOWN, "status": UNKNOWN}
    values |= {
        key: _READERS[key](text[:500]) for key, text in written.items() if text and key in _READERS
    }
    values["date"] = values.get("date") or _date(name, written)
    if "trigger" not in values:
        named = re.fullmatch(_NAME, name)
        values["trigger"] = (named and named["trigger"]) or UNKNOWN
    return Header(**values)


def read_date(name: str, text: str) -> datetime | None:
    """The header's date alone, for a job that goes through every handoff."""
    lines = re.findall(r"(?im)^(?:date|timestamp):.*", front.split(text)[0])
    return _date(name, front.scalars("\n".join(lines)))


def _date(name: str, values: dict[str, str]) -> datetime | None:
    written = (instant(values.get(key, "")[:500]) for key in ("date", "timestamp"))
    return next(filter(None, written), None) or date_in(name)


def handoff_names(names: list[str]) -> set[str]:
    """Those files of an archive that are handoffs. Nearly all begin with their year."""
    return {
        name
        for name in names
        if name[-3:] == ".md" and (name[0] == "2" or not name.lower().startswith((".", "readme")))
    }


def minute_of(time: datetime) -> str:
    """The start of the name of a handoff written at `time`."""
    return f"{time.astimezone(UTC):%Y-%m-%d-%H-%M}"


def date_in(name: str) -> datetime | None:
    """The time that a name starts with."""
    named = re.fullmatch(_NAME, name)
    if not named:
        return None
    return instant(f"{named['day']}T{named['hour'] or '00'}:{named['minute'] or '00'}Z")


def checked_trigger(trigger: str) -> str:
    """A trigger that is safe in a file name."""
    if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", trigger, re.ASCII):
        raise ContinuityError(
            f"{trigger!r} cannot be a trigger. Use a short word such as manual or track-complete; "
            "a sentence goes in the summary."
        )
    return trigger.lower()
