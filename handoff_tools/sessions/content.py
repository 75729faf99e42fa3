"""The text inside the JSON that clients and providers exchange."""

import json
import re
from typing import Any

_TARGETS = """file_path filePath notebook_path pattern path dir_path url query skill title
    description""".split()


def text_of(content: Any) -> str:
    """The visible words in a string, a block or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return "" if content.get("thought") else text_of(content.get("text"))
    return content if isinstance(content, str) else ""


def target_of(arguments: Any) -> str:
    """What a call works on, by the names that tools commonly give to that."""
    named = arguments if isinstance(arguments, dict) else {}
    target = next((named[key] for key in _TARGETS if isinstance(named.get(key), str)), "")
    place = text_of(named.get("path") or named.get("dir_path"))
    return f"{target} in {place}" if place and target == named.get("pattern") else target


def files_in_patch(text: str) -> tuple[str, ...]:
    """Those that an `apply_patch` adds or changes, be it plain or quoted in a script."""
    return tuple(re.findall(r"\*\*\* (?:Add|Update) File: ([^\n\\]+)", text))


def canonical(arguments: Any) -> str:
    """A call's arguments, comparable with another's. A description changes nothing it does."""
    if isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if key != "description"}
    return json.dumps(arguments, sort_keys=True, default=str)
