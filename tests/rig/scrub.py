"""Make captured records fit to publish: neutral paths, no built-in prompt or tool text."""

from __future__ import annotations

import hashlib
import json
import platform
import re
from typing import Any

from drive import PROBE, Rig

PLACEHOLDER = "[built-in text removed]"
# Subtrees that hold only the client's own prompts and tool definitions.
BUILT_IN_KEYS = {
    "shape",
    "rendered",
    "base_instructions",
    "developer_instructions",
    "state",
    "tools",
}
BUILT_IN_TYPES = {
    "prompt_snapshot",
    "skill_listing",
    "agent_listing_delta",
    "api-request-blob",
    "deferred_tools_record",
    "remote_session_change",
    "session_context",
}
BUILT_IN_TEXT = ("<session_context>", "<environment_context>")


def _shorten(value: Any, built_in: bool = False) -> Any:
    if isinstance(value, str):
        if (built_in and len(value) > 100) or value.startswith(BUILT_IN_TEXT):
            tag = re.match(r"<([\w -]+)>", value)  # readers tell these messages apart by the tag
            return f"{tag[0]}{PLACEHOLDER}</{tag[1]}>" if tag else PLACEHOLDER
        return value
    if isinstance(value, list):
        return [_shorten(item, built_in) for item in value]
    if not isinstance(value, dict):
        return value
    if built_in and ("input_schema" in value or "parameters" in value or "format" in value):
        return {"name": value.get("name"), "description": PLACEHOLDER}
    built_in = (
        built_in
        or str(value.get("type")) in BUILT_IN_TYPES
        or value.get("role") in ("developer", "system")
    )
    if value.get("status") == "scheduled":  # Gemini stores the tool's manual until it has run
        value = value | {"description": PLACEHOLDER}
    return {key: _shorten(item, built_in or key in BUILT_IN_KEYS) for key, item in value.items()}


def neutral(rig: Rig, text: str) -> str:
    """The text as if the project were /home/user/project."""
    old, new = str(rig.project), "/home/user/project"
    for before, after in [
        (f"{PROBE} {rig.state}", "probe-hook"),
        (old, new),
        (str(rig.home), "/home/user"),
        (str(rig.state), ""),
        (str(rig.bin.parent), "/usr/lib/node_modules"),
        (re.sub(r"\W|_", "-", old), "-home-user-project"),
        (platform.release(), "6.0.0"),
        (hashlib.sha256(old.encode()).hexdigest(), hashlib.sha256(new.encode()).hexdigest()),
    ]:
        text = text.replace(before, after)
    return text


def scrub(rig: Rig, record: Any) -> str:
    """One record as a JSON line."""
    line = neutral(rig, json.dumps(record, ensure_ascii=False, separators=(",", ":")))
    return json.dumps(_shorten(json.loads(line)), ensure_ascii=False, separators=(",", ":")) + "\n"
