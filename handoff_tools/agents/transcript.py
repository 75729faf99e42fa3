"""Streams the events out of a transcript of JSON lines. It is only ever opened for reading."""

import json
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from handoff_tools.agents.client import Client, Json, Reader
from handoff_tools.agents.events import Event, Mark

LONGEST_LINE = 8 * 2**20  # a longer one is a picture or a dump, and is passed over
_TAIL = 256 * 2**10
_MOST_FALSE_STARTS = 50


class Entry(NamedTuple):
    """An event, with the line and the time of its record."""

    line: int
    time: str
    event: Event


def entries(client: Client, path: str) -> Iterator[Entry]:
    """Everything in a transcript."""
    with open(path, "rb") as file:
        yield from _entries(client.reader(), file)


def tail(client: Client, path: str, size: int = _TAIL) -> list[Event]:
    """The latest events, at a cost that does not grow with the file. None if it is absent."""
    if not os.path.isfile(path):
        return []
    with open(path, "rb") as file:
        if file.seek(max(0, os.path.getsize(path) - size)):
            file.readline()
        return [entry.event for entry in _entries(client.reader(), file)]


def _entries(reader: Reader, file: BinaryIO) -> Iterator[Entry]:
    for number, line in enumerate(lines(file), 1):
        if line is None:
            yield Entry(number, "", Mark("gap"))
            continue
        found, is_whole = records(line)
        if not is_whole:
            is_unfinished = not line.endswith(b"\n") and not found
            yield Entry(number, "", Mark("unfinished-line" if is_unfinished else "damaged-line"))
        for record in found:
            yield from entries_of(reader, record, number)


def entries_of(reader: Reader, record: Json, line: int) -> Iterator[Entry]:
    """The events of one record. Formats drift, so one of an unknown shape is passed over."""
    time = str(record.get("timestamp") or "")
    try:
        for event in reader(record):
            yield Entry(line, time, event)
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError):
        return


def lines(file: BinaryIO) -> Iterator[bytes | None]:
    """Each line, or None for one that is too long to hold."""
    while line := file.readline(LONGEST_LINE):
        is_held = len(line) < LONGEST_LINE
        while not is_held and line and not line.endswith(b"\n"):
            line = file.readline(LONGEST_LINE)
        yield line if is_held else None


def records(line: bytes) -> tuple[list[Json], bool]:
    """The records on a line, and whether the line was whole."""
    text = line.decode(errors="replace").strip()
    try:
        value = json.loads(text) if text else None
    except (ValueError, RecursionError):
        return _salvage(text), False
    return [value] if isinstance(value, dict) else [], True


def _salvage(text: str) -> list[Json]:
    """The complete records among torn or glued ones."""
    found, position, false_starts = [], 0, 0
    decoder = json.JSONDecoder()
    while (start := text.find('{"', position)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
            continue
        is_inner = text[position : position + 1] in (",", "}", "]")
        is_inner |= text[max(0, start - 2) : start].rstrip().endswith((":", "[", ",")) and not (
            "timestamp" in value or "sessionId" in value
        )
        if not is_inner:
            found.append(value)
    return found
