"""What each row of a Copilot CLI transcript means."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_tools.clients.base import background
from handoff_tools.clients.base.machine_text import typed_in
from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, files_in_patch, target_of, text_of
from handoff_tools.sessions.events import (
    Call,
    Event,
    Mark,
    Message,
    Result,
)
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum, strings_in

_ENDED = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>"
_SHELLS = "bash", "Bash", "powershell", "PowerShell"
_POLLING_TOOL = r"(?:read|write|stop)_(?:bash|powershell)"
# How the kinds of events begin that we know, and may pass over.
_SILENT = "session.", "hook.", "system.", "permission.", "skill.", "assistant.turn_", "user.message"
_RUNNING = r"<[^<>\n]{0,40}?(?:shellId|sessionId): ([\w-]+)[^<>\n]*>\s*\Z"


def read(record: Json, memory: Json) -> Iterator[Event]:
    """The events of one row."""
    parent = text_of(record["data"].get("parentToolCallId"))
    for event in _events(record["type"], record["data"], memory):
        if not (parent or record.get("agentId")) or isinstance(event, events.Edit):
            yield event
        elif isinstance(event, Call | Result):  # a subagent's words are not the session's
            yield events.Nested(parent, event)


def _events(kind: str, data: Json, memory: Json) -> Iterator[Event]:
    match kind:
        case "session.start":
            context = data.get("context") or {}
            yield events.Start(text_of(data["sessionId"]), text_of(context.get("cwd")))
            yield events.Place(branch=text_of(context.get("branch")))
        case "user.message" if data.get("source") in (None, "user"):  # else a skill's or its own
            is_steering = data.get("delivery") == "steering"
            if text := typed_in(text_of(data["content"])):
                yield Message("user", text, "mid-turn" if is_steering else "prompt")
        case "user.message" if text_of(data["source"]).startswith("schedule"):
            prompt = re.sub(r"\A\[Scheduled prompt.*\n", "", text_of(data["content"]))
            yield events.Note("scheduled", prompt)
        case "assistant.message":
            if text := text_of(data["content"]):
                yield Message("model", text)
            if not data.get("toolRequests"):  # `assistant.turn_end` follows every request
                yield Mark("turn-end")
        case "tool.execution_start":
            yield (call := call_of(data["toolCallId"], data["toolName"], data.get("arguments")))
            if call.asks:
                memory["question"] = checksum(call.id), call.asks
            if re.fullmatch(_POLLING_TOOL, call.tool):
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
            yield failure_of(str(data["toolCallId"]), text)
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
        case "session.task_complete" if data.get("success") is not False:  # autopilot's last word
            if summary := text_of(data.get("summary")):
                yield Message("model", summary)
            yield Mark("turn-end")
        case "abort":
            yield Mark("stopped")
        case "session.shutdown":
            yield Mark("exit")
        case _ if not kind.startswith(_SILENT):
            yield Mark("unknown")


def _success(id: str, text: str, memory: Json) -> Iterator[Event]:
    """A poll's result is that of the command that it asks about."""
    result = result_of(id, text)
    if shell := background.polled_by(memory, id):
        yield Result(id, "ok", text)
        was_stopped = text.rstrip().endswith(" stopped>")
        outcome = "skipped" if was_stopped else result.outcome
        yield from background.news_of(memory, shell, outcome, result.text)
        return
    yield result
    if result.outcome == "running" and (handle := re.search(_RUNNING, text)):
        background.note_start(memory, handle[1], id)
    asking, question = memory.get("question", (None, ""))
    if checksum(id) == asking and text.startswith(("User responded: ", "User selected: ")):
        yield Message("user", text.partition(": ")[2], "answer", question)


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """Hooks give a tool the name that it has in Claude Code, and transcripts its own."""
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool in _SHELLS else ""
    brief = text_of(named.get("prompt")) if tool in ("task", "Task", "Agent") else ""
    asks = _question(named) if tool in ("ask_user", "AskUserQuestion") else ""
    edits = files_in_patch(strings_in(arguments)) if tool == "apply_patch" else ()
    target = ", ".join(edits) or target_of(named)
    if tool in ("create", "edit", "Write", "Edit") and target:
        edits = (target,)
    return Call(str(id), str(tool), canonical(arguments), command, brief, target, edits, asks)


def _question(arguments: Json) -> str:
    """A question with its choices, which newer versions give as a form's schema."""
    fields = (arguments.get("requestedSchema") or {}).get("properties") or {}
    choices = [arguments.get("choices"), *(each.get("enum") for each in fields.values())]
    listed = "; ".join(" / ".join(map(str, each)) for each in choices if each)
    question = text_of(arguments.get("message") or arguments.get("question"))
    return f"{question} ({listed})" if listed else question


def result_of(id: str, text: str) -> Result:
    """A command that fails is still a success to the client. Its last line tells."""
    if ends := list(re.finditer(rf"(?m){_ENDED}$", text)):
        outcome: events.Outcome = "failed" if int(ends[-1][1]) else "ok"
        return Result(id, outcome, text[: ends[-1].start()].strip())
    if notice := re.search(r"<[^<>\n]{0,80}(?:still running|started in background)", text):
        return Result(id, "running", text[: notice.start()])
    return Result(id, "ok", text)


def failure_of(id: str, text: str) -> Result:
    """The result of a call that the client itself counts as failed."""
    if re.match(r"(?i)the user rejected", text):
        return Result(id, "refused", "")
    was_cut_off = re.search(r"(?i)\b(?:was|been) interrupted", text[:200])
    return Result(id, "lost" if was_cut_off else "failed", text)
