"""Lists and closes a repository's tasks."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.evidence.repository import Found, find_tasks, surveys_around, tasks_in
from handoff_tools.evidence.tasks import LISTING_TIMEOUT, Survey
from handoff_tools.project import task_marks
from handoff_tools.project.project import Project
from handoff_tools.project.task_marks import TaskMark
from handoff_tools.tasks.task import Task
from handoff_tools.view import WorkTreeView


class Listing(NamedTuple):
    """With what needs the user first, and why some may be missing."""

    tasks: list[Found]
    warnings: list[str]


def list_tasks(project: Project, now: datetime, with_settled: bool = False) -> Listing:
    """The tasks of all branches, work trees and machines."""
    surveys = surveys_around(Survey(WorkTreeView(project, now), timeout=LISTING_TIMEOUT))
    tasks = [each for each in tasks_in(surveys) if not each.task.is_side_question]
    problems = ((*s.alarms, s.ledger_error, s.shortfall, s.view.git_failure) for s in surveys)
    return Listing(
        [each for each in tasks if with_settled or each.task.is_open],
        list(dict.fromkeys(text for texts in problems for text in texts if text)),
    )


def close(project: Project, names: list[str], now: datetime) -> list[Task]:
    """Close all of these tasks or none. Returns each as it stood before."""
    survey = Survey(WorkTreeView(project, now), timeout=LISTING_TIMEOUT)
    tasks = {each.task.id: each.task for each in find_tasks(names, survey)}
    mark(project, [task for task in tasks.values() if not task.is_settled], now, is_closed=True)
    return list(tasks.values())


def mark(project: Project, tasks: list[Task], now: datetime, *, is_closed: bool) -> None:
    """Close or reopen tasks."""
    marks = [
        TaskMark(id, is_closed, now, is_private=bool(task.elsewhere and task.elsewhere.teammate))
        for task in tasks
        for id in sorted(task.closing_keys)
    ]
    if marks:
        task_marks.add(project, marks)
