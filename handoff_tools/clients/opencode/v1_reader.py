"""What the messages of opencode 1, and their parts, mean."""

from collections.abc import Iterator

from handoff_tools.clients.opencode import calls, prompts
from handoff_tools.sessions import events
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import Call, Event, Mark, Message
from handoff_tools.system.files import Json

SHELL_ESCAPE = "The following tool was executed by the user"
_KINDS = """text tool reasoning step-start step-finish patch snapshot file agent subtask compaction
    retry""".split()


def begun(part: Json, message: Json, is_queued: bool) -> Iterator[Event]:
    """What a part shows as soon as it is there."""
    if part["type"] not in _KINDS or message["role"] not in ("user", "assistant"):
        yield Mark("unknown")
    elif part["type"] == "tool" and part["state"]["status"] != "pending":  # it has no input yet
        yield _call_in(part)
    elif part["type"] == "text" and message["role"] == "user":
        is_clients = part.get("synthetic") or part.get("ignored")
        if not is_clients and (text := prompts.typed_in(text_of(part["text"]))):
            yield Message("user", text, "mid-turn" if is_queued else "prompt")


def ended(part: Json, message: Json) -> Iterator[Event]:
    """What it shows once it is complete."""
    if part["type"] == "tool" and part["state"]["status"] in ("completed", "error"):
        yield from calls.ended(_call_in(part), part["state"])
    elif part["type"] == "text" and message["role"] == "assistant":
        is_whole = "end" in part.get("time", {}) or "completed" in message["time"]
        if is_whole and (text := text_of(part["text"])):
            yield events.Note("summary", text) if _is_summary(message) else Message("model", text)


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
        if _is_summary(message):
            yield Mark("compaction")
        elif message.get("finish") in ("stop", "length"):
            yield Mark("turn-end" if message["finish"] == "stop" else "cut-off")


def _is_summary(message: Json) -> bool:
    return message.get("summary") is True  # else it may be a diff of the whole turn


def _call_in(part: Json) -> Call:
    return calls.call_of(part["callID"], part["tool"], part["state"].get("input"))
