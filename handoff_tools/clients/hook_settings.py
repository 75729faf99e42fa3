"""Our entries among the hooks in a settings file, in the JSON shape that most clients share."""

import json
import re
from typing import Any

from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.files import Json

PROGRAM = "continuity-hook"
COMMAND = rf'PATH="\$PATH":(.+) {PROGRAM} \w+(?: --user)? 2>/dev/null \|\| true'


class HookFile:
    """Text in, text out. Methods raise ValueError for text that could not be put back whole."""

    def __init__(self, client: str, timeouts: dict[str, int]) -> None:
        self._client, self._timeouts = client, timeouts  # by event

    def commands(self, text: str) -> dict[str, str]:
        """Our command for each event that has one."""
        return {
            event: hook["command"]
            for event, groups in _parse(text).get("hooks", {}).items()
            for group in (groups if isinstance(groups, list) else [])
            for hook in _hooks_in(group)
            if self._is_ours(hook)
        }

    def with_hooks(self, text: str, command: str) -> str:
        """The text with exactly one entry of ours for each event."""
        if self.commands(text) == dict.fromkeys(self._timeouts, command):
            return text  # Codex would ask for a new review after any change
        hooks = self._others(text)
        for event, timeout in self._timeouts.items():
            if not isinstance(groups := hooks.get(event, []), list):
                raise ValueError(f"`hooks.{event}` is not a list")
            # No matcher: Gemini's never match on session events.
            entry = {"type": "command", "command": command, "timeout": timeout}
            hooks[event] = [*groups, {"hooks": [entry]}]
        return _dump(_parse(text) | {"hooks": hooks}, text)

    def without_hooks(self, text: str) -> str:
        """The text with none of our entries; empty if it held nothing else."""
        if not self.commands(text):
            return text
        settings = _parse(text) | {"hooks": self._others(text)}
        if not settings["hooks"]:
            del settings["hooks"]
        return _dump(settings, text) if settings else ""

    def _others(self, text: str) -> Json:
        """The user's own hooks, with no container that held only ours."""
        hooks = dict(_parse(text).get("hooks", {}))
        for event, command in self.commands(text).items():
            if not re.fullmatch(COMMAND, command) and re.search(r"[;&|\n]", command):
                raise ContinuityError(
                    f"Our {event} hook for {self._client} has been edited to run more, so nothing "
                    "was changed. Give your own command an entry of its own, then run again."
                )
            groups = []
            for group in hooks[event]:
                others = [hook for hook in _hooks_in(group) if not self._is_ours(hook)]
                if others == _hooks_in(group):
                    groups.append(group)
                elif others:
                    groups.append(group | {"hooks": others})
            hooks[event] = groups
            if not groups:
                del hooks[event]
        return hooks

    def _is_ours(self, hook: Any) -> bool:
        return isinstance(hook, dict) and f"{PROGRAM} {self._client}" in str(hook.get("command"))


def _parse(text: str) -> Json:
    settings = json.loads(text.removeprefix("\ufeff")) if text.strip() else {}
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise ValueError("it is not an object whose `hooks` is an object")
    return settings


def _dump(settings: Json, like: str) -> str:
    """The settings as text, with the indent and line ends of the text that they came from."""
    indent = re.search(r"(?m)^[ \t]+", like)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _hooks_in(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []
