"""Claude Code, from version 2.0."""

import os
import re
from collections.abc import Iterator
from typing import Any, ClassVar

from handoff_tools.agents.client import (
    Client,
    Json,
    Moment,
    Reader,
    canonical,
    load_json,
    strings_in,
    text_of,
)
from handoff_tools.agents.events import (
    Call,
    Edit,
    Event,
    Link,
    Mark,
    Message,
    Outcome,
    Result,
    Start,
    Todos,
    Usage,
)

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_NOT_TYPED = ("<local-command-", "<bash-", "<task-notification", "<ide_", "Caveat: The messages")
_LOST = ("[Tool result missing", "[Tool call interrupted")
_REFUSED = ("The user doesn't want to proceed", "[Request interrupted by user")
_TOKEN_KEYS = "input", "cache_creation_input", "cache_read_input", "output"


class Claude(Client):
    """Its transcript is a tree of rows, one for each block of a message."""

    name = "claude"
    title = "Claude Code"
    home_variable = "CLAUDE_CONFIG_DIR"
    folder_variable = "CLAUDE_PROJECT_DIR"
    turn_key = "prompt_id"
    session_variables = ("CLAUDE_CODE_SESSION_ID",)
    # Unlike settings.json, this one is also loaded when the client starts in a subfolder.
    project_settings = ".claude/settings.local.json"
    user_settings = "settings.json"
    moments: ClassVar[dict[str, Moment]] = {
        "SessionStart": "start",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }

    def transcripts(self, root: str) -> Iterator[str]:
        from glob import escape, iglob

        # The client counts UTF-16 units, so a character beyond them becomes two dashes.
        slug = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", root)
        return iglob(f"{escape(self.home())}/projects/{slug[:200]}*/*.jsonl")

    def recognises(self, record: Json) -> bool:
        return "parentUuid" in record or ("sessionId" in record and "type" in record)

    def reader(self) -> Reader:
        return _Reader().read

    def tool_use(self, payload: Json) -> tuple[Call, Result]:
        call = call_of(payload.get("tool_use_id"), payload["tool_name"], payload.get("tool_input"))
        response, failed = payload.get("tool_response"), "error" in payload
        if payload.get("is_interrupt"):
            return call, Result(call.id, "cancelled", "")
        if response is None and not failed:
            return call, Result(call.id, "lost", "")
        text = text_of(payload["error"]) if failed else _shown(call, response)
        return call, Result(call.id, outcome_of(text, failed), text)

    def window(self, payload: Json) -> int:
        return int((payload.get("context_window") or {}).get("context_window_size") or 0)

    def is_gone(self, session_id: str) -> bool:
        from glob import escape, iglob

        processes = map(load_json, iglob(f"{escape(self.home())}/sessions/*.json"))
        pids = [each.get("pid") for each in processes if each.get("sessionId") == session_id]
        return bool(pids) and not any(map(_may_be_alive, pids))


def _may_be_alive(pid: Any) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, TypeError, OverflowError) as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _shown(call: Call, response: Any) -> str:
    """What the model gets of a response. Pictures, an edit's original and saved output are not."""
    if isinstance(response, dict):
        is_media = response.get("type") in ("image", "pdf") or response.get("isImage")
        if is_media or call.tool in _EDITORS or response.get("persistedOutputPath"):
            return ""
        if call.brief:
            return text_of(response.get("content"))
    return text_of(response) if isinstance(response, list) else strings_in(response)


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """A `tool_use` block as an event."""
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool in ("Bash", "PowerShell") else ""
    brief = text_of(named.get("prompt")) if tool in ("Agent", "Task") else ""
    return Call(str(id or ""), str(tool), canonical(arguments), command, brief)


def outcome_of(text: str, is_error: bool) -> Outcome:
    """How a call went, by the client's own wording."""
    if text.startswith(_LOST):
        return "lost"
    if not is_error:
        is_running = "was moved to the background" in text[:200]
        return "running" if is_running or text.startswith("Command running in") else "ok"
    if text.startswith(_REFUSED):
        return "cancelled"
    return (
        "timeout" if re.search(r"(?m)^\W*(?:Error: )?Command timed out after", text) else "failed"
    )


def window_of(model: str, tokens: int) -> int:
    """The model's name is only a hint: usage above its window proves a larger one."""
    is_small = re.search(r"haiku|claude-3|(?:sonnet|opus)-4(?:-[0-5]\b|-20|$)", model)
    return 200_000 if is_small and tokens <= 200_000 else 1_000_000


