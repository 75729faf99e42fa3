"""Whether the archive holds a ledger or a session as it stands now. Nothing else decides that."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from handoff_tools.clients.base.client import Transcript
from handoff_tools.handoffs import older
from handoff_tools.handoffs.header import Handoff, Header
from handoff_tools.ledger.file import Ledger
from handoff_tools.sessions.events import Process
from handoff_tools.sessions.session import Session
from handoff_tools.view import WorkTreeView

_LEDGER_LOOK_BACK = 400  # handoffs
_SESSION_LOOK_BACK = 2000  # more than a month of half hours
_MOST_REPEATS = 50


class LedgerCoverage(NamedTuple):
    """How a ledger stands against the archive."""

    active: datetime  # when it was last worked on
    is_archived: bool
    is_stale: bool
    is_reported: bool  # a `stale` handoff has this same content and last activity
    is_archived_alone: bool = False  # by a handoff that no conversation keeps off the branch


class SessionCoverage(NamedTuple):
    """A session, and the handoffs that hold all that it has done, the latest first."""

    session: Session
    handoffs: list[Header]


def handoffs_of_ledger(ledger: Ledger, view: WorkTreeView) -> Iterator[Handoff]:
    """This work tree's recent handoffs of a ledger, the latest first."""
    recent = islice(view.archive.own(), _LEDGER_LOOK_BACK)
    return (handoff for handoff in recent if handoff.header.ledger_file == ledger.name)


def ledger_coverage(ledger: Ledger, view: WorkTreeView) -> LedgerCoverage:
    """How a ledger stands against this work tree's handoffs."""
    last = _last_archived(ledger, view)
    active = _last_active(ledger, last)
    is_archived = bool(last and last.ledger == ledger.digest)
    is_idle = ledger.now - active > timedelta(hours=ledger.project.settings.stale_after_hours)
    is_reported = bool(last and is_archived and last.ledger_stale and last.ledger_active == active)
    is_stale = is_idle and (is_reported or not ledger.state.is_empty)
    same = (h.header for h in handoffs_of_ledger(ledger, view) if h.header.ledger == ledger.digest)
    is_alone = is_archived and any(header.shared or not header.transcript for header in same)
    return LedgerCoverage(active, is_archived, is_stale, is_reported, is_alone)


def session_coverage(
    session: Session, transcript: Transcript, view: WorkTreeView
) -> SessionCoverage:
    """How a session stands against them, with all that is known of its process."""
    handoffs = _handoffs_holding(session, transcript, view)
    if any(older.process_in(header) == "exited" for header in handoffs):
        session = session._replace(process="exited")
    seen_now = transcript.client.processes({session.id: transcript})
    return SessionCoverage(with_process(session, seen_now), handoffs)


def with_process(session: Session, seen_now: dict[str, Process]) -> Session:
    """A session, with what its client's records of processes add to what was known."""
    process = seen_now.get(session.id, "unknown")
    is_news = process == "running" or (session.process == "unknown" and process == "gone")
    return session._replace(process=process) if is_news else session


def _handoffs_holding(session: Session, transcript: Transcript, view: WorkTreeView) -> list[Header]:
    found: list[Header] = []
    last_to_try = _SESSION_LOOK_BACK
    for number, handoff in enumerate(view.archive.own(), 1):
        header = handoff.header
        if header.transcript and header.session_id == session.id:
            if not holds_session(header, session, transcript, view.now):
                break
            found.append(header)
            last_to_try = min(last_to_try, number + _MOST_REPEATS)
        elif session.began and header.date and header.date < session.began <= view.now:
            break
        if number >= last_to_try:
            break
    return found


def holds_session(header: Header, session: Session, transcript: Transcript, now: datetime) -> bool:
    """Whether a handoff holds all that its session has done.

    Only a row beyond what had been read is new, whatever a later version sees in the earlier ones.
    """
    if older.is_format_1(header):
        return older.format_1_holds(header, session)
    subagents = session.subagents_active
    if subagents and header.date and header.date < subagents.replace(microsecond=0) <= now:
        return False
    if header.transcript == session.position:
        return True
    return session.last_end <= transcript.client.end_of(transcript, header.transcript)


def _last_archived(ledger: Ledger, view: WorkTreeView) -> Header | None:
    """The ledger's latest handoff, or this branch's latest if that holds it as it is now.

    A tracked ledger changes with the branch, and coming back to a branch is nothing new.
    """
    latest = None
    for _, header, _ in handoffs_of_ledger(ledger, view):
        latest = latest or header
        is_on_branch = header.branch == view.branch_name
        if header.ledger == ledger.digest and (header is latest or is_on_branch):
            return header
        if is_on_branch:
            break
    return latest


def _last_active(ledger: Ledger, archived: Header | None) -> datetime:
    if not ledger.stamp:
        return ledger.modified
    if not archived or archived.ledger_stamp != ledger.stamp:
        return ledger.stamp
    if archived.ledger == ledger.digest:
        return archived.ledger_active or ledger.stamp
    return max(ledger.stamp, ledger.modified)  # the text was edited and the stamp forgotten
