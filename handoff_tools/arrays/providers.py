"""Takes a provider's message array apart into pieces, and puts pieces back together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

from handoff_tools.sessions.content import text_of
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json

_UNKNOWN = (
    "No result was recorded for this call, so its outcome is unknown. "
    "It may have run: check the state before repeating it."
)


@dataclass(frozen=True, eq=False)
class Piece:
    """A block, a call or an item. `position` is that of its message, counted from 1."""

    position: int
    role: str
    kind: Literal["call", "result", "thinking", "other"]
    data: Any
    id: str = ""


class Provider:
    """OpenAI Responses, whose array is already flat. The others differ from it as they must."""

    call_key = result_key = "call_id"
    output_key = "output"
    results_follow_at_once = False
    thinking_binds_prefix = False
    thinking_fault = "reasoning-rejected"

    def pieces(self, messages: list[Json]) -> Iterator[Piece]:
        """The array, in order."""
        for position, item in enumerate(messages, 1):
            kind = str(item.get("type", ""))
            id = str(item.get("call_id"))
            if kind in ("function_call", "custom_tool_call"):
                yield Piece(position, "assistant", "call", item, id)
            elif kind in ("function_call_output", "custom_tool_call_output"):
                yield Piece(position, "user", "result", item, id)
            elif kind == "reasoning":
                yield Piece(position, "assistant", "thinking", item)
            else:
                role = item.get("role") or ("user" if kind.endswith("_output") else "assistant")
                yield Piece(position, str(role), "other", item)

    def assemble(self, pieces: list[Piece], messages: list[Json]) -> list[Json]:
        """The array that `pieces` make. `messages` is the one that they came from."""
        return [piece.data for piece in pieces]

    def ends_turn(self, piece: Piece, following: Piece | None) -> bool:
        """Whether the results of the calls so far are due after `piece`."""
        return following is None or following.role != "assistant"

    def is_rejected(self, thinking: Piece, following: Piece | None) -> bool:
        """Whether the API would refuse this thinking. Reasoning needs the item that it led to."""
        return following is None or following.role != "assistant"

    def placeholder(self, call: Piece) -> Json:
        """A result that says only that the outcome is unknown."""
        return {"type": f"{call.data['type']}_output", "call_id": call.id, "output": _UNKNOWN}

    def as_text(self, result: Piece) -> list[Json]:
        """A result that no call owns, as something that the user says."""
        output = result.data.get(self.output_key)
        return [{"role": "user", "content": f"{_label(result)}\n{text_of(output) or output or ''}"}]

    def call_parts(self, call: Piece) -> tuple[Any, Any]:
        """A call's tool and arguments."""
        named = call.data.get("function")
        named = named if isinstance(named, dict) else call.data
        return named.get("name"), named.get("arguments") or named.get("input")

    def renamed(self, piece: Piece, id: str) -> Piece:
        """A call or result under another id."""
        key = self.call_key if piece.kind == "call" else self.result_key
        return replace(piece, id=id, data=piece.data | {key: id})


class _Chat(Provider):
    """OpenAI Chat Completions: one `tool` message for each call, straight after the calls."""

    call_key = "id"
    result_key = "tool_call_id"
    output_key = "content"
    results_follow_at_once = True

    def pieces(self, messages: list[Json]) -> Iterator[Piece]:
        for position, message in enumerate(messages, 1):
            role = str(message["role"])
            if role == "tool":
                yield Piece(position, "user", "result", message, str(message.get("tool_call_id")))
                continue
            yield Piece(position, role, "other", message)
            for call in _objects(message.get("tool_calls") or [], position):
                yield Piece(position, "assistant", "call", call, str(call.get("id")))

    def assemble(self, pieces: list[Piece], messages: list[Json]) -> list[Json]:
        assembled: list[Json] = []
        for piece in pieces:
            if piece.kind == "call":
                assembled[-1]["tool_calls"].append(piece.data)
            else:
                has_calls = piece.kind == "other" and piece.data.get("tool_calls")
                assembled.append(piece.data | {"tool_calls": []} if has_calls else piece.data)
        return assembled

    def ends_turn(self, piece: Piece, following: Piece | None) -> bool:
        return following is None or following.kind != "call"

    def placeholder(self, call: Piece) -> Json:
        return {"role": "tool", "tool_call_id": call.id, "content": _UNKNOWN}


