"""What the two layouts of opencode's database share. Rows change in place; times are in ms."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from handoff_tools.clients.base.client import Cursor
from handoff_tools.sessions.events import Entry, Event, Mark, Start
from handoff_tools.system.errors import DRIFT
from handoff_tools.system.files import Json

LAST_TIME = 2**42  # in the year 2109
LONGEST_ROW = 8 * 2**20  # a longer one is a picture or a dump


class Stage(NamedTuple):
    """Something that happens to a message just once."""

    name: str  # a row's id, and a word for which of its stages this is
    time: int
    events: list[Event]


class Schema(ABC):
    """One layout. `tables` is an open database, and `session` a row of its `session_table`."""

    prefix: str  # of a session's id in a transcript's path
    session_table: str
    text_table: str  # whose `data` holds what was said and done
    other_tables: tuple[str, ...]

    @abstractmethod
    def last_change(self, tables: Any, session: Json) -> tuple[int, str]:
        """Its time, and a text that changes with the session. The cost does not grow with that."""

    @abstractmethod
    def is_headless(self, tables: Any, session: Json) -> bool:
        """Whether `opencode run` began it."""

    @abstractmethod
    def messages_until(self, tables: Any, session: Json, end: int) -> int:
        """How many of a session's messages had been begun by then, and have not been undone."""

    @abstractmethod
    def entries(self, tables: Any, session: Json, cursor: Cursor) -> Iterator[Entry]:
        """An entry for each message in which something new has happened.

        Whatever precedes the model's latest message is settled. The cursor goes back to that
        message, and knows which stages it has had from there on.
        """

    def unsettled(self, tables: Any, session: Json) -> str:
        """A text that changes if something that `entries` has told is taken back in place."""
        return ""

    def start_of(self, tables: Any, session: Json) -> Start:
        """Which session this is."""
        return Start(
            str(session["id"]),
            str(session.get("directory") or ""),
            depth=int(bool(session.get("parent_id"))),
            is_headless=self.is_headless(tables, session),
            parent=str(session.get("fork_session_id") or ""),
            forked=time_of(session.get("time_created")) / 1000,
        )


def settle_before(place: int, cursor: Cursor) -> None:
    """Note that the messages before this place in a session's order will not change again."""
    cursor.memory["since"] = place
    seen = cursor.memory.get("seen", {})
    cursor.memory["seen"] = {name: at for name, at in seen.items() if at >= place}


def news_in(stages: Iterable[Stage], place: int, created: int, cursor: Cursor) -> Iterator[Entry]:
    """An entry with those of one message's stages that the cursor has not had, if there are any."""
    seen = cursor.memory.setdefault("seen", {})
    if new := [stage for stage in stages if stage.events and stage.name not in seen]:
        seen |= {stage.name: place for stage in new}
        cursor.end = max(cursor.end, created, *(stage.time for stage in new))
        cursor.line += 1
        events = [event for stage in new for event in stage.events]
        yield Entry(cursor.line, cursor.end, _stamp(cursor.end), events, _stamp(created))


def guarded(key: str, stages: Iterator[Stage]) -> Iterator[Stage]:
    """The stages of one row. Formats drift, so a row of an unknown shape is only marked."""
    try:
        yield from stages
    except DRIFT:
        yield Stage(f"{key} misread", 0, [Mark("misread")])


def object_in(data: Any) -> Json:
    """The JSON object in a column; empty if there is none."""
    try:
        value = json.loads(data)
    except DRIFT:
        return {}
    return value if isinstance(value, dict) else {}


def completed(message: Json) -> int:
    """When a message or a call came to its end; 0 if it has not."""
    times = message.get("time")
    return time_of(times.get("completed")) if isinstance(times, dict) else 0


def time_of(value: Any) -> int:
    """A time; 0 for anything that cannot be one."""
    return value if isinstance(value, int) and 0 < value < LAST_TIME else 0


def _stamp(milliseconds: int) -> str:
    seconds = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(milliseconds // 1000))
    return f"{seconds}.{milliseconds % 1000:03}Z"
