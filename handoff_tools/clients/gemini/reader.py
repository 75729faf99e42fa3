"""What each row of a Gemini CLI transcript means."""

import json
import re
from collections.abc import Iterator
from typing import Any

from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, target_of, text_of
from handoff_tools.sessions.events import (
    Call,
    Event,
    Mark,
    Message,
    Outcome,
    Result,
    Start,
)
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum, strings_in

WINDOW = 1_048_576
_INJECTED = r"(?s)<(session_context|hook_context)>.*?(?:</\1>|\Z)"
COMPACTS_AT = 0.5  # of the window, by default
_BOOKKEEPING = "projectHash", "$rewindTo", "$patch", "$set"  # keys of rows that are no message
_KINDS = "user", "gemini", "info", "warning", "error"
_MOST_SEEN = 3000
_INTERRUPTED = "[The previous response was interrupted"


class Messages:
    """Tells what is new in each row, since a message is repeated whenever it changes."""

    def __init__(self, memory: Json) -> None:
        self.memory = memory

    def read(self, record: Json) -> Iterator[Event]:
        """The events of one row."""
        if "projectHash" in record:
            self.memory["id"] = text_of(record.get("sessionId"))
            yield Start(self.memory["id"], "", int(record.get("kind") == "subagent"))
        if "$rewindTo" in record:
            prompts = self.memory.get("prompts", [])
            kept = prompts[: prompts.index(record["$rewindTo"])]
            self.memory["prompts"] = kept
            yield events.Rewind(len(prompts) - len(kept))
        if "$patch" in record or "$set" in record:
            self.memory["is_replaying"] = False
        is_message = not any(key in record for key in _BOOKKEEPING)
        messages = [record] if is_message else record.get("$set", record).get("messages")
        for message in messages or []:
            if not self.memory.get("is_replaying"):
                yield from self._message(message)

    def _is_new(self, *key: Any) -> bool:
        seen = self.memory.setdefault("seen", {})
        name = str(checksum(repr(key)))
        is_new = name not in seen
        seen[name] = True
        if len(seen) > _MOST_SEEN:
            del seen[next(iter(seen))]
        return is_new

    def _message(self, message: Json) -> Iterator[Event]:
        kind = message["type"]
        if kind not in _KINDS:
            yield Mark("unknown")
        content = message["content"]
        text = re.sub(_INJECTED, "", text_of(content)).strip()
        if kind == "user" and text.startswith("<state_snapshot>"):
            self.memory["is_replaying"] = True  # the kept turns come again, under new ids
            yield Mark("compaction")
            yield events.Note("summary", text)
            return
        if kind == "user":  # with `@file`, the content holds the file too
            text = text_of(message.get("displayContent")).strip() or text
            text = text.partition("--- Content from referenced files ---")[0]
            text = typed_in(text)
        if (tokens := message.get("tokens")) and self._is_new("tokens", message.get("id")):
            window = 256_000 if "gemma" in str(message.get("model")) else WINDOW
            yield events.Usage(
                int(tokens["input"]) + int(tokens.get("output") or 0), window, COMPACTS_AT
            )
        answers = list(self._answers(content))
        yield from answers
        if text and not answers and self._is_new("text", message.get("id"), text):
            for event in _words(kind, text):
                if kind == "user":
                    self.memory["prompts"] = [
                        *self.memory.get("prompts", [])[-200:],
                        message.get("id"),
                    ]
                yield event
        for entry in message.get("toolCalls") or []:
            yield from self._tool_call(entry)

    def _tool_call(self, entry: Json) -> Iterator[Event]:
        call = call_of(entry["id"], entry["name"], entry.get("args"))
        if self._is_new("call", call.id):
            yield call
            if call.tool == "write_todos":
                todos = entry["args"]["todos"]
                yield events.Todos(
                    [(text_of(t["description"]), text_of(t["status"])) for t in todos]
                )
        for result in self._answers(entry.get("result")):
            yield result
            if call.asks and result.text.startswith('{"answers"'):
                answers = json.loads(result.text)["answers"].values()
                for question, answer in zip(call.asks.split("\n"), answers, strict=False):
                    yield Message("user", strings_in(answer), "answer", question)
            shown = entry.get("resultDisplay")
            if result.outcome == "ok" and isinstance(shown, dict) and "filePath" in shown:
                yield events.Edit(text_of(shown["filePath"]), bool(shown.get("isNewFile")))

    def _answers(self, parts: Any) -> Iterator[Result]:
        """Each result is stored twice: with its call, and as a message."""
        if not isinstance(parts, list):
            return
        for part in parts:
            answer = isinstance(part, dict) and part.get("functionResponse")
            if answer and self._is_new("result", answer["id"]):
                yield result_of(str(answer["id"]), answer.get("name"), answer["response"])


def _words(kind: str, text: str) -> Iterator[Event]:
    if kind == "user" and not text.startswith("System: "):
        yield Message("user", text)
    elif kind == "error":
        yield Message("api-error", text)
    elif kind == "info" and text == "Request cancelled.":
        yield Mark("stopped")
    elif kind == "gemini" and not text.startswith(_INTERRUPTED):
        yield Message("model", text)
        yield Mark("turn-end")  # until a call turns up in the same message


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """A call, from a row or from a hook."""
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool == "run_shell_command" else ""
    brief = text_of(named.get("prompt")) if tool == "invoke_agent" else ""
    asks = "\n".join(text_of(each.get("question")) for each in named.get("questions") or [])
    target = target_of(named)
    edits = (target,) if tool in ("write_file", "replace") and target else ()
    return Call(str(id), str(tool), canonical(arguments), command, brief, target, edits, asks)


def result_of(id: str, tool: Any, response: Json) -> Result:
    """How a call went, by the client's own wording."""
    error = strings_in(response.get("error"))
    text = re.sub(_INJECTED, "", text_of(response.get("output")) or error)
    outcome: Outcome = "failed" if error else "ok"
    if tool == "run_shell_command":
        text = re.sub(r"(?m)^(?:</?untrusted_context>|Process Group PGID: .*)\n?", "", text).strip()
        text = text.removeprefix("Output: ")
        if text.startswith("Command was automatically cancelled because it exceeded the timeout"):
            outcome = "timeout"
        elif re.search(r"(?m)^Exit Code: [1-9]", text[-300:]):  # its status stays `success`
            outcome = "failed"
    if re.match(r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)", error):
        return Result(id, "refused", "")
    if error.startswith("[Operation Cancelled]") or text.startswith("Command was cancelled by"):
        outcome = "cancelled"
    elif error.startswith("Operation interrupted"):
        outcome = "lost"
    return Result(id, outcome, text)
