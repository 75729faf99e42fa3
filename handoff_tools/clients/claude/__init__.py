"""Claude Code, from version 2.0."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any, ClassVar

from handoff_tools.clients.claude import reader
from handoff_tools.clients.client import Moment, Transcript
from handoff_tools.clients.jsonl import JsonlClient
from handoff_tools.project.files import Json, read_json
from handoff_tools.sessions.content import strings_in, text_of
from handoff_tools.sessions.events import Call, Event, Result
from handoff_tools.sessions.guidance import ToolUse


class Claude(JsonlClient):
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

    def patterns(self, root: str) -> list[str]:
        # The client counts UTF-16 units, so a character beyond them becomes two dashes.
        slug = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", root)
        return [f"projects/{slug[:200]}*/*.jsonl"]

    def recognises(self, record: Json) -> bool:
        return "parentUuid" in record or ("sessionId" in record and "type" in record)

    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        return reader.read(record, memory)

    def is_gone(self, session_id: str) -> bool:
        from glob import escape, iglob

        processes = map(read_json, iglob(f"{escape(self.home())}/sessions/*.json"))
        pids = [each.get("pid") for each in processes if each.get("sessionId") == session_id]
        return bool(pids) and not any(map(_may_be_alive, pids))

    def repaired(self, transcript: Transcript) -> Iterator[bytes]:
        yield from import_module(f"{__name__}.relink").repaired_lines(self, transcript.path)

    def resume_advice(self, copy: str) -> str:
        import shlex

        command = shlex.join(["claude", "--resume", copy, "--fork-session"])
        rename = "" if copy.endswith(".jsonl") else " (first rename it to end in .jsonl)"
        return f"Resume from it, in the project's folder: {command}{rename}"

    def tool_use(self, payload: Json) -> ToolUse:
        id, response = payload.get("tool_use_id"), payload.get("tool_response")
        call = reader.call_of(id, payload["tool_name"], payload.get("tool_input"))
        if payload.get("is_interrupt"):
            result = Result(call.id, "cancelled", "")
        elif response is None and "error" not in payload:
            result = Result(call.id, "lost", "")
        else:
            text = text_of(payload["error"]) if "error" in payload else _shown(call, response)
            result = Result(call.id, reader.outcome_of(text, "error" in payload), text)
        window = int((payload.get("context_window") or {}).get("context_window_size") or 0)
        return ToolUse(call, result, str(payload.get("agent_id") or ""), window)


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
        if is_media or call.tool in reader.EDITORS or response.get("persistedOutputPath"):
            return ""
        if call.brief:
            return text_of(response.get("content"))
    return text_of(response) if isinstance(response, list) else strings_in(response)


CLIENT = Claude()
