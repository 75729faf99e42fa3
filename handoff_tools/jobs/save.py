"""Edits the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from handoff_tools.ledger import file as ledger_file
from handoff_tools.ledger.deadlines import is_impossible
from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.state import CELL_JOINER
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.dates import utc_minute
from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.project import Project
from handoff_tools.project.text import printable, unix_lines


@dataclass(frozen=True)
class Edits:
    """What `save` is asked to record."""

    goal: str | None = None
    done: list[str] = field(default_factory=list)
    now: list[str] = field(default_factory=list)
    next: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    deadlines: list[tuple[str, str | None]] = field(default_factory=list)  # what, and by when
    decisions: list[tuple[str, str | None]] = field(default_factory=list)  # what, and why
    next_action: str | None = None  # takes the place of the first next step


@dataclass(frozen=True)
class Saved:
    """The ledger that was written."""

    path: Path
    warnings: list[str]


def save(
    project: Project, edits: Edits, now: datetime, template: Callable[[datetime], str] = new_ledger
) -> Saved:
    """Apply all of the edits or none, and refresh the stamp."""
    warnings: list[str] = []

    def clean(text: str) -> str:
        typed = printable(unix_lines(text)).strip()
        if not typed:
            raise ContinuityError("An item cannot be empty. Give it some text.")
        if (safe := project.redact(typed)) != typed:
            warnings.append("A secret was replaced by [REDACTED], or private text left out.")
        return safe

    def apply(editor: Editor) -> None:
        warnings.clear()
        _apply(edits, editor, clean, now)
        for text in map(clean, edits.drop):
            if not editor.move(text, Field.DROPPED):
                warnings.append(f"No open item reads {text!r}; it is recorded as dropped anyway.")
        warnings.extend(f"{project.relative(project.ledger)}: {p}." for p in editor.state.problems)

    ledger_file.edit(project, apply, now, template)
    return Saved(project.ledger, list(dict.fromkeys(warnings)))


def _apply(edits: Edits, editor: Editor, clean: Callable[[str], str], now: datetime) -> None:
    if edits.goal is not None:
        editor.replace(editor.state.of(Field.GOAL), Field.GOAL, clean(edits.goal))
    if edits.next_action is not None:
        editor.replace(editor.state.of(Field.NEXT)[:1], Field.NEXT, clean(edits.next_action))
    for text in reversed(edits.next):
        editor.add(Field.NEXT, clean(text), first=True)
    for text in edits.blocked:
        editor.add(Field.BLOCKED, clean(text))
    for text in edits.questions:
        editor.add(Field.QUESTIONS, clean(text))
    for text, when in edits.deadlines:
        _add_deadline(editor, clean(text), when and clean(when), now)
    for text, reason in edits.decisions:
        _add_decision(editor, clean(text), reason and clean(reason), now)
    for text in edits.now:
        editor.move(clean(text), Field.NOW)
    for text in edits.done:
        editor.move(clean(text), Field.DONE)


def _add_deadline(editor: Editor, item: str, when: str | None, now: datetime) -> None:
    if when and is_impossible(when, now):
        raise ContinuityError(f"{when!r} is not a possible date. Write it like 2026-01-15.")
    deadlines = editor.state.of(Field.TIME_SENSITIVE)
    earlier = [old for old in deadlines if old.text == item or old.text.startswith(f"{item} (by ")]
    if when or not earlier:
        text = f"{item} (by {when})" if when else item
        editor.remove([old for old in earlier if old.text != text])
        editor.add(Field.TIME_SENSITIVE, text)


def _add_decision(editor: Editor, decision: str, reason: str | None, now: datetime) -> None:
    cells = [decision, reason or ""]
    start = CELL_JOINER.join(filter(None, cells)) + CELL_JOINER
    if any((old + CELL_JOINER).startswith(start) for old in editor.state.texts(Field.DECISIONS)):
        return
    if any(s.field is Field.DECISIONS and s.columns == 3 for s in editor.state.sections):
        cells.append(utc_minute(now))
    editor.add(Field.DECISIONS, *cells)
