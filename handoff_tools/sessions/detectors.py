"""Finds what is wrong with a history, beyond its calls.

Most apparent damage is healthy, and clients mend much of the rest when they resume. So a fault
in a client's transcript is more than advice only if history is lost or the API has refused it.
"""

import re

from handoff_tools.project.thinking import has_leak
from handoff_tools.sessions.calls import Fault
from handoff_tools.sessions.events import Call, Event, Mark, Message

_MOST_FAULTS = 200
_REFUSALS = {
    "missing-result": r"without `?tool_result|tool use concurrency|No tool output found"
    r"|must be followed by tool messages|number of function response parts",
    "orphan-result": r"unexpected `?tool_use_id|No tool call found|must be a response to a prec",
    "thinking-rejected": r"assistant message cannot be modified|Invalid `?signature`? in"
    r"|bound to a different conversation",
    "reasoning-rejected": r"without its required following item|invalid_encrypted_content",
    "context-overflow": r"prompt is too long|Conversation too long|context_length_exceeded"
    r"|exceeds the maximum number of tokens|exceeds the context window|context_window_exceeded",
}


class Detectors:
    """Feed it events in order."""

    def __init__(self) -> None:
        self.damage: list[Fault] = []
        self.refusals: list[Fault] = []  # API errors with no successful response since

    def see(self, event: Event, line: int) -> None:
        """Take in one event."""
        match event:
            case Call():
                self.refusals = []
            case Message("model", text):
                self.refusals = []
                if has_leak(text):
                    self.damage.append(Fault("leaked-tag", line))
            case Message("api-error", text):
                kinds = [kind for kind, words in _REFUSALS.items() if re.search(words, text, re.I)]
                self.refusals = [Fault("refused", line, kind) for kind in kinds] or self.refusals
            case Mark("unsigned-thinking" | "damaged-line" | "unfinished-line" as kind):
                self.damage = [*self.damage[-_MOST_FAULTS:], Fault(kind, line)]
            case Mark("compaction"):  # that history is no longer sent
                self.damage, self.refusals = [], []
