"""Reads stored handoffs. With `conversation.py`, the one place that knows our own wording."""

import re
from dataclasses import replace
from typing import NamedTuple

from handoff_tools.handoffs.conversation import session_from
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.writing import UNPLACED, tally
from handoff_tools.ledger import front
from handoff_tools.ledger.file import state_of
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session

_FRAME = (
    r"\n(?:#+ (?:Session Handoff|Summary|Completed|In Progress|Blocked|Next Steps|Time-Sensitive"
    r"|Key Decisions|Artifacts|Modified|Created|Context for Next Session|Open Questions)|None"
    r"|\*\*(?:Goal|Branch|Working Set|Dropped|Rules|Tried|Resolved):\*\*"
    r"|\*\*(?:From the transcript|Also in the ledger):\*\*"
    r"|\| (?:Decision \| Reasoning|File \| Change|File \| Purpose) \||\|---\|---\|"
    r"|> (?:updated: \S+|\w+: unknown))(?=\n)"
)

_FILE_NOTE = (
    r" — (?:modified|untracked|added|deleted|in conflict|edited in the session"
    r"|unknown, since .*|and [\d,]+ more files?)$"
)
_OPEN_SECTIONS = "In Progress", "Blocked", "Next Steps", "Time-Sensitive"
_LONGEST_SESSION = 500_000  # characters


class Stored(NamedTuple):
    """The ledger that a handoff holds, and the summary that somebody gave it, if any."""

    state: State
    summary: str


def read_stored(handoff: Handoff, project: Project) -> Stored:
    """What any tool's handoff says, without what we wrote around it."""
    if not handoff.header.worktree:
        return Stored(state_of(handoff.text, project), "")
    text = front.split(handoff.text)[1].replace(_section(handoff.text, "Summary"), "", 1)
    quote = _labelled(text, UNPLACED)
    text = text.replace(quote, "", 1).replace(_labelled(text, Field.TRANSCRIPT), "", 1)
    state = state_of(text, project)
    state.items = [item for item in state.items if not _is_from_git(item)]
    if handoff.header.transcript and not handoff.header.ledger:
        state.items = []  # its lists are the session's todos, which are conversation
    quote = quote.partition(":**")[2]
    quote = re.sub(r"\n> (?:updated|began|session_id|platform): .*", "", quote)
    unplaced = quote.replace("\n> ", "\n\0").replace("\n>", "\n").replace("\n\0", "\n")
    summary = project.redact(summary_of(handoff, whole=True))
    counts = re.escape(tally(state)) or r"[\d,]+ files? changed"
    is_ours = re.fullmatch(rf"{counts}|.* \({counts}\)", summary)
    return Stored(replace(state, rest=project.redact(unplaced).strip()), "" if is_ours else summary)


def open_parts(handoff: Handoff) -> list[str]:
    """The text of the sections that hold promises, which is cheap to compare."""
    return [_section(handoff.text, title) for title in _OPEN_SECTIONS]


def texts_in(handoff: Handoff, field: Field, project: Project) -> list[str]:
    """The items of Blocked or Time-Sensitive, without parsing the rest."""
    return state_of(_section(handoff.text, field), project).texts(field)


def stored_session(handoff: Handoff, project: Project) -> Session | None:
    """The session that a handoff took from a transcript."""
    if not handoff.header.transcript:
        return None
    block = _labelled(handoff.text, Field.TRANSCRIPT)[:_LONGEST_SESSION]
    items = project.redact(block).split("\n- ")[1:]
    return session_from(handoff.header, [item.replace("\n  ", "\n").strip() for item in items])


def summary_of(handoff: Handoff, whole: bool = False) -> str:
    """A line that says what a handoff is about: its summary, else its first words."""
    body = _section(handoff.text, "Summary") or front.split(handoff.text)[1]
    lines = (
        line.strip("\\-*> \t") for line in body[:20_000].split("\n") if not line.startswith("#")
    )
    return next(filter(None, lines), "")[: None if whole else 200]


def own_words(handoff: Handoff) -> str:
    """What is worth finding in a handoff: not the headings that all of them have."""
    header = handoff.header
    yaml, body = front.split(handoff.text)
    if header.worktree:
        yaml = f"{header.branch} {header.session_id}".removesuffix("unknown")
    return re.sub(_FRAME, "", f"\n{body}\n") + yaml


def _is_from_git(item: Item) -> bool:
    return item.field in (Field.MODIFIED, Field.CREATED) and bool(re.search(_FILE_NOTE, item.text))


def _section(text: str, title: str) -> str:
    start = text.find(f"\n## {title}\n")
    end = text.find("\n## ", start + 1)
    return "" if start < 0 else text[start + 1 : end if end > 0 else None]


def _labelled(text: str, label: str) -> str:
    """One part of the context: its label, and its list or quote."""
    start = text.find(f"\n**{label}:**\n")
    end = re.compile(r"\n\n[*#]|\Z").search(text, start + 1)
    return text[start : end.start()] if start >= 0 and end else ""
