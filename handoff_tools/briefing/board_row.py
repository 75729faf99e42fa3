"""A work tree in one row: the few facts of a briefing that say whether it needs its user."""

from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from handoff_tools.briefing.model import Briefing
from handoff_tools.briefing.outline import outline
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.plan_in_use import plan_in_use
from handoff_tools.evidence.tasks import TIMEOUT, tasks_in
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.sessions.session import Session
from handoff_tools.tasks.task import Asker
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


def board_row(view: WorkTreeView) -> BoardRow:
    """How a work tree stands. Nothing is written."""
    project = view.project
    plan = plan_in_use(view, Ledger.read(project, view.now))
    tasks = tasks_in(view, Catalog(project, view.now, TIMEOUT), Asker(), ledger=plan.ledger)
    briefing = outline(plan, tasks, view)
    # Only this work tree's own agent can have died here, or be waiting.
    task = tasks[0].facts if tasks and not tasks[0].is_settled else Session("")
    state, detail = _state_of(task, briefing)
    times = [each.facts.active for each in tasks]
    if plan.ledger or (plan.handoff and plan.handoff.header.date):
        times.append(briefing.origin.written)
    return BoardRow(
        project.root,
        state,
        view.branch_name,
        max(filter(None, times), default=None),
        briefing.next_action,
        len(view.status.changes),
        detail,
    )


def _state_of(task: Session, briefing: Briefing) -> tuple[BoardState, str]:
    """The state that needs the user most, and the question or blocker behind it."""
    question = task.question or ("A plan awaits your approval." if task.proposal else "")
    if question and not task.has_died:
        return "waiting for you", question
    if task.seems_dead(briefing.now):
        return "died", ""
    if blockers := briefing.state.texts(Field.BLOCKED):
        return "blocked", blockers[0]
    if task.is_open_ended:
        return "running", ""
    return "stale" if briefing.origin.is_stale else "idle", ""
