"""Writes a handoff: the ledger's fields as markdown, and then the session as data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from handoff_tools.git.index import FileChange
from handoff_tools.handoffs import session_data
from handoff_tools.handoffs.header import FORMAT, Header
from handoff_tools.handoffs.sections import NOTES, STAMPS
from handoff_tools.ledger import front
from handoff_tools.ledger.labels import cells_for, escape, item_lines, table_row, written
from handoff_tools.ledger.stamp import is_stamp
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.sessions.session import Session
from handoff_tools.system.text import code, count, one_line

_STAMP_KEY = r"(?:updated|heartbeat|began|session_id|platform):"
_IN_CONTEXT = (
    *(Field.GOAL, Field.RULES, Field.BRANCH, Field.FILES),
    *(Field.TRIED, Field.DROPPED, Field.RESOLVED, Field.TRANSCRIPT),
)


@dataclass
class Content:
    """What goes into a handoff. All of it has been redacted."""

    state: State
    changes: list[FileChange] = field(default_factory=list)
    session: Session | None = None
    summary: str = ""


def completed(header: Header, content: Content) -> Header:
    """A header with the keys that say how the rest is written."""
    return header._replace(summary_given=bool(content.summary.strip()), format=FORMAT)


def render(header: Header, content: Content) -> str:
    """The whole file."""
    state = content.state
    sections = {
        "Summary": [escape(" ".join(content.summary.split()) or _summary(content))],
        "Completed": _bullets(state.of(Field.DONE)),
        "In Progress": _bullets(state.of(Field.NOW)),
        "Blocked": _bullets(state.of(Field.BLOCKED)),
        "Next Steps": _numbered(state.texts(Field.NEXT)),
        "Time-Sensitive": _bullets(state.of(Field.TIME_SENSITIVE)),
        "Key Decisions": _decisions(state.of(Field.DECISIONS)),
        "Artifacts": _artifacts(content),
        "Context for Next Session": _context(state),
        "Open Questions": _bullets(state.of(Field.QUESTIONS)),
    }
    if not sections["Time-Sensitive"]:
        del sections["Time-Sensitive"]
    text = front.dump(completed(header, content).values(), "# Session Handoff")
    for title, lines in sections.items():
        text += f"\n## {title}\n\n" + "\n".join(lines or ["None"]) + "\n"
    return text + session_data.section_for(content.session) if content.session else text


def _summary(content: Content) -> str:
    """The goal or the request, and how many items stand where."""
    words = {
        Field.DONE: "done",
        Field.NOW: "in progress",
        Field.BLOCKED: "blocked",
        Field.NEXT: "next",
    }
    totals = ((len(content.state.of(field)), word) for field, word in words.items())
    counts = ", ".join(f"{total} {word}" for total, word in totals if total)
    counts = counts or f"{count(len(content.changes), 'file')} changed"
    request = content.session.request if content.session else ""
    subject = one_line(content.state.goal or request, 160)
    return f"{subject} ({counts})" if subject else counts


def _bullets(items: Iterable[Item]) -> list[str]:
    return [line for item in items for line in item_lines("- ", written(item.field, item.wording))]


def _numbered(texts: list[str]) -> list[str]:
    return [line for n, text in enumerate(texts, 1) for line in item_lines(f"{n}. ", text)]


def _table(columns: list[str], rows: list[list[str]]) -> list[str]:
    if not rows:
        return []
    return [table_row(columns), "|" + "---|" * len(columns), *map(table_row, rows)]


def _decisions(items: list[Item]) -> list[str]:
    columns = ["Decision", "Reasoning"]
    if any(item.date for item in items):
        columns.append("When")
    return _table(columns, [cells_for(item.wording)[: len(columns)] for item in items])


def _artifacts(content: Content) -> list[str]:
    """The files that the ledger names, in one cell each, and those that we saw changed, in two."""
    named = {text.strip("`") for text in content.state.texts(Field.MODIFIED, Field.CREATED)}
    lines = []
    for kind, column in (Field.MODIFIED, "Change"), (Field.CREATED, "Purpose"):
        rows = [[escape(text), ""] for text in content.state.texts(kind)]
        for change in content.changes:
            if change.is_new == (kind is Field.CREATED) and change.path not in named:
                rows.append([code(change.path), change.note])
        lines += ["", f"### {kind}", "", *(_table(["File", column], rows) or ["None"])]
    return lines[1:]


def _context(state: State) -> list[str]:
    parts = {str(field): _bullets(state.of(field)) for field in _IN_CONTEXT}
    stamps = []
    others = []
    for line in state.front.split("\n"):
        if re.match(_STAMP_KEY, line) or is_stamp(line):
            stamps.append(line)
        else:
            others.append(line)
    parts[NOTES] = _quoted("\n\n".join(filter(None, [state.rest, "\n".join(others).strip()])))
    parts[STAMPS] = _quoted("\n".join(stamps))
    lines = []
    for name, body in parts.items():
        if body:
            lines += ["", f"**{name}:**", *body]
    return lines[1:]


def _quoted(text: str) -> list[str]:
    """Text as a quotation, in which no heading or label can pass for one of ours."""
    if not text:
        return []
    # Not line by line, as there may be a million.
    return [f"> {text}".replace("\n", "\n> ").replace(" \n", "\n")]
