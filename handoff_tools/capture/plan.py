"""Decides which handoffs are due, and why. It is a pure function of what was observed."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from handoff_tools.evidence.coverage import LedgerCoverage, SessionCoverage
from handoff_tools.evidence.sharing import is_shared
from handoff_tools.handoffs.header import AUTOMATIC, UNKNOWN, Header
from handoff_tools.project.project import Share
from handoff_tools.sessions.session import Session

Cause = Literal["person", "program-exit", "hook", "timer", "briefing", "replacement"]
Reason = Literal["asked", "ledger-stale", "ledger-changed", "session-moved", "session-died"]


class Request(NamedTuple):
    """Who wants a handoff. Whatever is left empty takes its default."""

    cause: Cause = "person"
    trigger: str = "manual"
    status: str = ""
    session_id: str = ""
    summary: str = ""
    from_session: bool = False  # a person asks for conversation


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
    status: str
    session_id: str
    session: Session | None
    summary: str
    is_shared: bool


def plan(request: Request, seen: Observation) -> list[Due]:
    """The handoffs to write, in order."""
    if request.cause in ("timer", "briefing"):
        return _news(request, seen)
    known = seen.sessions[0] if seen.sessions else None
    due = _due("asked", request, seen, known and known.session)
    if request.cause in ("person", "replacement") or request.summary:
        return [due]
    if (
        request.cause == "hook"
        and not known
        and (due.trigger == "session-end" or seen.is_ledger_empty)
    ):
        return []
    return [] if any(_repeats(due, old, known) for old in seen.same_ledger) else [due]


def _news(request: Request, seen: Observation) -> list[Due]:
    ledger, due = seen.ledger, []
    if ledger and ledger.is_stale and not ledger.is_reported:
        due.append(_due("ledger-stale", request._replace(trigger="stale"), seen))
    if request.cause == "briefing":
        return due
    for session, holders in seen.sessions:
        # A death that format 1 could not record is no news: an upgrade never is.
        is_death_recorded = any(not old.ending or old.process for old in holders)
        if not holders or (session.has_died and not is_death_recorded):
            due.append(
                _due(
                    "session-died" if session.has_died else "session-moved", request, seen, session
                )
            )
    if not ledger or seen.is_ledger_empty:
        return due
    if seen.share == "no-conversation":  # beside conversation, the ledger stays off the branch
        is_covered = ledger.is_archived_alone or any(each.is_shared for each in due)
    else:
        is_covered = ledger.is_archived or bool(due)
    if not is_covered:
        due.append(_due("ledger-changed", request, seen))
    return due


def _due(
    reason: Reason, request: Request, seen: Observation, session: Session | None = None
) -> Due:
    is_from_session = request.cause == "hook" and bool(request.summary)
    status = request.status or AUTOMATIC.get(request.trigger, "complete")
    return Due(
        reason,
        request.trigger,
        "interrupted" if session and session.has_died else status,
        (session and session.id) or request.session_id or seen.ledger_session_id or UNKNOWN,
        session,
        request.summary,
        is_shared(seen.share, request.trigger, bool(session) or is_from_session),
    )


def _repeats(due: Due, old: Header, known: SessionCoverage | None) -> bool:
    is_alike = (old.trigger, old.status, old.session_id) == (
        due.trigger,
        due.status,
        due.session_id,
    )
    if not known:
        return is_alike and not old.transcript
    has_just_exited = known.session.process == "exited" and old.ending and old.process != "exited"
    return is_alike and old in known.holders and not has_just_exited
