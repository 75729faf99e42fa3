"""The tables of opencode 2: one row holds a whole message, and queued prompts wait apart."""

from collections.abc import Iterator
from typing import Any

from handoff_tools.clients.base.client import Cursor
from handoff_tools.clients.opencode import prompts, schema
from handoff_tools.clients.opencode import v2_reader as reader
from handoff_tools.clients.opencode.schema import Schema, Stage, object_in, time_of
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import Entry, Mark
from handoff_tools.system import database
from handoff_tools.system.files import Json

_LAST_PLACE = 2**62
_LAST_CHANGES = """
    SELECT max(time_updated), max(seq) FROM (
        SELECT time_updated, seq FROM session_message WHERE session_id = ?
        ORDER BY seq DESC LIMIT 10
    )
"""
_MESSAGES = """
    SELECT id, type, seq, time_created, CASE WHEN length(data) < ? THEN data END
    FROM session_message WHERE session_id = ? AND seq >= ? AND seq < ? ORDER BY seq
"""
_FIRST_PROMPT = """
    SELECT data FROM session_message WHERE session_id = ? AND type = 'user' ORDER BY seq LIMIT 1
"""
_IS_RETRYING = """
    SELECT instr(data, '"retry":') > 0 FROM session_message WHERE session_id = ?
    ORDER BY seq DESC LIMIT 1
"""
_WAITING = """
    SELECT id, time_created, payload FROM session_inbox WHERE session_id = ? AND type = 'user'
    ORDER BY enqueued_seq
"""


class Version2(Schema):
    """Messages are in the order of their `seq`."""

    prefix = "2:"
    session_table = "session_v2"
    text_table = "session_message"
    other_tables = ("session_inbox",)

    def last_change(self, tables: Any, session: Json) -> tuple[int, str]:
        changes = tuple(tables.execute(_LAST_CHANGES, [session["id"]]).fetchone())
        queued = [time_of(row["time_created"]) for row in _waiting(tables, session)]
        version = repr([changes, queued, _first_undone(tables, session)])
        return max([time_of(changes[0]), *queued]), version

    def is_headless(self, tables: Any, session: Json) -> bool:
        first = tables.execute(_FIRST_PROMPT, [session["id"]]).fetchone()
        return bool(first) and prompts.is_quoted(text_of(object_in(first["data"])))

    def messages_until(self, tables: Any, session: Json, end: int) -> int:
        query = """SELECT count(*) FROM session_message
            WHERE session_id = ? AND time_created <= ? AND seq < ?"""
        values = session["id"], end, _first_undone(tables, session)
        return int(tables.execute(query, values).fetchone()[0])

    def unsettled(self, tables: Any, session: Json) -> str:
        """A queued prompt may be withdrawn, and a failure is erased when its retry succeeds."""
        is_retrying = tables.execute(_IS_RETRYING, [session["id"]]).fetchone()
        return repr([*(row["id"] for row in _waiting(tables, session)), *(is_retrying or [])])

    def entries(self, tables: Any, session: Json, cursor: Cursor) -> Iterator[Entry]:
        has_had_replies = session.get("tokens_output") and not session.get("revert")
        if has_had_replies and not self.messages_until(tables, session, schema.LAST_TIME):
            raise OSError(0, "its messages are not where continuity looks for them")
        places = cursor.memory.get("since", 0), _first_undone(tables, session)
        reply: Json = {}  # the model's latest message
        for key, kind, place, created, data in tables.execute(
            _MESSAGES, [schema.LONGEST_ROW, session["id"], *places]
        ):
            message = object_in(data)
            if kind == "assistant":
                schema.settle_before(place, cursor)
                reply = message
            stages = _stages(str(key), kind, message, reply, cursor.memory)
            yield from schema.news_in(schema.guarded(key, stages), place, time_of(created), cursor)
            if kind == "idle":
                reply = {}
        for key, created, payload in _waiting(tables, session):
            queued = Stage(f"{key} queued", 0, list(reader.typed(object_in(payload), "mid-turn")))
            yield from schema.news_in([queued], _LAST_PLACE, time_of(created), cursor)


def _waiting(tables: Any, session: Json) -> list[Any]:
    """The prompts that are queued."""
    has_inbox = "session_inbox" in database.table_names(tables)
    return list(tables.execute(_WAITING, [session["id"]])) if has_inbox else []


def _first_undone(tables: Any, session: Json) -> int:
    """The place from which `/undo` has taken messages back. They stay until the next prompt."""
    if undone := text_of(object_in(session.get("revert")).get("messageID")):
        row = tables.execute("SELECT seq FROM session_message WHERE id = ?", [undone]).fetchone()
        if row and isinstance(row["seq"], int):
            return row["seq"]
    return _LAST_PLACE


def _stages(key: str, kind: str, message: Json, reply: Json, memory: Json) -> Iterator[Stage]:
    """Those that a message has been through."""
    if not message:
        yield Stage(key, 0, [Mark("gap"), Mark("misread")])
    elif kind != "assistant":
        yield Stage(key, 0, list(reader.other(kind, message, reply, memory)))
    else:
        for number, item in enumerate(message["content"]):
            is_last = number == len(message["content"]) - 1
            name = f"{key}.{number}"
            yield from schema.guarded(name, _stages_of_item(name, item, message, is_last, memory))
        if message.get("finish") == "tool-calls" and not reader.has_calls(message):
            yield Stage(f"{key} misread", 0, [Mark("misread")])
        yield Stage(f"{key} retrying", 0, list(reader.retrying(message)))
        yield Stage(key, schema.completed(message), list(reader.closed(message)))


def _stages_of_item(
    name: str, item: Json, message: Json, is_last: bool, memory: Json
) -> Iterator[Stage]:
    is_whole = not is_last or bool(schema.completed(message))
    yield Stage(f"{name} begun", 0, list(reader.begun(item, is_whole)))
    yield Stage(f"{name} ended", schema.completed(item), list(reader.ended(item, memory)))
