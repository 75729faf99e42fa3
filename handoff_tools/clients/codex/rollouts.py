"""Which files make up a thread of Codex.

Editing an earlier prompt starts a new file, `rollout-TIME-THREAD_ROLLOUT.jsonl`. Its first row
points to the part of an earlier file that is kept, and it copies none of that.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.clients.base.client import Transcript
from handoff_tools.clients.base.jsonl import first_record, literally, matching
from handoff_tools.sessions.content import text_of
from handoff_tools.system.errors import DRIFT
from handoff_tools.system.files import read_json

FOLDERS = "sessions/*/*/*", "archived_sessions"
_ID_LENGTH = 36


class Kept(NamedTuple):
    """An earlier file, and the offset up to which it still counts. No path if it is compressed."""

    path: str
    end: int


def current(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """All but the files that an edit has replaced."""
    rollouts = list(transcripts)
    edits = sorted((each for each in rollouts if _is_edit(each.path)), key=lambda t: t.modified)
    latest = {_thread_of(each.path): each for each in edits}
    return [each for each in rollouts if latest.get(_thread_of(each.path), each) is each]


def history_of(path: str, home: str) -> list[Kept]:
    """What a file keeps of its thread's earlier ones, the oldest first."""
    history: list[Kept] = []
    with suppress(*DRIFT):
        while _is_edit(path):
            base = first_record(path)["payload"]["history_base"]
            id = base["thread_id"]  # after an edit, that is a rollout's id
            found = _files(f"*{literally(id)}.jsonl", home)
            earlier = next((each for each in found if _thread_of(each) == _thread_of(path)), "")
            if not earlier and compressed(id, home):
                history.append(Kept("", 0))
            if earlier in ("", path, *(each.path for each in history)):
                break
            history.append(Kept(earlier, int(base["end_byte_offset"])))
            path = earlier
    return history[::-1]


def compressed(id: str, home: str) -> str:
    """The file of this id if Codex has compressed it, as it can after a week; else empty."""
    return next(_files(f"*{literally(id)}*.jsonl.zst", home), "")


def imported_from(home: str, thread_id: str) -> str:
    """The id of the Claude Code session of which `/import` made a thread; empty if it did not."""
    imports = read_json(f"{home}/external_agent_session_imports.json").get("records")
    if not isinstance(imports, list):
        return ""
    for each in imports:
        if isinstance(each, dict) and each.get("imported_thread_id") == thread_id:
            return os.path.basename(text_of(each.get("source_path"))).removesuffix(".jsonl")
    return ""


def _files(pattern: str, home: str) -> Iterator[str]:
    for folder in FOLDERS:
        yield from matching(f"{literally(home)}/{folder}/{pattern}")


def _is_edit(path: str) -> bool:
    return "_" in os.path.basename(path)


def _thread_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl").partition("_")[0][-_ID_LENGTH:]
