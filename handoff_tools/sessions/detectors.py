"""Finds what is wrong with a history, beyond its calls.

Most apparent damage is healthy, and clients repair much of the rest when they resume. So a fault
in a client's transcript is more than advice only if history is lost or the API has refused it.
"""

import re

from handoff_tools.privacy.thinking import has_leak
from handoff_tools.sessions.events import Call, Event, Mark, Message
from handoff_tools.sessions.faults import Fault, Refusal
from handoff_tools.system.record import Record

_MOST_FAULTS = 200
_REFUSALS: dict[Refusal, str] = {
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


class Detectors(Record):
    """Feed it events in order. It holds no text."""

    damage: list[Fault] = []
    refusals: list[Fault] = []  # with no success since
    refused_prompts: int = 0
    is_asked: bool = False  # the user has spoken since the last refusal

    @property
    def faults(self) -> list[Fault]:
        """All that stand."""
        return self.damage + self.refusals

    def see(self, event: Event, line: int) -> None:
        """Take in one event."""
        match event:
            case Call() | Message("model"):
                self.refusals = []
                self.refused_prompts = 0
                if isinstance(event, Message) and has_leak(event.text):
                    self._add(Fault("leaked-tag", line))
            case Message("user"):
                self.is_asked = True
            case Message("api-error", text):
                self._refusal(text, line)
            case Mark("unsigned-thinking" | "damaged-line" | "unfinished-line" as kind):
                self._add(Fault(kind, line))
            case Mark("compaction"):  # that history is no longer sent
                self.damage = []
                self.refusals = []

    def read_on(self) -> None:
        """Prepare for more events. A line that was unfinished is about to be read again."""
        self.damage = [fault for fault in self.damage if fault.kind != "unfinished-line"]

    def _add(self, fault: Fault) -> None:
        self.damage = [*self.damage[-_MOST_FAULTS:], fault]

    def _refusal(self, text: str, line: int) -> None:
        """Known wording counts at once. Any other counts when a second prompt meets it too."""
        reasons = [reason for reason, words in _REFUSALS.items() if re.search(words, text, re.I)]
        is_rejection = re.search(r"\b400\b|invalid_request", text[:200])
        if is_rejection or not re.search(_TRANSIENT, text, re.I):
            if self.is_asked:
                self.refused_prompts += 1
            self.is_asked = False
            if self.refused_prompts > 1 and not (reasons or self.refusals):
                reasons = ["request-refused"]
        if reasons:
            self.refusals = [Fault("refused", line, refusal=reason) for reason in reasons]
