"""The tables of opencode 1: a message has parts, each in a row of its own."""

from collections.abc import Iterator
from typing import Any

from handoff_tools.clients.base.client import Cursor
from handoff_tools.clients.opencode import schema
from handoff_tools.clients.opencode import v1_reader as reader
from handoff_tools.clients.opencode.schema import Schema, Stage, object_in, time_of
from handoff_tools.sessions.events import Entry, Mark
from handoff_tools.system.files import Json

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


class Version1(Schema):
    """Messages are in the order of their times."""

    prefix = ""
    session_table = "session"
    text_table = "part"
    other_tables = ("message",)

    def last_change(self, tables: Any, session: Json) -> tuple[int, str]:
        changes = tuple(tables.execute(_LAST_CHANGES, [session["id"]]).fetchone())
        return max(map(time_of, changes[:2])), repr(changes)

    def is_headless(self, tables: Any, session: Json) -> bool:
        """`opencode run` forbids the agent to ask questions."""
        return '"question","pattern":"*","action":"deny"' in str(session.get("permission"))

    def messages_until(self, tables: Any, session: Json, end: int) -> int:
        query = "SELECT count(*) FROM message WHERE session_id = ? AND time_created <= ?"
        return int(tables.execute(query, [session["id"], end]).fetchone()[0])

    def entries(self, tables: Any, session: Json, cursor: Cursor) -> Iterator[Entry]:
        rows = tables.execute(_MESSAGES, [session["id"], cursor.memory.get("since", 0)])
        messages = [(str(key), time_of(created), object_in(data)) for key, created, data in rows]
        replies = [key for key, _, message in messages if message.get("role") == "assistant"]
        busy_until = 0
        follows_escape = False  # the user's own `!command` is stored as a prompt and a reply
        for key, created, message in messages:
            rows = tables.execute(_PARTS, [key, schema.LONGEST_ROW])
            parts = [(str(id), time_of(begun), object_in(data)) for id, begun, data in rows]
            if message.get("role") != "assistant":
                follows_escape = any(part.get("text") == reader.SHELL_ESCAPE for *_, part in parts)
            elif follows_escape:
                follows_escape = False
                continue
            else:
                schema.settle_before(created, cursor)
                # An earlier one that never ended was killed.
                is_last = key == replies[-1]
                busy_until = schema.completed(message) or (schema.LAST_TIME if is_last else 0)
            stages = _stages(key, message, parts, is_queued=created < busy_until)
            yield from schema.news_in(schema.guarded(key, stages), created, created, cursor)


def _stages(
    key: str, message: Json, parts: list[tuple[str, int, Json]], is_queued: bool
) -> Iterator[Stage]:
    """Those that a message has been through."""
    if not message:
        yield Stage(key, 0, [Mark("gap"), Mark("misread")])
        return
    has_calls = any(part.get("type") == "tool" for *_, part in parts)
    if message.get("finish") == "tool-calls" and not has_calls:  # they are moved or renamed
        yield Stage(f"{key} misread", 0, [Mark("misread")])
    for id, begun, part in parts:
        yield from schema.guarded(id, _stages_of_part(id, begun, part, message, is_queued))
    yield Stage(key, schema.completed(message), list(reader.closed(message)))


def _stages_of_part(
    id: str, begun: int, part: Json, message: Json, is_queued: bool
) -> Iterator[Stage]:
    yield Stage(f"{id} begun", begun, list(reader.begun(part, message, is_queued)))
    ended = time_of(part.get("state", part).get("time", {}).get("end"))
    yield Stage(f"{id} ended", ended, list(reader.ended(part, message)))
