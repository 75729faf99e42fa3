"""Finds what is wrong with a history, beyond its calls.

Most apparent damage is healthy, and clients mend much of the rest when they resume. So a fault
in a client's transcript is more than advice only if history is lost or the API has refused it.
"""

import re

from handoff_tools.privacy.thinking import has_leak
from handoff_tools.sessions.calls import Fault
from handoff_tools.sessions.events import Call, Event, Mark, Message
from handoff_tools.system.files import Json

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


# These come and go whatever the history holds.
_TRANSIENT = (
    r"\b(?:40[1239]|429|5\d\d)\b(?! (?:tokens|characters))|overloaded|rate.?limit|usage limit"
    r"|limit reached|hit your|timed? ?out|connect|network"
    r"|credit|quota|billing|log ?in|api.key|authenticat"
)


class Detectors:
    """Feed it events in order."""

    def __init__(self, state: Json | None = None) -> None:
        state = state or {}
        self.damage = [
            Fault(*fault) for fault in state.get("damage", []) if fault[0] != "unfinished-line"
        ]
        self.refusals = [
            Fault(*fault) for fault in state.get("refusals", [])
        ]  # with no success since
        self.refused_prompts: int = state.get("refused_prompts", 0)
        self.is_asked: bool = state.get("is_asked", False)

    @property
    def faults(self) -> list[Fault]:
        """All that stand."""
        return self.damage + self.refusals

    def see(self, event: Event, line: int) -> None:
        """Take in one event."""
        match event:
            case Call() | Message("model"):
                self.refusals, self.refused_prompts = [], 0
                if isinstance(event, Message) and has_leak(event.text):
                    self.damage = [*self.damage[-_MOST_FAULTS:], Fault("leaked-tag", line)]
            case Message("user"):
                self.is_asked = True
            case Message("api-error", text):
                self._refusal(text, line)
            case Mark("unsigned-thinking" | "damaged-line" | "unfinished-line" as kind):
                self.damage = [*self.damage[-_MOST_FAULTS:], Fault(kind, line)]
            case Mark("compaction"):  # that history is no longer sent
                self.damage, self.refusals = [], []

    def _refusal(self, text: str, line: int) -> None:
        """Known wording counts at once. Any other counts when a second prompt meets it too."""
        kinds = [kind for kind, words in _REFUSALS.items() if re.search(words, text, re.I)]
        is_rejection = re.search(r"\b400\b|invalid_request", text[:200])
        if is_rejection or not re.search(_TRANSIENT, text, re.I):
            self.refused_prompts, self.is_asked = self.refused_prompts + self.is_asked, False
            kinds = kinds or ["request-refused"] * (self.refused_prompts > 1 and not self.refusals)
        self.refusals = [Fault("refused", line, kind) for kind in kinds] or self.refusals
