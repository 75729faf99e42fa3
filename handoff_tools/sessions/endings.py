"""How a session's work for the user stands, which its last row does not always show."""

from typing import NamedTuple

from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.session import Ending, Session
from handoff_tools.sessions.trail import kind_of

_PLAIN = "finished", "unfinished"


class Interlude(NamedTuple):
    """How the user's turn had ended when a timer began others. Those settle nothing of it."""

    ending: Ending
    question: str


def ending_of(session: Session, interlude: Interlude | None, open_calls: list[OpenCall]) -> Ending:
    """That of the last turn, unless the user's own was cut short or subagents still work on it."""
    if interlude and session.ending in _PLAIN and interlude.ending not in _PLAIN:
        return interlude.ending
    asked_at = max((said.line for said in session.said if said.channel == "prompt"), default=0)
    running = (call for call in open_calls if call.place == "background" and call.line > asked_at)
    if session.ending == "finished" and "subagent" in map(kind_of, running):
        return "unfinished"
    return session.ending
