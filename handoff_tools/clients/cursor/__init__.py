"""Cursor, a guest: it runs the hooks in Claude Code's settings. Built from its documentation."""

import json
from typing import ClassVar

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import EventKind, HookEvent, HookReply
from handoff_tools.system.files import Json


class CursorEditor(Caller):
    """Its payloads are its own, and name the workspace in the place of a folder."""

    name = "cursor"
    title = "Cursor"
    event_kinds: ClassVar[dict[str, EventKind]] = {"sessionStart": "start"}

    def sent(self, payload: Json) -> bool:
        return "cursor_version" in payload

    def parse(self, payload: Json) -> HookEvent:
        event = super().parse(payload)
        event.session_id = str(payload.get("conversation_id") or event.session_id)
        if roots := payload.get("workspace_roots"):
            event.folder = str(roots[0])
        else:  # the editor sends such a start when it opens, before there is any conversation
            event.kind = None
        return event

    def render(self, event: HookEvent, reply: HookReply) -> str:
        """It has no way to show the person a line."""
        return json.dumps({"additional_context": "\n".join(reply.context)})


CLIENT = CursorEditor()