class _Anthropic(Provider):
    """Anthropic Messages: results open the next user message, and thinking is signed."""

    call_key = "id"
    result_key = "tool_use_id"
    output_key = "content"
    results_follow_at_once = True
    thinking_binds_prefix = True
    thinking_fault = "thinking-rejected"

    def pieces(self, messages: list[Json]) -> Iterator[Piece]:
        for position, message in enumerate(messages, 1):
            role = str(message["role"])
            for block in _objects(_blocks(message.get("content")), position):
                if block.get("type") == "tool_use":
                    yield Piece(position, "assistant", "call", block, str(block.get("id")))
                elif _is_result(block):
                    yield Piece(position, "user", "result", block, str(block.get("tool_use_id")))
                else:
                    is_thinking = block.get("type") in ("thinking", "redacted_thinking")
                    yield Piece(position, role, "thinking" if is_thinking else "other", block)

    def assemble(self, pieces: list[Piece], messages: list[Json]) -> list[Json]:
        assembled: list[Json] = []
        for (position, role), group in groupby(pieces, lambda piece: (piece.position, piece.role)):
            blocks = [piece.data for piece in group]
            original = messages[position - 1]
            message = original if original["role"] == role else {"role": role}
            is_whole = _blocks(message.get("content")) == blocks
            last = assembled[-1]["content"] if assembled else None
            follows_result = isinstance(last, list) and _is_result(last[-1])
            if follows_result and role == "user" and (not is_whole or _is_result(blocks[0])):
                assembled[-1] = assembled[-1] | {"content": assembled[-1]["content"] + blocks}
            elif is_whole:
                assembled.append(message)
            else:
                was_text = isinstance(message.get("content"), str)
                assembled.append(message | {"content": text_of(blocks) if was_text else blocks})
        return assembled

    def is_rejected(self, thinking: Piece, following: Piece | None) -> bool:
        block = thinking.data
        return block["type"] == "thinking" and not text_of(block.get("signature")).strip()

    def placeholder(self, call: Piece) -> Json:
        result = {"type": "tool_result", "tool_use_id": call.id}
        return result | {"is_error": True, "content": _UNKNOWN}

    def as_text(self, result: Piece) -> list[Json]:
        blocks = _blocks(result.data.get("content"))
        kept = [
            block
            for block in blocks
            if text_of(block).strip()
            or (isinstance(block, dict) and block.get("type") in ("image", "document"))
        ]
        return [{"type": "text", "text": _label(result)}, *_objects(kept, result.position)]


def provider_of(messages: Any) -> Provider:
    """Recognise an array's format from its content."""
    if not isinstance(messages, list):
        raise ContinuityError("Expected a list of messages. Pass the request's own array.")
    for position, message in enumerate(messages, 1):
        is_message = isinstance(message, dict) and ("role" in message or "type" in message)
        if not is_message or "parts" in message:  # Gemini's arrays have those
            raise _not_a_message(position)
    if messages and not any(
        message.keys() & {"role", "call_id", "summary"} for message in messages
    ):
        raise _not_a_message(1)
    if any("role" not in message for message in messages):
        return Provider()
    if any(message["role"] == "tool" or "tool_calls" in message for message in messages):
        return _Chat()
    return _Anthropic()


def _is_result(block: Json) -> bool:
    return block.get("type") == "tool_result"


def _label(result: Piece) -> str:
    return f"[Output of a tool call ({result.id}) that is not in this conversation]"


def _blocks(content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def _objects(values: Any, position: int) -> list[Json]:
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise _not_a_message(position)
    return values


def _not_a_message(position: int) -> ContinuityError:
    return ContinuityError(
        f"Entry {position} is not an Anthropic or OpenAI message. "
        "Pass the request's own array, as plain JSON objects."
    )
