"""Edits the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import Path

from handoff_tools.capture.outcome import Rewritten
from handoff_tools.capture.rewrite import rewrite
from handoff_tools.ledger import shared_rules
from handoff_tools.ledger.deadlines import deadline_of, is_impossible
from handoff_tools.ledger.editor import Editor, meant_by
from handoff_tools.ledger.state import Shape, State
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.ledger.vocabulary import OPEN, Field, plain
from handoff_tools.ledger.wording import Wording
from handoff_tools.privacy.private_tags import PRIVATE
from handoff_tools.privacy.secrets import REDACTED
from handoff_tools.project.project import Project
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.text import one_line, printable, unix_lines

Reasoned = list[tuple[str, str | None]]  # what, and why or by when
_NEARLY = 0.6  # the share of its letters or words that a near miss has in common with an item


@dataclass(frozen=True)
class Edits:
    """What `save` is asked to record."""

    goal: str | None = None
    done: list[str] = field(default_factory=list)
    now: list[str] = field(default_factory=list)
    next: list[str] = field(default_factory=list)
    later: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)
    drop: Reasoned = field(default_factory=list)
    tried: Reasoned = field(default_factory=list)
    resolve: Reasoned = field(default_factory=list)
    deadlines: Reasoned = field(default_factory=list)
    decisions: Reasoned = field(default_factory=list)
    next_action: str | None = None  # takes the place of the first next step
    new: bool = False


@dataclass(frozen=True)
class Saved:
    """The ledger that was written."""

    path: Path
    rewritten: Rewritten
    warnings: list[str]
    ended_rules: list[str]  # that only other work trees had


def save(
    project: Project, edits: Edits, now: datetime, template: Callable[[datetime], str] = new_ledger
) -> Saved:
    """Apply all of the edits or none, and refresh the stamp."""
    warnings: list[str] = []
    foreign_rules: list[str] = []  # that are removed here, and that only other work trees had

    def apply(editor: Editor) -> None:
        edit = _Edit(editor, project, now)
        warnings[:] = edit.apply(edits)
        foreign_rules[:] = edit.foreign_rules

    rewritten = rewrite(project, apply, now, is_new_task=edits.new, template=template)
    try:
        _share_rules(edits, rewritten, foreign_rules, project, now)
    except OSError as error:  # as in an agent's sandbox
        warnings.append(f"The change of rules holds only in this work tree: {explain(error)}")
    warnings += [f"{project.relative(project.ledger)}: {p}." for p in rewritten.after.problems]
    return Saved(project.ledger, rewritten, list(dict.fromkeys(warnings)), foreign_rules)


def _share_rules(
    edits: Edits, rewritten: Rewritten, foreign: list[str], project: Project, now: datetime
) -> None:
    before, after = (state.texts(Field.RULES) for state in (rewritten.before, rewritten.after))
    typed = {plain(project.redact(text)) for text in edits.rules}
    added = [text for text in after if text not in before or plain(project.redact(text)) in typed]
    removed = [text for text in before if text not in after] + foreign
    shared_rules.change(project, added, removed, now)


class _Edit:
    def __init__(self, editor: Editor, project: Project, now: datetime) -> None:
        self.editor = editor
        self.project = project
        self.now = now
        self.warnings: list[str] = []
        self.foreign_rules: list[str] = []

    def apply(self, edits: Edits) -> list[str]:
        """Make the edits, and return the warnings. Opening comes before closing."""
        editor = self.editor
        clean = self._clean
        for text in edits.remove:
            self._remove(clean(text))
        if edits.goal is not None:
            editor.replace(editor.state.of(Field.GOAL), Field.GOAL, clean(edits.goal))
        if edits.next_action is not None:
            editor.replace(editor.state.of(Field.NEXT)[:1], Field.NEXT, clean(edits.next_action))
        for text in reversed(edits.next):
            editor.move(clean(text), Field.NEXT, first=True)
        for text in map(clean, edits.later):
            editor.remove(editor.named(text, Field.NEXT))
            editor.move(text, Field.NEXT)
        for text in edits.blocked:
            editor.move(clean(text), Field.BLOCKED)
        for text in edits.questions:
            editor.move(clean(text), Field.QUESTIONS)
        for text in edits.rules:
            editor.add(Field.RULES, clean(text))
        for text, when in edits.deadlines:
            self._add_deadline(clean(text), clean(when) if when else "")
        for text, reason in edits.decisions:
            self._add_decision(clean(text), clean(reason) if reason else "")
        closing: dict[Field, Reasoned] = {
            Field.NOW: [(text, None) for text in edits.now],
            Field.DONE: [(text, None) for text in edits.done],
            Field.RESOLVED: edits.resolve,
            Field.TRIED: edits.tried,
            Field.DROPPED: edits.drop,
        }
        for list_, items in closing.items():
            for text, reason in items:
                self._move(clean(text), list_, clean(reason) if reason else "")
        return self.warnings

    def _clean(self, text: str) -> str:
        typed = printable(unix_lines(text)).strip()
        if not typed:
            raise ContinuityError("An item cannot be empty. Give it some text.")
        if own_text := self._item_meant_by(typed):
            return own_text
        if (safe := self.project.redact(typed)) != typed:
            self.warnings.append("A secret was replaced by [REDACTED], or private text left out.")
        return safe

    def _item_meant_by(self, typed: str) -> str | None:
        """The one item with private text that `typed` gives, as it stands or as it is briefed."""
        redact = self.project.redact
        safe = redact(typed)
        if PRIVATE not in safe and REDACTED not in safe:
            return None
        texts = {text for item in self.editor.state.items for text in (item.text, item.whole)}
        if typed in texts:
            return typed
        fitting = [text for text in texts if redact(text) == typed]
        return fitting[0] if len(fitting) == 1 else None

    def _move(self, text: str, list_: Field, reason: str) -> None:
        was_there = self.editor.named(text, list_)
        if self.editor.move(text, list_, reason) or was_there:
            return
        hint = self._near_miss(text, *(each for each in OPEN if each is not list_))
        if hint or list_ in (Field.DROPPED, Field.RESOLVED):
            self.warnings.append(
                f"No open item reads {text!r}, so it is recorded as a new one.{hint}"
            )

    def _remove(self, text: str) -> None:
        named = meant_by(text, self.editor.named(text, *Field))
        if not named and (rules := self._rules_named(text)):
            self.foreign_rules += rules
            return
        if not named:
            raise ContinuityError(
                f"No item reads {text!r}, so nothing was saved.{self._near_miss(text, *Field)}"
            )
        if all(item.shape is Shape.YAML for item in named):
            raise ContinuityError(f"{text!r} stands in the frontmatter. Remove it by hand.")
        self.editor.remove(named)

    def _rules_named(self, text: str) -> list[str]:
        rules = shared_rules.in_force(State(), self.project, self.now)
        return [rule for rule in rules if plain(rule) == plain(text)]

    def _near_miss(self, text: str, *fields: Field) -> str:
        """A sentence that names the item most like `text`, if one is nearly it."""
        items = self.editor.state.texts(*fields)[:500]
        best = max(items, key=lambda item: _likeness(text, item), default="")
        if best and _likeness(text, best) >= _NEARLY:
            return f" Did you mean {one_line(self.project.redact(best), 200)!r}?"
        return ""

    def _add_deadline(self, item: str, when: str) -> None:
        if when and is_impossible(when, self.now):
            raise ContinuityError(f"{when!r} is not a possible date. Write it like 2026-01-15.")
        if when and not deadline_of(f"by {when}", self.now):
            self.warnings.append(
                f"{when!r} is not one clear date, so it is kept as text and never falls due. "
                "Write it like 2026-01-15 or Friday 5pm."
            )
        earlier = self.editor.named(item, Field.TIME_SENSITIVE)
        if when or not earlier:
            text = f"{item} (by {when})" if when else item
            self.editor.remove([old for old in earlier if old.text != text])
            self.editor.add(Field.TIME_SENSITIVE, text)

    def _add_decision(self, decision: str, reason: str) -> None:
        if self.editor.named(Wording(decision, reason).whole, Field.DECISIONS):
            return
        has_dates = any(section.has_dates for section in self.editor.state.sections)
        self.editor.add(
            Field.DECISIONS, decision, reason, utc_minute(self.now) if has_dates else ""
        )


def _likeness(typed: str, item: str) -> float:
    """From 0 to 1: the share of their letters, or of the typed words, that two texts share."""
    typed = plain(typed)[:200]
    item = plain(item)[:200]
    words = set(typed.split())
    shared_words = len(words & set(item.split())) / max(len(words), 1)
    return max(SequenceMatcher(None, typed, item).ratio(), 0.9 * shared_words)
