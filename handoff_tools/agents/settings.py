"""Our entries among the hooks in a client's settings. All clients share one JSON shape."""

import json
import os
import re
import shlex
from contextlib import suppress
from typing import Any

from handoff_tools.agents.client import Client, Json
from handoff_tools.errors import ContinuityError

PROGRAM = "continuity-hook"
_COMMAND = re.compile(rf'PATH="\$PATH":(.+) {PROGRAM} \w+(?: --user)? 2>/dev/null \|\| true')


def command(client: Client, folder: str, is_user: bool) -> str:
    """The shell command of a hook. Where we are not installed, it succeeds in silence.

    Gemini blocks every prompt when a hook's command is missing.
    """
    home = os.path.expanduser("~") + "/"
    place = shlex.quote(folder)
    if folder.startswith(home):  # the file may be committed, and a teammate's home differs
        place = '"$HOME"/' + shlex.quote(folder.removeprefix(home))
    scope = " --user" if is_user else ""
    return f'PATH="$PATH":{place} {PROGRAM} {client.name}{scope} 2>/dev/null || true'


def folder_in(command: str) -> str | None:
    """The folder that `command` was given; None if it is not as we wrote it."""
    with suppress(ValueError):
        if match := _COMMAND.fullmatch(command):
            return shlex.split(match[1])[0].replace("$HOME", os.path.expanduser("~"), 1)
    return None


def parse(text: str) -> Json:
    """The settings. Raises ValueError if we could not put them back whole."""
    settings = json.loads(text) if text.strip() else {}
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise ValueError("it is not an object whose `hooks` is an object")
    return dict(settings)


def commands(settings: Json, client: Client) -> dict[str, str]:
    """Our command for each event that has one."""
    return {
        event: hook["command"]
        for event, groups in settings.get("hooks", {}).items()
        for group in (groups if isinstance(groups, list) else [])
        for hook in _hooks_in(group)
        if _is_ours(hook, client)
    }


def without_hooks(settings: Json, client: Client) -> Json:
    """The settings with none of our entries, and no container that held only those."""
    ours = commands(settings, client)
    for event, old in ours.items():
        if not _COMMAND.fullmatch(old) and re.search(r"[;&|\n]", old):
            raise ContinuityError(
                f"Our {event} hook for {client.title} has been edited to run more, so nothing was "
                "changed. Give your own command an entry of its own, then run again."
            )
    hooks = dict(settings.get("hooks", {}))
    for event in ours:
        groups = []
        for group in hooks[event]:
            others = [hook for hook in _hooks_in(group) if not _is_ours(hook, client)]
            if others == _hooks_in(group):
                groups.append(group)
            elif others:
                groups.append(group | {"hooks": others})
        hooks[event] = groups
    hooks = {event: groups for event, groups in hooks.items() if groups or event not in ours}
    if ours and not hooks:
        return {key: value for key, value in settings.items() if key != "hooks"}
    return settings | {"hooks": hooks} if ours else settings


def with_hooks(settings: Json, client: Client, command: str) -> Json:
    """The settings with exactly one entry of ours for each event."""
    if commands(settings, client) == dict.fromkeys(client.moments, command):
        return settings  # Codex would ask for a new review after any change
    hooks = dict(without_hooks(settings, client).get("hooks", {}))
    for event, moment in client.moments.items():
        if not isinstance(groups := hooks.get(event, []), list):
            raise ValueError(f"`hooks.{event}` is not a list")
        # No matcher: Gemini's never match on session events.
        entry = {"type": "command", "command": command, "timeout": client.timeout(moment)}
        hooks[event] = [*groups, {"hooks": [entry]}]
    return settings | {"hooks": hooks}


def dump(settings: Json, like: str) -> str:
    """The settings as text, with the indent and line ends of the text that they came from."""
    indent = re.search(r"(?m)^[ \t]+", like)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _hooks_in(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: Any, client: Client) -> bool:
    return isinstance(hook, dict) and f"{PROGRAM} {client.name}" in str(hook.get("command"))
