"""Each kind of fault, in words."""

from typing import Literal, NamedTuple

from handoff_tools.sessions.faults import Fault, FaultKind

Grade = Literal["blocks", "loses-history", "advice"]

_REPAIR = "Repair a copy with `continuity recover FILE --repair OUT`."
_CHECK = "Its outcome is unknown: check the state before running it again."
NEXT_STEPS = {
    "missing-result": _CHECK,
    "orphan-result": "Clients drop it on resume; in a message array, a repair turns it into text.",
    "misplaced-result": _REPAIR,
    "duplicate-id": _REPAIR,
    "interrupted": "Check what was under way. Do not restart what the user stopped.",
    "stuck-call": "Do not retry it as it is. Find the cause, or tell the user.",
    "tool-timeout": "Look for a process still running and for partial effects, then retry.",
    "thinking-tags": "Nothing to do: handoffs and briefings leave the tags out.",
    "thinking-rejected": "A current client retries without it. Repair a copy of an array.",
    "reasoning-rejected": _REPAIR,
    "context-overflow": "Save the ledger, then compact or start a new session from the briefing.",
    "large-result": "Read ranges of a file, or search, instead of taking everything.",
    "delegation-loop": "Collect the results that are finished, and do the work without delegating.",
    "request-refused": "Rewind to before it, or start a new session from `continuity load`.",
    "empty-content": _REPAIR,
    "bad-unicode": _REPAIR,
    "bad-call": _REPAIR,
    "split-server-tool": _REPAIR,
    "broken-chain": _REPAIR,
    "unknown-format": "If the client's format has changed, update continuity.",
    "damaged-line": "For Claude Code, `--repair OUT` saves the records that are whole.",
}
_REFUSED = "The API refused the history for this, and has not accepted it since."
_MEANINGS: dict[FaultKind, tuple[str, Grade, str]] = {
    "lost": ("missing-result", "advice", "This {tool} call has no result."),
    "orphan": ("orphan-result", "advice", "This result answers no call."),
    "timeout": ("tool-timeout", "advice", "This {tool} call timed out."),
    "stuck": ("stuck-call", "advice", "This {tool} call failed the same way {amount} times."),
    "loop": ("delegation-loop", "advice", "{amount} identical {tool} calls gave the same result."),
    "too-deep": ("delegation-loop", "advice", "This agent is {amount} levels deep."),
    "brief-passed-on": ("delegation-loop", "advice", "This subagent passes its own brief on."),
    "large": ("large-result", "advice", "This result has {amount:,} characters."),
    "full-context": ("context-overflow", "advice", "{amount:,} of {window:,} tokens are in use."),
    "leaked-tag": ("thinking-tags", "advice", "A thinking tag in this reply is unbalanced."),
    "unsigned-thinking": ("thinking-rejected", "advice", "This thinking block has no signature."),
    "unfinished-line": ("damaged-line", "advice", "The last line is unfinished."),
    "damaged-line": (
        "damaged-line", "loses-history",
        "This line is torn, or holds several records, and the client skips it.",
    ),
    "broken-chain": (
        "broken-chain", "loses-history",
        "This record's parent is missing, so a resume hides the turns before it.",
    ),
}  # fmt: skip


class Meaning(NamedTuple):
    """What a fault is called, how grave it is, and what it means."""

    kind: str  # a key of `NEXT_STEPS`
    grade: Grade
    words: str


def meaning_of(fault: Fault) -> Meaning:
    """A fault in words."""
    if fault.kind == "refused":
        return Meaning(fault.refusal, "blocks", _REFUSED)
    kind, grade, words = _MEANINGS[fault.kind]
    return Meaning(kind, grade, words.format(**fault._asdict()))
