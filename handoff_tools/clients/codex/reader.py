"""What each row of a Codex transcript means."""

import json
import re
from collections.abc import Iterator

from handoff_tools.clients.base import background
from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.clients.codex import calls
from handoff_tools.sessions import events
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import (
    Event,
    Mark,
    Message,
    Note,
    Result,
)
from handoff_tools.system.files import Json
from handoff_tools.system.text import strings_in

_POLLED = r"""(?:session|cell)_id\W{1,5}(\w+)"""
_POLLING_TOOLS = "write_stdin", "wait"
_KILLED = 130, 137, 143  # exit codes
_LIMITED = r'"usage_limit_exceeded"|"http_status_code": 429'


def read(record: Json, memory: Json) -> Iterator[Event]:
    """The events of one row."""
    if _is_imported(record["payload"], memory):
        return
    kind = record["type"]
    payload = record["payload"]
    if kind == "session_meta":
        yield _start(payload)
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
    elif kind not in ("world_state", "token_usage_record"):
        yield Mark("unknown")


def _start(meta: Json) -> events.Start:
    """A thread that another has opened for the user is no subagent, despite its `thread_source`."""
    source = meta.get("source")
    depths = re.findall(r'"depth": (\d+)', json.dumps(source))
    depth = int(depths[0]) if depths else int("subagent" in str(source))
    id = text_of(meta.get("id"))
    base = (meta.get("history_base") or {}).get("thread_id")
    parent = text_of(meta.get("forked_from_id") or base)
    return events.Start(
        id, text_of(meta.get("cwd")), depth, source == "exec", "" if parent == id else parent
    )


def _is_imported(payload: Json, memory: Json) -> bool:
    """Whether a row is of a copied turn, which would pass for new work at the time of the copy."""
    kind = payload.get("type")
    if kind == "task_started" and text_of(payload.get("turn_id")).startswith("external-import-"):
        memory["imported"] = True
    is_imported = "imported" in memory
    if kind == "task_complete":
        memory.pop("imported", None)
    return is_imported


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
        call = calls.call_of(item["call_id"], item.get("name", "local_shell"), arguments)
        yield call
        if call.tool in _POLLING_TOOLS and (handle := re.search(_POLLED, str(written))):
            background.note_poll(memory, call.id, handle[1])
        if call.tool == "update_plan" or "tools.update_plan(" in call.input:
            steps = calls.values_of("step", written)
            statuses = calls.values_of("status", written)
            yield events.Todos(list(zip(steps, statuses, strict=True)))
    elif item["type"] in ("function_call_output", "custom_tool_call_output"):
        yield from _output(str(item["call_id"]), text_of(item["output"]), memory)
    elif item["type"] == "message" and item["role"] == "user":
        text = text_of(item["content"])
        if text.startswith("<subagent_notification"):
            yield from _reports(text)


def _output(id: str, text: str, memory: Json) -> Iterator[Event]:
    """A poll's result is that of the call that it asks about."""
    outcome = calls.outcome_of(text)
    output = "" if outcome == "refused" else calls.output_in(text)
    running = re.search(calls.STILL_RUNNING, text) if outcome == "running" else None
    handle = background.polled_by(memory, id)
    if handle and outcome not in ("lost", "cancelled"):
        yield Result(id, "returned", output)
        codes = re.findall(calls.EXIT_CODE, text)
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
    for words in calls.values_of("completed", text):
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
                "", Result(event["call_id"], calls.outcome_of_exit(event["exit_code"], text), text)
            )
        case "task_started":
            memory["is_at_work"] = False
        case "thread_goal_updated":
            yield Message("user", text_of(event["goal"]["objective"]), "goal")
        case "token_count":
            memory["limit_resets"] = _reset_of(event.get("rate_limits") or {})
            if info := event.get("info"):
                tokens = int(info["last_token_usage"]["total_tokens"])
                yield events.Usage(tokens, int(info.get("model_context_window") or 0), 0.9)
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
    if text.lstrip().startswith("<heartbeat>"):
        yield Note("scheduled", _inside("instructions", text))
    elif text.lstrip().startswith("<codex_delegation>"):
        yield Note("report", _inside("input", text))
    text = re.sub(r"(?s)\A.*?^## My request(?: for Codex)?:", "", text, flags=re.M)
    if text := typed_in(text):
        yield Message("user", text, "mid-turn" if memory.get("is_at_work") else "prompt")
        if "is_at_work" in memory:
            memory["is_at_work"] = True


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip() or text


def _item(item: Json, memory: Json) -> Iterator[Event]:
    match item["type"]:
        case "UserMessage":
            yield from _typed(text_of(item["content"]), memory)
        case "Plan":
            yield Note("proposal", text_of(item["text"]))
        case "SubAgentActivity" if item["kind"] == "started":
            memory["subagents"] = [*memory.get("subagents", []), str(item["agent_thread_id"])][-10:]
        case "AgentMessage":
            yield Message("model", text_of(item["content"]))
        case "FileChange" if item.get("status") == "completed":
            yield from _edits(item["changes"])
        case "CommandExecution":
            text = text_of(item.get("aggregated_output"))
            outcome = calls.outcome_of_exit(item["exit_code"], text)
            command = calls.command_in(item["command"]) or "?"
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
            yield events.Edit(text_of(change.get("move_path")) or path, change["type"] == "add")
