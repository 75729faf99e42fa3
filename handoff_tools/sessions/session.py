"""The one model of a session: what its successor needs, as data."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from handoff_tools.sessions.events import Channel, Process
from handoff_tools.sessions.faults import Fault
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.trail import TrailEntry
from handoff_tools.system.record import Record

Ending = Literal["finished", "unfinished", "stopped", "cut-off", "api-error"]

_LONGEST_CALL = timedelta(minutes=10)
_ENDINGS = {
    "finished": "finished its last turn",
    "unfinished": "is in mid-turn: running or killed",
    "stopped": "was stopped by the user in mid-turn",
    "cut-off": "had its last reply cut off at the token limit",
    "api-error": "ended on an API error",
}


class Said(NamedTuple):
    """Words of the user's. `about` is the question that a tool put, or the call refused."""

    text: str = ""
    channel: Channel = "prompt"
    about: str = ""
    line: int = 0
    time: datetime | None = None
    brings_plan: bool = False  # it hands over a plan that another session has made
    number: int = 0  # by which the trail marks them, counted from 1


class Failure(NamedTuple):
    """A command that failed and has not passed since, with the lines that say why."""

    command: str
    output: str = ""
    is_edited_since: bool = False
    line: int = 0
    call_number: int = 0
    retried: tuple[int, ...] = ()  # the `Retry.runs` so far
    time: datetime | None = None


class Publication(NamedTuple):
    """A commit, push or comment, which must not be repeated."""

    command: str
    is_earlier: bool = False  # than the latest request


class Span(NamedTuple):
    """The time for which a command ran."""

    start: datetime
    end: datetime


class Saved(NamedTuple):
    """What a session has written into the ledger with `save` or `handoff`."""

    time: datetime | None = None  # when it last did
    goal: str = ""
    opened: tuple[str, ...] = ()  # steps
    closed: tuple[str, ...] = ()


class Session(Record):
    """One session, or the few that make a task. Its text is redacted and capped.

    A handoff stores it field by field, so the names of its fields and their types' are a format.
    """

    client: str
    id: str = ""
    parent: str = ""
    is_headless: bool = False
    folder: str = ""  # that it works in, unless that is the project's root
    has_moved: bool = False  # to that folder, from the one in which it began
    branch: str = ""  # on which it was last active
    began: datetime | None = None
    active: datetime | None = None
    ending: Ending = "finished"
    process: Process = "unknown"
    error: str = ""
    is_limited: bool = False  # that error is a usage limit,
    limit_resets: datetime | None = None  # which ends then, if the client recorded it
    said: list[Said] = []
    assignment: str = ""  # from another agent, in a session that no person has begun,
    is_scheduled: bool = False  # or from a timer
    trail: list[TrailEntry] = []
    calls: int = 0  # how many there have been
    question: str = ""  # that awaits the user
    plan: str = ""
    proposal: str = ""  # a plan that awaits approval
    todos: dict[str, str] = {}  # the status of each
    todos_age: int | None = None  # the calls since the list was last written, if that is known
    in_flight: list[OpenCall] = []
    failures: list[Failure] = []  # the latest last
    passed: list[str] = []  # the latest checks that did
    passed_at: dict[str, datetime] = {}  # when each of them did
    is_edited_since_pass: bool = False
    published: list[Publication] = []
    edits: dict[str, bool] = {}  # whether each is new; the latest last
    # When each file was last written, also through the shell or outside the project.
    written: dict[str, datetime] = {}
    scripts: list[Span] = []  # commands that may have written any file
    scratch: list[str] = []  # files that it made, and removed by name
    uncommitted: list[str] = []  # its files that were so at its handoff
    saved: Saved = Saved()
    files_read: list[str] = []  # the first few, then the latest last
    faults: list[Fault] = []
    position: str = ""  # how far it has been read, in its client's own terms
    last_line: int = 1  # of its latest words or call
    last_end: int = 0  # how far into the transcript's storage those reach
    subagents_active: datetime | None = None  # of those with a transcript of their own
    is_partial: bool = False  # time ran out before its end was read
    is_illegible: bool = False  # its transcript was hardly understood, so much may be missing

    @property
    def request(self) -> str:
        """The words that began it."""
        return next((said.text for said in self.said if said.text), self.assignment)

    @property
    def open_todos(self) -> dict[str, str]:
        """The status of each todo that is not completed."""
        return {text: status for text, status in self.todos.items() if status != "completed"}

    @property
    def has_activity(self) -> bool:
        """Whether anyone said or did anything."""
        return bool(self.said or self.assignment or self.trail or self.in_flight or self.edits)

    @property
    def is_open_ended(self) -> bool:
        """Whether the end of its process would be a death."""
        return self.ending in ("unfinished", "api-error")

    @property
    def has_died(self) -> bool:
        """Whether its process is known to have ended in mid-turn."""
        return self.is_open_ended and self.process in ("exited", "gone")

    def seems_dead(self, now: datetime) -> bool:
        """Whether it has died, or has been silent in mid-turn for longer than a call takes."""
        return self.is_open_ended and not self.may_be_at_work(now)

    def may_be_at_work(self, now: datetime) -> bool:
        """Whether its process is there or, where that is unknown, was there a moment ago."""
        if self.process == "unknown":
            return self.active is not None and now - self.active < _LONGEST_CALL
        return self.process == "running"

    def current_faults(self, now: datetime) -> list[Fault]:
        """Its faults. While it may be at work, an open call or half a line is none."""
        if self.may_be_at_work(now):
            return [fault for fault in self.faults if fault.kind != "unfinished-line"]
        lost = (call for call in self.in_flight if call.line and call.place == "main")
        return self.faults + [Fault("lost", c.line, c.tool, c.command) for c in lost]


def how_it_ended(session: Session) -> str:
    """How a session ended, in words that can follow "The session"."""
    if session.ending == "unfinished" and session.process != "unknown":
        return "died in mid-turn" if session.has_died else "is still running, in mid-turn"
    return "was stopped by a usage limit" if session.is_limited else _ENDINGS[session.ending]
