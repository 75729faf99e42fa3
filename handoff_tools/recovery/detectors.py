"""One small detector for each kind of fault. Each sees every event once, in order.

Most apparent damage is healthy, and clients mend much of the rest when they resume. So a fault
in a client's transcript is more than advice only if history is lost or the API has refused it.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from handoff_tools.agents.events import Call, Event, Link, Mark, Message, Result, Start, Usage
from handoff_tools.agents.session import Session
from handoff_tools.agents.transcript import Entry
from handoff_tools.notes.thinking import has_leak
from handoff_tools.recovery import signs
from handoff_tools.recovery.chain import Chain
from handoff_tools.recovery.findings import Finding
from handoff_tools.recovery.recap import how_it_ended

# What is known of the client that writes a transcript. A recent one may be in mid-call.
Writer = Literal["gone", "recent", "silent"]

_MOST_OF_A_KIND = 100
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


class Detector:
    """Looks for one kind of fault, or for a few that need the same bookkeeping."""

    def __init__(self) -> None:
        self.found: list[Finding] = []

    def see(self, event: Event, line: int) -> None:
        """Take in one event."""
        raise NotImplementedError

    def findings(self, writer: Writer) -> Iterable[Finding]:
        """What stands at the end of the transcript."""
        return self.found

    def advise(self, kind: str, line: int, meaning: str) -> None:
        """Note something that does no harm by itself."""
        self.found = [*self.found[1 - _MOST_OF_A_KIND :], Finding(kind, "advice", line, meaning)]


class Refusals(Detector):
    """An API error that names a fault, with no successful response since."""

    def see(self, event: Event, line: int) -> None:
        match event:
            case Message("api-error", text):
                kinds = [kind for kind, words in _REFUSALS.items() if re.search(words, text, re.I)]
                meaning = "The API refused the history for this, and has not accepted it since."
                self.found = [
                    Finding(kind, "blocks", line, meaning) for kind in kinds
                ] or self.found
            case Message("model") | Call():
                self.found = []


class Pairs(Detector):
    """`missing-result`, `orphan-result` and `broken-chain`: what the history holds together."""

    def __init__(self) -> None:
        super().__init__()
        self.chain = Chain()
        self.waiting: dict[str, tuple[int, str]] = {}
        self.called: set[int] = set()
        self.last_turn = 0
        self.has_gap = False

    def see(self, event: Event, line: int) -> None:
        match event:
            case Link():
                self.chain.add(event, line)
            case Call(id, tool):
                self.waiting[id] = line, tool
                self.called.add(hash(id))
            case Result(id, command=""):
                self.waiting.pop(id, None)
                if hash(id) not in self.called and not self.has_gap:
                    self.advise("orphan-result", line, "This result answers no call.")
            case Message("user") | Mark("turn-end"):
                self.last_turn = line
            case Mark("compaction" | "gap" as kind):
                self.waiting.clear()
                if kind == "gap":
                    self.has_gap = True
                    self.chain.add_gap()

    def findings(self, writer: Writer) -> Iterator[Finding]:
        walk = self.chain.walk()
        for line, _ in walk.breaks:
            meaning = "This record's parent is missing, so a resume hides the turns before it."
            yield Finding("broken-chain", "loses-history", line, meaning)
        unanswered = [
            Finding("missing-result", "advice", line, f"This {tool} call has no result.")
            for line, tool in self.waiting.values()
            if line < self.last_turn or writer != "recent"
        ]
        for finding in unanswered + self.found:
            if not self.chain or finding.line in walk.lines:  # else it is on an abandoned branch
                yield finding


class Timeouts(Detector):
    """A call that timed out, where the same tool has not succeeded since."""

    def __init__(self) -> None:
        super().__init__()
        self.tools: dict[str, str] = {}
        self.timed_out: dict[str, int] = {}

    def see(self, event: Event, line: int) -> None:
        if isinstance(event, Call):
            self.tools[event.id] = event.tool
        elif isinstance(event, Result) and (tool := self.tools.pop(event.id, None)):
            if event.outcome == "timeout":
                self.timed_out[tool] = line
            elif event.outcome == "ok":
                self.timed_out.pop(tool, None)

    def findings(self, writer: Writer) -> Iterator[Finding]:
        for tool, line in self.timed_out.items():
            yield Finding("tool-timeout", "advice", line, f"This {tool} call timed out.")


class Thinking(Detector):
    """Tags that leaked into the model's words, and thinking that has no signature."""

    def see(self, event: Event, line: int) -> None:
        match event:
            case Message("model", text) if has_leak(text):
                self.advise("thinking-tags", line, "A thinking tag in this reply is unbalanced.")
            case Mark("unsigned-thinking"):
                self.advise("thinking-rejected", line, "This thinking block has no signature.")


