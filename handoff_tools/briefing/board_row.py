"""A work tree in one row: the few facts that say whether it needs its user."""

from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from handoff_tools.briefing.notice import state_text
from handoff_tools.briefing.outline import outline
from handoff_tools.evidence.tasks import Survey
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.system.errors import ContinuityError
from handoff_tools.tasks.task import Task
from handoff_tools.view import WorkTreeView

# What needs the user most comes first.
BoardState = Literal[
    "died", "waiting for you", "blocked", "running", "stale", "idle", "unreadable", "gone"
]


class BoardRow(NamedTuple):
    """`detail` is the question, the blocker or the error behind its state."""

    path: Path
    state: BoardState
    branch: str = ""
    active: datetime | None = None
    next_action: str | None = None
    uncommitted: int = 0
    detail: str = ""
    tasks: tuple[Task, ...] = ()


def board_row(view: WorkTreeView) -> BoardRow:
    """How a work tree stands, with all the tasks that it knows of. Nothing is written."""
    survey = Survey(view)
    if survey.ledger_error:
        raise ContinuityError(survey.ledger_error)
    plan = survey.plan
    choice = survey.choice()
    briefing = outline(plan, choice, view)
    held = [task for task in choice.others if task.is_held and not task.is_settled]
    # Only this work tree's own agent can have died here, or be waiting.
    at_hand = [task for task in [choice.told, *held] if task and not task.elsewhere]
    states = [_state_of(task, view.now) for task in at_hand]
    if blockers := briefing.state.texts(Field.BLOCKED):
        states.append(("blocked", blockers[0]))
    states.append(("stale" if briefing.origin.is_stale else "idle", ""))
    state, detail = min(states, key=lambda each: get_args(BoardState).index(each[0]))
    times = [task.facts.active for task in survey.tasks if not task.elsewhere]
    if plan.ledger or (plan.handoff and plan.handoff.header.date):
        times.append(briefing.origin.written)
    subject = choice.lead or next(iter(held), choice.told)
    return BoardRow(
        view.project.root,
        state,
        view.branch_name,
        max(filter(None, times), default=None),
        subject.next_action if subject else None,
        len(view.status.changes),
        detail or next(iter(survey.alarms), ""),
        tuple(survey.tasks),
    )


def _state_of(task: Task, now: datetime) -> tuple[BoardState, str]:
    """A task's state in the board's words, and the question or the limit behind it."""
    facts = task.facts
    if task.state == "limited":
        return "waiting for you", state_text(task, now)
    if task.state == "waiting":
        proposal = "A plan awaits your approval." if facts.proposal else ""
        return "waiting for you", facts.question or proposal or facts.error
    if task.state in ("died", "running"):
        return task.state, ""
    return "idle", ""
