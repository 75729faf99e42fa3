"""Our entries among the hooks in a settings file, in the JSON shape that most clients share."""

import json
import re
from collections.abc import Sequence
from typing import Any

from handoff_tools.system import json_text
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json

PROGRAM = "continuity-hook"
COMMAND = rf'PATH="\$PATH":(.+) {PROGRAM} \w+(?: --user)? 2>/dev/null \|\| true'


class HookFile:
    """Text in, text out. Methods raise ValueError for text that is not such settings.

    `had` is what `containers` gave before our first install. Those stay, even when emptied.
    """

    is_shared = True  # with the user's own settings
    _FRAME = "{}\n"  # a file with nothing in it

    def __init__(self, client: str, timeouts: dict[str, int]) -> None:
        self._client = client
        self._timeouts = timeouts  # by event

    def commands(self, text: str) -> dict[str, str]:
        """Our command for each event that has one."""
        return {path[1]: hook["command"] for path, hook in self._ours(text)}

    def containers(self, text: str) -> list[str]:
        """The objects and lists that our entries would go into, as far as they exist."""
        settings = parse_settings(text)
        found = ["{}"] if text.strip() else []
        if "hooks" in settings:
            found += ["hooks", *settings["hooks"]]
        return found

    def with_hooks(self, text: str, command: str, had: Sequence[str] = ()) -> str:
        """The text with exactly one entry of ours for each event."""
        if self.commands(text) == dict.fromkeys(self._timeouts, command):
            return text  # Codex would ask for a new review after any change
        text = others if (others := self.without_hooks(text, had)).strip() else self._FRAME
        for event, timeout in self._timeouts.items():
            text = json_text.append(text, ["hooks", event], self._entry(command, timeout))
        return text

    def without_hooks(self, text: str, had: Sequence[str] = ()) -> str:
        """The text with none of our entries; empty if it held nothing else."""
        if not (ours := self._ours(text)):
            return text
        for path, hook in reversed(ours):
            if not re.fullmatch(COMMAND, hook["command"]) and re.search(
                r"[;&|\n]", hook["command"]
            ):
                raise ContinuityError(
                    f"Our {path[1]} hook for {self._client} has been edited to run more, so "
                    "nothing was changed. Give your command an entry of its own, then run again."
                )
            text = json_text.remove(text, _widest(parse_settings(text), path, had))
        is_empty = text.split() == self._FRAME.split()
        return "" if is_empty and "{}" not in had else text

    def _entry(self, command: str, timeout: int) -> Json:
        # No matcher: Gemini's never match on session events.
        return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def _hooks_in(self, entry: Any) -> list[tuple[list[Any], Any]]:
        """The hooks in one of an event's entries, each with the way to it."""
        hooks = entry.get("hooks") if isinstance(entry, dict) else None
        return [(["hooks", n], h) for n, h in enumerate(hooks if isinstance(hooks, list) else [])]

    def _ours(self, text: str) -> list[tuple[list[Any], Json]]:
        """Each entry of ours, with the keys and positions that lead to it."""
        return [
            (["hooks", event, group_number, *way], hook)
            for event, groups in parse_settings(text).get("hooks", {}).items()
            for group_number, group in enumerate(groups if isinstance(groups, list) else [])
            for way, hook in self._hooks_in(group)
            if isinstance(hook, dict) and f"{PROGRAM} {self._client}" in str(hook.get("command"))
        ]


class FlatHookFile(HookFile):
    """Copilot's shape: one of a folder of files, with a version, and hooks that are not grouped."""

    is_shared = False
    _FRAME = '{\n  "version": 1\n}\n'

    def _entry(self, command: str, timeout: int) -> Json:
        return {"type": "command", "command": command, "timeoutSec": timeout}

    def _hooks_in(self, entry: Any) -> list[tuple[list[Any], Any]]:
        return [([], entry)]


def parse_settings(text: str) -> Json:
    """The settings in a text, which may hold comments."""
    settings = json.loads(json_text.without_comments(text)) if text.strip() else {}
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise ValueError("it is not an object whose `hooks` is an object")
    return settings


def _widest(settings: Json, path: list[Any], had: Sequence[str]) -> list[Any]:
    """The outermost container that holds nothing but this entry."""
    events = settings["hooks"]
    groups = events[path[1]]
    if path[3:] and len(groups[path[2]]["hooks"]) > 1:
        return path
    if len(groups) > 1 or path[1] in had:
        return path[:3]
    return path[:2] if len(events) > 1 or "hooks" in had else path[:1]
