"""Gives all that was said and done in one task, whichever clients ran it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.briefing.outline import outline, tasks_of_handoff
from handoff_tools.evidence import whole_trail
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.plan_in_use import plan_in_use
from handoff_tools.evidence.tasks import TIMEOUT, all_tasks_in, tasks_in
from handoff_tools.handoffs.header import Handoff
from handoff_tools.ledger.file import Ledger
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import one_line
from handoff_tools.tasks.joining import combined
from handoff_tools.tasks.task import Asker, Task
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 2000  # handoffs
_MOST_LISTED = 15


class WholeTask(NamedTuple):
    """A task's facts, with a trail that leaves out nothing that is still to be had."""

    facts: Session
    without_transcript: list[str]  # the ids of the sessions that only handoffs tell of


def whole_task(project: Project, name: str | None, asker_id: str, now: datetime) -> WholeTask:
    """The task of the session whose id begins with `name`, or else the one that leads."""
    view = WorkTreeView(project, now)
    catalog = Catalog(project, now, TIMEOUT)
    task = _named(name, view, catalog) if name else _leading(asker_id, view, catalog)
    catalog.remember()
    sessions = []
    without_transcript = []
    for known in task.sessions:
        transcript = catalog.transcript_of(known)
        whole = transcript and whole_trail.from_transcript(known, transcript, project)
        if not whole:
            without_transcript.append(known.id)
        sessions.append(whole or whole_trail.from_handoffs(known, _handoffs(view), project))
    return WholeTask(combined(sessions), without_transcript)


def _leading(asker_id: str, view: WorkTreeView, catalog: Catalog) -> Task:
    """The task that `load` briefs on."""
    plan = plan_in_use(view, Ledger.read(view.project, view.now))
    tasks = outline(plan, tasks_in(view, catalog, Asker(asker_id), ledger=plan.ledger), view).tasks
    if not tasks:
        raise ContinuityError(
            "No session is on record for this work tree. `continuity log` lists all handoffs."
        )
    return tasks[0]


def _named(name: str, view: WorkTreeView, catalog: Catalog) -> Task:
    own = all_tasks_in(view, catalog)
    found = _matching(name, own) or _matching(name, list(_in_any_handoff(name, view)))
    if len(found) == 1:
        return found[0]
    if found:
        raise ContinuityError(f"{name!r} matches several tasks. Type more of it:{_listed(found)}")
    if own:
        raise ContinuityError(
            f"No session's id begins with {name!r}. These do exist:{_listed(own)}"
        )
    raise ContinuityError(f"No session's id begins with {name!r}, and this work tree has none.")


def _matching(name: str, tasks: list[Task]) -> list[Task]:
    """A whole id wins over those that begin with it."""
    exact = [task for task in tasks if any(each.id == name for each in task.sessions)]
    return exact or [t for t in tasks if any(each.id.startswith(name) for each in t.sessions)]


def _in_any_handoff(name: str, view: WorkTreeView) -> Iterator[Task]:
    """The tasks of older sessions, and of other work trees and clones, whose ids so begin."""
    seen = set()
    for handoff in _handoffs(view):
        id = handoff.header.session_id
        if id.startswith(name) and id not in seen and (tasks := tasks_of_handoff(handoff, view)):
            seen.add(id)
            yield from tasks


def _handoffs(view: WorkTreeView) -> Iterator[Handoff]:
    return islice(chain.from_iterable(view.archive.newest_first()), _LOOK_BACK)


def _listed(tasks: list[Task]) -> str:
    names = [f" {t.facts.id} “{one_line(t.facts.request, 40)}”" for t in tasks[:_MOST_LISTED]]
    if len(tasks) > _MOST_LISTED:
        names.append(f" and {len(tasks) - _MOST_LISTED} more")
    return ";".join(names)
