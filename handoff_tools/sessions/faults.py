"""What can be wrong in a session, as data. `meanings.py` and `guidance.py` put it into words."""

from typing import Literal, NamedTuple

FaultKind = Literal[
    "lost", "orphan", "timeout", "stuck", "loop", "too-deep", "brief-passed-on", "large",
    "full-context", "leaked-tag", "unsigned-thinking", "unfinished-line", "damaged-line",
    "broken-chain", "refused",
]  # fmt: skip
# Why an API has refused a history.
Refusal = Literal[
    "missing-result", "orphan-result", "thinking-rejected", "reasoning-rejected",
    "context-overflow", "request-refused",
]  # fmt: skip


class Fault(NamedTuple):
    """One fault, at a line of the transcript."""

    kind: FaultKind
    line: int
    tool: str = ""
    subject: str = ""  # what the call ran or worked on
    amount: int = 0  # characters, repeats, levels or tokens
    window: int = 0  # of a context that is full, in tokens
    refusal: Refusal = "request-refused"
