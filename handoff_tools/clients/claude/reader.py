"""What each row of a Claude Code transcript means."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_tools.project.files import Json
from handoff_tools.sessions.content import canonical, text_of
from handoff_tools.sessions.events import (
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

EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_NOT_TYPED = ("<local-command-", "<bash-", "<task-notification", "<ide_", "Caveat: The messages")
_LOST = ("[Tool result missing", "[Tool call interrupted")
_REFUSED = ("The user doesn't want to proceed", "[Request interrupted by user")
_TOKEN_KEYS = "input", "cache_creation_input", "cache_read_input", "output"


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


def read(row: Json, memory: Json) -> Iterator[Event]:
    """The events of one row."""
    kind = row.get("type")
    is_turn = kind in ("user", "assistant")
    if "uuid" not in row and not (is_turn and isinstance(row.get("message"), dict)):
        return
    is_sidechain = bool(row.get("isSidechain"))
    if "is_subagent" not in memory:
        memory |= {"is_subagent": is_sidechain, "calls": {}, "tasks": {}, "slash_command": ""}
        yield Start(text_of(row.get("sessionId")), text_of(row.get("cwd")), int(is_sidechain))
    if is_sidechain != memory["is_subagent"]:
        return
    is_boundary = row.get("subtype") == "compact_boundary"
    if "uuid" in row and "parentUuid" in row:
        is_turn = is_turn and not row.get("isMeta")
        yield Link(str(row["uuid"]), str(row["parentUuid"] or ""), is_turn, is_boundary)
    if is_boundary:
        yield Mark("compaction")
    elif kind == "user":
        yield from _user(row, memory)
    elif kind == "assistant":
        yield from _assistant(row, memory)


def _user(row: Json, memory: Json) -> Iterator[Event]:
    content = row["message"]["content"]
    blocks = content if isinstance(content, list) else [{"text": content}]
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for block in results:
        yield from _result(block, row, memory)
    if results or row.get("isMeta") or row.get("isCompactSummary"):
        return
    text = "\n".join(filter(None, (_typed(text_of(block)) for block in blocks)))
    if text.startswith("[Request interrupted by user"):
        yield Mark("stopped")
    elif text.startswith("<command-"):  # a request only if the model answers it, not the client
        parts = dict(re.findall(r"<command-(name|args)>([^<]*)", text))
        memory["slash_command"] = " ".join(parts.values()).strip()
    elif text:
        memory["slash_command"] = ""
        yield Message("user", text)
    elif "<local-command-std" in text_of(content):
        memory["slash_command"] = ""


def _result(block: Json, row: Json, memory: Json) -> Iterator[Event]:
    id, text = str(block["tool_use_id"]), text_of(block.get("content"))
    outcome = outcome_of(text, bool(block.get("is_error")))
    yield Result(id, outcome, text)
    tool, arguments = memory["calls"].pop(id, ("", {}))
    details = row["toolUseResult"] if isinstance(row.get("toolUseResult"), dict) else {}
    if outcome != "ok" or not tool:
        return
    if tool in EDITORS:
        path = text_of(arguments.get("file_path") or arguments["notebook_path"])
        yield Edit(path, details.get("type") == "create")
        return
    tasks = memory["tasks"]
    if tool == "TaskCreate":
        tasks[str(details["task"]["id"])] = text_of(arguments["subject"]), "pending"
    else:
        subject, status = tasks[key := str(arguments["taskId"])]
        subject = text_of(arguments.get("subject")) or subject
        tasks[key] = subject, text_of(arguments.get("status")) or status
    yield Todos(list(tasks.values())[-100:])


def _assistant(row: Json, memory: Json) -> Iterator[Event]:
    message = row["message"]
    content, model = message["content"], text_of(message.get("model"))
    if row.get("isApiErrorMessage"):
        yield Message("api-error", text_of(content))
    if row.get("isApiErrorMessage") or model == "<synthetic>":
        return
    if memory["slash_command"]:
        yield Message("user", memory["slash_command"])
        memory["slash_command"] = ""
    usage = message.get("usage") or {}
    tokens = sum(int(usage.get(f"{key}_tokens") or 0) for key in _TOKEN_KEYS)
    yield Usage(tokens, window_of(model, tokens))
    for block in content if isinstance(content, list) else [{"text": content}]:
        if block.get("type") == "tool_use":
            yield from _call(block, memory)
        elif block.get("type") == "thinking" and not block.get("signature"):
            yield Mark("unsigned-thinking")
        elif text := text_of(block).strip():
            yield Message("model", text)
            # Older versions give no stop reason; a call that follows reopens the turn.
            if message.get("stop_reason") != "tool_use":
                yield Mark("turn-end")
    if message.get("stop_reason") in ("max_tokens", "end_turn"):
        yield Mark("cut-off" if message["stop_reason"] == "max_tokens" else "turn-end")


def _call(block: Json, memory: Json) -> Iterator[Event]:
    call = call_of(block["id"], block["name"], block.get("input"))
    yield call
    if call.tool in (*EDITORS, "TaskCreate", "TaskUpdate"):  # their results change files or todos
        memory["calls"][call.id] = call.tool, dict(block["input"])
    elif call.tool == "TodoWrite":
        todos = block["input"]["todos"]
        yield Todos([(text_of(todo["content"]), text_of(todo["status"])) for todo in todos])


def _typed(text: str) -> str:
    """What the user typed, out of a block that the client may have written or added to."""
    text = re.sub(r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)", "", text).strip()
    return "" if text.startswith(_NOT_TYPED) else text
