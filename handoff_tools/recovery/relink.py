"""Repairs a Claude Code transcript whose chain is broken or whose lines are glued."""

import json
from collections.abc import Iterator

from handoff_tools.agents.claude import CLIENT
from handoff_tools.agents.client import Json
from handoff_tools.agents.events import Link
from handoff_tools.agents.transcript import entries_of, records
from handoff_tools.recovery.chain import Chain


def repaired_lines(path: str) -> Iterator[bytes]:
    """The transcript, mended. A line that needs no change is passed on byte for byte."""
    chain, reader = Chain(), CLIENT.reader()
    ids: dict[int, str] = {}
    first_salvaged = None
    for number, (record, line) in enumerate(_rows(path)):
        for entry in entries_of(reader, record, number):
            if isinstance(entry.event, Link):
                chain.add(entry.event, number)
                ids[number] = entry.event.id
                if first_salvaged is None and not line:
                    first_salvaged = number
    parents = {number: ids[parent] for number, parent in chain.walk().breaks}
    first_change = min(
        [*parents, *([] if first_salvaged is None else [first_salvaged])], default=-1
    )

    # Signed thinking is valid only while everything before it stays as the model saw it.
    removed: dict[str, str | None] = {}  # the parent of each row that held nothing else
    for number, (record, line) in enumerate(_rows(path)):
        mended = record | {"parentUuid": parents[number]} if number in parents else record
        for key in ("parentUuid", "logicalParentUuid", "leafUuid"):
            if isinstance(mended.get(key), str) and mended[key] in removed:
                mended = mended | {key: removed[mended[key]]}
        if number in ids and 0 <= first_change <= number:
            if (kept := _without_thinking(mended)) is None:
                removed[ids[number]] = mended["parentUuid"]
                continue
            mended = kept
        yield line if line and mended == record else _line(mended)


def _rows(path: str) -> Iterator[tuple[Json, bytes]]:
    """Each record with its line, which is empty for one salvaged from a damaged line."""
    with open(path, "rb") as file:
        for line in file:
            found, is_whole = records(line)
            if is_whole:
                yield (found[0] if found else {}), line.removesuffix(b"\n") + b"\n"
            else:
                yield from ((record, b"") for record in found)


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
