"""Codex CLI."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, ClassVar

from handoff_tools.clients.base import background
from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.clients.base.hook_event import EventKind
from handoff_tools.clients.base.jsonl import JsonlClient, Topic, literally
from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, files_in_patch, strings_in, target_of, text_of
from handoff_tools.sessions.events import (
    Call,
    Entry,
    Event,
    Mark,
    Message,
    Note,
    Outcome,
    Result,
    ToolUse,
)
from handoff_tools.system.files import Json, read_json

_SHELLS = ("Bash", "shell", "shell_command", "exec_command", "local_shell")
_JS_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
_EXIT_CODE = r'(?m)(?:^Exit code: |^Process exited with code |(?<!\\)"exit_code": ?)(-?\d{1,9})'
_STILL_RUNNING = (
    r"(?m)(?:^Process running with session ID |^Script running(?: with cell ID )?"
    r'|(?<!\\)"session_id": ?(?=\d))(\w*)'
)
_POLLED = r"""(?:session|cell)_id\W{1,5}(\w+)"""
_POLLING_TOOLS = "write_stdin", "wait"
_KILLED = 130, 137, 143  # exit codes
_LIMITED = r'"usage_limit_exceeded"|"http_status_code": 429'
_TIMED_OUT = r"command timed out after \d+ milliseconds"


class Codex(JsonlClient):
    """Current models reach every tool through one `exec` call that holds JavaScript."""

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
    id_keys = "subagents", *background.ID_KEYS

    def patterns(self, roots: list[str], home: str) -> list[str]:
        return ["sessions/*/*/*/*.jsonl", "archived_sessions/*.jsonl"]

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
        for entry in super().entries(transcript, cursor, skim):
            if entry.events and isinstance(start := entry.events[0], events.Start):
                parent = start.parent or _imported_from(self.home_of(transcript.path), start.id)
                entry = entry._replace(events=[start._replace(parent=parent), *entry.events[1:]])
            yield entry

    def resume_command(self, session_id: str) -> list[str]:
        return ["codex", "resume", session_id]

    def recognises(self, record: Json) -> bool:
        kinds = "session_meta", "response_item", "event_msg"
        return "payload" in record and record.get("type") in kinds

    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        if not _is_imported(record["payload"], memory):
            yield from _read(record, memory)

    def tool_use(self, payload: Json) -> ToolUse:
        call = _call(payload.get("tool_use_id"), payload["tool_name"], payload.get("tool_input"))
        response = payload.get("tool_response")
        text = strings_in(response)
        # A command's exit code is only in the transcript, so its outcome is left open here.
        outcome = "lost" if response is None else _outcome(text)
        if call.command and outcome != "lost":
            outcome = (
                "timeout" if re.match(_TIMED_OUT, text) or outcome == "timeout" else "returned"
            )
        return ToolUse(call, Result(call.id, outcome, text), str(payload.get("agent_id") or ""))

    def timeout(self, kind: EventKind) -> int:
        return 3 if kind == "end" else 30


def _imported_from(home: str, thread_id: str) -> str:
    """The id of the Claude Code session of which `/import` made a thread; empty if it did not."""
    imports = read_json(f"{home}/external_agent_session_imports.json").get("records")
    if not isinstance(imports, list):
        return ""
    for each in imports:
        if isinstance(each, dict) and each.get("imported_thread_id") == thread_id:
            return os.path.basename(text_of(each.get("source_path"))).removesuffix(".jsonl")
    return ""


def _is_imported(payload: Json, memory: Json) -> bool:
    """Whether a row is of a copied turn, which would pass for new work at the time of the copy."""
    kind = payload.get("type")
    if kind == "task_started" and text_of(payload.get("turn_id")).startswith("external-import-"):
        memory["imported"] = True
    is_imported = "imported" in memory
    if kind == "task_complete":
        memory.pop("imported", None)
    return is_imported


def _read(record: Json, memory: Json) -> Iterator[Event]:
    kind = record["type"]
    payload = record["payload"]
    if kind == "session_meta":
        source = payload.get("source")
        depths = re.findall(r'"depth": (\d+)', json.dumps(source))
        is_subagent = payload.get("thread_source") == "subagent" or "subagent" in str(source)
        depth = int(depths[0]) if depths else int(is_subagent)
        id = text_of(payload.get("id"))
        folder = text_of(payload.get("cwd"))
        parent = payload.get("forked_from_id") or (payload.get("history_base") or {}).get(
            "thread_id"
        )
        yield events.Start(id, folder, depth, source == "exec", text_of(parent))
        yield events.Place(branch=text_of((payload.get("git") or {}).get("branch")))
    elif kind == "turn_context":  # a session can be resumed in another folder
        yield events.Place(text_of(payload["cwd"]))
    elif kind == "compacted":
        yield Mark("compaction")
        yield Note("summary", _summary_in(text_of(payload.get("message"))))
    elif kind == "response_item":
        yield from _history(payload, memory)
    elif kind == "event_msg":
        yield from _display(payload, memory)


def _summary_in(text: str) -> str:
    return re.sub(r"\AAnother language model started .*\s*|</?summary>", "", text)


def _history(item: Json, memory: Json) -> Iterator[Event]:
    """Calls and their outputs, as the model sees them."""
    if item["type"] in ("function_call", "custom_tool_call", "local_shell_call"):
        written = item.get("arguments") or item.get("input") or item.get("action") or "{}"
        try:
            arguments = json.loads(written) if item["type"] == "function_call" else written
        except ValueError:
            arguments = written
        call = _call(item["call_id"], item.get("name", "local_shell"), arguments)
        yield call
        if call.tool in _POLLING_TOOLS and (handle := re.search(_POLLED, str(written))):
            background.note_poll(memory, call.id, handle[1])
        if call.tool == "update_plan" or "tools.update_plan(" in call.input:
            steps = _values("step", written)
            statuses = _values("status", written)
            yield events.Todos(list(zip(steps, statuses, strict=True)))
    elif item["type"] in ("function_call_output", "custom_tool_call_output"):
        yield from _output(str(item["call_id"]), text_of(item["output"]), memory)
    elif item["type"] == "message" and item["role"] == "user":
        text = text_of(item["content"])
        if text.startswith("<subagent_notification"):
            yield from _reports(text)


def _output(id: str, text: str, memory: Json) -> Iterator[Event]:
    """A poll's result is that of the call that it asks about."""
    outcome = _outcome(text)
    output = "" if outcome == "refused" else _output_in(text)
    running = re.search(_STILL_RUNNING, text) if outcome == "running" else None
    handle = background.polled_by(memory, id)
    if handle and outcome not in ("lost", "cancelled"):
        yield Result(id, "returned", output)
        codes = re.findall(_EXIT_CODE, text)
        was_killed = bool(codes) and (int(codes[0]) in _KILLED or int(codes[0]) < 0)
        yield from background.news_of(memory, handle, "skipped" if was_killed else outcome, output)
        if running:  # a script that has ended may leave a process running
            background.note_alias(memory, running[1], handle)
        return
    yield Result(id, outcome, output)
    if running:
        background.note_start(memory, running[1], id)
    elif text.startswith('{"answers"'):
        for question, answer in json.loads(text)["answers"].items():
            yield Message("user", strings_in(answer), "answer", question)
    elif text.startswith('{"status":{'):
        yield from _reports(text)


