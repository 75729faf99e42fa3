"""Codex CLI."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import ClassVar

from handoff_tools.clients.base import background
from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.clients.base.hook_event import EventKind
from handoff_tools.clients.base.jsonl import JsonlClient, Topic, literally
from handoff_tools.clients.codex import calls, reader, rollouts
from handoff_tools.sessions import events
from handoff_tools.sessions.events import (
    Entry,
    Event,
    Result,
    ToolUse,
)
from handoff_tools.system.files import Json
from handoff_tools.system.text import strings_in


class Codex(JsonlClient):
    """It calls a session a thread, and a transcript a rollout."""

    name = "codex"
    title = "Codex"
    home_variable = "CODEX_HOME"
    turn_key = "turn_id"
    session_variables = ("CODEX_SESSION_ID", "CODEX_THREAD_ID")
    project_settings = ".codex/hooks.json"
    user_settings = "hooks.json"
    event_kinds: ClassVar[dict[str, EventKind]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "command",
        "PostToolUse": "tool",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    step_left = (
        "start `codex` here, trust the folder and accept its review of the hooks; "
        "until then it skips them silently"
    )
    has_short_exit_timeout = True
    version_key = "cli_version"
    id_keys = "subagents", *background.ID_KEYS

    def patterns(self, roots: list[str], store: str) -> list[str]:
        return [f"{folder}/*.jsonl" for folder in rollouts.FOLDERS]

    def transcripts(self, roots: list[str], store: str) -> Iterator[Transcript]:
        return iter(rollouts.current(super().transcripts(roots, store)))

    def why_absent(self, session_id: str) -> str:
        path = rollouts.compressed(session_id, self.data_home())
        return path and f"Codex has compressed it. Unpack {path} with `zstd -d`."

    def home_of(self, path: str) -> str:
        return path.rpartition("/sessions/")[0] or path.rpartition("/archived_sessions/")[0]

    def subagent_patterns(self, transcript: Transcript, memory: Json) -> list[str]:
        home = literally(self.home_of(transcript.path))
        return [
            f"{home}/sessions/*/*/*/*{literally(id)}.jsonl" for id in memory.get("subagents", [])
        ]

    def topic_of(self, line: bytes) -> Topic | None:
        head = line[:400]
        if b"UserMessage" in head or b"user_message" in head or b"thread_" in head[:130]:
            return "words"
        if any(
            word in head for word in (b"FileChange", b"patch_apply", b"update_plan", b'"compacted"')
        ):
            return "progress"
        return None

    def entries(
        self, transcript: Transcript, cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        """An import carries on the session that it copies, as a fork does."""
        home = self.home_of(transcript.path)
        is_at_start = not (cursor.end or cursor.is_tail)
        kept = self._kept_turns(transcript, cursor, skim) if is_at_start else ()
        for entry in chain(kept, super().entries(transcript, cursor, skim)):
            if entry.events and isinstance(start := entry.events[0], events.Start):
                parent = start.parent or rollouts.imported_from(home, start.id)
                entry = entry._replace(events=[start._replace(parent=parent), *entry.events[1:]])
            yield entry

    def _kept_turns(self, transcript: Transcript, cursor: Cursor, skim: bool) -> Iterator[Entry]:
        """The turns before an edited prompt, which only the thread's earlier files hold."""
        for path, end in rollouts.history_of(transcript.path, self.home_of(transcript.path)):
            if not path:
                yield Entry(cursor.line, 0, "", [events.Mark("missing")])
                continue
            own = Cursor(line=cursor.line, memory=cursor.memory)
            for entry in super().entries(transcript._replace(path=path), own, skim):
                if entry.end <= end:
                    cursor.line = entry.line
                    yield entry._replace(end=0)  # which is a place in the latest file
                if entry.end >= end:
                    break

    def resume_command(self, session_id: str) -> list[str]:
        return ["codex", "resume", session_id]

    def recognises(self, record: Json) -> bool:
        kinds = "session_meta", "response_item", "event_msg"
        return "payload" in record and record.get("type") in kinds

    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        return reader.read(record, memory)

    def tool_use(self, payload: Json) -> ToolUse:
        call = calls.call_of(
            payload.get("tool_use_id"), payload["tool_name"], payload.get("tool_input")
        )
        response = payload.get("tool_response")
        text = strings_in(response)
        # A command's exit code is only in the transcript, so its outcome is left open here.
        outcome = "lost" if response is None else calls.outcome_of(text)
        if call.command and outcome != "lost":
            outcome = (
                "timeout" if re.match(calls.TIMED_OUT, text) or outcome == "timeout" else "returned"
            )
        return ToolUse(call, Result(call.id, outcome, text), str(payload.get("agent_id") or ""))

    def timeout(self, kind: EventKind) -> int:
        return 3 if kind == "end" else 30


CLIENT = Codex()
