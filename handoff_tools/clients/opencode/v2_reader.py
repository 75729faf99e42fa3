"""What the messages of opencode 2 mean."""

import re
from collections.abc import Iterator

from handoff_tools.clients.base import background
from handoff_tools.clients.opencode import calls, prompts
from handoff_tools.sessions import events
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import Call, Channel, Event, Mark, Message, Note, Outcome, Result
from handoff_tools.system.files import Json

# `shell` is the user's own `!command`, and `skill` a skill's text.
_SILENT = "shell", "skill", "system", "agent-switched", "model-switched"


def begun(item: Json, is_whole: bool) -> Iterator[Event]:
    """What an item of the model's message shows, once all of it has come."""
    if item["type"] == "tool":
        if item["state"]["status"] != "streaming":
            yield _call_in(item)
    elif item["type"] == "text":
        if is_whole and (text := text_of(item["text"])):
            yield Message("model", text)
    elif item["type"] != "reasoning":
        yield Mark("unknown")


def ended(item: Json, memory: Json) -> Iterator[Event]:
    """The result of a call, once there is one.

    A kill interrupts a call just as the user does. Only an `idle` message tells them apart.
    """
    if not (result := _result_in(item)) or result.outcome == "cancelled":
        return
    if result.outcome == "running":
        metadata = item["state"]["metadata"]
        handle = metadata.get("shellID") or metadata.get("sessionID")
        background.note_start(memory, str(handle), result.id)
    yield from calls.ended(_call_in(item), item["state"])


def has_calls(message: Json) -> bool:
    """Whether the model's message holds a call."""
    return any(item["type"] == "tool" for item in message["content"])


def retrying(message: Json) -> Iterator[Event]:
    """It may wait for hours at a usage limit, with no other sign of that."""
    error = (message.get("retry") or {}).get("error") or {}
    if error.get("status") == 429:
        yield from _failure(error)


def closed(message: Json) -> Iterator[Event]:
    """How one request to the model ended."""
    if error := message.get("error"):
        yield from _failure(error)
        if _results_in(message, "refused"):  # that ends the turn, with no `idle` message
            yield Mark("stopped")
    elif message.get("finish") in ("stop", "length"):
        yield Mark("turn-end" if message["finish"] == "stop" else "cut-off")


def other(kind: str, message: Json, reply: Json, memory: Json) -> Iterator[Event]:
    """A message that is not the model's. `reply` is the model's latest in this turn."""
    match kind:
        case "user":
            is_at_work = reply.get("finish") == "tool-calls" and not _results_in(reply, "cancelled")
            yield from typed({"text": message["text"]}, "mid-turn" if is_at_work else "prompt")
        case "synthetic":
            yield from _notice(text_of(message["text"]), message.get("metadata") or {}, memory)
        case "compaction":
            if message.get("status") == "completed":
                yield Mark("compaction")
                yield Note("summary", text_of(message.get("summary")))
        case "location-switched":
            yield events.Place(text_of(message["location"]["directory"]))
        case "idle":
            yield from _idle(message, reply)
        case _ if kind not in _SILENT:
            yield Mark("unknown")


def typed(prompt: Json, channel: Channel) -> Iterator[Event]:
    """The user's words."""
    if text := prompts.typed_in(text_of(prompt)):
        yield Message("user", text, channel)


def _idle(message: Json, reply: Json) -> Iterator[Event]:
    """The end of a turn, which may come between two requests."""
    if message["outcome"] == "interrupted":
        yield from _results_in(reply, "cancelled")
        yield Mark("stopped")
    elif error := message.get("error"):
        yield from _failure(error)
    elif reply.get("finish") == "tool-calls":
        yield Mark("turn-end")


def _notice(text: str, metadata: Json, memory: Json) -> Iterator[Event]:
    """The end of what ran in the background, or the goal that the user has set."""
    if handle := metadata.get("shellID") or metadata.get("childID"):
        outcomes: dict[str, Outcome] = {"completed": "ok", "error": "failed"}
        outcome = "failed" if metadata.get("exit") else outcomes.get(metadata["state"], "skipped")
        report = calls.report_in(re.sub(r"\A<shell\b.*>\n|</shell>\s*\Z", "", text))
        yield from background.news_of(memory, str(handle), outcome, report)
    elif metadata.get("source") == "goal":
        goal = text.partition("<untrusted_objective>")[2].rpartition("</untrusted_objective>")[0]
        yield Message("user", goal.strip(), "goal")


def _failure(error: Json) -> Iterator[Event]:
    if error.get("type") == "aborted":
        return
    yield Message("api-error", text_of(error.get("message") or error.get("type")))
    if error.get("status") == 429:
        yield events.Limit()


def _results_in(reply: Json, outcome: Outcome) -> list[Result]:
    results = map(_result_in, reply.get("content", []))
    return [each for each in results if each and each.outcome == outcome]


def _result_in(item: Json) -> Result | None:
    has_ended = item["type"] == "tool" and item["state"]["status"] in ("completed", "error")
    return calls.result_of(_call_in(item), item["state"]) if has_ended else None


def _call_in(item: Json) -> Call:
    return calls.call_of(item["id"], item["name"], item["state"].get("input"))
