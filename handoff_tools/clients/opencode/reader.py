"""What opencode's messages, and their parts, mean."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, files_in_patch, strings_in, target_of, text_of
from handoff_tools.sessions.events import ADVICE_PREFIX, Call, Event, Mark, Message, Result
from handoff_tools.system.files import Json


def begun(part: Json, message: Json, is_queued: bool) -> Iterator[Event]:
    """What a part shows as soon as it is there."""
    if part["type"] == "tool" and part["state"]["status"] != "pending":  # it has no input yet
        yield _call_in(part)
    elif part["type"] == "text" and message["role"] == "user" and (text := _typed_in(part)):
        yield Message("user", text, "mid-turn" if is_queued else "prompt")


def ended(part: Json, message: Json) -> Iterator[Event]:
    """What it shows once it is complete."""
    if part["type"] == "tool" and part["state"]["status"] in ("completed", "error"):
        call = _call_in(part)
        yield (result := result_of(call, part["state"]))
        if result.outcome == "ok":
            yield from _effects(call, part["state"])
    elif part["type"] == "text" and message["role"] == "assistant":
        is_whole = "end" in part.get("time", {}) or "completed" in message["time"]
        if is_whole and (text := text_of(part["text"])):
            yield events.Note("summary", text) if message["summary"] else Message("model", text)


def closed(message: Json) -> Iterator[Event]:
    """How one request to the model ended."""
    if error := message.get("error"):
        is_stopped = error.get("name") == "MessageAbortedError"
        data = error.get("data") or {}
        text = text_of(data.get("message")) or text_of(error.get("name"))
        yield Mark("stopped") if is_stopped else Message("api-error", text)
        if data.get("statusCode") == 429:
            yield events.Limit()
    elif "completed" in message["time"]:
        if message["summary"]:
            yield Mark("compaction")
        elif message.get("finish") in ("stop", "length"):
            yield Mark("turn-end" if message["finish"] == "stop" else "cut-off")


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """A call, from a part or from our plugin."""
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool == "bash" else ""
    brief = text_of(named.get("prompt")) if tool == "task" else ""
    questions = named.get("questions") if tool == "question" else None
    asks = "\n".join(text_of(each.get("question")) for each in questions or [])
    folder = text_of(named.get("workdir"))
    target = ", ".join(files_in_patch(text_of(named.get("patchText")))) or target_of(named)
    return Call(str(id), str(tool), canonical(arguments), command, brief, target, (), asks, folder)


def files_named_by(call: Call, arguments: Any) -> tuple[str, ...]:
    """Those that a call is to write. A stored part tells instead which it has written."""
    if call.tool == "apply_patch":
        return files_in_patch(strings_in(arguments))
    return (call.target,) if call.tool in ("write", "edit") and call.target else ()


def result_of(call: Call, state: Json) -> Result:
    """A command that fails, times out or is stopped still counts as completed."""
    if error := text_of(state.get("error")):
        if re.match(r"The user (?:rejected|dismissed)", error):
            return Result(call.id, "refused", error.partition("feedback: ")[2])
        return Result(call.id, "cancelled" if "execution aborted" in error else "failed", error)
    text = text_of(state.get("output")).partition(f"\n\n{ADVICE_PREFIX}")[0]
    if call.brief:
        text = re.sub(r"\Atask_id: .*|</?task_result>", "", text).strip()
    exit_code = (state.get("metadata") or {}).get("exit", 0) if call.command else 0
    if exit_code is None:
        has_timed_out = "exceeding timeout" in text[-1000:]
        return Result(call.id, "timeout" if has_timed_out else "cancelled", text)
    return Result(call.id, "ok" if exit_code == 0 else "failed", text)


def _typed_in(part: Json) -> str:
    """A person's words, unless the client or a plugin has marked the text as its own."""
    text = text_of(part["text"])
    if part.get("synthetic") or part.get("ignored") or "<!-- OMO_INTERNAL_INITIATOR -->" in text:
        return ""
    return typed_in(_unquoted(text.strip()))


def _call_in(part: Json) -> Call:
    return call_of(part["callID"], part["tool"], part["state"].get("input"))


def _effects(call: Call, state: Json) -> Iterator[Event]:
    metadata = state.get("metadata") or {}
    if call.tool in ("write", "edit") and call.target:
        yield events.Edit(call.target, metadata.get("exists") is False)
    elif call.tool == "apply_patch":
        for file in metadata.get("files") or []:
            if path := text_of(file.get("filePath")):
                yield events.Edit(path, file.get("type") == "add")
    elif call.tool == "todowrite":
        todos = state["input"]["todos"]
        yield events.Todos([(text_of(t["content"]), text_of(t["status"])) for t in todos])
    elif call.asks:
        answers = metadata.get("answers") or []
        for question, answer in zip(call.asks.split("\n"), answers, strict=False):
            yield Message("user", strings_in(answer), "answer", question)


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around a prompt that has spaces."""
    inner = text[1:-1]
    is_quoted = text == f'"{inner}"' and " " in inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else text
