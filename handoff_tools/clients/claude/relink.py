"""Repairs a Claude Code transcript whose chain is broken or whose lines are glued."""

import json
import math
from collections.abc import Iterator
from typing import NamedTuple

from handoff_tools.clients.base.jsonl import JsonlClient, records
from handoff_tools.sessions.chain import Chain
from handoff_tools.sessions.events import Link
from handoff_tools.system.files import Json


class _Row(NamedTuple):
    record: Json
    line: bytes | None  # None for one out of a damaged line


class _Relinking(NamedTuple):
    """What has to change. Rows are known by their position."""

    parents: dict[int, str]  # for those that have lost theirs
    # Signed thinking is valid only while everything before it stays as the model saw it.
    after_a_change: set[int]


def repaired_lines(client: JsonlClient, path: str) -> Iterator[bytes]:
    """The transcript, repaired. A line that needs no change is passed on byte for byte."""
    relinking = _relinking(client, path)
    removed: dict[str, str | None] = {}  # the parent of each row that held only thinking
    for number, (record, line) in enumerate(_rows(path)):
        linked = (
            record | {"parentUuid": relinking.parents[number]}
            if number in relinking.parents
            else record
        )
        for key in ("parentUuid", "logicalParentUuid", "leafUuid"):
            if isinstance(linked.get(key), str) and linked[key] in removed:
                linked = linked | {key: removed[linked[key]]}
        kept = _without_thinking(linked) if number in relinking.after_a_change else linked
        if kept is None:
            removed[str(record["uuid"])] = linked["parentUuid"]
        else:
            yield line if line and kept == record else _line(kept)


def _relinking(client: JsonlClient, path: str) -> _Relinking:
    chain = Chain()
    memory: Json = {}
    ids: dict[int, str] = {}
    salvaged = []
    for number, row in enumerate(_rows(path)):
        for event in client.events_in(row.record, memory):
            if isinstance(event, Link):
                chain.add(event, number)
                ids[number] = event.id
                if not row.line:
                    salvaged.append(number)
    parents = {number: ids[parent] for number, parent in chain.walk().breaks}
    first_change = min([*parents, *salvaged], default=math.inf)
    return _Relinking(parents, {number for number in ids if number >= first_change})


def _rows(path: str) -> Iterator[_Row]:
    with open(path, "rb") as file:
        for line in file:
            found, is_whole = records(line)
            if is_whole:
                yield _Row(found[0] if found else {}, line.removesuffix(b"\n") + b"\n")
                continue
            yield from (_Row(record, None) for record in found)
            if _is_torn(text := line.decode(errors="replace")):
                # It may hold the user's words. The client skips a type that it does not know.
                yield _Row({"type": "continuity-set-aside", "text": text}, None)


def _is_torn(line: str) -> bool:
    """Whether a damaged line holds more than whole records."""
    decoder = json.JSONDecoder()
    try:
        while line := line.lstrip("\ufeff\0 \t\r\n"):
            line = line[decoder.raw_decode(line)[1] :]
    except (ValueError, RecursionError):
        return True
    return False


def _without_thinking(record: Json) -> Json | None:
    message = record.get("message")
    if not isinstance(message, dict) or not isinstance(blocks := message.get("content"), list):
        return record
    kinds = "thinking", "redacted_thinking"
    kept = [
        block for block in blocks if not (isinstance(block, dict) and block.get("type") in kinds)
    ]
    return None if blocks and not kept else record | {"message": message | {"content": kept}}


def _line(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
