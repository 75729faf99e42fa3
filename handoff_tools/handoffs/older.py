"""Reads formats 1 and 2. It is frozen: those files will never change, so neither should this.

They have no `format` key. A session is a list of labelled sentences, and the ledger's notes stand
among lines of ours, so this is the one place that has to know our own English again. Format 1
also lacks a session's `ending`, and has a digest where format 2 has a position in the transcript.

Their ledgers go through today's reader, and `tests/released` holds that to the same results.
"""

import re
from typing import cast, get_args

from handoff_tools.handoffs.header import FORMAT, Handoff, Header
from handoff_tools.ledger import front
from handoff_tools.ledger.file import state_of
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.sessions.events import Channel, Process
from handoff_tools.sessions.open_calls import OpenCall, Place
from handoff_tools.sessions.session import Ending, Failure, Publication, Said, Session
from handoff_tools.sessions.trail import TrailEntry
from handoff_tools.system.text import unquoted

_LONGEST_SESSION = 500_000  # characters
_FILE_NOTE = (
    r" — (?:modified|untracked|added|deleted|in conflict|edited in the session"
    r"|unknown, since .*|and [\d,]+ more files?)$"
)
_TALLY = {
    Field.DONE: "done",
    Field.NOW: "in progress",
    Field.BLOCKED: "blocked",
    Field.NEXT: "next",
}
_DATE_AFTER_REASON = r"(?:^| — )(\d{4}-\d\d-\d\d(?: \d\d:\d\d UTC)?)\Z"
_IN_FLIGHT: dict[str, Place] = {
    "In flight, outcome unknown (check before repeating)": "main",
    "Stopped while it ran": "stopped",
    "In the background": "background",
    "In flight in a subagent": "subagent",
}
_SAID: dict[str, Channel] = {
    "Request": "prompt",
    "Last request": "prompt",
    "Said in mid-turn": "mid-turn",
    "Refused": "refusal",
    "Answered": "answer",
    "Set as the goal": "goal",
}
_TEXTS = {
    "Awaits the user": "question",
    "API error": "error",
    "Approved plan": "plan",
    "Proposed plan": "proposal",
}


def wrote(header: Header) -> bool:
    """Whether a handoff is in one of these formats."""
    return not header.is_foreign and header.format < FORMAT


def is_format_1(header: Header) -> bool:
    """Whether a handoff that holds a session is in format 1."""
    return not header.ending


def process_in(header: Header) -> Process:
    """What was known of the session's process. In format 1, only a death at exit shows."""
    if header.process in ("exited", "gone"):
        return cast(Process, header.process)
    has_died = header.trigger == "session-end" and header.status == "interrupted"
    return "exited" if has_died and is_format_1(header) else "unknown"


def format_1_holds(header: Header, session: Session) -> bool:
    """Whether a handoff holds all of a session. With no position, the time has to tell."""
    if not (session.active and header.date):
        return False
    return session.active.replace(microsecond=0) <= header.date


def state_in(handoff: Handoff, project: Project) -> State:
    """The ledger that a handoff holds, without what we wrote around it."""
    text = front.split(handoff.text)[1]
    text = re.sub(r"(?s)\n## Summary\n.*?(?=\n## |\Z)", "\n", text, count=1)
    quote = _labelled(text, "Also in the ledger")
    text = text.replace(quote, "", 1).replace(_labelled(text, "From the transcript"), "", 1)
    state = state_of(text, project)
    state.items = [_with_its_date(item) for item in state.items if not _is_from_git(item)]
    quote = quote.partition(":**")[2]
    quote = re.sub(r"\n> (?:updated|began|session_id|platform): .*", "", quote)
    return state._replace(rest=project.redact(unquoted(quote)).strip())


def is_made_up(summary: str, state: State) -> bool:
    """Whether a summary is the one that we made from this state, and not somebody's own."""
    totals = ((len(state.of(field)), word) for field, word in _TALLY.items())
    tally = ", ".join(f"{total} {word}" for total, word in totals if total)
    counts = re.escape(tally) or r"[\d,]+ files? changed"
    return bool(re.fullmatch(rf"{counts}|.* \({counts}\)", summary))


