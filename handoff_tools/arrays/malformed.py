"""Parts of a message array that an API refuses whatever stands around them, and their repair."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.findings import Finding
from handoff_tools.system.files import Json
from handoff_tools.system.text import strings_in

_LONGEST_NAME = 200
_SURROGATE = "[\ud800-\udfff]"
_MEANINGS = {
    "bad-unicode": "This text holds half of a character.",
    "bad-call": f"This tool's name has over {_LONGEST_NAME} characters.",
    "empty-content": "This message, block or error has no text.",
    "split-server-tool": "This server tool's call and result are not in one turn.",
}


def faults_in(messages: list[Json]) -> Iterator[Finding]:
    """A finding for each message that a kind of repair would change."""
    for position, (_, kinds) in enumerate(_repair(messages), 1):
        yield from (Finding(kind, "blocks", position, _MEANINGS[kind]) for kind in kinds)


def repaired(messages: list[Json]) -> list[Json]:
    """The same messages, in the same places, without those faults."""
    return [message for message, _ in _repair(messages)]


def _repair(messages: list[Json]) -> Iterator[tuple[Json, list[str]]]:
    for number, message in enumerate(messages):
        steps = {"": message}
        steps["bad-unicode"] = message = _whole_characters(message)
        steps["bad-call"] = message = _short_names(message)
        steps["split-server-tool"] = message = _paired_server_tools(message, messages, number)
        steps["empty-content"] = message = _filled(message, is_last=number == len(messages) - 1)
        pairs = pairwise(steps.items())
        yield message, [kind for (_, old), (kind, new) in pairs if new != old]


def _whole_characters(value: Any) -> Any:
    if isinstance(value, dict):
        return {_whole_characters(key): _whole_characters(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_whole_characters, value))
    if isinstance(value, str) and re.search(_SURROGATE, value):
        whole = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return whole if whole.count("\ufffd") > value.count("\ufffd") else value
    return value


def _short_names(value: Any) -> Any:
    """No tool has such a name, so the call failed anyway. A shorter one keeps it and its result."""
    if isinstance(value, list):
        return list(map(_short_names, value))
    if not isinstance(value, dict):
        return value
    inner = {
        key: _short_names(value[key])
        for key in ("content", "tool_calls", "function")
        if key in value
    }
    if isinstance(name := value.get("name"), str) and len(name) > _LONGEST_NAME:
        inner["name"] = re.sub(r"[^A-Za-z0-9_-]", "_", name[:64])
    return value | inner


def _blocks_of(message: Json) -> list[Json]:
    content = message.get("content")
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _server_half(block: Json) -> tuple[str, str] | None:
    kind = str(block.get("type"))
    if kind in ("server_tool_use", "mcp_tool_use"):
        return "call", str(block.get("id"))
    return ("result", str(block.get("tool_use_id"))) if kind.endswith("_tool_result") else None


def _paired_server_tools(message: Json, messages: list[Json], number: int) -> Json:
    if not any(map(_server_half, _blocks_of(message))):
        return message

    def is_in_turn(other: Json) -> bool:  # the results of our own tools do not end a turn
        blocks = _blocks_of(other)
        is_results = bool(blocks) and all(block.get("type") == "tool_result" for block in blocks)
        return other.get("role") == "assistant" or is_results

    start = end = number
    while start and is_in_turn(messages[start - 1]):
        start -= 1
    while end < len(messages) and is_in_turn(messages[end]):
        end += 1
    halves = {_server_half(block) for other in messages[start:end] for block in _blocks_of(other)}

    def kept(block: Any) -> Any:
        half = _server_half(block) if isinstance(block, dict) else None
        is_paused = half and half[0] == "call" and end == len(messages)
        if not half or is_paused or {("call", half[1]), ("result", half[1])} <= halves:
            return block
        what = strings_in(block.get("input") or text_of(block.get("content")))
        return {
            "type": "text",
            "text": f"[A server tool's {half[0]} without its other half] {what}".strip(),
        }

    return message | {"content": list(map(kept, message["content"]))}


def _filled(message: Json, is_last: bool) -> Json:
    content = message.get("content")
    role = message.get("role")
    if role not in ("user", "assistant") or message.keys() & {
        "tool_calls",
        "function_call",
        "refusal",
        "audio",
    }:
        return message
    if isinstance(content, list):
        content = [_with_text(block) for block in content if not _is_blank(block)]
    is_empty = not (content.strip() if isinstance(content, str) else content)
    if is_empty and is_last and role == "assistant" and not message.get("content"):
        return message  # an empty start for the model to go on from
    return message | {"content": "(empty)" if is_empty else content}


def _is_blank(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") == "text" and not text_of(block).strip()


def _with_text(block: Any) -> Any:
    if not isinstance(block, dict) or block.get("type") != "tool_result":
        return block
    if isinstance(content := block.get("content"), list):
        block = block | {"content": [inner for inner in content if not _is_blank(inner)]}
    is_mute = block.get("is_error") and not block.get("content")
    return block | {"content": "The call failed with no message."} if is_mute else block
