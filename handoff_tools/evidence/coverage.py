"""Whether the archive holds a ledger or a session as it stands now. Nothing else decides that."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from handoff_tools.clients.base.client import Transcript
from handoff_tools.handoffs.conversation import process_in
from handoff_tools.handoffs.header import Handoff, Header
from handoff_tools.ledger.file import Ledger
from handoff_tools.sessions.session import Session
from handoff_tools.view import WorkTreeView

_LEDGER_LOOK_BACK = 400  # handoffs
_SESSION_LOOK_BACK = 2000  # more than a month of half hours
_MOST_REPEATS = 50


class LedgerCoverage(NamedTuple):
    """`is_reported` means that a `stale` handoff has this same content and last activity."""

    active: datetime
    is_archived: bool
    is_stale: bool
    is_reported: bool
    is_archived_alone: bool = False  # by a handoff that no conversation keeps off the branch


class SessionCoverage(NamedTuple):
    """A session, and the handoffs that hold all that it has done, the latest first."""

    session: Session
    handoffs: list[Header]


def handoffs_of(ledger: Ledger, view: WorkTreeView) -> Iterator[Handoff]:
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
    same = (h.header for h in handoffs_of(ledger, view) if h.header.ledger == ledger.digest)
    is_alone = is_archived and any(header.shared or not header.transcript for header in same)
    return LedgerCoverage(active, is_archived, is_stale, is_reported, is_alone)


def session_coverage(
    session: Session, transcript: Transcript, view: WorkTreeView
) -> SessionCoverage:
    """How a session stands against them, with all that is known of its process."""
    handoffs: list[Header] = []
    began, first = session.began, _SESSION_LOOK_BACK
    for number, (_, header, _) in enumerate(islice(view.archive.own(), _SESSION_LOOK_BACK)):
        if header.transcript and header.session_id == session.id:
            if not _holds(header, session, transcript, view.now):
                break
            handoffs, first = [*handoffs, header], min(first, number)
        elif began and header.date and header.date < began <= view.now:
            break
        if number > first + _MOST_REPEATS:
            break
    if any(process_in(header) == "exited" for header in handoffs):
        session = replace(session, process="exited")
    if (
        process := transcript.client.process(transcript, session.id)
    ) == "running" or session.process == "unknown":
        session = replace(session, process=process)
    return SessionCoverage(session, handoffs)


def _holds(header: Header, session: Session, transcript: Transcript, now: datetime) -> bool:
    """Only a record beyond what had been read is news, whatever a later version sees in it."""
    helped = session.subagents_active
    if (
        header.ending
        and helped
        and header.date
        and header.date < helped.replace(microsecond=0) <= now
    ):
        return False
    if header.ending:
        if header.transcript == session.position:
            return True
        return session.last_end <= transcript.client.end_of(transcript, header.transcript)
    active = session.active  # format 1 kept no position, so the time has to tell
    return bool(active and header.date and active.replace(microsecond=0) <= header.date)


def _last_archived(ledger: Ledger, view: WorkTreeView) -> Header | None:
    """A tracked ledger changes with the branch, and coming back to a branch is no news."""
    latest = None
    for _, header, _ in handoffs_of(ledger, view):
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
