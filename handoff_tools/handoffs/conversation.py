"""A session as the labelled items of a handoff, and back."""

import re
from typing import Any, cast, get_args

from handoff_tools.handoffs.header import Header
from handoff_tools.sessions.events import Process
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.session import Ending, Failure, Publication, Said, Session
from handoff_tools.system.text import code, fenced

_IN_FLIGHT = {
    "main": "In flight, outcome unknown (check before repeating)",
    "stopped": "Stopped while it ran",
    "background": "In the background",
    "subagent": "In flight in a subagent",
}
_SAID = {
    "prompt": "Request",
    "mid-turn": "Said in mid-turn",
    "refusal": "Refused",
    "answer": "Answered",
    "goal": "Set as the goal",
}
_ABOUT = "In reply to"  # follows the words that it belongs to
_FAILED = {False: "Failed", True: "Failed, with edits since"}
_PUBLISHED = {False: "Published", True: "Published earlier"}
_TEXTS = {
    "question": "Awaits the user",
    "error": "API error",
    "reply": "Last reply",
    "plan": "Approved plan",
    "proposal": "Proposed plan",
    "pending": "Pending at the last compaction",
}
_EDITED = {False: "Edited", True: "Wrote"}
_PASSED, _TODO, _TOOL, _NO_WORDS = "Passed", "Todo list", " (a tool)", "(with no words)"


def items_of(session: Session) -> list[str]:
    """The session's facts, the most urgent first."""
    items = [(_IN_FLIGHT[call.place], _call_text(call)) for call in session.in_flight]
    for said in session.said:
        items += [(_SAID[said.channel], said.text or _NO_WORDS), (_ABOUT, said.about)]
    items += [
        (_FAILED[f.is_edited_since], code(" ".join(f.command.split())) + fenced(f.output))
        for f in session.failures
    ]
    items += [(_PASSED, code(" ".join(command.split()))) for command in session.passed]
    items += [(_PUBLISHED[each.is_earlier], code(each.command)) for each in session.published]
    items += [(label, getattr(session, name)) for name, label in _TEXTS.items()]
    items += [
        (_TODO, f"[{status.replace('_', ' ')}] {text}") for text, status in session.todos.items()
    ]
    items += [(_EDITED[is_new], code(path)) for path, is_new in session.edits.items()]
    return [f"{label}: {text}" for label, text in items if text]


def session_from(header: Header, items: list[str]) -> Session:
    """The session that a handoff stores."""
    session = Session(header.platform, header.session_id, header.forked_from, header.headless)
    times = header.session_began, header.session_active or header.date
    session.began, session.active = times
    for label, _, text in (item.removeprefix("\\").partition(": ") for item in items):
        _take_in(session, label, text)
    session.process = process_in(header)
    if header.ending in get_args(Ending):
        session.ending = cast(Ending, header.ending)
    elif session.in_flight or header.status == "interrupted":  # format 1 did not say
        session.ending = "unfinished"
    return session


def process_in(header: Header) -> Process:
    """What was known of the session's process. In format 1, only a death at exit shows."""
    if header.process in ("exited", "gone"):
        return cast(Process, header.process)
    has_died = not header.ending and (header.trigger, header.status) == (
        "session-end",
        "interrupted",
    )
    return "exited" if has_died else "unknown"


def _take_in(session: Session, label: str, text: str) -> None:
    def meaning(labels: dict[Any, str]) -> Any:
        return next((key for key in labels if labels[key] == label), None)

    first, _, rest = text.partition("\n")
    label = {"Last failed command": _FAILED[False], "Last request": _SAID["prompt"]}.get(
        label, label
    )
    if label == "First request":  # format 1 had it after the last
        session.said.insert(0, Said(text))
    elif channel := meaning(_SAID):
        session.said.append(Said("" if text == _NO_WORDS else text, channel))
    elif label == _ABOUT and session.said:
        session.said[-1] = session.said[-1]._replace(about=text)
    elif place := meaning(_IN_FLIGHT):
        tool, is_tool, target = _uncoded(text).partition(_TOOL)
        call = (
            OpenCall(tool, "", target.strip(), place) if is_tool else OpenCall("", tool, "", place)
        )
        session.in_flight.append(call)
    elif (is_edited := meaning(_FAILED)) is not None:
        session.failures.append(
            Failure(_uncoded(first), "\n".join(rest.split("\n")[1:-1]), is_edited)
        )
    elif label == _PASSED:
        session.passed.append(_uncoded(text))
    elif (is_earlier := meaning(_PUBLISHED)) is not None:
        session.published.append(Publication(_uncoded(text), is_earlier))
    elif name := meaning(_TEXTS):
        setattr(session, name, text)
    elif label == _TODO:  # format 1 had them all on one line
        for status, todo in re.findall(r"\[([\w ]+)\] (.*?)(?:; (?=\[[\w ]+\] )|$)", text):
            session.todos[todo] = status.replace(" ", "_")
    elif (is_new := meaning(_EDITED)) is not None:
        session.edits[_uncoded(text)] = is_new


def _call_text(call: OpenCall) -> str:
    return code(call.command or f"{call.tool}{_TOOL} {call.target}".strip())


def _uncoded(span: str) -> str:
    return span[1:-1] if not span.startswith("``") else span.strip("`")[1:-1]
