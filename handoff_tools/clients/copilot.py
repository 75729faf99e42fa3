"""GitHub Copilot CLI."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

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
from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, files_in_patch, strings_in, target_of, text_of
from handoff_tools.sessions.events import (
    Call,
    Entry,
    Event,
    Mark,
    Message,
    Process,
    Result,
    ToolUse,
)
from handoff_tools.system import database
from handoff_tools.system.files import Json

_ENDED = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>"
_RUNNING = r"<[^<>\n]{0,40}?(?:shellId|sessionId): ([\w-]+)[^<>\n]*>\s*\Z"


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
    id_keys = background.ID_KEYS

    def patterns(self, roots: list[str], home: str) -> list[str]:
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
        parent = text_of(record["data"].get("parentToolCallId"))
        for event in _read(record["type"], record["data"], memory):
            if not (parent or record.get("agentId")) or isinstance(event, events.Edit):
                yield event
            elif isinstance(event, Call | Result):  # a subagent's words are not the session's
                yield events.Nested(parent, event)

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
        return "timestamp" in payload  # Claude Code's own have none

    def transcript_of(self, event: HookEvent) -> Transcript | None:
        """Most of its events do not name the file."""
        usual = f"{self.home()}/session-state/{os.path.basename(event.session_id)}/events.jsonl"
        return super().transcript_of(event) or self.transcript_at(usual)

    def tool_use(self, payload: Json) -> ToolUse:
        call = _call("", payload["tool_name"], payload.get("tool_input"))
        if "error" in payload:
            return ToolUse(call, _failure("", strings_in(payload["error"])))
        if not isinstance(answer := payload.get("tool_result"), dict):
            return ToolUse(call, Result("", "lost", ""))
        return ToolUse(call, _result("", text_of(answer.get("text_result_for_llm"))))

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


def _read(kind: str, data: Json, memory: Json) -> Iterator[Event]:
    match kind:
        case "session.start":
            context = data.get("context") or {}
            yield events.Start(text_of(data["sessionId"]), text_of(context.get("cwd")))
            yield events.Place(branch=text_of(context.get("branch")))
        case "user.message" if data.get("source") in (None, "user"):  # else a skill's or its own
            is_steering = data.get("delivery") == "steering"
            if text := typed_in(text_of(data["content"])):
                yield Message("user", text, "mid-turn" if is_steering else "prompt")
        case "assistant.message":
            if text := text_of(data.get("content")):
                yield Message("model", text)
            if not data.get("toolRequests"):  # `assistant.turn_end` follows every request
                yield Mark("turn-end")
        case "tool.execution_start":
            yield (call := _call(data["toolCallId"], data["toolName"], data.get("arguments")))
            if call.tool in ("read_bash", "write_bash", "stop_bash"):
                background.note_poll(memory, call.id, str(data["arguments"]["shellId"]))
        case "system.notification" if data["kind"]["type"] == "shell_completed":
            outcome: events.Outcome = "failed" if data["kind"].get("exitCode") else "ok"
            yield from background.news_of(memory, str(data["kind"]["shellId"]), outcome, "")
        case "tool.execution_complete" if data.get("success"):
            text = text_of((data.get("result") or {}).get("content"))
            yield from _success(str(data["toolCallId"]), text, memory)
            for edit in data.get("fileEdits") or []:
                if path := text_of(edit["path"]):
                    yield events.Edit(path, edit.get("kind") == "create")
        case "tool.execution_complete":
            error = data.get("error")
            text = strings_in(error.get("message") if isinstance(error, dict) else error)
            yield _failure(str(data["toolCallId"]), text)
        case "session.usage_record":
            usage = data["usage"]
            if usage.get("interactionType", "conversation-agent") == "conversation-agent":
                yield events.Usage(int(usage["inputTokens"]), int(usage["maxPromptTokens"]))
        case "session.compaction_complete" if data.get("success"):
            yield Mark("compaction")
            yield events.Note("summary", text_of(data.get("summaryContent")))
        case "session.error":
            yield Message("api-error", text_of(data.get("message")))
            if data.get("errorType") in ("rate_limit", "quota") or data.get("statusCode") == 429:
                yield events.Limit()
        case "abort":
            yield Mark("stopped")
        case "session.shutdown":
            yield Mark("exit")


def _success(id: str, text: str, memory: Json) -> Iterator[Event]:
    """A poll's result is that of the command that it asks about."""
    result = _result(id, text)
    if shell := background.polled_by(memory, id):
        yield Result(id, "ok", text)
        was_stopped = text.rstrip().endswith(" stopped>")
        outcome = "skipped" if was_stopped else result.outcome
        yield from background.news_of(memory, shell, outcome, result.text)
        return
    yield result
    if result.outcome == "running" and (handle := re.search(_RUNNING, text)):
        background.note_start(memory, handle[1], id)
    elif text.startswith(("User responded: ", "User selected: ")):
        yield Message("user", text.partition(": ")[2], "answer")


def _call(id: Any, tool: Any, arguments: Any) -> Call:
    """Hooks give a tool the name that it has in Claude Code, and transcripts its own."""
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool in ("bash", "Bash") else ""
    brief = text_of(named.get("prompt")) if tool in ("task", "Task", "Agent") else ""
    asks = text_of(named.get("question"))
    edits = files_in_patch(strings_in(arguments)) if tool == "apply_patch" else ()
    target = ", ".join(edits) or target_of(named)
    if tool in ("create", "edit", "Write", "Edit") and target:
        edits = (target,)
    return Call(str(id), str(tool), canonical(arguments), command, brief, target, edits, asks)


def _result(id: str, text: str) -> Result:
    """A command that fails is still a success to the client. Its last line tells."""
    if ends := list(re.finditer(rf"(?m){_ENDED}$", text)):
        outcome: events.Outcome = "failed" if int(ends[-1][1]) else "ok"
        return Result(id, outcome, text[: ends[-1].start()].strip())
    if notice := re.search(r"<[^<>\n]{0,80}(?:still running|started in background)", text):
        return Result(id, "running", text[: notice.start()])
    return Result(id, "ok", text)


def _failure(id: str, text: str) -> Result:
    if re.match(r"(?i)the user rejected", text):
        return Result(id, "refused", "")
    was_cut_off = re.search(r"(?i)\b(?:was|been) interrupted", text[:200])
    return Result(id, "lost" if was_cut_off else "failed", text)


def _todos_beside(transcript: str) -> events.Todos | None:
    """The agent keeps them with SQL, in a database of the session's own."""
    if os.path.isfile(path := f"{os.path.dirname(transcript)}/session.db"):
        with suppress(OSError), database.reading(path, "todos") as tables:
            rows = tables.execute("SELECT title, status FROM todos ORDER BY rowid")
            items = [(str(text), "completed" if s == "done" else str(s)) for text, s in rows]
            return events.Todos(items, is_dated=False)
    return None


CLIENT = Copilot()
