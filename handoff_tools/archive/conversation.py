"""A session as the labelled items of a handoff, and back."""

import re
from typing import cast, get_args

from handoff_tools.archive.header import Header
from handoff_tools.project.dates import utc_stamp
from handoff_tools.project.text import code, fenced
from handoff_tools.sessions.session import Ending, Failure, OpenCall, Process, Session

_IN_FLIGHT = "In flight, outcome unknown (check before repeating)"
_TOOL = " (a tool)"


def items_of(session: Session) -> list[str]:
    """The session's facts, the most urgent first."""
    last_request = "" if session.last_request == session.first_request else session.last_request
    todos = (f"[{status.replace('_', ' ')}] {text}" for text, status in session.todos.items())
    labelled = [
        *((_IN_FLIGHT, code(call.command or call.tool + _TOOL)) for call in session.in_flight[-3:]),
        ("Last request", last_request),
        ("First request" if last_request else "Request", session.first_request),
        *(("Last failed command", code(ran) + fenced(out)) for ran, out in session.failures),
        ("API error", session.error),
        ("Last reply", session.reply),
        ("Todo list", "; ".join(todos)),
    ]
    return list(dict.fromkeys(f"{label}: {text}" for label, text in labelled if text))


def session_from(header: Header, items: list[str]) -> Session:
    """The session that a handoff stores."""
    active = header.session_active or header.date
    session = Session(
        header.platform, header.session_id, active=utc_stamp(active) if active else ""
    )
    session.began = utc_stamp(header.session_began) if header.session_began else ""
    for label, _, text in (item.partition(": ") for item in items):
        first, _, rest = text.partition("\n")
        if label == _IN_FLIGHT:
            ran = _uncoded(text)
            call = (
                OpenCall(ran.removesuffix(_TOOL), "") if ran.endswith(_TOOL) else OpenCall("", ran)
            )
            session.in_flight.append(call)
        elif label in ("Request", "First request"):
            session.first_request, session.last_request = text, session.last_request or text
        elif label == "Last request":
            session.last_request = text
        elif label == "Last failed command":
            session.failures.append(Failure(_uncoded(first), "\n".join(rest.split("\n")[1:-1])))
        elif label == "API error":
            session.error = text
        elif label == "Last reply":
            session.reply = text
        elif label == "Todo list":
            todos = re.findall(r"\[([\w ]+)\] (.*?)(?:; (?=\[[\w ]+\] )|$)", text)
            session.todos = {todo: status.replace(" ", "_") for status, todo in todos}
    session.ending, session.process = ending_in(header, bool(session.in_flight)), process_in(header)
    return session


def ending_in(header: Header, has_open_calls: bool) -> Ending:
    """How a handoff's session stood. Format 1 did not say."""
    if header.ending in get_args(Ending):
        return cast(Ending, header.ending)
    return "unfinished" if has_open_calls or header.status == "interrupted" else "finished"


def process_in(header: Header) -> Process:
    """What was known of the session's process. In format 1, only a death at exit shows."""
    if header.process in get_args(Process):
        return cast(Process, header.process)
    has_died = (header.trigger, header.status) == ("session-end", "interrupted")
    return "exited" if has_died else "unknown"


def _uncoded(span: str) -> str:
    return span[1:-1] if not span.startswith("``") else span.strip("`")[1:-1]
