"""The user's own words in a prompt of opencode's."""

import os
import re

from handoff_tools.clients.base import machine_text

_AFTER_SKILL = r"\n\nBase directory for this skill: (.+)(?:\nRelative paths in this skill.*)?"


def typed_in(text: str) -> str:
    """A skill that is run as a command puts its whole text before the user's words."""
    if "<!-- OMO_INTERNAL_INITIATOR -->" in text:  # a common plugin's mark on its own prompts
        return ""
    if skill := re.search(_AFTER_SKILL, text):
        name = os.path.basename(skill[1].rstrip("/ "))
        return f"/{name} {typed_in(text[skill.end() :])}".strip()
    text = text.strip()
    return machine_text.typed_in(text[1:-1].replace('\\"', '"') if is_quoted(text) else text)


def is_quoted(text: str) -> bool:
    """Whether a prompt has the quotes that `opencode run` puts around one with spaces."""
    inner = text[1:-1]
    return text == f'"{inner}"' and " " in inner and '"' not in inner.replace('\\"', "")
