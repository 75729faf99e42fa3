"""Gives all that was said and done in one task, whichever clients ran it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.evidence import whole_trail
from handoff_tools.evidence.repository import Found, NoSuchTask, find_tasks
from handoff_tools.evidence.tasks import LISTING_TIMEOUT, Survey, task_of_handoff
from handoff_tools.handoffs.header import Handoff
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError
from handoff_tools.tasks.combining import combined
from handoff_tools.tasks.ids import id_of_session
from handoff_tools.tasks.task import Asker
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 2000  # handoffs


class WholeTask(NamedTuple):
    """A task's facts, with a trail that leaves out nothing that is still to be had."""

    id: str
    facts: Session
    without_transcript: list[str]  # the ids of the sessions that only handoffs tell of


def whole_task(project: Project, name: str | None, asker: Asker, now: datetime) -> WholeTask:
    """The task with this name, or else the one that `load` tells of."""
    view = WorkTreeView(project, now)
    here = Survey(view, timeout=LISTING_TIMEOUT) if name else Survey(view, asker)
    here.remember()
    task, survey = _named(name, here) if name else _told(here)
    if not task.sessions:
        raise ContinuityError(
            f"The task {task.id} is a plan, and has had no session. `continuity load {task.id}` "
            "briefs on it."
        )
    tree = survey.view.project
    sessions = []
    without_transcript = []
    for known in survey.in_full(task).sessions:
        transcript = survey.sessions.transcripts.get(known.id)
        whole = transcript and whole_trail.from_transcript(known, transcript, tree)
        if not whole:
            without_transcript.append(known.id)
        sessions.append(whole or whole_trail.from_handoffs(known, _handoffs(view), tree))
    return WholeTask(task.id, combined(sessions), without_transcript)


def _told(survey: Survey) -> Found:
    choice = survey.choice()
    if not (task := choice.told or next((t for t in choice.others if t.sessions), None)):
        raise ContinuityError(
            "No session is on record for this work tree. `continuity log` lists all handoffs."
        )
    return Found(task, survey)


def _named(name: str, survey: Survey) -> Found:
    """A session that is too old to be among the tasks is still found by its handoff."""
    try:
        return find_tasks([name], survey)[0]
    except NoSuchTask:
        for handoff in _handoffs(survey.view):
            id = handoff.header.session_id
            is_named = id.startswith(name) or id_of_session(id) == name
            if is_named and (task := task_of_handoff(handoff, survey.view)):
                return Found(task, survey)
        raise


def _handoffs(view: WorkTreeView) -> Iterator[Handoff]:
    return islice(chain.from_iterable(view.archive.newest_first()), _LOOK_BACK)
