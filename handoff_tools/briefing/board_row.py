"""A work tree in one row: the few facts of a briefing that say whether it needs its user."""

from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from handoff_tools.briefing.model import Briefing, Origin
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.evidence.plan_in_use import plan_in_use
from handoff_tools.evidence.tasks import TIMEOUT, tasks_in
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.ranking import steps_in
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.sessions.session import Session
from handoff_tools.tasks.task import Asker
from handoff_tools.view import WorkTreeView

# What needs the user most comes first.
Standing = Literal[
    "died", "waiting for you", "blocked", "running", "stale", "idle", "unreadable", "gone"
]


class Glance(NamedTuple):
    """`detail` is the question, the blocker or the error behind its state."""

    path: Path
    state: Standing
    branch: str = ""
    active: datetime | None = None
    next_action: str | None = None
    uncommitted: int = 0
    detail: str = ""


def glance(view: WorkTreeView) -> Glance:
    """How a work tree stands. Nothing is written."""
    project, now = view.project, view.now
    plan = plan_in_use(view, Ledger.read(project, now))
    briefing, written, is_stale = Briefing(Origin("nothing", now), now), None, False
    if ledger := plan.ledger:
        coverage = ledger_coverage(ledger, view)
        briefing.state, written, is_stale = ledger.state, coverage.active, coverage.is_stale
    elif handoff := plan.handoff:
        briefing.state = read_stored(handoff, project).state
        written = handoff.header.ledger_active or handoff.header.date
    briefing.steps = steps_in(briefing.state)
    briefing.tasks = tasks_in(view, Catalog(project, now, TIMEOUT), Asker(), ledger=ledger)
    task = Session("") if briefing.is_settled else briefing.task
    state, detail = _standing(task, briefing.state.texts(Field.BLOCKED), now)
    times = [written, *(each.facts.active for each in briefing.tasks)]
    return Glance(
        project.root,
        "stale" if state == "idle" and is_stale else state,
        view.branch_name,
        max(filter(None, times), default=None),
        briefing.next_action,
        len(view.status.changes),
        detail,
    )


def _standing(task: Session, blockers: list[str], now: datetime) -> tuple[Standing, str]:
    question = task.question or ("A plan awaits your approval." if task.proposal else "")
    if question and not task.has_died:
        return "waiting for you", question
    if task.seems_dead(now):
        return "died", ""
    if blockers:
        return "blocked", blockers[0]
    return "running" if task.is_open_ended else "idle", ""