def session_in(handoff: Handoff, project: Project) -> Session:
    """The session that a handoff holds."""
    header = handoff.header
    session = Session(
        client=header.platform,
        id=header.session_id,
        parent=header.forked_from,
        is_headless=header.headless,
        began=header.session_began,
        active=header.session_active or header.date,
        process=process_in(header),
    )
    block = _labelled(handoff.text, "From the transcript")[:_LONGEST_SESSION]
    for item in project.redact(block).split("\n- ")[1:]:
        label, _, text = item.replace("\n  ", "\n").strip().removeprefix("\\").partition(": ")
        _take_in(session, label, text)
    if session.plan and session.said and session.request.startswith("Implement the following plan"):
        session.said[0] = session.said[0]._replace(brings_plan=True)
    _place_words_in_trail(session)
    if header.ending in get_args(Ending):
        session.ending = cast(Ending, header.ending)
    elif session.in_flight or header.status == "interrupted":
        session.ending = "unfinished"
    return session


def _take_in(session: Session, label: str, text: str) -> None:
    if label in _SAID:
        session.said.append(Said("" if text == "(with no words)" else text, _SAID[label]))
    elif label == "First request":  # format 1 had it after the last
        session.said.insert(0, Said(text))
    elif label == "In reply to" and session.said:
        session.said[-1] = session.said[-1]._replace(about=text)
    elif label in _IN_FLIGHT:
        session.in_flight.append(_call_in(_uncoded(text))._replace(place=_IN_FLIGHT[label]))
    elif label in ("Failed", "Failed, with edits since", "Last failed command"):
        command, *fenced = text.split("\n")
        output = "\n".join(fenced[1:-1])
        session.failures.append(Failure(_uncoded(command), output, label.endswith("since")))
    elif label == "Passed":
        session.passed.append(_uncoded(text))
    elif label in ("Published", "Published earlier"):
        session.published.append(Publication(_uncoded(text), label.endswith("earlier")))
    elif label == "Last reply":
        session.trail.append(TrailEntry("agent", text))
    elif label == "Pending at the last compaction":
        session.trail.insert(0, TrailEntry("summary", text))
    elif label in _TEXTS:
        setattr(session, _TEXTS[label], text)
    elif label == "Todo list":  # format 1 had them all on one line
        for status, todo in re.findall(r"\[([\w ]+)\] (.*?)(?:; (?=\[[\w ]+\] )|$)", text):
            session.todos[todo] = status.replace(" ", "_")
    elif label in ("Edited", "Wrote"):
        session.edits[_uncoded(text)] = label == "Wrote"


def _place_words_in_trail(session: Session) -> None:
    """Number the user's words. The reply that was stored with a prompt goes into the trail."""
    summaries = [entry for entry in session.trail if entry.kind == "summary"]
    talk = []
    number = 0
    for position, said in enumerate(session.said):
        if not said.text:
            continue
        number += 1
        if said.channel == "prompt" and said.about:
            talk.append(TrailEntry("agent", said.about))
            said = said._replace(about="")
        session.said[position] = said._replace(number=number)
        if talk:
            talk.append(TrailEntry("user", number=number))
    session.trail = summaries + talk + session.trail[len(summaries) :]


def _call_in(text: str) -> OpenCall:
    tool, is_tool, target = text.partition(" (a tool)")
    return OpenCall(tool, target=target.strip()) if is_tool else OpenCall(command=text)


def _uncoded(span: str) -> str:
    return span.strip("`")[1:-1] if span.startswith("``") else span[1:-1]


def _is_from_git(item: Item) -> bool:
    return item.field in (Field.MODIFIED, Field.CREATED) and bool(re.search(_FILE_NOTE, item.text))


def _with_its_date(item: Item) -> Item:
    """A decision's date stood in the cell of its reason."""
    if item.field is Field.DECISIONS and (date := re.search(_DATE_AFTER_REASON, item.reason)):
        return item._replace(reason=item.reason[: date.start()], date=date[1])
    return item


def _labelled(text: str, label: str) -> str:
    """One part of the context: its label, and its list or quote."""
    start = text.find(f"\n**{label}:**\n")
    end = re.compile(r"\n\n[*#]|\Z").search(text, start + 1)
    return text[start : end.start()] if start >= 0 and end else ""
