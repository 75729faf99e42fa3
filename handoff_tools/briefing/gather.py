"""Gathers a briefing: from this work tree's own record, or else from its branch's."""

import heapq
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from handoff_tools.briefing import drift
from handoff_tools.briefing.ledger_history import LONG_BLOCK, LedgerHistory
from handoff_tools.briefing.model import (
    Briefing,
    Departure,
    LastHandoff,
    Offer,
    Origin,
    Passage,
    Recipient,
)
from handoff_tools.briefing.outline import outline, outline_of_handoff
from handoff_tools.briefing.quote import passages
from handoff_tools.evidence import sharing
from handoff_tools.evidence.archived import whose
from handoff_tools.evidence.plan_in_use import PlanInUse, from_elsewhere, holds_session_alone
from handoff_tools.evidence.plans import steps_of_handoff
from handoff_tools.evidence.tasks import Survey, task_of_handoff
from handoff_tools.git import checkout
from handoff_tools.git.index import GitStatus
from handoff_tools.git.reflog import Position
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import (
    has_damaged_session,
    plan_text,
    read_stored,
    stored_session,
    summary_in,
)
from handoff_tools.ledger import shared_rules
from handoff_tools.ledger.deadlines import deadline_of, is_relative
from handoff_tools.ledger.file import Ledger, state_of
from handoff_tools.ledger.state import State
from handoff_tools.ledger.steps import has_our_headings, steps_in
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.privacy.thinking import without_tags
from handoff_tools.project import runs
from handoff_tools.project.places import OWN_LEDGER
from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.schedule.lines import CronJob
from handoff_tools.sessions.words import task_named_in
from handoff_tools.sync import outcomes
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.meanwhile import Meanwhile
from handoff_tools.system.text import one_line
from handoff_tools.tasks.choosing import Choice
from handoff_tools.tasks.task import Task, last_active
from handoff_tools.view import WorkTreeView

_MOST_DEADLINES = 500  # that are read for their date
_LOOK_BACK = 100  # handoffs
_STILL_LOOKED_FOR = timedelta(days=1)  # in the work tree that a session has left
_LONGEST_FAILURE = 400  # characters; `status` has the whole
_MOST_CHECKED = 8  # stored sessions, for damage


def gather(survey: Survey, recipient: Recipient, asked: Task | None = None) -> Briefing:
    """The briefing for a work tree, or on the task that was `asked` for. It changes no record."""
    view = survey.view
    cron_job = _look_in_crontab(view.project)
    plan = _record_for(asked, survey)
    choice = survey.choice(asked)
    if _is_of_teammates_session(plan, choice, survey):
        plan = PlanInUse()
    briefing = outline(plan, _in_full(choice, survey), view)
    survey.remember()
    briefing.is_asked_for = asked is not None
    briefing.recipient = recipient
    briefing.ledger_error = survey.ledger_error
    briefing.troubles += survey.alarms
    briefing.lacks_sessions = bool(survey.alarms)
    shared_rules.follow_edits_by_hand(view.project, view.now)
    briefing.rules = shared_rules.in_force(briefing.state, view.project, view.now)
    briefing.departures = _departures(survey)
    if plan.ledger:
        _add_ledger(briefing, plan.ledger, view)
    elif plan.handoff:
        _add_handoff(briefing, plan.handoff, view)
    if plan.offer:
        briefing.offer = _offer(plan.offer, view)
    if not _is_borrowed(briefing):
        briefing.last_handoff = (
            _last_handoff(briefing, _handoffs_of(plan, view), view) or briefing.last_handoff
        )
        briefing.task_handoff = _handoff_of_task(briefing, view)
    with suppress(GitError):
        briefing.drift = drift.since(_last_position(briefing, plan, view), view, briefing)
    try:
        briefing.git = _redacted_status(view)
        briefing.branch = view.branch_name
        briefing.operation = checkout.operation_under_way(view.git) if view.git else ""
    except GitError as error:
        briefing.troubles.append(f"What is uncommitted is unknown: {error}")
    briefing.troubles += _damage_in([*filter(None, [plan.handoff]), *_of_latest_sessions(view)])
    briefing.troubles += filter(None, [survey.ledger_error, survey.shortfall])
    briefing.troubles += _failures(view, cron_job)
    if survey.ledger and not survey.ledger.is_unused:
        briefing.troubles += survey.ledger.warnings
    view.project.remember_memo()
    return briefing


def _record_for(asked: Task | None, survey: Survey) -> PlanInUse:
    """The plan in use, unless the task that was asked for has another."""
    if not (asked and asked.plan) or asked.plan.is_in_use:
        return survey.plan
    if asked.plan.handoff:
        return PlanInUse(handoff=survey.view.archive.read(asked.plan.handoff))
    return PlanInUse(survey.ledger, written_on=survey.plan.written_on)


