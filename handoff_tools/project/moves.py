"""What `continue` leaves for the hooks: the new session's task, and word for the old session.

It is on the path of the hook after each tool call.
"""

from handoff_tools.project.opt_out import key_of
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record

_TO_START = 600  # seconds that a client may take, with its questions about trust


class Move(Record):
    """A task was handed to a client."""

    task_id: str = ""
    client: str = ""
    time: float = 0  # seconds since the epoch
    session: str = ""  # the key of the new session, once it has started


def await_session(work_tree_memory: str, move: Move) -> None:
    """Have the next session of that client in a work tree briefed on the task."""
    _awaited(work_tree_memory).try_to_store(move)


def claim(work_tree_memory: str, client: str, session_id: str, now: float) -> str:
    """The id of the task that a new session was started on; empty if it was started on none."""
    file = _awaited(work_tree_memory)
    move = file.load()
    is_awaited = move.client == client and 0 <= now - move.time < _TO_START
    if not is_awaited or move.session not in ("", key_of(session_id)):
        return ""
    move.session = key_of(session_id)
    file.try_to_store(move)
    return move.task_id


def leave_word(memory: str, session_id: str, move: Move) -> None:
    """Have a session told, if it wakes, that its task has moved."""
    _word(memory, session_id).try_to_store(move)


def take_word(memory: str, session_id: str) -> Move | None:
    """What a session has to be told. It is given only once."""
    file = _word(memory, session_id)
    if not file.exists():
        return None
    move = file.load()
    file.delete()
    return move


def _awaited(work_tree_memory: str) -> RecordFile[Move]:
    return RecordFile(work_tree_memory, "awaited", Move)


def _word(memory: str, session_id: str) -> RecordFile[Move]:
    return RecordFile(f"{memory}/moved", key_of(session_id), Move)
