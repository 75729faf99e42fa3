"""The core of a briefing: its record, steps and task. `load` and `board` both start here."""

from contextlib import suppress

from handoff_tools.briefing.model import Briefing, LastHandoff, Origin, OriginKind
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.evidence.plan_in_use import PlanInUse
from handoff_tools.evidence.tasks import file_facts
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import read_stored, stored_session
from handoff_tools.ledger.ranking import steps_in
from handoff_tools.ledger.state import State
from handoff_tools.ledger.status import asks_for_action
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.system.errors import GitError
from handoff_tools.system.text import one_line
from handoff_tools.tasks.choosing import tasks_of
from handoff_tools.tasks.task import Asker, Task
from handoff_tools.view import WorkTreeView


def outline(plan: PlanInUse, tasks: list[Task], view: WorkTreeView) -> Briefing:
    """What the plan in use and this work tree's `tasks` say, before any detail is looked up."""
    if ledger := plan.ledger:
        coverage = ledger_coverage(ledger, view)
        origin = Origin("ledger", coverage.active, ledger.name, is_stale=coverage.is_stale)
        briefing = Briefing(origin, view.now, state=ledger.state, steps=steps_in(ledger.state))
    elif handoff := plan.handoff:
        author = whose(handoff, view)
        briefing = outline_of_handoff(handoff, view, "borrowed" if author else "own", author)
        if author:
            briefing.tasks = tasks_of_handoff(handoff, view)
            briefing.is_task_borrowed = not _leads(tasks, briefing.tasks, handoff)
    elif tasks:
        briefing = Briefing(Origin("sessions", tasks[0].facts.active or view.now), view.now)
    else:
        briefing = Briefing(Origin("nothing", view.now), view.now)
    briefing.origin = briefing.origin._replace(written_on=plan.written_on)
    briefing.tasks = briefing.tasks + tasks if briefing.is_task_borrowed else tasks
    return briefing


def outline_of_handoff(
    handoff: Handoff, view: WorkTreeView, kind: OriginKind, author: str
) -> Briefing:
    """What one handoff says of its ledger."""
    header = handoff.header
    state, summary = read_stored(handoff, view.project)
    written = header.ledger_active or header.date or view.now
    briefing = Briefing(Origin(kind, written, handoff.name, author), view.now, state=state)
    briefing.steps = steps_in(state) if header.is_foreign else steps_of_handoff(state)
    if header.trigger not in (Trigger.STALE, Trigger.REPLACED):  # nobody handed work off then
        briefing.last_handoff = LastHandoff(header, summary)
    return briefing


def steps_of_handoff(state: State) -> list[str]:
    """The open steps in a handoff of ours, whose lists are in order already."""
    return [*filter(asks_for_action, state.texts(Field.NOW)), *state.texts(Field.NEXT)]


def tasks_of_handoff(handoff: Handoff, view: WorkTreeView) -> list[Task]:
    """The task of the session that a handoff holds, if it holds one."""
    session = stored_session(handoff, view.project)
    if not session:
        return []
    tasks = tasks_of([session], file_facts([session], view), Asker())
    return [task._replace(undone=[]) for task in tasks]  # its edits may never have been here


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


def _leads(own: list[Task], borrowed: list[Task], handoff: Handoff) -> bool:
    """Whether this work tree's first task comes before that of somebody else's handoff."""
    if not own:
        return False
    if own[0].is_own or not borrowed:
        return True
    active = own[0].facts.active
    is_later = bool(active and handoff.header.date and active > handoff.header.date)
    return is_later and not own[0].is_side_question