def _is_of_teammates_session(plan: PlanInUse, choice: Choice, survey: Survey) -> bool:
    """Whether the record is only that, while the user has a task of their own to be told of."""
    if not (plan.handoff and holds_session_alone(plan.handoff)):
        return False
    source = survey.sessions.elsewhere.get(plan.handoff.header.session_id)
    return bool(source and source.teammate and choice.told and not choice.told.teammate)


def _in_full(choice: Choice, survey: Survey) -> Choice:
    """A choice with the whole of the tasks that get room."""
    lead = choice.lead and survey.in_full(choice.lead)
    told = lead if choice.told is choice.lead else choice.told and survey.in_full(choice.told)
    return Choice(lead, told, choice.second and survey.in_full(choice.second), choice.others)


def _departures(survey: Survey) -> list[Departure]:
    departed = (Departure(*each) for each in survey.sessions.departed.values())
    since = survey.view.now - _STILL_LOOKED_FOR
    return [each for each in departed if last_active(each.session) > since][:2]


def _is_borrowed(briefing: Briefing) -> bool:
    """Whether the sessions that it tells of were not this work tree's."""
    told = briefing.choice.told
    return bool(told.elsewhere if told else briefing.origin.author)


def gather_ledger(project: Project, now: datetime) -> Briefing:
    """What can be said at once, with no transcript, handoff or git."""
    ledger = Ledger.read(project.without_cache(), now)
    if not ledger:
        return Briefing(origin=Origin("nothing", now), now=now)
    return Briefing(
        origin=Origin("ledger", ledger.stamp or ledger.modified, ledger.name),
        now=now,
        state=ledger.state,
        steps=steps_in(ledger.state),
        goal=ledger.state.texts(Field.GOAL),
        rules=ledger.state.texts(Field.RULES),
        quote=_quote_of_ledger(ledger),
        is_foreign=not has_our_headings(ledger.state),
        deadlines=dict.fromkeys(ledger.state.texts(Field.TIME_SENSITIVE)),
    )


def gather_from(handoff: Handoff, view: WorkTreeView) -> Briefing:
    """The briefing that one handoff gives."""
    author = whose(handoff, view) if handoff.name in view.archive.fetched else ""
    briefing = outline_of_handoff(handoff, view, "named", author)
    briefing.choice = Choice(told=task_of_handoff(handoff, view))
    briefing.rules = briefing.state.texts(Field.RULES)
    _add_handoff(briefing, handoff, view)
    with suppress(GitError):
        briefing.drift = drift.since(drift.position_in(handoff.header), view, briefing)
    briefing.troubles += _damage_in([handoff]) + _failures(view, _look_in_crontab(view.project))
    return briefing


def _add_ledger(briefing: Briefing, ledger: Ledger, view: WorkTreeView) -> None:
    """Add a ledger's own words, and what its earlier versions say of it."""
    history = LedgerHistory(ledger, view, briefing.origin.written)
    items = ledger.state.texts(Field.TIME_SENSITIVE)
    relative = list(filter(is_relative, items[:_MOST_DEADLINES]))
    written = dict.fromkeys(items, history.active)
    written |= history.first_seen(Field.TIME_SENSITIVE, relative)
    current = briefing.recipient.session_id
    earlier = (task.facts for task in briefing.choice.tasks if task.sessions)
    previous = next((facts for facts in earlier if facts.id != current), None)
    briefing.quote = _quote_of_ledger(ledger)
    briefing.is_foreign = not has_our_headings(ledger.state)
    briefing.deadlines = _deadlines(written)
    briefing.long_blockers = history.long_blockers()
    briefing.dropped_promises = history.dropped_promises(previous, current)


def _add_handoff(briefing: Briefing, handoff: Handoff, view: WorkTreeView) -> None:
    """The same for a handoff, of which all counts from when it was written."""
    state = briefing.state
    written = briefing.origin.written
    if handoff.header.is_foreign:
        briefing.quote = _quote(handoff.text, state, view.project)
        briefing.is_foreign = not has_our_headings(state)
    elif handoff.header.ledger_foreign:
        text = plan_text(handoff)
        briefing.quote = _quote(text, state_of(text, view.project), view.project)
        briefing.is_foreign = True
    briefing.deadlines = _deadlines(dict.fromkeys(state.texts(Field.TIME_SENSITIVE), written))
    if view.now - written > LONG_BLOCK:
        briefing.long_blockers = state.texts(Field.BLOCKED)


def _quote_of_ledger(ledger: Ledger) -> list[Passage]:
    """Nothing for a ledger of which the briefing can list every step."""
    state = ledger.state
    is_understood = len(steps_in(state)) == len(state.of(Field.NOW, Field.NEXT))
    if has_our_headings(state) and is_understood:
        return []
    return _quote(ledger.text, state, ledger.project)