def _reports(text: str) -> Iterator[Event]:
    """The last words of the subagents that a wait or a notice calls completed."""
    for words in _values("completed", text):
        yield Note("report", words)


def _display(event: Json, memory: Json) -> Iterator[Event]:
    """Everything else is clearer in the records made for display."""
    match event["type"]:
        case "item_completed":
            yield from _item(event["item"], memory)
        case "user_message":
            yield from _typed(text_of(event["message"]), memory)
        case "agent_message":
            yield Message("model", text_of(event["message"]))
        case "patch_apply_end" if event.get("success"):
            yield from _edits(event["changes"])
        case "exec_command_end" if event["call_id"] in memory.get("background", {}).values():
            text = text_of(event.get("aggregated_output"))
            yield events.Nested(
                "", Result(event["call_id"], _exited(event["exit_code"], text), text)
            )
        case "task_started":
            memory["is_at_work"] = False
        case "thread_goal_updated":
            yield Message("user", event["goal"]["objective"], "goal")
        case "token_count":
            memory["limit_resets"] = _reset_of(event.get("rate_limits") or {})
            info = event["info"]
            tokens = int(info["last_token_usage"]["total_tokens"])
            yield events.Usage(tokens, int(info.get("model_context_window") or 0), compacts_at=0.9)
        case "task_complete" if event.get("error"):
            yield Message("api-error", strings_in(event["error"]))
            if re.search(_LIMITED, json.dumps(event["error"])):
                yield events.Limit(memory.get("limit_resets", 0))
        case "task_complete":
            yield Mark("turn-end")
        case "turn_aborted":
            yield Mark("stopped")
        case "thread_rolled_back":
            yield events.Rewind(int(event["num_turns"]))


def _reset_of(limits: Json) -> float:
    """When the last of the windows that are used up ends; 0 if none is."""
    windows = (limits.get(name) or {} for name in ("primary", "secondary"))
    used_up = (each for each in windows if (each.get("used_percent") or 0) >= 100)
    return max((float(each.get("resets_at") or 0) for each in used_up), default=0)


