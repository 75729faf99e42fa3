"""opencode's tool calls, in either version. Version 2 has renamed some tools and keys."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_tools.sessions import events
from handoff_tools.sessions.content import canonical, files_in_patch, target_of, text_of
from handoff_tools.sessions.events import ADVICE_PREFIX, Call, Event, Message, Result
from handoff_tools.system.files import Json
from handoff_tools.system.text import strings_in

_SHELLS = "bash", "shell"
_SUBAGENTS = "task", "subagent"
_EDITORS = "write", "edit"
_PATCHERS = "apply_patch", "patch"
_NEVER_RAN = r"This non-interactive run cannot ask"
_AROUND_REPORT = r"\Atask_id: .*|</?task_result>|</?subagent\b[^>]*>"


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """A call, from the database or from our plugin."""
    named = arguments if isinstance(arguments, dict) else {}
    command = text_of(named.get("command")) if tool in _SHELLS else ""
    brief = text_of(named.get("prompt")) if tool in _SUBAGENTS else ""
    questions = named.get("questions") if tool == "question" else None
    asks = "\n".join(text_of(each.get("question")) for each in questions or [])
    folder = text_of(named.get("workdir"))
    target = ", ".join(files_in_patch(text_of(named.get("patchText")))) or target_of(named)
    return Call(str(id), str(tool), canonical(arguments), command, brief, target, (), asks, folder)


def files_named_by(call: Call, arguments: Any) -> tuple[str, ...]:
    """Those that a call is to write. A stored call tells instead which it has written."""
    if call.tool in _PATCHERS:
        return files_in_patch(strings_in(arguments))
    return (call.target,) if call.tool in _EDITORS and call.target else ()


def result_of(call: Call, state: Json) -> Result:
    """A command that fails, times out or is stopped still counts as completed."""
    if error := error_in(state):
        if re.match(r"The user (?:rejected|dismissed|declined)", error):
            return Result(call.id, "refused", error.partition("feedback: ")[2])
        if re.match(_NEVER_RAN, error):
            return Result(call.id, "skipped", error)
        is_stopped = re.search(r"execution (?:aborted|interrupted)|\ACommand cancelled", error)
        return Result(call.id, "cancelled" if is_stopped else "failed", error)
    text = text_of(state.get("output") or state.get("content")).partition(f"\n{ADVICE_PREFIX}")[0]
    text = report_in(text) if call.brief else re.sub(r"\s*Exited with code \d+\s*\Z", "", text)
    metadata = state.get("metadata") or {}
    if metadata.get("status") == "running":
        return Result(call.id, "running", "")
    exit_code = metadata.get("exit", 0) if call.command else 0
    if metadata.get("timeout") or (exit_code is None and "exceeding timeout" in text[-1000:]):
        return Result(call.id, "timeout", text)
    if exit_code is None:
        return Result(call.id, "cancelled", text)
    return Result(call.id, "ok" if exit_code == 0 else "failed", text)


def error_in(state: Json) -> str:
    """Why a call has failed outright; empty if it has not."""
    error = state.get("error")
    return text_of(error.get("message") if isinstance(error, dict) else error)


def report_in(text: str) -> str:
    """A subagent's words, without the client's frame."""
    return re.sub(_AROUND_REPORT, "", text).strip()


def ended(call: Call, state: Json) -> Iterator[Event]:
    """A stored call's result, and what the call has brought about."""
    yield (result := result_of(call, state))
    if result.outcome != "ok":
        return
    metadata = state.get("metadata") or {}
    if call.tool in _EDITORS and call.target:
        is_new = metadata.get("exists") is False or result.text.startswith("Created file")
        yield events.Edit(call.target, is_new)
    elif call.tool in _PATCHERS:
        for file in metadata.get("files") or []:
            if path := text_of(file.get("filePath") or file.get("file")):
                yield events.Edit(path, file.get("type") == "add" or file.get("status") == "added")
    elif call.tool == "todowrite":
        todos = state["input"]["todos"]
        yield events.Todos([(text_of(t["content"]), text_of(t["status"])) for t in todos])
    elif call.asks:
        answers = metadata.get("answers") or []
        for question, answer in zip(call.asks.split("\n"), answers, strict=False):
            yield Message("user", strings_in(answer), "answer", question)