def _quote(text: str, state: State, project: Project) -> list[Passage]:
    return passages(project.redact(without_tags(text)), state)


def _last_position(briefing: Briefing, plan: PlanInUse, view: WorkTreeView) -> Position | None:
    """Where the work tree stood when the record or the task was last worked on."""
    if not (plan.ledger or plan.handoff or briefing.choice.told):
        return None
    written = briefing.origin.written
    changed = max(written, briefing.task.active or written)
    if plan.handoff and (_is_borrowed(briefing) or changed == written):
        return drift.position_in(plan.handoff.header)
    return drift.position_after(view, changed, plan.ledger.digest if plan.ledger else "")


def _handoff_of_task(briefing: Briefing, view: WorkTreeView) -> str:
    """The name of the latest handoff that holds the task's session; empty if none does."""
    if not briefing.choice.told:
        return ""
    for name, header, _ in islice(view.archive.own(), _LOOK_BACK):
        if header.transcript and header.session_id == briefing.task.id:
            return name
    return ""


def _offer(handoff: Handoff, view: WorkTreeView) -> Offer:
    state = read_stored(handoff, view.project).state
    steps = [] if handoff.header.ledger_foreign else steps_of_handoff(handoff, state)
    session = stored_session(handoff, view.project)
    spoken = (each.text for each in session.said if each.text) if session else ()
    said = [text for text in spoken if not task_named_in(text)]
    return Offer(
        handoff.name,
        whose(handoff, view),
        next_action=steps[0] if steps else "",
        last_words=said[-1] if said else "",
        has_plan=not (state.is_empty and handoff.header.is_automatic),
    )


def _handoffs_of(plan: PlanInUse, view: WorkTreeView) -> Iterable[Handoff]:
    """This work tree's, and others' by hand of this very ledger, the latest first."""
    own = islice(view.archive.own(), _LOOK_BACK)
    ledger = plan.ledger
    if not ledger or ledger.name == OWN_LEDGER:  # which git shares with nobody
        return own
    others = (
        handoff
        for handoff in islice(from_elsewhere(view, view.branch_name), _LOOK_BACK)
        if handoff.header.ledger == ledger.digest and not handoff.header.is_automatic
    )
    return heapq.merge(own, others, key=lambda each: each.header.date or view.now, reverse=True)


def _last_handoff(
    briefing: Briefing, handoffs: Iterable[Handoff], view: WorkTreeView
) -> LastHandoff | None:
    """The latest that says more than its session does, unless a later session has begun."""
    began = briefing.task.began
    for handoff in handoffs:
        header = handoff.header
        if began and header.date and header.date < began.replace(microsecond=0):
            break
        if header.plan_branch != view.branch_name or header.trigger == Trigger.REPLACED:
            break
        tells_of_session = header.closes_session or header.is_stuck
        if not header.is_automatic or (tells_of_session and not header.transcript):
            return LastHandoff(header, summary_in(handoff, view.project))
    return None


def _of_latest_sessions(view: WorkTreeView) -> list[Handoff]:
    """The last handoff of each of this work tree's latest sessions."""
    found: dict[str, Handoff] = {}
    for handoff in islice(view.archive.own(), _LOOK_BACK):
        if handoff.header.transcript:
            found.setdefault(handoff.header.session_id, handoff)
        if len(found) == _MOST_CHECKED:
            break
    return list(found.values())


def _damage_in(handoffs: list[Handoff]) -> list[str]:
    names = dict.fromkeys(handoff.name for handoff in handoffs if has_damaged_session(handoff))
    return [f"The session in {name} cannot be read: it is damaged." for name in names]


def _redacted_status(view: WorkTreeView) -> GitStatus | None:
    if not view.archive.ref:
        return None
    status = view.status
    redact = view.project.redact
    named = [change._replace(path=redact(change.path)) for change in status.changes[:20]]
    return status._replace(changes=named + status.changes[20:], upstream=redact(status.upstream))


def _deadlines(written: dict[str, datetime]) -> dict[str, datetime | None]:
    dated = islice(written.items(), _MOST_DEADLINES)
    return dict.fromkeys(written) | {item: deadline_of(item, time) for item, time in dated}


def _look_in_crontab(project: Project) -> Meanwhile[CronJob | None]:
    return Meanwhile(lambda: health.snapshot_line(project))


def _failures(view: WorkTreeView, cron_job: Meanwhile[CronJob | None]) -> list[str]:
    project = view.project
    now = view.now
    lines = [view.git_failure]
    with suppress(ContinuityError, OSError, ValueError):
        lines += sharing.problems(view) + runs.failures(project, now)
        lines.append(one_line(outcomes.problem(project, now), _LONGEST_FAILURE))
        if job := cron_job.result():
            has_stand_in = health.has_stood_in_for(job, project)
            lines.append(health.trouble(project, job, now, has_stand_in=has_stand_in))
    return list(filter(None, lines))
