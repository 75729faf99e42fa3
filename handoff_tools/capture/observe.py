"""Looks at a work tree's ledger and sessions, and at what the archive holds of them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice, takewhile

from handoff_tools.capture.plan import Observation, Request
from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import SessionCoverage, ledger_coverage, session_coverage
from handoff_tools.evidence.sessions import Reader
from handoff_tools.evidence.tasks import tasks_for
from handoff_tools.ledger.file import Ledger
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.text import one_line
from handoff_tools.view import WorkTreeView

_HOOK_PATIENCE = 15  # seconds; a snapshot finishes what a hook could not read


@dataclass
class Sources:
    """What a handoff would be made of. It is read before the archive is locked, as that is slow."""

    ledger: Ledger | None = None
    sessions: list[tuple[Session, Transcript]] = field(default_factory=list)
    error: str = ""  # why the ledger could not be read
    catalog: Catalog | None = None


def read_sources(
    project: Project, request: Request, transcript: Transcript | None, now: datetime
) -> Sources:
    """The ledger, and the session of `transcript` or, for a timer, all that are ours to archive."""
    sources = Sources()
    try:
        sources.ledger = Ledger.read(project, now)
    except (ContinuityError, OSError) as error:
        if request.cause in ("person", "program-exit", "replacement"):
            raise
        sources.error = explain(error)  # sessions and owed commits are still worth saving
    if transcript or request.cause == "timer":
        sources.catalog = catalog = Catalog(project, now, _HOOK_PATIENCE if transcript else 600)
        for each in [transcript] if transcript else _since_opting_in(project, catalog, now):
            with suppress(OSError):  # clients delete their old transcripts at any time
                if not transcript and catalog.is_at_rest(each):
                    continue
                if (session := catalog.session(each)).has_activity and not session.is_partial:
                    session.id = one_line(project.redact(request.session_id), 100) or session.id
                    sources.sessions.append((session, each))
        catalog.remember()
    return sources


def observe(sources: Sources, request: Request, view: WorkTreeView) -> Observation:
    """How the sources stand against the archive."""
    project, ledger = view.project, sources.ledger
    sessions = [session_coverage(*each, view) for each in sources.sessions]
    if (request.cause, request.trigger) == ("hook", "session-end"):
        sessions = [s._replace(session=replace(s.session, process="exited")) for s in sessions]
    if request.from_session:
        sessions = [SessionCoverage(_task_at_hand(view, request.session_id), [])]
    digest = ledger.digest if ledger else ""
    looks_back = request.cause in ("hook", "program-exit")
    recent = (handoff.header for handoff in islice(view.archive.own(), 50 if looks_back else 0))
    coverage = ledger_coverage(ledger, view) if ledger else None
    return Observation(
        share=project.share,
        ledger=coverage,
        # Parsing is slow, so one that has been archived is taken to say something.
        is_ledger_empty=not (
            ledger and coverage and (coverage.is_archived_alone or not ledger.state.is_empty)
        ),
        ledger_session_id=ledger.value("session_id") if ledger else "",
        same_ledger=list(takewhile(lambda old: old.ledger == digest, recent)),
        sessions=sessions,
    )


def put_to_rest(sources: Sources, seen: Observation) -> None:
    """Once they are archived, sessions in which nothing more can happen need no second look."""
    if catalog := sources.catalog:
        for (_, transcript), (session, _) in zip(sources.sessions, seen.sessions, strict=True):
            if session.has_died or not (session.is_open_ended or session.in_flight):
                catalog.put_to_rest(transcript)
        catalog.remember()


def _since_opting_in(project: Project, catalog: Catalog, now: datetime) -> list[Transcript]:
    """The oldest first. Of the sessions from before the project opted in, only today's last."""
    if not (recent := catalog.recent()):
        return []
    opted_in, yesterday = project.opted_in_at, (now - timedelta(days=1)).timestamp()
    eligible = [transcript for transcript in recent if transcript.modified >= opted_in]
    return eligible[::-1] or [t for t in recent[:1] if t.modified > yesterday]


def _task_at_hand(view: WorkTreeView, session_id: str) -> Session:
    if not (tasks := tasks_for(view, Reader(session_id, "compact"))):
        raise ContinuityError("No client has a session here. Leave --from-session out.")
    return tasks[0].facts
