"""Gathers a briefing: from this work tree's own record, or else from its branch's."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice

from handoff_tools.briefing import drift, ledger_history
from handoff_tools.briefing.model import Briefing, LastHandoff, Offer, Origin, Recipient
from handoff_tools.briefing.quote import passages
from handoff_tools.evidence import sharing
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.evidence.plan_in_use import PlanInUse, plan_in_use
from handoff_tools.evidence.tasks import TIMEOUT, file_facts, tasks_in
from handoff_tools.git.history import Position
from handoff_tools.git.index import GitStatus
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import read_stored, stored_session
from handoff_tools.ledger.deadlines import deadline_of, is_relative
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.ranking import is_ours, steps_in
from handoff_tools.ledger.state import State
from handoff_tools.ledger.status import is_work
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.privacy.thinking import without_tags
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.system.text import one_line
from handoff_tools.tasks.choosing import tasks_of
from handoff_tools.tasks.task import Asker, Task
from handoff_tools.view import WorkTreeView

_MOST_DEADLINES = 500  # that are read for their date


def gather(view: WorkTreeView, recipient: Recipient) -> Briefing:
    """The briefing for this work tree. It writes nothing but the cache of sessions."""
    ledger, error = None, ""
    try:
        ledger = Ledger.read(view.project, view.now)
    except (ContinuityError, OSError) as failure:
        error = explain(failure)
    plan = plan_in_use(view, ledger)
    catalog = Catalog(view.project, view.now, TIMEOUT)
    tasks = tasks_in(view, catalog, recipient.asker, recipient.transcript, plan.ledger)
    catalog.remember()
    briefing = _of_plan(plan, view, recipient, tasks)
    briefing.origin = briefing.origin._replace(written_on=plan.written_on)
    if offer := plan.offer:
        briefing.offer = _offer(offer, view)
    briefing.recipient, briefing.ledger_error = recipient, error
    try:
        briefing.branch, briefing.git = view.branch_name, _redacted_status(view)
    except GitError as failure:
        briefing.troubles.append(f"What is uncommitted is unknown: {failure}")
    troubles = [
        *briefing.troubles,
        error,
        *_failures(view),
        *(ledger.warnings if ledger else []),
    ]
    briefing.troubles = list(filter(None, troubles))
    return briefing


def gather_ledger(project: Project, now: datetime) -> Briefing:
    """What can be said at once, with no transcript, handoff or git."""
    briefing = Briefing(Origin("nothing", now), now)
    if ledger := Ledger.read(project, now):
        written = ledger.stamp or ledger.modified
        briefing = _showing(ledger, Origin("ledger", written, ledger.name))
        briefing.deadlines = dict.fromkeys(ledger.state.texts(Field.TIME_SENSITIVE))
    return briefing


def gather_from(handoff: Handoff, view: WorkTreeView) -> Briefing:
    """The briefing that one handoff gives."""
    author = whose(handoff, view) if handoff.name in view.archive.fetched else ""
    briefing = _of_handoff(handoff, view, Origin("named", view.now, author=author))
    briefing.troubles += filter(None, _failures(view))
    return briefing


def whose(handoff: Handoff, view: WorkTreeView) -> str:
    """Who a handoff is from; empty for this work tree."""
    if handoff.name in view.archive.fetched:
        return f"synced from {view.archive.fetched[handoff.name].whose}"
    if view.archive.is_own(handoff.header):
        return ""
    with suppress(GitError):  # a partial clone may lack the trees
        if (branch := view.archive.branch) and (author := branch.author_of(handoff.name)):
            return f"committed by {one_line(author, 60)}"
    return "written elsewhere"


def _offer(handoff: Handoff, view: WorkTreeView) -> Offer:
    state = read_stored(handoff, view.project).state
    session = stored_session(handoff, view.project)
    said = [each.text for each in session.said if each.text] if session else []
    return Offer(
        handoff.name,
        whose(handoff, view),
        "".join(_steps(state)[:1]),
        "".join(said[-1:]),
        has_plan=not (state.is_empty and handoff.header.is_automatic),
    )


def _of_plan(
    plan: PlanInUse, view: WorkTreeView, recipient: Recipient, tasks: list[Task]
) -> Briefing:
    sessions, ledger, handoff = [task.facts for task in tasks], plan.ledger, plan.handoff
    active = sessions[0].active if sessions else None
    if ledger:
        briefing = _of_ledger(ledger, view, sessions, recipient)
    elif handoff:
        author = whose(handoff, view)
        briefing = _of_handoff(
            handoff, view, Origin("borrowed" if author else "own", view.now, author=author)
        )
        is_later = active and handoff.header.date and active > handoff.header.date
        if author and not (
            tasks
            and (
                tasks[0].is_own
                or not briefing.tasks
                or (is_later and not tasks[0].is_side_question)
            )
        ):
            briefing.tasks += tasks
            return briefing
    else:
        briefing = Briefing(
            Origin("sessions" if tasks else "nothing", active or view.now), view.now
        )
    briefing.tasks = tasks
    briefing.last_handoff = _last_handoff(view, sessions) or briefing.last_handoff
    own = (h for h in islice(view.archive.own(), 100 if tasks else 0) if h.header.transcript)
    briefing.task_handoff = next(
        (h.name for h in own if h.header.session_id == briefing.task.id), ""
    )
    with suppress(GitError):
        changed = max(briefing.origin.written, active or briefing.origin.written)
        if handoff and changed == briefing.origin.written:
            then: Position | None = drift.position_in(handoff.header)
        else:
            then = drift.position_after(view, changed, ledger.digest if ledger else "")
        briefing.drift = drift.since(then, view, briefing)
    return briefing


def _showing(ledger: Ledger, origin: Origin) -> Briefing:
    state = ledger.state
    quote = (
        [] if is_ours(state) else passages(ledger.project.redact(without_tags(ledger.text)), state)
    )
    return Briefing(origin, ledger.now, state=state, steps=steps_in(state), quote=quote)


def _steps(state: State) -> list[str]:
    """Those of a handoff, whose lists are in order already."""
    return [text for text in state.texts(Field.NOW) if is_work(text)] + state.texts(Field.NEXT)


def _of_ledger(
    ledger: Ledger, view: WorkTreeView, sessions: list[Session], recipient: Recipient
) -> Briefing:
    coverage = ledger_coverage(ledger, view)
    origin = Origin("ledger", coverage.active, ledger.name, is_stale=coverage.is_stale)
    items = ledger.state.texts(Field.TIME_SENSITIVE)
    relative = list(filter(is_relative, items[:_MOST_DEADLINES]))
    written = ledger_history.first_seen(ledger, view, Field.TIME_SENSITIVE, relative, timedelta.max)
    previous = next((session for session in sessions if session.id != recipient.session_id), None)
    return replace(
        _showing(ledger, origin),
        deadlines=_deadlines({item: written.get(item, coverage.active) for item in items}),
        long_blockers=ledger_history.long_blockers(ledger, view),
        dropped_promises=ledger_history.broken_promises(
            ledger, view, previous, recipient.session_id
        ),
    )


def _of_handoff(handoff: Handoff, view: WorkTreeView, origin: Origin) -> Briefing:
    header, (state, summary) = handoff.header, read_stored(handoff, view.project)
    written = header.ledger_active or header.date or view.now
    session = stored_session(handoff, view.project)
    sessions = [session] if session else []
    is_long = view.now - written > ledger_history.LONG_BLOCK
    briefing = Briefing(
        origin._replace(written=written, name=handoff.name),
        view.now,
        state=state,
        steps=_steps(state) if header.worktree else steps_in(state),
        quote=[]
        if header.worktree
        else passages(view.project.redact(without_tags(handoff.text)), state),
        tasks=[
            task._replace(undone=[])
            for task in tasks_of(sessions, file_facts(sessions, view), Asker())
        ],
        last_handoff=None
        if header.trigger in (Trigger.STALE, Trigger.REPLACED)
        else LastHandoff(header, summary),
        deadlines=_deadlines(dict.fromkeys(state.texts(Field.TIME_SENSITIVE), written)),
        long_blockers=state.texts(Field.BLOCKED) if is_long else [],
    )
    if header.transcript and not session:
        briefing.troubles.append(f"The session in {handoff.name} cannot be read: it is damaged.")
    with suppress(GitError):
        briefing.drift = drift.since(drift.position_in(header), view, briefing)
    return briefing


def _last_handoff(view: WorkTreeView, sessions: list[Session]) -> LastHandoff | None:
    """The latest that says more than its session does, unless a later session has begun."""
    began = sessions[0].began if sessions else None
    for handoff in islice(view.archive.own(), 100):
        header = handoff.header
        if began and header.date and header.date < began.replace(microsecond=0):
            break
        if header.plan_branch != view.branch_name or header.trigger == Trigger.REPLACED:
            break
        if not header.is_automatic or (
            not header.transcript and (header.closes_session or header.is_stuck)
        ):
            return LastHandoff(header, read_stored(handoff, view.project).summary)
    return None


def _redacted_status(view: WorkTreeView) -> GitStatus | None:
    if not view.archive.ref:
        return None
    status, redact = view.status, view.project.redact
    named = [change._replace(path=redact(change.path)) for change in status.changes[:20]]
    return status._replace(changes=named + status.changes[20:], upstream=redact(status.upstream))


def _deadlines(written: dict[str, datetime]) -> dict[str, datetime | None]:
    dated = islice(written.items(), _MOST_DEADLINES)
    return dict.fromkeys(written) | {item: deadline_of(item, time) for item, time in dated}


def _failures(view: WorkTreeView) -> list[str]:
    project, now, lines = view.project, view.now, [view.git_failure]
    with suppress(ContinuityError, OSError, ValueError):
        lines += sharing.problems(view) + runs.failures(project, now)
        lines += [health.trouble(project, line, now) for line in health.installed(project)[:1]]
    return lines
