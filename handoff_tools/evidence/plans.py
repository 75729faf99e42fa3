"""A ledger, or a handoff of one, as the plan of a task."""

from datetime import datetime

from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import State
from handoff_tools.ledger.status import asks_for_action
from handoff_tools.ledger.steps import steps_in
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.tasks.ids import id_of_plan
from handoff_tools.tasks.plans import step_key
from handoff_tools.tasks.task import Elsewhere, Plan
from handoff_tools.view import WorkTreeView

_MOST_DONE = 50


def plan_of_ledger(ledger: Ledger, branch: str, view: WorkTreeView) -> Plan:
    """The ledger on disk, which was last written on `branch`."""
    written = ledger_coverage(ledger, view).active
    return _plan(ledger.state, steps_in(ledger.state), branch, written)._replace(file=ledger.name)


def plan_of_handoff(handoff: Handoff, view: WorkTreeView, elsewhere: Elsewhere | None) -> Plan:
    """The ledger that a handoff holds."""
    header = handoff.header
    state = read_stored(handoff, view.project).state
    written = header.ledger_active or header.date or view.now
    teammate = elsewhere.teammate if elsewhere else ""
    plan = _plan(state, steps_of_handoff(handoff, state), header.plan_branch, written, teammate)
    return plan._replace(file=header.ledger_file, handoff=handoff.name, elsewhere=elsewhere)


def steps_of_handoff(handoff: Handoff, state: State) -> list[str]:
    """The open steps in a handoff. In one of ours, the lists are in order already."""
    if handoff.header.is_foreign:
        return steps_in(state)
    return [*filter(asks_for_action, state.texts(Field.NOW)), *state.texts(Field.NEXT)]


def _plan(
    state: State, steps: list[str], branch: str, written: datetime, teammate: str = ""
) -> Plan:
    goal = state.goal or ""
    return Plan(
        id_of_plan(goal, branch, teammate),
        written,
        goal,
        tuple(steps),
        branch,
        is_blocked=bool(state.of(Field.BLOCKED, Field.QUESTIONS)),
        done=tuple(map(step_key, state.texts(Field.DONE)[-_MOST_DONE:])),
    )
