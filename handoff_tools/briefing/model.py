"""A briefing as data. `render.py` turns it into English."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from handoff_tools.archive.header import Header
from handoff_tools.clients.client import Transcript
from handoff_tools.ledger.state import State
from handoff_tools.sessions.session import Session


class Reader(NamedTuple):
    """The session that is being briefed, and why: startup, clear, resume, fork or compact."""

    session_id: str = ""
    occasion: str = "startup"
    transcript: Transcript | None = None

    @property
    def carries_on(self) -> bool:
        """Whether it has a past of its own."""
        return self.occasion in ("resume", "compact", "fork")


class Origin(NamedTuple):
    """Where the record comes from. A `borrowed` handoff is from another work tree or clone."""

    kind: Literal["ledger", "own", "borrowed", "named", "sessions", "nothing"]
    written: datetime
    name: str = ""
    author: str = ""
    is_stale: bool = False


class LastHandoff(NamedTuple):
    """A handoff that closed a session, and the summary that somebody gave it."""

    header: Header
    summary: str


class Drift(NamedTuple):
    """How the work tree has moved since the record was last touched."""

    branches: tuple[str, str] | None = None  # then and now, if they differ
    is_rewritten: bool = False
    commits: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()


@dataclass
class Briefing:
    """Everything that a briefing says."""

    origin: Origin
    now: datetime
    reader: Reader = field(default_factory=Reader)
    state: State = field(default_factory=State)
    sessions: list[Session] = field(default_factory=list)  # the one that matters most first
    last_handoff: LastHandoff | None = None
    deadlines: dict[str, datetime | None] = field(default_factory=dict)
    long_blockers: list[str] = field(default_factory=list)
    dropped_promises: list[str] = field(default_factory=list)
    drift: Drift = field(default_factory=Drift)
    ledger_error: str = ""
    troubles: list[str] = field(default_factory=list)
