"""Which task leads, for one reader on one branch."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.tasks.task import Task, has_worked


class Choice(NamedTuple):
    """How the tasks of a work tree line up. Only `lead` and `told` may be the same."""

    lead: Task | None = None  # the one to take up
    told: Task | None = None  # whose sessions are told: the lead's, unless that has none
    second: Task | None = None  # the runner-up on this branch
    others: tuple[Task, ...] = ()  # the open ones first

    @property
    def subject(self) -> Task | None:
        """The one that a briefing is about, though it may be settled."""
        return self.lead or self.told

    @property
    def tasks(self) -> list[Task]:
        """All of them, in that order."""
        first = [self.lead] if self.lead and self.lead is not self.told else []
        return [*first, *filter(None, [self.told, self.second]), *self.others]


class Standpoint(NamedTuple):
    """Where the reader stands."""

    branch: str = ""
    folder: str = ""  # within the project
    borrowed_session: str = ""  # that of another's handoff, in a work tree with no record
    new_task_at: datetime | None = None


def choose(tasks: list[Task], standpoint: Standpoint, asked: Task | None = None) -> Choice:
    """The task that was asked for leads, or the reader's own, or the first open one of this
    branch that no agent holds.
    """
    ordered = sorted(tasks, key=lambda task: _priority(task, standpoint), reverse=True)
    own = asked or next((task for task in ordered if task.is_own), None)
    free = [task for task in ordered if _is_at_hand(task, standpoint) and not task.is_held]
    candidates = [task for task in free if task.is_open and task is not own]
    lead = own or (candidates.pop(0) if candidates else None)

    # What `save --new` has put behind it stays in sight, but gets no room.
    start = standpoint.new_task_at
    candidates = [task for task in candidates if not start or task.active >= start]
    if own:  # in mid-task, a script's run is only noise
        candidates = [task for task in candidates if not task.facts.is_headless]
    told = lead
    if not (asked or (lead and lead.sessions)):
        past = (task for task in free if not task.is_open)
        told = next((task for task in [*candidates, *past] if task.sessions), None)
    second = None if asked else next((task for task in candidates if task is not told), None)
    others = (task for task in ordered if all(task is not each for each in (lead, told, second)))
    return Choice(lead, told, second, tuple(others))


def _is_at_hand(task: Task, standpoint: Standpoint) -> bool:
    """Whether a task is of this branch and work tree, or its plan or its files are here."""
    if task.plan and task.plan.is_in_use:
        return True
    if any(each.id == standpoint.borrowed_session for each in task.sessions):
        return True
    if task.elsewhere or not task.sessions:
        return False
    return _is_on_branch(task, standpoint) or bool(task.uncommitted)


def _is_on_branch(task: Task, standpoint: Standpoint) -> bool:
    return task.branch == standpoint.branch or not (task.branch and standpoint.branch)


def _priority(task: Task, standpoint: Standpoint) -> tuple[object, ...]:
    facts = task.facts
    is_real = not task.is_side_question
    return (
        task.is_open,
        is_real,
        is_real or has_worked(facts),
        _is_on_branch(task, standpoint),
        not task.teammate,
        not facts.is_headless,
        _nearness(task, standpoint.folder) if task.is_open else 0,
        task.active,
        task.id,
    )


def _nearness(task: Task, folder: str) -> int:
    if task.folder == folder:
        return 2
    return int(bool(folder) and any(path.startswith(f"{folder}/") for path in task.facts.edits))
