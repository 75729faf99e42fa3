"""The sessions in opencode's database. Its rows change in place, and its times are in ms."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from handoff_tools.clients.base.client import Cursor
from handoff_tools.clients.opencode import reader
from handoff_tools.sessions.events import Entry, Event, Mark, Start
from handoff_tools.system import database
from handoff_tools.system.errors import DRIFT
from handoff_tools.system.files import Json

AROUND = "parent_id IS NULL AND 1 IN (instr(directory || '/', ?1), instr(?1, directory || '/'))"
CHILDREN = "parent_id = ?"
NAMED = "id = ?"
LATEST = "parent_id IS NULL ORDER BY time_updated DESC LIMIT 1"

_TABLES = "session", "message", "part"  # others hold logins
_LAST_TIME = 2**42  # in the year 2109
_LONGEST_PART = 8 * 2**20  # a longer one is a picture or a dump
# Only the last messages still change, so this costs the same however long a session is.
_LAST_CHANGES = """
    SELECT max(m.time_updated), max(p.time_updated), count(p.id)
    FROM message m LEFT JOIN part p ON p.message_id = m.id
    WHERE m.id IN (SELECT id FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 10)
"""
_MESSAGES = """
    SELECT id, time_created, data FROM message WHERE session_id = ? AND time_created >= ?
    ORDER BY time_created, id
"""
_PARTS = """
    SELECT id, time_created, data FROM part WHERE message_id = ? AND length(data) < ? ORDER BY id
"""


class _Stage(NamedTuple):
    """Something that happens to a message just once."""

    name: str
    time: int
    events: list[Event]


def sessions(file: str, which: str, values: tuple[str, ...]) -> dict[str, tuple[float, str]]:
    """When each last changed, and its version. The file's own date says nothing of that."""
    found = {}
    with database.reading(file, *_TABLES) as tables:
        for id, created in tables.execute(
            f"SELECT id, time_created FROM session WHERE {which}", values
        ):
            changes = tuple(tables.execute(_LAST_CHANGES, [id]).fetchone())
            found[str(id)] = max(map(_time, (created, *changes[:2]))) / 1000, repr(changes)
    return found


def start_of(file: str, id: str) -> Start | None:
    """Which session this is."""
    with database.reading(file, *_TABLES) as tables:
        row = dict(tables.execute("SELECT * FROM session WHERE id = ?", [id]).fetchone() or {})
    if not row:
        return None
    # `opencode run` forbids the agent to ask questions.
    is_headless = '"question","pattern":"*","action":"deny"' in str(row.get("permission"))
    depth = int(bool(row.get("parent_id")))
    created = _time(row.get("time_created")) / 1000
    return Start(id, str(row.get("directory") or ""), depth, is_headless, forked=created)


def mentions(file: str, id: str, text: str) -> bool:
    """Whether any part of a session holds a text."""
    with database.reading(file, *_TABLES) as tables:
        query = "SELECT 1 FROM part WHERE session_id = ? AND instr(data, ?) LIMIT 1"
        return bool(tables.execute(query, [id, text]).fetchone())


def messages_until(file: str, id: str, end: int) -> int:
    """How many of a session's messages had been begun by then."""
    with database.reading(file, *_TABLES) as tables:
        query = "SELECT count(*) FROM message WHERE session_id = ? AND time_created <= ?"
        return int(tables.execute(query, [id, end]).fetchone()[0])


def entries(file: str, id: str, cursor: Cursor) -> Iterator[Entry]:
    """An entry for each message in which something new has happened.

    Whatever precedes the model's latest message is settled. The cursor goes back to that message,
    and knows which stages it has had from there on.
    """
    seen: dict[str, int] = cursor.memory.setdefault("seen", {})  # with when its message began
    with database.reading(file, *_TABLES) as tables:
        rows = tables.execute(_MESSAGES, [id, cursor.memory.get("since", 0)])
        messages = [(str(key), _time(created), _message(data)) for key, created, data in rows]
        replies = [key for key, _, message in messages if message.get("role") == "assistant"]
        busy_until = 0
        for key, created, message in messages:
            if message.get("role") == "assistant":
                cursor.memory["since"] = created
                for old in [old for old in seen if seen[old] < created]:
                    del seen[old]
                # An earlier one that never ended was killed.
                busy_until = _ended(message) or (_LAST_TIME if key == replies[-1] else 0)
            stages = _stages(tables, key, message, is_queued=created < busy_until)
            if new := [stage for stage in stages if stage.events and stage.name not in seen]:
                seen |= {stage.name: created for stage in new}
                cursor.end = max(cursor.end, created, *(stage.time for stage in new))
                cursor.line += 1
                events = [event for stage in new for event in stage.events]
                yield Entry(cursor.line, cursor.end, _stamp(cursor.end), events, _stamp(created))


def _stamp(milliseconds: int) -> str:
    seconds = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(milliseconds // 1000))
    return f"{seconds}.{milliseconds % 1000:03}Z"


def _stages(tables: Any, key: str, message: Json, is_queued: bool) -> Iterator[_Stage]:
    """Those that a message has been through."""
    if not message:
        yield _Stage(key, 0, [Mark("gap")])
        return
    for id, created, data in tables.execute(_PARTS, [key, _LONGEST_PART]):
        with suppress(*DRIFT):
            part = json.loads(data)
            yield _Stage(f"{id}<", _time(created), list(reader.begun(part, message, is_queued)))
            ended = _time(part.get("state", part).get("time", {}).get("end"))
            yield _Stage(f"{id}>", ended, list(reader.ended(part, message)))
    with suppress(*DRIFT):
        yield _Stage(key, _ended(message), list(reader.closed(message)))


def _message(data: Any) -> Json:
    """Without its `summary`, where that is a diff of the whole turn."""
    with suppress(*DRIFT):
        message: Json = json.loads(data)
        return message | {"summary": message.get("summary") is True}
    return {}


def _ended(message: Json) -> int:
    times = message.get("time")
    return _time(times.get("completed")) if isinstance(times, dict) else 0


def _time(value: Any) -> int:
    return value if isinstance(value, int) and 0 < value < _LAST_TIME else 0
