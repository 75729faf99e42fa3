"""The plugin that stands in for command hooks. The whole file is ours: see `plugin.js`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from handoff_tools.clients.base import generated
from handoff_tools.clients.base.hook_settings import HookFile
from handoff_tools.system.errors import ContinuityError

_COMMENT = "// {}\n"


class Plugin(HookFile):
    """One line of it is JSON, and says what to run at each event."""

    is_shared = False

    def commands(self, text: str) -> dict[str, str]:
        line = re.search(r"(?m)^const HOOKS = (\{.*\})\s*$", text)
        hooks = json.loads(line[1]) if line else {}
        return {e: str(hook.get("command")) for e, hook in hooks.items() if isinstance(hook, dict)}

    def containers(self, text: str) -> list[str]:
        return []

    def with_hooks(self, text: str, command: str, had: Sequence[str] = ()) -> str:
        self.without_hooks(text)
        hooks = {e: {"command": command, "timeout": limit} for e, limit in self._timeouts.items()}
        code = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        code = code.replace("const HOOKS = {}", f"const HOOKS = {json.dumps(hooks)}")
        return generated.notice_for(code, _COMMENT) + code

    def without_hooks(self, text: str, had: Sequence[str] = ()) -> str:
        if text and not generated.is_unedited(text.replace("\r\n", "\n"), _COMMENT):
            raise ContinuityError(
                "opencode's plugins/continuity.js has been edited, or is not ours, so it was not "
                "changed. Move it away, then run again."
            )
        return ""