def _typed(text: str, memory: Json) -> Iterator[Event]:
    """An editor puts its context first. A second message within one turn steers it."""
    text = re.sub(r"(?s)\A.*?^## My request(?: for Codex)?:", "", text, flags=re.M)
    if text := typed_in(text):
        yield Message("user", text, "mid-turn" if memory.get("is_at_work") else "prompt")
        if "is_at_work" in memory:
            memory["is_at_work"] = True


def _item(item: Json, memory: Json) -> Iterator[Event]:
    match item["type"]:
        case "UserMessage":
            yield from _typed(text_of(item["content"]), memory)
        case "Plan":
            yield Note("proposal", item["text"])
        case "SubAgentActivity" if item["kind"] == "started":
            memory["subagents"] = [*memory.get("subagents", []), str(item["agent_thread_id"])][-10:]
        case "AgentMessage":
            yield Message("model", text_of(item["content"]))
        case "FileChange" if item.get("status") == "completed":
            yield from _edits(item["changes"])
        case "CommandExecution":
            text = text_of(item.get("aggregated_output"))
            outcome = _exited(item["exit_code"], text)
            command = _command(item["command"]) or "?"
            folder = _path_of(text_of(item.get("cwd")))
            yield events.CommandReport(str(item["id"]), outcome, text, command, folder)


def _path_of(url: str) -> str:
    path = url.removeprefix("file://")
    if "%" not in path:
        return path
    from urllib.parse import unquote  # too slow for the hook after each call

    return unquote(path)


def _edits(changes: Json) -> Iterator[Event]:
    for path, change in changes.items():
        if change["type"] != "delete":
            yield events.Edit(change.get("move_path") or path, change["type"] == "add")


def _call(id: Any, tool: Any, arguments: Any) -> Call:
    named = arguments if isinstance(arguments, dict) else {}
    command = ""
    is_script = tool == "exec"
    if tool in _SHELLS:
        command = _command(named.get("cmd") or named.get("command"))
    elif is_script and isinstance(arguments, str):
        command = "; ".join(_values("(?:cmd|command)", arguments))
        if not command and "tools.write_stdin(" in arguments:
            tool = "write_stdin"
    brief = text_of(named.get("message")) if str(tool).endswith("spawn_agent") else ""
    script = strings_in(arguments) if tool in ("apply_patch", "exec") else ""
    patched = files_in_patch(script)
    if patched and not command:
        tool = "apply_patch"
    asks = "\n".join(text_of(each.get("question")) for each in named.get("questions") or [])
    return Call(
        *(str(id or ""), str(tool), canonical(arguments), command, brief),
        target=", ".join(patched) or target_of(named),
        edits=() if is_script else patched,  # a script's are reported once they are made
        asks=asks,
        folder=text_of(named.get("workdir")),
    )


def _command(words: Any) -> str:
    if not isinstance(words, list):
        return text_of(words)
    return str(words[2]) if words[1:2] in (["-lc"], ["-c"]) else " ".join(map(str, words))


def _values(key: str, script: str) -> list[str]:
    """The strings that a script, or JSON, gives to a key."""
    literals = re.findall(rf"""(?s)(?<![\w\\])["']?{key}["']?\s*:\s*({_JS_STRING})""", script)
    return [_unquoted(literal) for literal in literals]


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return literal[1:-1]


def _outcome(text: str) -> Outcome:
    if re.match(r"aborted(?: by user|\s*$)", text):
        return "cancelled" if "by user" in text[:30] else "lost"
    if len(codes := re.findall(_EXIT_CODE, text)) == 1:
        return _ended(int(codes[0]), text)
    if "rejected by user" in text[:300].lower():
        return "refused"
    if re.match(r"Script failed|apply_patch verification failed|patch rejected", text):
        return "failed"
    return "running" if re.search(_STILL_RUNNING, text) else "returned"


def _exited(code: int, text: str) -> Outcome:
    """The same for a process of which the client reports. One that it ended itself has no code."""
    return _ended(code, text) if code >= 0 else "skipped"


def _ended(code: int, text: str) -> Outcome:
    if code == 0:
        return "ok"
    return "timeout" if re.search(_TIMED_OUT, text) else "failed"


def _output_in(text: str) -> str:
    """A command's own output, out of the report that wraps it."""
    text = re.split(r"\nOutput:(?:\n|\Z)", text, maxsplit=1)[-1].strip()
    text = re.sub(r"\AScript running.*", "", text)
    try:
        return text_of(json.loads(text)["output"])
    except (ValueError, LookupError, TypeError):
        return text


CLIENT = Codex()
