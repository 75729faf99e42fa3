"""Gemini CLI."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ClassVar

from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.clients.base.hook_event import BriefingMemory, EventKind, HookEvent, Source
from handoff_tools.clients.base.hook_settings import parse_settings
from handoff_tools.clients.base.jsonl import JsonlClient, Topic, literally
from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, strings_in, target_of, text_of
from handoff_tools.sessions.events import (
    Call,
    Entry,
    Event,
    Mark,
    Message,
    Outcome,
    Result,
    Start,
    ToolUse,
)
from handoff_tools.system.errors import DRIFT
from handoff_tools.system.files import Json, read_json
from handoff_tools.system.text import checksum

_WINDOW = 1_048_576
_INJECTED = r"(?s)<(session_context|hook_context)>.*?(?:</\1>|\Z)"
_COMPACTS_AT = 0.5  # of the window, by default
_MOST_SEEN = 3000
_INTERRUPTED = "[The previous response was interrupted"


class Gemini(JsonlClient):
    """Its transcript repeats a message whenever the message changes."""

    name = "gemini"
    title = "Gemini CLI"
    home_variable = "GEMINI_CLI_HOME"
    session_variables = ("GEMINI_SESSION_ID",)
    prompt_flag = ("-i",)
    project_settings = ".gemini/settings.json"
    user_settings = "settings.json"
    event_kinds: ClassVar[dict[str, EventKind]] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "command",
        "AfterTool": "tool",
        "AfterAgent": "stop",
        "PreCompress": "compact",
        "SessionEnd": "end",
    }
    kinds_for_kept_work = "command", "stop"
    step_left = "start `gemini` in this folder, not below it, and trust the folder"
    # Start context is dropped after /clear, and on resume it takes the user's prompt with it.
    briefs_at = "prompt"
    id_keys = "id", "prompts", "seen"

    def home(self) -> str:
        # Its variable stands in for the user's home, not for the folder in it.
        return os.path.join(
            os.environ.get(self.home_variable) or os.path.expanduser("~"), ".gemini"
        )

    def patterns(self, roots: list[str], home: str) -> list[str]:
        return ["tmp/*/chats/*.jsonl"]

    def home_of(self, path: str) -> str:
        return path.rpartition("/tmp/")[0] if "/chats/" in path else ""

    def subagent_patterns(self, transcript: Transcript, memory: Json) -> list[str]:
        folder = os.path.join(os.path.dirname(transcript.path), memory.get("id") or "none")
        return [f"{literally(folder)}/*.jsonl"]

    def topic_of(self, line: bytes) -> Topic | None:
        is_users = b'"user"' in line[:200] and b"functionResponse" not in line[:300]
        return "words" if is_users else None

    def resume_command(self, session_id: str) -> list[str]:
        return ["gemini", "--resume", session_id]

    def recognises_file(self, path: str) -> bool:
        return super().recognises_file(path) or "projectHash" in _document(path)

    def entries(
        self, transcript: Transcript, cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        if document := _document(transcript.path):
            return iter([Entry(1, 0, "", list(self.events_in(document, {})))])
        return super().entries(transcript, cursor, skim)

    def start_of(self, transcript: Transcript) -> Start | None:
        start = super().start_of(transcript)
        return start and start._replace(folder=self._folder_of(transcript.path))

    def _folder_of(self, transcript: str) -> str:
        store = os.path.dirname(os.path.dirname(transcript))
        if os.path.isfile(marker := f"{store}/.project_root"):
            with open(marker, "rb") as file:
                return os.fsdecode(file.read().strip())
        projects = read_json(f"{self.home_of(transcript)}/projects.json").get("projects") or {}
        return next(
            (str(path) for path in projects if projects[path] == os.path.basename(store)), ""
        )

    def recognises(self, record: Json) -> bool:
        return "projectHash" in record or "$set" in record or record.get("type") == "gemini"

    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        return _Messages(memory).read(record)

    def tool_use(self, payload: Json) -> ToolUse:
        call = _call("", payload["tool_name"], payload.get("tool_input"))
        response = payload.get("tool_response")
        if not response:
            return ToolUse(call, Result("", "lost", ""))
        answer = {"output": text_of(response.get("llmContent")), "error": response.get("error")}
        return ToolUse(
            call,
            _result("", call.tool, answer),
            compacts_at=self._threshold(str(payload.get("cwd"))),
        )

    def compacts(self, event: HookEvent, memory: BriefingMemory, tokens: Callable[[], int]) -> bool:
        """It tries again at every request until it succeeds. That is one compaction."""
        is_trying = event.is_manual or tokens() >= self._threshold(event.folder) * _WINDOW
        attempts = 0 if event.is_manual else memory.compaction_attempts
        memory.compaction_attempts = attempts + 1 if is_trying else 0
        is_first_attempt = is_trying and attempts == 0
        has_stopped_trying = not is_trying and attempts > 1
        if is_first_attempt or has_stopped_trying:  # no event says which attempt succeeded
            memory.due = "compact"
        return is_first_attempt

    def _threshold(self, project: str) -> float:
        """The share of the window at which it compacts.

        `PreCompress` fires before every request, ahead of the client's own test of this.
        """
        threshold = _COMPACTS_AT
        for folder in self.home(), f"{project}/.gemini":
            with suppress(OSError, *DRIFT), open(f"{folder}/settings.json") as file:
                threshold = float(parse_settings(file.read(2**20))["model"]["compressionThreshold"])
        return threshold

    def briefing_due(self, event: HookEvent, memory: BriefingMemory) -> Source | None:
        if event.kind == "start":
            memory.due = event.source
        elif event.kind == "prompt" or (event.kind == "tool" and memory.due == "compact"):
            due = memory.due
            memory.due = None
            return due
        return None

    def timeout(self, kind: EventKind) -> int:
        return 30_000


def _document(path: str) -> Json:
    """An older version's session, which is one JSON document."""
    return read_json(path) if path.endswith(".json") and os.path.getsize(path) < 2**26 else {}


class _Messages:
    def __init__(self, memory: Json) -> None:
        self.memory = memory

    def read(self, record: Json) -> Iterator[Event]:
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
        for message in record.get("$set", record).get("messages") or [record]:
            if "type" in message and not self.memory.get("is_replaying"):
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
        content = message.get("content")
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
            window = 256_000 if "gemma" in str(message.get("model")) else _WINDOW
            yield events.Usage(
                int(tokens["input"]) + int(tokens.get("output") or 0), window, _COMPACTS_AT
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
        call = _call(entry["id"], entry["name"], entry.get("args"))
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
                yield _result(str(answer["id"]), answer.get("name"), answer["response"])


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


def _call(id: Any, tool: Any, arguments: Any) -> Call:
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool == "run_shell_command" else ""
    brief = text_of(named.get("prompt")) if tool == "invoke_agent" else ""
    asks = "\n".join(text_of(each.get("question")) for each in named.get("questions") or [])
    target = target_of(named)
    edits = (target,) if tool in ("write_file", "replace") and target else ()
    return Call(str(id), str(tool), canonical(arguments), command, brief, target, edits, asks)


def _result(id: str, tool: Any, response: Json) -> Result:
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


CLIENT = Gemini()
