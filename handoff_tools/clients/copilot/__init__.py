"""GitHub Copilot CLI."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from handoff_tools.clients.base import background
from handoff_tools.clients.base.client import Cursor, Transcript, is_alive
from handoff_tools.clients.base.hook_event import (
    BriefingMemory,
    EventKind,
    HookEvent,
    HookReply,
    Source,
)
from handoff_tools.clients.base.hook_settings import FlatHookFile, HookFile
from handoff_tools.clients.base.jsonl import JsonlClient, Topic, literally, matching
from handoff_tools.clients.copilot import reader
from handoff_tools.sessions import events
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import (
    Entry,
    Event,
    Mark,
    Process,
    Result,
    ToolUse,
)
from handoff_tools.system import database
from handoff_tools.system.files import Json
from handoff_tools.system.text import strings_in


class Copilot(JsonlClient):
    """Its transcript is a log of events, in a folder for each session."""

    name = "copilot"
    title = "Copilot CLI"
    home_variable = "COPILOT_HOME"
    folder_variable = "COPILOT_PROJECT_DIR"
    session_variables = ("COPILOT_AGENT_SESSION_ID",)
    prompt_flag = ("-i",)
    project_settings = ".github/hooks/continuity.json"
    user_settings = "hooks/continuity.json"
    event_kinds: ClassVar[dict[str, EventKind]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "command",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    kinds_for_kept_work = "command", "stop"
    step_left = "start `copilot` here and trust the folder; until then it skips the hooks silently"
    has_short_exit_timeout = True
    version_key = "copilotVersion"
    id_keys = background.ID_KEYS

    def patterns(self, roots: list[str], store: str) -> list[str]:
        return ["session-state/*/events.jsonl"]

    def home_of(self, path: str) -> str:
        return path.rpartition("/session-state/")[0]

    def topic_of(self, line: bytes) -> Topic | None:
        if b'"user.message"' in line[:100]:
            return "words"
        if b'"fileEdits"' in line[:600] or b"compaction_complete" in line[:100]:
            return "progress"
        return None

    def recognises(self, record: Json) -> bool:
        return "data" in record and "parentId" in record and "." in str(record.get("type"))

    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        return reader.read(record, memory)

    def entries(
        self, transcript: Transcript, cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        yield from super().entries(transcript, cursor, skim)
        if not cursor.is_tail and (todos := _todos_beside(transcript.path)):
            yield Entry(cursor.line, cursor.end, "", [todos])

    def processes(self, sessions: dict[str, Transcript]) -> dict[str, Process]:
        return {id: _process(transcript) for id, transcript in sessions.items()}

    def resume_command(self, session_id: str) -> list[str]:
        return ["copilot", f"--resume={session_id}"]

    def hook_file(self, keeps_work: bool = False) -> HookFile:
        return FlatHookFile(self.name, self.events(keeps_work))

    def sent(self, payload: Json) -> bool:
        """The variable alone could be inherited, but Claude Code's own payloads have no time."""
        return "timestamp" in payload and self.folder_variable in os.environ

    def transcript_of(self, event: HookEvent) -> Transcript | None:
        """Most of its events do not name the file."""
        usual = f"{self.home()}/session-state/{os.path.basename(event.session_id)}/events.jsonl"
        return super().transcript_of(event) or self.transcript_at(usual)

    def tool_use(self, payload: Json) -> ToolUse:
        call = reader.call_of("", payload["tool_name"], payload.get("tool_input"))
        if "error" in payload:
            return ToolUse(call, reader.failure_of("", strings_in(payload["error"])))
        if not isinstance(answer := payload.get("tool_result"), dict):
            return ToolUse(call, Result("", "lost", ""))
        return ToolUse(call, reader.result_of("", text_of(answer.get("text_result_for_llm"))))

    def briefing_due(self, event: HookEvent, memory: BriefingMemory) -> Source | None:
        """It compacts in the background, and only the transcript shows when that is over."""
        if event.kind == "start":
            memory.compacting_from = None
            return "resume" if event.source == "resume" else "startup"
        if memory.compacting_from is None:
            if event.kind == "compact" and (transcript := self.transcript_of(event)):
                memory.compacting_from = os.path.getsize(transcript.path)
        elif event.kind in ("prompt", "tool") and (transcript := self.transcript_of(event)):
            cursor = Cursor(end=memory.compacting_from, is_tail=True)
            if any(Mark("compaction") in each.events for each in self.entries(transcript, cursor)):
                memory.compacting_from = None
                return "compact"
            memory.compacting_from = cursor.end
        return None

    def render(self, event: HookEvent, reply: HookReply) -> str:
        """It shows no `systemMessage`, but a line of progress that comes first."""
        progress = [{"type": "progress", "message": reply.shown}] if reply.notice else []
        context = {"additionalContext": "\n".join(reply.context)} if reply.context else {}
        lines = [*progress, context]
        return "\n".join(map(json.dumps, lines))


def _process(transcript: Transcript) -> Process:
    """Its lock outlives `kill -9`. A number in use may since have gone to another process."""
    locks = matching(f"{literally(os.path.dirname(transcript.path))}/inuse.*.lock")
    pids = [int(pid) for lock in locks if (pid := lock.split(".")[-2]).isdecimal()]
    return "gone" if pids and not any(map(is_alive, pids)) else "unknown"


def _todos_beside(transcript: str) -> events.Todos | None:
    """The agent keeps them with SQL, in a database of the session's own."""
    if os.path.isfile(path := f"{os.path.dirname(transcript)}/session.db"):
        with suppress(OSError), database.reading(path, "todos") as tables:
            rows = tables.execute("SELECT title, status FROM todos ORDER BY rowid")
            items = [(str(text), "completed" if s == "done" else str(s)) for text, s in rows]
            return events.Todos(items, is_dated=False)
    return None


CLIENT = Copilot()
