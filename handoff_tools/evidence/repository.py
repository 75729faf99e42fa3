"""The tasks of all work trees of a project, each once, and finding one by what the user typed."""

import math
import time
from pathlib import Path
from typing import NamedTuple

from handoff_tools.evidence.tasks import LISTING_TIMEOUT, Survey
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import one_line
from handoff_tools.tasks.naming import matching
from handoff_tools.tasks.task import Task, distinct, urgency
from handoff_tools.view import WorkTreeView

_MOST_LISTED = 15


class NoSuchTask(ContinuityError):
    """No task goes by a name."""


class Found(NamedTuple):
    """A task, and the survey of the work tree in which it was found."""

    task: Task
    survey: Survey

    @property
    def root(self) -> Path:
        """That work tree's."""
        return self.survey.view.project.root


def surveys_around(here: Survey, timeout: float = math.inf) -> list[Survey]:
    """This survey, and then one of each other work tree, of which none begins after `timeout`."""
    project = here.view.project
    deadline = time.monotonic() + timeout
    surveys = [here]
    for tree in project.work_trees:
        if tree is not project and (left := deadline - time.monotonic()) > 0:
            view = WorkTreeView(tree, here.view.now)
            surveys.append(Survey(view, timeout=min(left, LISTING_TIMEOUT)))
    return surveys


def tasks_in(surveys: list[Survey]) -> list[Found]:
    """Their tasks, with what needs the user first. What was learnt is cached on the way."""
    for survey in surveys:
        survey.remember()
    found = [Found(task, survey) for survey in surveys for task in survey.tasks]
    kept = [found[position] for position in distinct([each.task for each in found])]
    return sorted(kept, key=lambda each: urgency(each.task))


def find_tasks(names: list[str], here: Survey) -> list[Found]:
    """The one task that each name stands for. Raises ContinuityError with the candidates."""
    local = {task.id: task for task in here.tasks if not task.elsewhere}
    if all(name in local for name in names):  # which spares the other work trees
        return [Found(local[name], here) for name in names]
    everything = tasks_in(surveys_around(here))
    return [_only_match(name, everything, here.later_ids) for name in names]


def _only_match(name: str, everything: list[Found], renamed: dict[str, str]) -> Found:
    tasks = [each.task for each in everything]
    matches = matching(name, tasks, renamed)
    if len(matches) == 1:
        return next(each for each in everything if each.task is matches[0])
    if matches:
        raise ContinuityError(f"{name!r} matches several tasks. Give one's id: {_listed(matches)}")
    if still_open := [task for task in tasks if task.is_open]:
        raise NoSuchTask(f"No task is named {name!r}. These are open: {_listed(still_open)}")
    raise NoSuchTask(f"No task is named {name!r}, and none is open. See `continuity tasks --all`.")


def _listed(tasks: list[Task]) -> str:
    names = [f"{task.id} “{one_line(task.title, 40)}”" for task in tasks[:_MOST_LISTED]]
    if len(tasks) > _MOST_LISTED:
        names.append(f"and {len(tasks) - _MOST_LISTED} more")
    return "; ".join(names)
