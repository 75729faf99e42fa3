"""VS Code's Copilot, a guest: it runs Copilot CLI's hooks. Built from its documentation."""

import json
import os
import re
from typing import ClassVar

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import EventKind, HookEvent, HookReply
from handoff_tools.system.files import Json

_OTHERS_TRANSCRIPT = r"/events\.jsonl$|/projects/[^/]+/[^/]+$"  # Copilot CLI's, Claude Code's


class VsCode(Caller):
    """Its payloads look like Copilot CLI's, but it takes Claude Code's replies."""

    name = "vscode"
    title = "VS Code"
    event_kinds: ClassVar[dict[str, EventKind]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "command",
        "Stop": "stop",
        "PreCompact": "compact",
    }

    def sent(self, payload: Json) -> bool:
        """Copilot CLI sets its variable, names only its own file, and starts with a prompt."""
        if "COPILOT_PROJECT_DIR" in os.environ:
            return False
        if path := str(payload.get("transcript_path") or ""):
            return not re.search(_OTHERS_TRANSCRIPT, path)
        return payload.get("source") == "new" and "initial_prompt" not in payload

    def render(self, event: HookEvent, reply: HookReply) -> str:
        """Its second harness is Copilot CLI's own, so the context is there under that key too."""
        context = {"additionalContext": "\n".join(reply.context)} if reply.context else {}
        return json.dumps(json.loads(super().render(event, reply)) | context)


CLIENT = VsCode()
