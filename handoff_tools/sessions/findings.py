"""What a diagnosis reports."""

from dataclasses import dataclass

from handoff_tools.sessions.faults import Fault
from handoff_tools.sessions.meanings import NEXT_STEPS, Grade, meaning_of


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
        return NEXT_STEPS[self.kind]

    @property
    def matters(self) -> bool:
        """Whether it is more than advice."""
        return self.grade != "advice"


def finding_of(fault: Fault) -> Finding:
    """A fault as a diagnosis reports it."""
    meaning = meaning_of(fault)
    return Finding(meaning.kind, meaning.grade, fault.line, meaning.words)
