"""What clients, editors and plugins add to a user's message, which is then not the user's."""

import re

_TAGS = (
    r"system[-_](?:reminder|instructions?|warning)|(?:\w+_)?reminder"
    r"|(?:system|task|bash|agent|subagent)[-_]notification"
    r"|ide_\w+|local-command-\w+|bash-(?:input|stdout|stderr)|[\w-]+-hook|hook_(?:context|prompt)"
    r"|heartbeat|codex_delegation|teammate-message|(?:session|environment)_context|user_shell_command"
    r"|turn_aborted|current_datetime|auto-slash-command|command-instruction"
    r"|(?:ultrawork|search|analyze)-mode"
)
# A person may well name such a tag in a sentence, but does not begin a line with it.
_ADDED = rf"(?s)(?:(?<![^\n])|(?<=>)) *<({_TAGS})(?:\s[^>]{{0,300}})?>.*?(?:</\1>|\Z)"
_APPENDED = r"<system-reminder>(?:(?!<system-reminder>).)*?</system-reminder>"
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
    text = (re.sub(f"{_ADDED}|{_APPENDED}", "", text) if "<" in text else text).strip()
    return "" if text.startswith(_NOTICES) or text in _WHOLE_NOTICES else text
