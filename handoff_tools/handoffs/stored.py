"""Reads a stored handoff, of any format or tool. What comes out is redacted by today's rules."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from handoff_tools.clients import NAMES
from handoff_tools.handoffs import older, session_data
from handoff_tools.handoffs.header import FORMAT, Handoff
from handoff_tools.handoffs.sections import NOTES, STAMPS, section_in
from handoff_tools.ledger import front
from handoff_tools.ledger.file import state_of
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.text import unquoted
from handoff_tools.system.typed_json import with_texts

_OPEN_SECTIONS = "In Progress", "Blocked", "Next Steps", "Time-Sensitive"


class Stored(NamedTuple):
    """The ledger that a handoff holds, and the summary that somebody gave it, if any."""

    state: State
    summary: str


def read_stored(handoff: Handoff, project: Project) -> Stored:
    """What a handoff says, without its session and without what we wrote around it."""
    header = handoff.header
    if header.is_foreign:
        return Stored(
            state_of(session_data.split(handoff.text).prose, project, is_archived=True), ""
        )
    state = older.state_in(handoff, project) if older.wrote(header) else state_in(handoff, project)
    if header.transcript and not header.ledger:
        state.items = []  # its lists are the session's todos, which are conversation
    return Stored(state, summary_in(handoff, project))


def state_in(handoff: Handoff, project: Project) -> State:
    """The ledger that a handoff holds, read as today's format."""
    text, notes = _without_quote(_ledger_sections(handoff), NOTES)
    text, _ = _without_quote(text, STAMPS)
    state = state_of(text, project, is_archived=True)
    items = [item for item in state.items if not _is_seen_change(item)]
    return state._replace(items=items, rest=project.redact(notes))


def summary_in(handoff: Handoff, project: Project) -> str:
    """The summary that somebody gave a handoff of ours; empty if we made it up."""
    header = handoff.header
    if older.wrote(header):
        summary = project.redact(_summary_line(handoff))
        return "" if older.is_made_up(summary, older.state_in(handoff, project)) else summary
    is_given = header.summary_given and not header.is_foreign
    return project.redact(_summary_line(handoff)) if is_given else ""


def stored_session(
    handoff: Handoff, project: Project, shorten: Callable[[Session], Session] = Session._replace
) -> Session | None:
    """The session that a handoff took from a transcript; None if it has none that can be read.

    What `shorten` leaves out need not be redacted, which is the slow part.
    """
    if not handoff.header.transcript:
        return None
    if handoff.header.format < FORMAT:
        old = older.session_in(handoff, project)
        return old and shorten(old)
    try:
        session = session_data.session_in(session_data.split(handoff.text).data)
    except ValueError:
        return None
    if session.process == "running":  # that was then
        session.process = "unknown"
    redacted: Session = with_texts(shorten(session), cache(project.redact))
    if session.client in NAMES:  # our own word, by which the client is looked up
        redacted.client = session.client
    return redacted


def has_damaged_session(handoff: Handoff) -> bool:
    """Whether a handoff should hold a session as data, and that cannot be read."""
    if not handoff.header.transcript or handoff.header.format < FORMAT:
        return False
    try:
        session_data.session_in(session_data.split(handoff.text).data)
    except ValueError:
        return True
    return False


def plan_text(handoff: Handoff) -> str:
    """The part of a handoff of ours that holds its ledger, without the empty sections."""
    text = re.sub(r"(?m)^#+ .*\n\nNone$\n*", "", _ledger_sections(handoff))
    # That leaves our title, and any heading whose subsections were all empty.
    return re.sub(r"\A\s*# .*\n+|(?m:^)## .*\n+(?=## |\Z)", "", text)


def open_parts(handoff: Handoff) -> list[str]:
    """The text of the sections that hold promises, which is cheap to compare."""
    return [section_in(handoff.text, title) for title in _OPEN_SECTIONS]


def texts_in(handoff: Handoff, field: Field, project: Project) -> list[str]:
    """The items of Blocked or Time-Sensitive, without parsing the rest."""
    return state_of(section_in(handoff.text, field), project, is_archived=True).texts(field)


def _ledger_sections(handoff: Handoff) -> str:
    text = front.split(session_data.split(handoff.text).prose)[1]
    return text.replace(section_in(text, "Summary"), "", 1)


def _is_seen_change(item: Item) -> bool:
    """Whether a file is listed because we saw it changed. Only then has it a second cell."""
    return item.field in (Field.MODIFIED, Field.CREATED) and len(item.cells) > 1


def _without_quote(text: str, label: str) -> tuple[str, str]:
    """A handoff without one of its labelled quotations, and the text that was quoted."""
    before, _, rest = text.partition(f"\n**{label}:**\n")
    quote, gap, after = rest.lstrip("\n").partition("\n\n")
    return before + gap + after, unquoted(quote).strip("\n")


def _summary_line(handoff: Handoff) -> str:
    line = section_in(handoff.text, "Summary").removeprefix("## Summary").strip()
    if not line.startswith("\\"):
        return line
    from handoff_tools.ledger.labels import unescape  # which loads half of the reader

    return unescape(line)
