"""The one table of a session's calls that have not come back."""

import re
from typing import Literal, NamedTuple

from handoff_tools.privacy.private_tags import ends_in_private, without_private
from handoff_tools.sessions.events import LONGEST_COMMAND, Call, Result
from handoff_tools.system.record import Record
from handoff_tools.system.text import checksum

Place = Literal["main", "stopped", "background", "subagent"]
_LONGEST_PRINTED = 8_000  # characters
_MOST = 200
_POLLING_TOOL = r"(?i)wait|poll|sleep|status|output|stdin|monitor|list|screenshot"
_POLLING_COMMAND = r"\b(?:sleep|wait|watch|tail|status|ps|pgrep|curl|gh|kubectl|docker)\b"


class OpenCall(NamedTuple):
    """A call that had not come back. Without a `command`, the tool is no shell."""

    tool: str = ""
    command: str = ""
    target: str = ""
    place: Place = "main"
    line: int = 0

    @property
    def subject(self) -> str:
        """What it runs or works on, without the text that it writes."""
        # Imported late: the hook of a healthy call never gets here.
        from handoff_tools.sessions.shell import as_shown

        return as_shown(self.command) or f"{self.tool} {self.target}".strip()

    @property
    def identity(self) -> tuple[str, str, str]:
        """What two sightings of one call have in common."""
        return self.tool, self.command, self.target


class Pending(Record):
    """An open call, with what will matter once it comes back.

    Ids are kept as checksums, so that every text in it can be redacted.
    """

    call: OpenCall
    id: int
    parent: int = 0  # the id of the call under which a subagent made it
    request: int = 0  # a checksum of what it asks for
    edits: list[str] = []  # the files that it writes, if it succeeds
    asks: str = ""  # a question that it puts to the user
    polls: bool = False  # asking the same again and again is what it is for
    printed: str = ""  # the end of what a command has printed so far, between polls
    is_in_private: bool = False  # that has ended within a `<private>` tag
    is_awaited: bool = True  # the main thread cannot go on without its result

    def printed_with(self, more: str) -> str:
        """All that it has printed, once a poll has brought more."""
        return self.printed + ("\n<private>" if self.is_in_private else "\n") + more


class OpenCalls:
    """The oldest first. It changes the list that it is given."""

    def __init__(self, pending: list[Pending]) -> None:
        self.pending = pending

    def get(self, id: str) -> Pending | None:
        """The open call with this id."""
        wanted = checksum(id)
        return next((each for each in self.pending if each.id == wanted), None)

    def begin(self, call: Call, line: int, parent: str | None = None) -> None:
        """Add a call of the main thread, or of the subagent under the call `parent`."""
        target = (call.target or call.brief)[:LONGEST_COMMAND]
        place: Place = "subagent" if parent else "main"
        new = Pending(
            call=OpenCall(call.tool, call.command[:LONGEST_COMMAND], target, place, line),
            id=checksum(call.id),
            parent=checksum(parent or ""),
            request=checksum(f"{call.tool} {call.command or call.input}"),
            edits=list(call.edits),
            asks=call.asks,
            polls=_polls(call),
            is_awaited=parent is None,
        )
        self.pending[:] = [*(each for each in self.pending if each.id != new.id), new][-_MOST:]

    def answer(self, answered: Pending, result: Result) -> None:
        """Take in its result. A call that runs on, or was stopped half way, stays open."""
        answered.is_awaited = False
        if result.outcome == "running":
            answered.call = answered.call._replace(place="background")
            printed = answered.printed_with(result.text)
            answered.printed = _last_lines(printed)
            answered.is_in_private = ends_in_private(printed)
        elif result.outcome == "cancelled":
            answered.call = answered.call._replace(place="stopped")
        else:
            self.pending[:] = [
                each for each in self.pending if answered.id not in (each.id, each.parent)
            ]

    def end_in_background(self, command: str) -> None:
        """Close the calls that ran this command in the background."""
        self.pending[:] = [
            each
            for each in self.pending
            if each.call.place != "background" or command not in each.call.command
        ]

    def stop_awaiting(self) -> list[Pending]:
        """Expect no more results. Returns the calls that were still awaited."""
        awaited = [each for each in self.pending if each.is_awaited]
        for each in awaited:
            each.is_awaited = False
        return awaited

    def end_turn(self) -> None:
        """Close all but what runs in the background, which outlives its turn."""
        running = {each.id for each in self.pending if each.call.place == "background"}
        self.pending[:] = [each for each in self.pending if running & {each.id, each.parent}]


def _last_lines(text: str) -> str:
    text = without_private(text).strip()
    if len(text) <= _LONGEST_PRINTED:
        return text
    return text[-_LONGEST_PRINTED:].partition("\n")[2]


def _polls(call: Call) -> bool:
    if call.command:
        return bool(re.search(_POLLING_COMMAND, call.command))
    return bool(re.search(_POLLING_TOOL, call.input[:40] if call.tool == "exec" else call.tool))
