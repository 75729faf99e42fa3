"""The one model of a session: what its successor needs, as data."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from handoff_tools.project.dates import instant
from handoff_tools.sessions.calls import Fault
from handoff_tools.sessions.findings import Finding, finding_of

Ending = Literal["finished", "unfinished", "stopped", "cut-off", "api-error"]
# `exited`: the client said so in a hook. `gone`: its process has vanished without a word.
Process = Literal["unknown", "exited", "gone"]

_LONGEST_CALL = timedelta(minutes=10)
_ENDINGS = {
    "finished": "finished its last turn",
    "unfinished": "is in mid-turn: running or killed",
    "stopped": "was stopped by the user in mid-turn",
    "cut-off": "had its last reply cut off at the token limit",
    "api-error": "ended on an API error",
}


class OpenCall(NamedTuple):
    """A call that had not come back. Without a `command`, the tool is no shell."""

    tool: str
    command: str
    line: int = 0
    is_running: bool = False  # the client has said that it goes on in the background


class Failure(NamedTuple):
    """A command that failed and has not succeeded since."""

    command: str
    output: str


@dataclass
class Session:
    """One session, from its transcript or from a handoff. Its text is redacted and capped."""

    client: str
    id: str = ""
    began: str = ""
    active: str = ""
    ending: Ending = "finished"
    process: Process = "unknown"
    error: str = ""
    first_request: str = ""
    last_request: str = ""
    reply: str = ""
    in_flight: list[OpenCall] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # the latest last
    edits: dict[str, bool] = field(default_factory=dict)  # whether each file is new
    todos: dict[str, str] = field(default_factory=dict)  # the status of each
    faults: list[Fault] = field(default_factory=list)
    position: str = ""  # how far it has been read, in its client's own terms
    last_event: tuple[int, int] = (1, 0)  # the line and the end of its latest words or call

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Session":
        """The inverse of `vars`, after a trip through JSON."""
        rows = {"in_flight": OpenCall, "failures": Failure, "faults": Fault}
        data = data | {key: [row(*each) for each in data[key]] for key, row in rows.items()}
        return cls(**data)

    @property
    def has_activity(self) -> bool:
        """Whether anyone said or did anything."""
        return bool(self.first_request or self.reply or self.in_flight or self.edits)

    @property
    def has_died(self) -> bool:
        """Only a session whose process is known to have ended is called dead."""
        return self.ending in ("unfinished", "api-error") and self.process != "unknown"

    def standing_faults(self, now: datetime) -> list[Fault]:
        """Its faults. While it may be at work, an open call or half a line is none."""
        active = instant(self.active)
        if self.process == "unknown" and active and now - active < _LONGEST_CALL:
            return [fault for fault in self.faults if fault.kind != "unfinished-line"]
        lost = (call for call in self.in_flight if call.line and not call.is_running)
        return self.faults + [Fault("lost", c.line, c.tool, subject=c.command) for c in lost]


def how_it_ended(session: Session) -> str:
    """Completes "The session ..."."""
    has_died = session.has_died and session.ending == "unfinished"
    return "died in mid-turn" if has_died else _ENDINGS[session.ending]


def findings_in(session: Session, now: datetime) -> list[Finding]:
    """All that is wrong with a session, in the order of its lines."""
    found = list(map(finding_of, session.standing_faults(now)))
    if session.ending != "finished":
        meaning = f"The session {how_it_ended(session)}."
        found.append(Finding("interrupted", "advice", session.last_event[0], meaning))
    return sorted(found, key=lambda finding: finding.line)