class _Reader:
    def __init__(self) -> None:
        self.is_subagent: bool | None = None
        self.calls: dict[str, tuple[str, Json]] = {}  # those whose result changes files or todos
        self.tasks: dict[str, tuple[str, str]] = {}
        self.slash_command = ""  # a request only if the model answers it, not the client

    def read(self, row: Json) -> Iterator[Event]:
        kind = row.get("type")
        is_turn = kind in ("user", "assistant")
        if "uuid" not in row and not (is_turn and isinstance(row.get("message"), dict)):
            return
        is_sidechain = bool(row.get("isSidechain"))
        if self.is_subagent is None:
            self.is_subagent = is_sidechain
            yield Start(text_of(row.get("sessionId")), text_of(row.get("cwd")), int(is_sidechain))
        if is_sidechain != self.is_subagent:
            return
        is_boundary = row.get("subtype") == "compact_boundary"
        if "uuid" in row and "parentUuid" in row:
            is_turn = is_turn and not row.get("isMeta")
            yield Link(str(row["uuid"]), str(row["parentUuid"] or ""), is_turn, is_boundary)
        if is_boundary:
            yield Mark("compaction")
        elif kind == "user":
            yield from self._user(row)
        elif kind == "assistant":
            yield from self._assistant(row)

    def _user(self, row: Json) -> Iterator[Event]:
        content = row["message"]["content"]
        blocks = content if isinstance(content, list) else [{"text": content}]
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            yield from self._result(block, row)
        if results or row.get("isMeta") or row.get("isCompactSummary"):
            return
        text = "\n".join(filter(None, (_typed(text_of(block)) for block in blocks)))
        if text.startswith("[Request interrupted by user"):
            yield Mark("stopped")
        elif text.startswith("<command-"):
            parts = dict(re.findall(r"<command-(name|args)>([^<]*)", text))
            self.slash_command = " ".join(parts.values()).strip()
        elif text:
            self.slash_command = ""
            yield Message("user", text)
        elif "<local-command-std" in text_of(content):
            self.slash_command = ""

    def _result(self, block: Json, row: Json) -> Iterator[Event]:
        id, text = str(block["tool_use_id"]), text_of(block.get("content"))
        outcome = outcome_of(text, bool(block.get("is_error")))
        yield Result(id, outcome, text)
        tool, arguments = self.calls.pop(id, ("", {}))
        details = row["toolUseResult"] if isinstance(row.get("toolUseResult"), dict) else {}
        if outcome != "ok" or not tool:
            return
        if tool in _EDITORS:
            path = text_of(arguments.get("file_path") or arguments["notebook_path"])
            yield Edit(path, details.get("type") == "create")
            return
        if tool == "TaskCreate":
            self.tasks[str(details["task"]["id"])] = text_of(arguments["subject"]), "pending"
        else:
            subject, status = self.tasks[key := str(arguments["taskId"])]
            subject = text_of(arguments.get("subject")) or subject
            self.tasks[key] = subject, text_of(arguments.get("status")) or status
        yield Todos(list(self.tasks.values())[-100:])

    def _assistant(self, row: Json) -> Iterator[Event]:
        message = row["message"]
        content, model = message["content"], text_of(message.get("model"))
        if row.get("isApiErrorMessage"):
            yield Message("api-error", text_of(content))
        if row.get("isApiErrorMessage") or model == "<synthetic>":
            return
        if self.slash_command:
            yield Message("user", self.slash_command)
            self.slash_command = ""
        usage = message.get("usage") or {}
        tokens = sum(int(usage.get(f"{key}_tokens") or 0) for key in _TOKEN_KEYS)
        yield Usage(tokens, window_of(model, tokens))
        for block in content if isinstance(content, list) else [{"text": content}]:
            if block.get("type") == "tool_use":
                yield from self._call(block)
            elif block.get("type") == "thinking" and not block.get("signature"):
                yield Mark("unsigned-thinking")
            elif text := text_of(block).strip():
                yield Message("model", text)
                # Older versions give no stop reason; a call that follows reopens the turn.
                if message.get("stop_reason") != "tool_use":
                    yield Mark("turn-end")
        if message.get("stop_reason") in ("max_tokens", "end_turn"):
            yield Mark("cut-off" if message["stop_reason"] == "max_tokens" else "turn-end")

    def _call(self, block: Json) -> Iterator[Event]:
        call, arguments = (
            call_of(block["id"], block["name"], block.get("input")),
            block.get("input"),
        )
        yield call
        if call.tool in (*_EDITORS, "TaskCreate", "TaskUpdate"):
            self.calls[call.id] = call.tool, dict(arguments or {})
        elif call.tool == "TodoWrite":
            todos = block["input"]["todos"]
            yield Todos([(text_of(todo["content"]), text_of(todo["status"])) for todo in todos])


def _typed(text: str) -> str:
    """What the user typed, out of a block that the client may have written or added to."""
    text = re.sub(r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)", "", text).strip()
    return "" if text.startswith(_NOT_TYPED) else text


CLIENT = Claude()
