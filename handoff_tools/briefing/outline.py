"""The core of a briefing: its record and its steps."""

from handoff_tools.briefing.model import Briefing, LastHandoff, Origin, OriginKind
from handoff_tools.evidence.archived import whose
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.evidence.plan_in_use import PlanInUse
from handoff_tools.evidence.plans import steps_of_handoff
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.tasks.choosing import Choice
from handoff_tools.view import WorkTreeView


def outline(plan: PlanInUse, choice: Choice, view: WorkTreeView) -> Briefing:
    """What a plan and the chosen tasks say, before any detail is looked up."""
    if ledger := plan.ledger:
        coverage = ledger_coverage(ledger, view)
        origin = Origin("ledger", coverage.active, ledger.name, is_stale=coverage.is_stale)
        briefing = Briefing(origin=origin, now=view.now, state=ledger.state)
    elif handoff := plan.handoff:
        author = whose(handoff, view)
        briefing = outline_of_handoff(handoff, view, "borrowed" if author else "own", author)
    elif tasks := choice.tasks:
        briefing = Briefing(origin=Origin("sessions", tasks[0].active), now=view.now)
    else:
        briefing = Briefing(origin=Origin("nothing", view.now), now=view.now)
    briefing.origin = briefing.origin._replace(written_on=plan.written_on)
    briefing.choice = choice
    # The record's steps lead only with the task whose plan it is.
    lead = choice.lead
    briefing.steps = lead.steps if lead else []
    if lead and lead.plan and plan.handoff and lead.plan.handoff == plan.handoff.name:
        briefing.steps = list(lead.plan.steps)  # also of one that has been replaced
    briefing.goal = briefing.state.texts(Field.GOAL)
    if lead and lead.goal != briefing.state.goal:
        briefing.goal = [lead.goal] if lead.goal else []
    elif briefing.owner_of_record:
        briefing.goal = []
    return briefing


def outline_of_handoff(
    handoff: Handoff, view: WorkTreeView, kind: OriginKind, author: str
) -> Briefing:
    """What one handoff says of its ledger."""
    header = handoff.header
    state, summary = read_stored(handoff, view.project)
    written = header.ledger_active or header.date or view.now
    briefing = Briefing(
        origin=Origin(kind, written, handoff.name, author), now=view.now, state=state
    )
    briefing.steps = steps_of_handoff(handoff, state)
    briefing.goal = state.texts(Field.GOAL)
    if header.trigger not in (Trigger.STALE, Trigger.REPLACED):  # nobody handed work off then
        briefing.last_handoff = LastHandoff(header, summary)
    return briefing
