"""How much of a transcript has been understood. Formats change without notice."""

from handoff_tools.sessions.events import Call, Event, Mark, Message, Note, Result
from handoff_tools.system.record import Record

_STRAY = 1  # misread row, which any crash can leave
_MISREAD_PER_EXCHANGE = 2  # an exchange is a prompt or result, and the agent's answer
_UNKNOWN_PER_ANSWER = 10  # each release brings new kinds of rows that say nothing
_LONGEST_MISREAD_END = 10


class Grasp(Record):
    """Counts of events. Rows that only keep a client's own books count for neither side."""

    of_agent: int = 0  # its words and calls
    of_others: int = 0  # prompts and results
    misread: int = 0
    misread_at_end: int = 0
    unknown: int = 0
    has_hole: bool = False

    def see(self, event: Event) -> None:
        """Count one event."""
        match event:
            case Call() | Message("model" | "api-error"):
                self.of_agent += 1
                self.misread_at_end = 0
            case Message() | Result() | Note():
                self.of_others += 1
            case Mark("misread" | "damaged-line"):
                self.misread += 1
                self.misread_at_end += 1
            case Mark("unknown"):
                self.unknown += 1
            case Mark("missing"):
                self.has_hole = True

    @property
    def is_poor(self) -> bool:
        """Whether so much was not understood that the session cannot be relied on."""
        exchanges = min(self.of_agent, self.of_others)
        has_new_shapes = self.misread > _STRAY + _MISREAD_PER_EXCHANGE * exchanges
        has_new_kinds = self.unknown >= _UNKNOWN_PER_ANSWER * (self.of_agent + 1)
        was_resumed_in_new_format = self.misread_at_end >= _LONGEST_MISREAD_END
        return has_new_shapes or has_new_kinds or was_resumed_in_new_format or self.has_hole