class LargeResults(Detector):
    """One result that takes a large share of the context."""

    def see(self, event: Event, line: int) -> None:
        if isinstance(event, Result) and not event.command and len(event.text) > signs.LARGE_RESULT:
            self.advise("large-result", line, f"This result has {len(event.text):,} characters.")


class FullContext(Detector):
    """The latest response, when it filled most of the window."""

    def see(self, event: Event, line: int) -> None:
        if isinstance(event, Usage) and event.tokens:
            self.found = []
            if event.tokens >= signs.FULL_CONTEXT * event.window > 0:
                meaning = f"The context holds {event.tokens:,} of {event.window:,} tokens."
                self.advise("context-overflow", line, meaning)


class Loops(Detector):
    """Delegation that goes too deep or passes its own brief on, and a call stuck on repeat."""

    def __init__(self) -> None:
        super().__init__()
        self.depth = 0
        self.own_brief: list[int] = []
        self.calls: dict[str, Call] = {}
        self.last, self.repeats = 0, 0

    def see(self, event: Event, line: int) -> None:
        match event:
            case Start():
                self.depth = event.depth
                if self.depth > signs.DEEPEST_DELEGATION:
                    self.advise("delegation-loop", line, f"This agent is {self.depth} levels deep.")
            case Message("user", text):
                self.repeats = 0
                self.own_brief = self.own_brief or signs.brief_words(text)
            case Call(id, brief=brief):
                self.calls[id] = event
                if self.depth and signs.is_same_brief(self.own_brief, signs.brief_words(brief)):
                    self.advise("delegation-loop", line, "This subagent passes its own brief on.")
            case Result(id) if call := self.calls.pop(id, None):
                fingerprint = signs.fingerprint(call, event)
                self.repeats = self.repeats + 1 if fingerprint == self.last else 1
                self.last = fingerprint
                if self.repeats == signs.REPEATS_IN_A_LOOP and not signs.is_polling(call):
                    meaning = f"{self.repeats} identical {call.tool} calls gave identical results."
                    self.advise("delegation-loop", line, meaning)


class DamagedLines(Detector):
    """Lines that are not one whole record."""

    unfinished = 0

    def see(self, event: Event, line: int) -> None:
        match event:
            case Mark("damaged-line") if len(self.found) < _MOST_OF_A_KIND:
                meaning = "This line is torn, or holds several records, and the client skips it."
                self.found.append(Finding("damaged-line", "loses-history", line, meaning))
            case Mark("unfinished-line"):
                self.unfinished = line

    def findings(self, writer: Writer) -> Iterator[Finding]:
        yield from self.found
        if self.unfinished and writer != "recent":
            yield Finding("damaged-line", "advice", self.unfinished, "The last line is unfinished.")


class Interruption(Detector):
    """A last turn that did not reach its end."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.line = session, 1

    def see(self, event: Event, line: int) -> None:
        if isinstance(event, Message | Call | Result):
            self.line = line

    def findings(self, writer: Writer) -> Iterator[Finding]:
        if self.session.ending != "finished":
            meaning = f"The session {how_it_ended(self.session.ending, writer == 'gone')}."
            yield Finding("interrupted", "advice", self.line, meaning)


class Diagnosis:
    """A session, and every detector, fed from one pass over a transcript."""

    def __init__(self, client: str, entries: Iterable[Entry]) -> None:
        self.session = Session(client)
        self.detectors = [
            *(Refusals(), Pairs(), Timeouts(), Thinking(), LargeResults(), FullContext()),
            *(Loops(), DamagedLines(), Interruption(self.session)),
        ]
        for entry in entries:
            self._see(*entry)

    def _see(self, line: int, time: str, event: Event) -> None:
        self.session.see(event, time)
        is_compaction = event == Mark("compaction")
        for detector in self.detectors:
            if is_compaction:
                detector.found = []  # that history is no longer sent
            detector.see(event, line)

    def findings(self, writer: Writer) -> list[Finding]:
        """All findings, in the order of their lines."""
        found = (finding for detector in self.detectors for finding in detector.findings(writer))
        return sorted(found, key=lambda finding: finding.line)
