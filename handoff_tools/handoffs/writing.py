"""Writes the body of a handoff."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from handoff_tools.git.index import FileChange
from handoff_tools.handoffs import conversation
from handoff_tools.handoffs.header import Header
from handoff_tools.ledger import front
from handoff_tools.ledger.labels import escape, item_lines, table_row
from handoff_tools.ledger.state import CELL_JOINER, State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.sessions.session import Session
from handoff_tools.system.text import code, count, one_line

TITLE = "# Session Handoff"
UNPLACED = "Also in the ledger"


@dataclass
class Content:
    """What goes into a handoff. All of it has been redacted."""

    state: State
    changes: list[FileChange] = field(default_factory=list)
    session: Session | None = None
    summary: str = ""


def render(header: Header, content: Content) -> str:
    """The whole file."""
    state = content.state
    sections = {
        "Summary": [escape(" ".join(content.summary.split()) or _summary(content))],
        "Completed": _bullets(state.texts(Field.DONE)),
        "In Progress": _bullets(state.texts(Field.NOW)),
        "Blocked": _bullets(state.texts(Field.BLOCKED)),
        "Next Steps": _numbered(state.texts(Field.NEXT)),
        "Time-Sensitive": _bullets(state.texts(Field.TIME_SENSITIVE)),
        "Key Decisions": _table("Decision", "Reasoning", state.texts(Field.DECISIONS)),
        "Artifacts": _artifacts(content),
        "Context for Next Session": _context(content),
        "Open Questions": _bullets(state.texts(Field.QUESTIONS)),
    }
    if not sections["Time-Sensitive"]:
        del sections["Time-Sensitive"]
    parts = [f"## {title}\n\n" + "\n".join(lines or ["None"]) for title, lines in sections.items()]
    return "\n".join([front.dump(header.values(), TITLE), "\n\n".join(parts), ""])


def tally(state: State) -> str:
    """How many items stand where, for a handoff that nobody has summed up."""
    words = {
        Field.DONE: "done",
        Field.NOW: "in progress",
        Field.BLOCKED: "blocked",
        Field.NEXT: "next",
    }
    totals = ((len(state.of(field)), word) for field, word in words.items())
    return ", ".join(f"{total} {word}" for total, word in totals if total)


def _summary(content: Content) -> str:
    counts = tally(content.state) or f"{count(len(content.changes), 'file')} changed"
    request = content.session.request if content.session else ""
    subject = one_line(content.state.goal or request, 160)
    return f"{subject} ({counts})" if subject else counts


def _bullets(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in item_lines("- ", text)]


def _numbered(texts: list[str]) -> list[str]:
    return [line for n, text in enumerate(texts, 1) for line in item_lines(f"{n}. ", text)]


def _table(first: str, second: str, texts: list[str]) -> list[str]:
    rows = [table_row(_two_cells(escape(text))) for text in texts]
    return [table_row([first, second]), "|---|---|", *rows] if rows else []


def _two_cells(text: str) -> list[str]:
    left, _, right = text.partition(CELL_JOINER)
    # A cell is read without its outer white space, so a split that exposes some would lose it.
    return [left, right] if left == left.strip() and right == right.strip() else [text, ""]


def _artifacts(content: Content) -> list[str]:
    named = {text.strip("`") for text in content.state.texts(Field.MODIFIED, Field.CREATED)}
    lines = []
    for kind, column in (Field.MODIFIED, "Change"), (Field.CREATED, "Purpose"):
        rows = content.state.texts(kind) + [
            code(change.path) + CELL_JOINER + change.note
            for change in content.changes
            if change.is_new == (kind is Field.CREATED) and change.path not in named
        ]
        lines += ["", f"### {kind}", "", *(_table("File", column, rows) or ["None"])]
    return lines[1:]


def _context(content: Content) -> list[str]:
    state = content.state
    fields = [Field.GOAL, Field.RULES, Field.BRANCH, Field.FILES]
    fields += Field.TRIED, Field.DROPPED, Field.RESOLVED
    parts = {str(field): _bullets(state.texts(field)) for field in fields}
    told = conversation.items_of(content.session) if content.session else []
    parts[Field.TRANSCRIPT] = _bullets(state.texts(Field.TRANSCRIPT) + told)
    # Quoted, so that none of its headings or labels can pass for one of ours.
    unplaced = "\n\n".join(filter(None, [state.rest, state.front]))
    quoted = f"> {unplaced}".replace("\n", "\n> ").replace("> \n", ">\n").replace(" \n", "\n")
    parts[UNPLACED] = [quoted] if unplaced else []
    labelled = (("", f"**{name}:**", *body) for name, body in parts.items() if body)
    return [line for part in labelled for line in part][1:]
