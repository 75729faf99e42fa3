"""Gemini CLI."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import ClassVar

from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.clients.base.hook_event import BriefingMemory, EventKind, HookEvent, Source
from handoff_tools.clients.base.hook_settings import parse_settings
from handoff_tools.clients.base.jsonl import JsonlClient, Topic, literally
from handoff_tools.clients.gemini import reader
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import (
    Entry,
    Event,
    Result,
    Start,
    ToolUse,
)
from handoff_tools.system.errors import DRIFT
from handoff_tools.system.files import Json, read_json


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

    def stores(self, home: str) -> list[str]:
        """In its macOS sandbox it may write only to the cache."""
        return [home, os.path.join(os.path.dirname(home), ".cache/.gemini")]

    def patterns(self, roots: list[str], store: str) -> list[str]:
        return ["tmp/*/chats/*.jsonl"]

    def is_filed_under(self, transcript: Transcript, root: str) -> bool:
        return self._folder_of(transcript.path) == root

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
        return reader.Messages(memory).read(record)

    def tool_use(self, payload: Json) -> ToolUse:
        call = reader.call_of("", payload["tool_name"], payload.get("tool_input"))
        response = payload.get("tool_response")
        if not response:
            return ToolUse(call, Result("", "lost", ""))
        answer = {"output": text_of(response.get("llmContent")), "error": response.get("error")}
        return ToolUse(
            call,
            reader.result_of("", call.tool, answer),
            compacts_at=self._threshold(str(payload.get("cwd"))),
        )

    def compacts(self, event: HookEvent, memory: BriefingMemory, tokens: Callable[[], int]) -> bool:
        """It tries again at every request until it succeeds. That is one compaction."""
        is_trying = event.is_manual or tokens() >= self._threshold(event.folder) * reader.WINDOW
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
        threshold = reader.COMPACTS_AT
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


CLIENT = Gemini()
