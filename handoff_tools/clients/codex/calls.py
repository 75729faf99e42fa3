"""Codex's tool calls, and their outputs.

Current models reach every tool through one `exec` call that holds JavaScript.
"""

import json
import re
from typing import Any

from handoff_tools.sessions.content import canonical, files_in_patch, target_of, text_of
from handoff_tools.sessions.events import (
    Call,
    Outcome,
)
from handoff_tools.system.text import strings_in

_SHELLS = ("Bash", "shell", "shell_command", "exec_command", "local_shell")
_JS_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
EXIT_CODE = r'(?m)(?:^Exit code: |^Process exited with code |(?<!\\)"exit_code": ?)(-?\d{1,9})'
STILL_RUNNING = (
    r"(?m)(?:^Process running with session ID |^Script running(?: with cell ID )?"
    r'|(?<!\\)"session_id": ?(?=\d))(\w*)'
)
TIMED_OUT = r"command timed out after \d+ milliseconds"


def call_of(id: Any, tool: Any, arguments: Any) -> Call:
    """A call, from a row or from a hook."""
    named = arguments if isinstance(arguments, dict) else {}
    command = ""
    is_script = tool == "exec"
    if tool in _SHELLS:
        command = command_in(named.get("cmd") or named.get("command"))
    elif is_script and isinstance(arguments, str):
        command = "; ".join(values_of("(?:cmd|command)", arguments))
        if not command and "tools.write_stdin(" in arguments:
            tool = "write_stdin"
    brief = text_of(named.get("message")) if str(tool).endswith("spawn_agent") else ""
    script = strings_in(arguments) if tool in ("apply_patch", "exec") else ""
    patched = files_in_patch(script)
    if patched and not command:
        tool = "apply_patch"
    asks = "\n".join(text_of(each.get("question")) for each in named.get("questions") or [])
    return Call(
        *(str(id or ""), str(tool), canonical(arguments), command, brief),
        target=", ".join(patched) or target_of(named),
        edits=() if is_script else patched,  # a script's are reported once they are made
        asks=asks,
        folder=text_of(named.get("workdir")),
    )


def command_in(words: Any) -> str:
    """A shell line, which may be given as a program's words."""
    if not isinstance(words, list):
        return text_of(words)
    return str(words[2]) if words[1:2] in (["-lc"], ["-c"]) else " ".join(map(str, words))


def values_of(key: str, script: str) -> list[str]:
    """The strings that a script, or JSON, gives to a key."""
    literals = re.findall(rf"""(?s)(?<![\w\\])["']?{key}["']?\s*:\s*({_JS_STRING})""", script)
    return [_unquoted(literal) for literal in literals]


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return literal[1:-1]


def outcome_of(text: str) -> Outcome:
    """How a call went, by the client's own wording."""
    if re.match(r"aborted(?: by user|\s*$)", text):
        return "cancelled" if "by user" in text[:30] else "lost"
    if len(codes := re.findall(EXIT_CODE, text)) == 1:
        return _ended(int(codes[0]), text)
    if "rejected by user" in text[:300].lower():
        return "refused"
    if re.match(r"Script failed|apply_patch verification failed|patch rejected", text):
        return "failed"
    return "running" if re.search(STILL_RUNNING, text) else "returned"


def outcome_of_exit(code: int, text: str) -> Outcome:
    """The same for a process of which the client reports. One that it ended itself has no code."""
    return _ended(code, text) if code >= 0 else "skipped"


def _ended(code: int, text: str) -> Outcome:
    if code == 0:
        return "ok"
    return "timeout" if re.search(TIMED_OUT, text) else "failed"


def output_in(text: str) -> str:
    """A command's own output, out of the report that wraps it."""
    text = re.split(r"\nOutput:(?:\n|\Z)", text, maxsplit=1)[-1].strip()
    text = re.sub(r"\AScript running.*", "", text)
    try:
        return text_of(json.loads(text)["output"])
    except (ValueError, LookupError, TypeError):
        return text
