"""Looks at a work tree's ledger and sessions, and at what the archive holds of them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice, takewhile

from handoff_tools.capture.plan import Cause, Observation, Request
from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import SessionCoverage, ledger_coverage, session_coverage
from handoff_tools.handoffs.header import Header, Trigger
from handoff_tools.ledger.file import Ledger
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.text import one_line
from handoff_tools.view import WorkTreeView

_HOOK_TIMEOUT = 15  # seconds; a snapshot finishes what a hook could not read
_MOST_REPEATS = 50  # handoffs, searched for one that says the same
# For any other cause, sessions and owed commits are worth saving without it.
_NEED_THE_LEDGER = Cause.PERSON, Cause.PROGRAM_EXIT, Cause.REPLACEMENT


@dataclass
class Sources:
    """What a handoff would be made of. It is read before the archive is locked, as that is slow."""

    ledger: Ledger | None = None
    sessions: dict[Transcript, Session] = field(default_factory=dict)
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
        if request.cause in _NEED_THE_LEDGER:
            raise
        sources.error = explain(error)
    if transcript:
        catalog = Catalog(project, now, _HOOK_TIMEOUT)
        transcripts = [transcript]
    elif request.cause is Cause.TIMER:
        catalog = Catalog(project, now)
        eligible = _since_opting_in(project, catalog, now)
        transcripts = [each for each in eligible if not catalog.is_finished(each)]
        catalog.look_for_strays()
    else:
        return sources
    sources.catalog = catalog
    for each in transcripts:
        with catalog.alarms.reading(each):
            session = catalog.session(each)
            if session.has_activity and not session.is_partial:
                session.id = one_line(project.redact(request.session_id), 100) or session.id
                sources.sessions[each] = session
    return sources


def observe(sources: Sources, request: Request, view: WorkTreeView) -> Observation:
    """How the sources stand against the archive."""
    ledger = sources.ledger
    coverage = ledger_coverage(ledger, view) if ledger else None
    # Parsing is slow, so one that has been archived is taken to say something.
    has_content = ledger and coverage and (coverage.is_archived_alone or not ledger.state.is_empty)
    may_repeat = request.cause in (Cause.HOOK, Cause.PROGRAM_EXIT)
    return Observation(
        share=view.project.share,
        ledger=coverage,
        is_ledger_empty=not has_content,
        ledger_session_id=ledger.value("session_id") if ledger else "",
        same_ledger=_of_same_ledger(ledger, view) if may_repeat else [],
        sessions=_sessions(sources, request, view),
    )


def mark_finished_sessions(sources: Sources, seen: Observation) -> None:
    """Once they are archived, sessions in which nothing more can happen need no second look."""
    if catalog := sources.catalog:
        for transcript, (session, _) in zip(sources.sessions, seen.sessions, strict=True):
            is_over = session.has_died or not (session.is_open_ended or session.in_flight)
            if is_over and not session.is_illegible:
                catalog.mark_as_finished(transcript)
        catalog.remember()


def _sessions(sources: Sources, request: Request, view: WorkTreeView) -> list[SessionCoverage]:
    if request.from_session:
        return [SessionCoverage(_task_at_hand(view, request.session_id), [])]
    found = [session_coverage(session, each, view) for each, session in sources.sessions.items()]
    if request.cause is Cause.HOOK and request.trigger == Trigger.SESSION_END:
        return [each._replace(session=each.session._replace(process="exited")) for each in found]
    return found


def _of_same_ledger(ledger: Ledger | None, view: WorkTreeView) -> list[Header]:
    """The latest handoffs, as far back as they hold the ledger as it is now."""
    digest = ledger.digest if ledger else ""
    recent = (handoff.header for handoff in islice(view.archive.own(), _MOST_REPEATS))
    return list(takewhile(lambda old: old.ledger == digest, recent))


def _since_opting_in(project: Project, catalog: Catalog, now: datetime) -> list[Transcript]:
    """The transcripts to archive, the oldest first. Of those from before, only today's last."""
    if not (recent := catalog.recent()):
        return []
    opted_in = project.opted_in_at
    if eligible := [transcript for transcript in recent if transcript.modified >= opted_in]:
        return eligible[::-1]
    yesterday = (now - timedelta(days=1)).timestamp()
    return recent[:1] if recent[0].modified > yesterday else []


def _task_at_hand(view: WorkTreeView, session_id: str) -> Session:
    from handoff_tools.evidence.tasks import Survey  # only `--from-session` gets here
    from handoff_tools.tasks.task import Asker

    survey = Survey(view, Asker(session_id, has_past=True))
    # Whoever asks is handing over work of their own, though an agent may still hold it.
    here = (task for task in survey.choice().tasks if task.sessions and not task.elsewhere)
    if not (task := max(here, key=lambda each: each.is_own or each.is_held, default=None)):
        raise ContinuityError("No client has a session here. Leave --from-session out.")
    facts = survey.in_full(task).facts
    survey.remember()
    return facts
