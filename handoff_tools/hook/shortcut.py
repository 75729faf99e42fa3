"""The hook after a tool call of Claude Code's that plainly needs nothing said.

Most hooks are that one, and the full hook spends most of its time on imports. So when that has
found a session healthy, it leaves `terms` in the session's memory (see `guide.py`), and this lets
the next calls pass on those terms. It never judges: in any doubt, the full hook runs.

Even `typing` is too slow to import here, so records are edited as the plain JSON that they are.
"""

import fcntl
import json
import os
import time

from handoff_tools.system.text import checksum, strings_in, without_timings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from handoff_tools.system.files import Json

CLIENT = "claude"
LONGEST_ANSWER = 40_000  # characters, as in `sessions/tracker.py`
_MOST_CLAIMS = 30
_MOST_NEWS = 256 * 2**10  # bytes of the transcript
_LARGEST_RECORD = 2**20  # bytes
_EDITING_OR_DELEGATING = "Write", "Edit", "MultiEdit", "NotebookEdit", "Agent", "Task"
_ODD_ANSWERS = "[Tool ", "persistedOutputPath"  # one that was lost, or put in a file
_SETTING = "cwd", "transcript_path", "prompt_id", "model", "context_window"
_TOKENS = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"


def take(payload: "Json", installed_in: str) -> bool:
    """Do all that this event calls for, if that is only to note it. Returns whether it was."""
    try:
        if _is_plain(payload) and (path := _memory_of(payload)):
            return _edit(path, lambda memory: _passes(payload, installed_in, memory))
    except Exception:  # the full hook meets the same, and knows what to do
        pass
    return False


def claim(claims: dict[str, str], event: int, installed_in: str) -> bool:
    """Whether this hook is the one to answer. An event comes once for each settings file."""
    claims[str(event)] = first = claims.pop(str(event), installed_in)
    for old in list(claims)[:-_MOST_CLAIMS]:
        del claims[old]
    return first == installed_in


def setting_of(payload: "Json") -> int:
    """A checksum of the turn, the place and the model, which terms do not outlast.

    With an inode in it, no terms that came with a clone can pass for ours.
    """
    folder = payload.get("cwd") or "."
    inode = os.stat(folder).st_ino if os.path.isdir(folder) else 0
    return checksum(json.dumps([inode, *map(payload.get, _SETTING)]))


def request_of(payload: "Json") -> int:
    """A checksum that two calls share if one may be a repeat of the other."""
    arguments = payload.get("tool_input")
    if isinstance(arguments, dict):
        arguments = arguments.get("command") or arguments | {"description": ""}
    return checksum(json.dumps([payload.get("tool_name"), arguments], sort_keys=True))


def answer_of(payload: "Json") -> int:
    """The same for what they returned."""
    return checksum(without_timings(strings_in(payload.get("tool_response"))))


def _is_plain(payload: "Json") -> bool:
    """Whether the main thread has had an ordinary answer, from a tool that nothing else tracks."""
    if payload["hook_event_name"] != "PostToolUse" or "CONTINUITY_OFF" in os.environ:
        return False
    if payload.keys() & {"agent_id", "error", "is_interrupt"} or payload["tool_response"] is None:
        return False
    answer = json.dumps(payload["tool_response"])
    is_ordinary = len(answer) < LONGEST_ANSWER and not any(mark in answer for mark in _ODD_ANSWERS)
    return is_ordinary and payload["tool_name"] not in _EDITING_OR_DELEGATING


def _memory_of(payload: "Json") -> str:
    """The session's file in the nearest cache; empty if it has none, or a symlink leads there."""
    name = f"conductor/.cache/hooks/{CLIENT}-{checksum(payload['session_id']):08x}.json"
    folder = os.path.realpath(payload["cwd"])
    while not os.path.exists(path := os.path.join(folder, name)):
        if folder == "/":
            return ""
        folder = os.path.dirname(folder)
    return path if os.path.realpath(path) == path else ""


def _passes(payload: "Json", installed_in: str, memory: "Json") -> bool:
    terms = memory["terms"]
    if terms["setting"] != setting_of(payload) or any(map(os.path.exists, terms["void_if"])):
        return False
    if not claim(memory["claims"], checksum(json.dumps(payload)), installed_in):
        return True
    if not terms["calls_left"] or terms["request"] == request_of(payload):
        return False
    news = _rows_after(terms["read_to"], payload.get("transcript_path") or "")
    if not all(_is_routine(json.loads(row), terms["most_tokens"]) for row in news):
        return False
    terms["read_to"] += sum(map(len, news))
    terms["calls_left"] -= 1
    terms |= {"request": request_of(payload), "answer": answer_of(payload)}
    session = f"{checksum(payload['session_id']):08x}"
    return not terms["watch"] or _edit(terms["watch"], lambda watch: _note_end(session, watch))


def _note_end(session: str, watch: "Json") -> bool:
    watch["quiet_since"][session] = time.time()
    return True


def _rows_after(offset: int, transcript: str) -> list[bytes]:
    """The whole rows that have been added. Raises ValueError if that cannot be told at once."""
    size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
    if not offset <= size < offset + _MOST_NEWS:
        raise ValueError("it has been rewritten, or has grown much")
    if size == offset:
        return []
    with open(transcript, "rb") as file:
        file.seek(offset)
        return [row for row in file if row.endswith(b"\n")]


def _is_routine(row: "Json", most_tokens: int) -> bool:
    """Whether a row neither ends a turn, begins one, nor shows the context to be filling up."""
    if row["type"] == "assistant":
        usage = row["message"].get("usage") or {}
        has_room = sum(usage.get(key) or 0 for key in _TOKENS) <= most_tokens
        return has_room and row["message"].get("stop_reason") == "tool_use"
    if row["type"] == "user":
        return all(block["type"] == "tool_result" for block in row["message"]["content"])
    return bool(row["type"] != "system")


def _edit(path: str, change: "Callable[[Json], bool]") -> bool:
    """Change a record under its folder's lock, unless `change` declines. It waits for no lock."""
    folder, name = os.path.split(path)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with open(path, "rb") as file:
            record = json.loads(file.read(_LARGEST_RECORD))
        if not change(record):
            return False
        if os.path.lexists(draft := f"{folder}/.{name}.tmp"):
            os.unlink(draft)  # it may be a symlink
        with open(draft, "x") as file:
            file.write(json.dumps(record))
        os.replace(draft, path)
        return True
    finally:
        os.close(lock)
