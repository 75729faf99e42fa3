"""What a diagnosis reports."""

from dataclasses import dataclass
from typing import Literal

Grade = Literal["blocks", "loses-history", "advice"]

_REPAIR = "Repair a copy with `continuity recover FILE --repair OUT`."
_CHECK = "Its outcome is unknown: check the state before running it again."
_NEXT_STEPS = {
    "missing-result": _CHECK,
    "orphan-result": "Clients drop it on resume; in a message array, a repair turns it into text.",
    "misplaced-result": _REPAIR,
    "duplicate-id": _REPAIR,
    "interrupted": "Check what was under way. Do not restart what the user stopped.",
    "tool-timeout": "Look for a process still running and for partial effects, then retry.",
    "thinking-tags": "Nothing to do: handoffs and briefings leave the tags out.",
    "thinking-rejected": "A current client retries without it. Repair a copy of an array.",
    "reasoning-rejected": _REPAIR,
    "context-overflow": "Save the ledger, then compact or start a new session from the briefing.",
    "large-result": "Read ranges of a file, or search, instead of taking everything.",
    "delegation-loop": "Collect the results that are finished, and do the work without delegating.",
    "broken-chain": _REPAIR,
    "damaged-line": "For Claude Code, `--repair OUT` saves the records that are whole.",
}


@dataclass(frozen=True)
class Finding:
    """One fault. In a message array, `line` is the message's position, counted from 1."""

    kind: str
    grade: Grade
    line: int
    meaning: str

    @property
    def next_step(self) -> str:
        """What to do about it."""
        return _NEXT_STEPS[self.kind]

    @property
    def matters(self) -> bool:
        """Whether it is more than advice."""
        return self.grade != "advice"
