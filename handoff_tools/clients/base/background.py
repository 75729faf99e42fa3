"""Calls that a client hands back while they still run, under a handle by which it asks again."""

from collections.abc import Iterator

from handoff_tools.sessions.events import Event, Nested, Outcome, Result
from handoff_tools.system.files import Json

ID_KEYS = "background", "polls"  # of a reader's memory
_MOST = 200


def note_start(memory: Json, handle: str, call_id: str) -> None:
    """Note the handle of a call that runs on."""
    _put(memory.setdefault("background", {}), handle, call_id)


def note_alias(memory: Json, new_handle: str, handle: str) -> None:
    """Note that a call now runs under another handle."""
    if call_id := memory.get("background", {}).get(handle):
        note_start(memory, new_handle, call_id)


def note_poll(memory: Json, poll_id: str, handle: str) -> None:
    """Note a call that asks about a handle."""
    _put(memory.setdefault("polls", {}), poll_id, handle)


def polled_by(memory: Json, poll_id: str) -> str:
    """The handle that a call, now answered, has asked about; empty if it was no poll."""
    return str(memory.get("polls", {}).pop(poll_id, ""))


def news_of(memory: Json, handle: str, outcome: Outcome, text: str) -> Iterator[Event]:
    """The result of the call behind a handle, if that is known."""
    if call_id := memory.get("background", {}).get(handle):
        yield Nested("", Result(call_id, outcome, text))


def _put(table: Json, key: str, value: str) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > _MOST:
        del table[next(iter(table))]
