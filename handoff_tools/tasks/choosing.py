"""The tasks that sessions make: how each stands, and which leads."""

from dataclasses import replace
from datetime import datetime, timedelta

from handoff_tools.sessions.session import Session
from handoff_tools.sessions.trail import since_words
from handoff_tools.tasks.joining import Group, combined, grouped
from handoff_tools.tasks.task import (
    Asker,
    FileFacts,
    Task,
    has_worked,
    is_side_question,
    last_active,
)

_STILL_OWED = timedelta(days=3)  # for so long, an unfinished task leads a later, settled one


def tasks_of(
    sessions: list[Session], files: FileFacts, asker: Asker, new_task_at: datetime | None = None
) -> list[Task]:
    """The tasks, the one to take up first. All that ended before `new_task_at` is settled."""
    if not new_task_at:
        return _in_order(sessions, files, asker)
    earlier = [each for each in sessions if last_active(each) < new_task_at]
    later = [_since(each, new_task_at) for each in sessions if last_active(each) >= new_task_at]
    settled = [task._replace(is_settled=True) for task in _in_order(earlier, files, asker)]
    return _in_order(later, files, asker) + settled


def _since(session: Session, start: datetime) -> Session:
    """A session in which a new task began, from the request that led to it."""
    earlier = [
        number
        for number, said in enumerate(session.said)
        if said.channel == "prompt" and said.time and said.time < start
    ]
    if len(earlier) < 2:
        return session
    said = session.said[earlier[-1] :]
    trail = since_words(session.trail, said[0].number)
    failures = [failure for failure in session.failures if failure.line > said[0].line]
    return replace(session, said=said, trail=trail, failures=failures)


def _in_order(sessions: list[Session], files: FileFacts, asker: Asker) -> list[Task]:
    tasks = [task for group in grouped(sessions, files) if (task := _task(group, files, asker))]
    tasks.sort(key=_priority, reverse=True)
    if len(tasks) > 1 and _overtakes(tasks[1], tasks[0]):
        tasks.insert(0, tasks.pop(1))
    return tasks


def _priority(task: Task) -> tuple[bool, bool, bool, bool, datetime]:
    """The asker's own first; then work before talk, a person's before a program's, the latest."""
    facts = task.facts
    is_real = not task.is_side_question
    has_substance = is_real or has_worked(facts)
    return task.is_own, is_real, has_substance, not facts.is_headless, last_active(facts)


def _overtakes(second: Task, first: Task) -> bool:
    """Whether a task that was left unfinished should lead a later one that is settled."""
    if not first.is_settled or first.is_own or second.is_settled:
        return False
    is_recent = last_active(first.facts) - last_active(second.facts) < _STILL_OWED
    return is_recent and (second.facts.is_open_ended or bool(second.uncommitted))


def _task(group: Group, files: FileFacts, asker: Asker) -> Task | None:
    is_own = any(each.id == asker.session_id for each in group)
    if not asker.has_past:  # a session that has only just begun is here to learn of the others
        group = [each for each in group if each.id != asker.session_id or has_worked(each)]
    if not (group := [each for each in group if each.has_activity]):
        return None
    facts = combined(group)
    uncommitted = list(dict.fromkeys(path for each in group for path in files.uncommitted(each)))
    stashed = files.stashed(facts)
    return Task(
        facts,
        sessions=group,
        is_own=is_own,
        is_side_question=all(map(is_side_question, group)),
        is_settled=_is_settled(facts, uncommitted + stashed),
        uncommitted=uncommitted,
        undone=files.undone(facts),
        stashed=stashed,
    )


def _is_settled(facts: Session, uncommitted: list[str]) -> bool:
    """Whether the client has exited after a whole turn, with nothing left open."""
    is_open = facts.open_todos or facts.question or facts.failures or facts.proposal or uncommitted
    return facts.ending == "finished" and facts.process == "exited" and not is_open
