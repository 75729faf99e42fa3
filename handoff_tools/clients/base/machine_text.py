"""What clients, editors and plugins add to a user's message, which is then not the user's."""

import re

_TAGS = (
    r"system[-_]\w+|ide_\w+|local-command-\w+|bash-\w+|[\w-]+-hook|hook_\w+|\w+[-_]notification"
    r"|teammate-message|session_context|environment_context|user_shell_command|turn_aborted"
    r"|current_datetime|[\w-]*reminder|auto-slash-command|command-instruction|\w+-mode"
)
_ADDED = rf"(?s)<({_TAGS})(?:\s[^>]{{0,300}})?>.*?(?:</\1>|\Z)"
_NOTICES = (
    "Caveat: The messages",
    "Operation stopped by hook",
    "Stop hook feedback",
    '{"task_id"',
    "Base directory for this skill",
    "[Image: source:",
    "[Image: original",
    "Read the output file to",
    "Full transcript av",
    "Unknown skill: ",
    "Unknown slash command: ",
    "[Your previous response",
    "[SYSTEM DIRECTIVE",
    "[SYSTEM REMINDER",
    "[BACKGROUND TASK",
    "# AGENTS.md instructions for ",
    "Continue if you have next steps",
    "I ran the following shell command",
)
_WHOLE_NOTICES = "Tool loaded.", "No response requested."


def typed_in(text: str) -> str:
    """What a person has typed of a message."""
    text = (re.sub(_ADDED, "", text) if "<" in text else text).strip()
    return "" if text.startswith(_NOTICES) or text in _WHOLE_NOTICES else text
