"""Decides which handoffs are due, and why. It is a pure function of what was observed."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

from handoff_tools.evidence.coverage import LedgerCoverage, SessionCoverage
from handoff_tools.evidence.sharing import is_shared
from handoff_tools.handoffs import older
from handoff_tools.handoffs.header import AUTOMATIC, UNKNOWN, Header, Status, Trigger
from handoff_tools.project.settings import Share
from handoff_tools.sessions.session import Session

Reason = Literal["asked", "ledger-stale", "ledger-changed", "session-moved", "session-died"]


class Cause(Enum):
    """Who wants a handoff, and so what it takes for one to be written."""

    PERSON = auto()  # always
    REPLACEMENT = auto()  # always: the ledger is about to be replaced
    STUCK_AGENT = auto()  # always; its summary is conversation
    PROGRAM_EXIT = auto()  # unless it would repeat the last
    HOOK = auto()  # likewise, and only if there is something to tell
    TIMER = auto()  # one for whatever is new
    BRIEFING = auto()  # only for a stale ledger


class Request(NamedTuple):
    """A wish for a handoff. Whatever is left empty takes its default."""

    cause: Cause = Cause.PERSON
    trigger: str = Trigger.MANUAL
    status: Status | None = None
    session_id: str = ""
    summary: str = ""
    from_session: bool = False  # a person asks for conversation
    may_move_branch: bool = True  # else the commit on the branch is left to the next run


SNAPSHOT = Request(Cause.TIMER, Trigger.SCHEDULED)
STALE_LEDGER = Request(Cause.BRIEFING, Trigger.STALE)


@dataclass(frozen=True)
class Observation:
    """A work tree, as far as it bears on what is due."""

    share: Share
    ledger: LedgerCoverage | None = None
    is_ledger_empty: bool = True
    ledger_session_id: str = ""
    same_ledger: list[Header] = field(default_factory=list)  # the latest handoffs, while it is so
    sessions: list[SessionCoverage] = field(default_factory=list)  # the oldest first


class Due(NamedTuple):
    """One handoff to write."""

    reason: Reason
    trigger: str
    status: Status
    session_id: str
    session: Session | None
    summary: str
    is_shared: bool


def plan(request: Request, seen: Observation) -> list[Due]:
    """The handoffs to write, in order."""
    if request.cause is Cause.BRIEFING:
        return _for_stale_ledger(request, seen)
    if request.cause is Cause.TIMER:
        due = _for_stale_ledger(request, seen) + _for_sessions(request, seen)
        return due + _for_changed_ledger(request, seen, due)
    known = seen.sessions[0] if seen.sessions else None
    asked = _due("asked", request, seen, known.session if known else None)
    if request.cause not in (Cause.HOOK, Cause.PROGRAM_EXIT):
        return [asked]
    has_nothing_to_tell = not known and (
        asked.trigger == Trigger.SESSION_END or seen.is_ledger_empty
    )
    if request.cause is Cause.HOOK and has_nothing_to_tell:
        return []
    return [] if any(_repeats(asked, old, known) for old in seen.same_ledger) else [asked]


def _for_stale_ledger(request: Request, seen: Observation) -> list[Due]:
    if seen.ledger and seen.ledger.is_stale and not seen.ledger.is_reported:
        return [_due("ledger-stale", request._replace(trigger=Trigger.STALE), seen)]
    return []


def _for_sessions(request: Request, seen: Observation) -> list[Due]:
    due = []
    for session, handoffs in seen.sessions:
        # An upgrade is never a cause, so neither is a death that format 1 could not record.
        is_death_recorded = any(old.process or older.is_format_1(old) for old in handoffs)
        if session.has_died and not is_death_recorded:
            due.append(_due("session-died", request, seen, session))
        elif not handoffs:
            due.append(_due("session-moved", request, seen, session))
    return due


def _for_changed_ledger(request: Request, seen: Observation, others: list[Due]) -> list[Due]:
    """A handoff of the ledger alone, unless one of the `others` will do."""
    if not seen.ledger or seen.is_ledger_empty:
        return []
    if seen.share is Share.NO_CONVERSATION:  # beside conversation, it would stay off the branch
        is_covered = seen.ledger.is_archived_alone or any(each.is_shared for each in others)
    else:
        is_covered = seen.ledger.is_archived or bool(others)
    return [] if is_covered else [_due("ledger-changed", request, seen)]


def _due(
    reason: Reason, request: Request, seen: Observation, session: Session | None = None
) -> Due:
    status = request.status or AUTOMATIC.get(request.trigger, Status.COMPLETE)
    is_stuck = request.cause is Cause.STUCK_AGENT
    if is_stuck or (session and session.has_died):
        status = Status.INTERRUPTED
    return Due(
        reason,
        request.trigger,
        status,
        (session and session.id) or request.session_id or seen.ledger_session_id or UNKNOWN,
        session,
        request.summary,
        is_shared(seen.share, request.trigger, has_conversation=bool(session) or is_stuck),
    )


def _repeats(due: Due, old: Header, known: SessionCoverage | None) -> bool:
    """Whether an earlier handoff of the same ledger says all that this one would."""
    if (old.trigger, old.status, old.session_id) != (due.trigger, due.status, due.session_id):
        return False
    if not known:
        return not old.transcript
    lacks_exit = old.process != "exited" and not older.is_format_1(old)
    has_just_exited = known.session.process == "exited" and lacks_exit
    return old in known.handoffs and not has_just_exited
