"""What a program has to say of itself to call our hook."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, get_args

from handoff_tools.clients.base.hook_event import (
    BriefingMemory,
    EventKind,
    HookEvent,
    HookReply,
    Source,
)
from handoff_tools.sessions.events import Event, ToolUse
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum

if TYPE_CHECKING:
    from handoff_tools.clients.base.client import Transcript


class Caller:
    """This is all of a guest, which runs a client's hooks and whose sessions we do not read."""

    name: str  # of its package
    title: str
    folder_variable = ""  # names the session's first folder, where a hook's `cwd` does not
    event_kinds: ClassVar[dict[str, EventKind]]  # by hook event
    turn_key = ""  # of a payload: it changes with each prompt
    briefs_at: EventKind = "start"  # the first kind at which context reaches the model
    has_short_exit_timeout = False  # it allows too little time to write a handoff

    def sent(self, payload: Json) -> bool:
        """Whether a payload that reached another client's hook is in fact from this one."""
        return False

    def parse(self, payload: Json) -> HookEvent:
        """A hook's payload, in the shape that most clients share. Only clients read a payload."""
        name = str(payload.get("hook_event_name") or "")
        event = HookEvent(
            name=name,
            kind=self.event_kinds.get(name),
            fingerprint=checksum(json.dumps(payload)),
            session_id=str(payload.get("session_id") or ""),
            folder=str(payload.get("cwd") or "."),
            transcript_path=str(payload.get("transcript_path") or ""),
            turn=str(payload.get(self.turn_key) or ""),
            is_manual=payload.get("trigger") == "manual",
            is_subagents=bool(payload.get("agent_id")),
        )
        if payload.get("source") in get_args(Source):
            event.source = payload["source"]
        names_a_call = event.kind in ("command", "tool") and "tool_name" in payload
        if names_a_call and (tool_use := self.tool_use(payload)):
            event.edits = tool_use.call.edits
            event.tool_use = tool_use if event.kind == "tool" else None
        if event.kind == "command" and not event.edits:
            event.command = _command_in(payload.get("tool_input"))
        return event

    def tool_use(self, payload: Json) -> ToolUse | None:
        """The call that a hook reports, if we know its tools."""
        return None

    def transcript_of(self, event: HookEvent) -> "Transcript | None":
        """The transcript of a hook's session, once the client has written it."""
        return None

    def recent_events(self, event: HookEvent, thorough: bool = False) -> list[Event]:
        """The latest events of a hook's session, at a cost that does not grow with it."""
        return []

    def compacts(self, event: HookEvent, memory: BriefingMemory, tokens: Callable[[], int]) -> bool:
        """Whether its `compact` event means a compaction this time."""
        return True

    def briefing_due(self, event: HookEvent, memory: BriefingMemory) -> Source | None:
        """Why a briefing is due at this event, if one is."""
        return event.source if event.kind == "start" else None

    def render(self, event: HookEvent, reply: HookReply) -> str:
        """A hook's output. Codex refuses any other key."""
        context = {"hookEventName": event.name, "additionalContext": "\n".join(reply.context)}
        output: Json = {"hookSpecificOutput": context} if reply.context else {}
        if reply.notice:
            output["systemMessage"] = reply.shown
        return json.dumps(output)


def _command_in(arguments: Any) -> str:
    """The shell line that a tool is about to run; empty for any other tool."""
    if not isinstance(arguments, dict):
        return ""
    line = arguments.get("command") or arguments.get("cmd") or ""
    if isinstance(line, list):  # either a program's words, or a shell and its script
        return f"{' '.join(map(str, line))}\n{line[-1]}"
    return str(line)
