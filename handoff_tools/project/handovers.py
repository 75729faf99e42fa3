"""What `continue` leaves for the hooks: the new session's task, and word for the old session.

It is on the path of the hook after each tool call.
"""

import os

from handoff_tools.project.opt_out import key_of
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

TASK_VARIABLE = "CONTINUITY_TASK"  # tells apart two clients that start at once
_TO_START = 600  # seconds that a client may take, with its questions about trust


class Handover(Record):
    """A task was handed to a client."""

    task_id: str = ""
    client: str = ""
    time: float = 0  # seconds since the epoch
    session: str = ""  # the key of the new session, once it has started


class _Awaited(Record):
    handovers: list[Handover] = []


def await_session(work_tree_memory: str, handover: Handover) -> None:
    """Have the next session of that client in a work tree briefed on the task."""
    file = _awaited(work_tree_memory)
    recent = [each for each in file.load().handovers if handover.time - each.time < _TO_START]
    file.try_to_store(_Awaited(handovers=[*recent, handover]))


def claim(work_tree_memory: str, client: str, session_id: str, now: float) -> str:
    """The id of the task that a new session was started on; empty if it was started on none."""
    file = _awaited(work_tree_memory)
    record = file.load()
    key = key_of(session_id)
    awaited = [
        each
        for each in record.handovers
        if each.client == client and 0 <= now - each.time < _TO_START and each.session in ("", key)
    ]
    if not awaited:
        return ""
    # A client that runs its hooks in a daemon does not pass the variable on.
    named = os.environ.get(TASK_VARIABLE)
    own = max(awaited, key=lambda each: (each.session == key, each.task_id == named, each.time))
    own.session = key
    file.try_to_store(record)
    return own.task_id


def leave_word(memory: str, session_id: str, handover: Handover) -> None:
    """Have a session told, if it wakes, that its task has moved."""
    _word(memory, session_id).try_to_store(handover)


def take_word(memory: str, session_id: str) -> Handover | None:
    """What a session has to be told. It is given only once."""
    file = _word(memory, session_id)
    if not file.exists():
        return None
    handover = file.load()
    file.delete()
    return handover


def word_path(memory: str, session_id: str) -> str:
    """The file that is there while a session has to be told."""
    return _word(memory, session_id).path


def _awaited(work_tree_memory: str) -> RecordFile[_Awaited]:
    return RecordFile(work_tree_memory, "awaited", _Awaited)


def _word(memory: str, session_id: str) -> RecordFile[Handover]:
    return RecordFile(f"{memory}/moved", key_of(session_id), Handover)
