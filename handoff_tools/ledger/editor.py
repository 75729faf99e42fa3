"""Edits to a ledger that splice lines and leave every other byte as it was.

A splice is only a proposal. It is accepted when the text, read again, holds exactly the items
that were intended; otherwise the next proposal is tried, the last being a new section.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handoff_tools.ledger.blocks import BULLET, cells_of
from handoff_tools.ledger.labels import escape, item_lines, leaves_bold_open, table_row, tidy
from handoff_tools.ledger.reader import read_whole
from handoff_tools.ledger.stamp import MOST_LINES
from handoff_tools.ledger.state import CELL_JOINER, Item, Rank, Section, Shape
from handoff_tools.ledger.status import MARK, status_in_cell
from handoff_tools.ledger.vocabulary import OPEN, Field
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import cut_after, split_lines

# An item stands in one of these at a time.
LISTS = (
    *(Field.NOW, Field.NEXT, Field.BLOCKED, Field.QUESTIONS),
    *(Field.DONE, Field.DROPPED, Field.RESOLVED, Field.TRIED),
)
_WITH_REASONS = Field.DECISIONS, Field.DROPPED, Field.RESOLVED, Field.TRIED
_DEADLINE_NOTE = re.compile(r"\s\(by [^()]*\)$")


class _Splice(NamedTuple):
    old: range
    new: list[str]


def _insertion(line: int, new: list[str]) -> _Splice:
    return _Splice(range(line, line), new)


def _name(text: str) -> str:
    """What two spellings of one item share."""
    text = unicodedata.normalize("NFC", text)
    return " ".join(re.sub(r"[*`]", "", text).casefold().split()).rstrip(".")


class Editor:
    """A ledger's text, and the changes that `save` can make to it."""

    def __init__(self, text: str) -> None:
        text, self._tail = cut_after(text, MOST_LINES)
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self._lines = split_lines(text.removeprefix("\ufeff"))
        line_end = re.search(r"\r\n|\r|\n", text)
        self._line_end = line_end[0] if line_end else "\n"
        self.state = read_whole(text)

    @property
    def text(self) -> str:
        """The ledger as edited so far."""
        return self._bom + "".join(self._lines) + self._tail

    def add(self, field: Field, *cells: str, first: bool = False) -> None:
        """Add an item unless it is there. In a table, each of `cells` gets its own column."""
        parts = list(map(tidy, cells))
        text = tidy(CELL_JOINER.join(filter(None, parts)))
        items = self.state.of(field)
        same = [item for item in items if _name(item.text) == _name(text)]
        if same and (not first or same[0] is items[0]):
            return
        if same:
            text, parts = same[0].text, [same[0].text]
            self.remove(same)
        proposals = self._placements(field, parts, text, first)
        self._apply(([splice] for splice in proposals), added=[(field, text)])

    def move(self, name: str, field: Field, reason: str = "", first: bool = False) -> bool:
        """Put an item in `field`, taking it out of any other list. True if it stood in one."""
        # Starting on something does not lift its deadline, and only dropping reverses a decision.
        sources = [
            *LISTS,
            *[Field.TIME_SENSITIVE] * (field not in OPEN),
            *[Field.DECISIONS] * (field is Field.DROPPED),
        ]
        named = [item for item in self.named(name, *sources) if item.field is not field]
        if field is Field.DONE and len(named) == 1 and self._tick(named[0]):
            return True
        texts = [name if item.field in _WITH_REASONS else item.text for item in named]
        if field in _WITH_REASONS and (there := self.named(name, field)):
            if not reason:
                self.remove(named)
                return True
            named += there  # to give it its new reason
        self.remove(named)
        for text in texts or [name]:
            self.add(field, text, reason, first=first)
        return bool(named)

    def named(self, name: str, *fields: Field) -> list[Item]:
        """The items that `name` gives whole, or without their reason, deadline or other cells."""

        def names(item: Item) -> set[str]:
            first = item.text.partition("\n")[0]
            has_cells = item.shape is Shape.ROW or item.field in _WITH_REASONS
            cells = first.split(CELL_JOINER)[:10] if has_cells else [first]
            starts = (CELL_JOINER.join(cells[: n + 1]) for n in range(len(cells)))
            return set(map(_name, (item.text, first, *(_DEADLINE_NOTE.sub("", s) for s in starts))))

        wanted = _name(name)
        return [item for item in self.state.of(*fields) if wanted in names(item)]

    def replace(self, old: list[Item], field: Field, text: str) -> None:
        """Put one item first in `field`, in the place of `old`."""
        self.remove([item for item in old if item.text != tidy(text)])
        self.add(field, text, first=True)

    def remove(self, items: list[Item]) -> None:
        """Take items out of the body."""
        items = [item for item in items if item.shape is not Shape.YAML]
        if not items:
            return
        leaving = set(items)
        staying = {item.field for item in self.state.items if item not in leaving}
        last = {item.field: item for item in items if item.field not in staying}

        def cut(item: Item) -> _Splice:
            # An emptied field keeps its place, and its style for the next item.
            return _placeholder(item) if item is last.get(item.field) else _Splice(item.lines, [])

        proposals = map(cut, items), map(_placeholder, items)
        self._apply(map(list, proposals), removed=items)

    def _tick(self, item: Item) -> bool:
        """Check an item's box where it stands, in a ledger that is one checklist."""
        box = MARK.search(item.lead)
        has_done = any(section.field is Field.DONE for section in self.state.sections)
        if not box or has_done or item.field is Field.DROPPED:
            return False
        lead = item.lead.replace(box[1], "[x]")
        splice = _Splice(item.lines, item_lines(lead, item.text))
        return self._try([splice], [(Field.DONE, item.text)], [item])

    def _placements(
        self, field: Field, cells: list[str], text: str, first: bool
    ) -> Iterator[_Splice]:
        """Ways to add an item, from the most to the least like the text around it."""
        sections = [s for s in self.state.sections if s.field is field and not s.rank]
        items = [item for item in self.state.of(field) if item.shape is not Shape.YAML]
        # Where a reader looks: the field's own list, else a tracker, and never an older entry.
        best = Rank.LISTED if sections or not items else min(items[0].rank, Rank.TRACKED)
        items = [item for item in items if item.rank == best]
        if not first:
            items = [item for item in items if item.shape is not Shape.ROW] or items
        if not items:
            for empty in (item for item in self.state.placeholders if item.field is field):
                if empty.shape is not Shape.ROW:
                    yield _Splice(empty.lines, _written(_lead_for(empty, sections), text))
        for neighbour in items[:1] if first else items[-1:]:
            line = neighbour.lines.start if first else neighbour.lines.stop
            yield _insertion(line, self._beside(neighbour, cells, text, first))
            yield _insertion(line, item_lines("- ", text))
        for section in sections:
            if section.columns:
                yield _insertion(section.end, [_row([""] * section.columns, cells)])
            yield _insertion(section.end, _written(section.lead, text))
        yield from self._new_sections(field, text)

    def _new_sections(self, field: Field, text: str) -> Iterator[_Splice]:
        """In the newest entry or else at the end, and under no heading that has no bearing."""
        state, end = self.state, len(self._lines)
        level = min((heading.level for heading in state.headings if heading.level > 1), default=2)
        entry = next(iter(state.entries), None)
        if (
            entry
            and field in (*OPEN, Field.DONE)
            and any(s.line in e for s in state.sections for e in state.entries if s.line != e.start)
        ):
            level = next(h.level for h in state.headings if h.line == entry.start) + 1
            end = min(entry.stop, end)
        gap = [""] if end and self._lines[end - 1].strip() else []
        after = [""] if end < len(self._lines) else []
        for model in [section for section in state.sections if section.line < end][-1:]:
            is_last = all(not model.line < heading.line < end for heading in state.headings)
            if is_last and not model.frame[0].startswith("#"):
                heading = model.frame[0] + field + model.frame[1]
                yield _insertion(
                    end, [*gap, heading, *item_lines(model.lead or "- ", text), *after]
                )
        yield _insertion(end, [*gap, f"{'#' * level} {field}", *item_lines("- ", text), *after])
        end = len(self._lines)
        plain_section = [f"## {field}", *item_lines("- ", text)]
        # The file may end inside a fence or a comment that was never closed.
        fences = re.findall(r"^[ \t]*(`{3,}|~{3,})", self.text, re.MULTILINE)
        for closer in [*list(dict.fromkeys(reversed(fences)))[:3], "-->"]:
            yield _insertion(end, [closer, "", *plain_section])

    def _beside(self, neighbour: Item, cells: list[str], text: str, first: bool) -> list[str]:
        if neighbour.shape is Shape.ROW:
            model = cells_of(self._lines[neighbour.lines.start])
            fixed = [_fixed_cell(cell, neighbour.field) for cell in model]
            if model[0].isdecimal() and not neighbour.text.startswith(model[0] + CELL_JOINER):
                fixed[0] = self._next_row_number()
            return [_row(fixed, cells)]
        lead = neighbour.lead
        if not first:
            lead = re.sub(r"^([\s#]*)(\d+)", lambda n: f"{n[1]}{int(n[2]) + 1}", lead)
        lines = _written(lead, text)
        if neighbour.shape in (Shape.PARAGRAPH, Shape.HEADING):
            return [*lines, ""] if first else ["", *lines]
        return lines

    def _next_row_number(self) -> str:
        numbers = re.findall(r"(?m)^[ \t]*\|? *([0-9]{1,9}) *\|", self.text)
        return str(max(map(int, numbers), default=0) + 1)

    def _apply(
        self,
        proposals: Iterable[list[_Splice]],
        added: Iterable[tuple[Field, str]] = (),
        removed: Iterable[Item] = (),
    ) -> None:
        if not any(self._try(splices, added, removed) for splices in proposals):
            raise ContinuityError(
                "This edit would change how other lines of the ledger read, so nothing was "
                "saved. Make it by hand."
            )

    def _try(
        self, splices: list[_Splice], added: Iterable[tuple[Field, str]], removed: Iterable[Item]
    ) -> bool:
        lines, position = [], 0
        for splice in sorted(splices, key=lambda splice: splice.old.start):
            lines += self._lines[position : splice.old.start]
            if lines and splice.new and not lines[-1].endswith(("\n", "\r")):
                lines[-1] += self._line_end
            lines += [line + self._line_end for line in splice.new]
            position = splice.old.stop
        text = "".join(lines + self._lines[position:])
        state = read_whole(text)
        found, expected = (
            _tally(state.items),
            _tally(self.state.items) + Counter(added) - _tally(removed),
        )
        # A first real list of steps, or a real goal, rightly takes the place of a doubtful one.
        doubtful = _tally(
            i for i in self.state.items if i.rank >= Rank.DOUBTFUL and i.field in OPEN
        )
        surfacing = _tally(
            i for i in state.items if i.rank >= Rank.DOUBTFUL or i.field is Field.GOAL
        )
        if expected - found - doubtful or found - expected - (surfacing if removed else Counter()):
            return False
        self._lines, self.state = split_lines(text), state
        return True


def _tally(items: Iterable[Item]) -> Counter[tuple[Field, str]]:
    return Counter((item.field, item.text) for item in items if item.shape is not Shape.YAML)


def _placeholder(item: Item) -> _Splice:
    if item.shape in (Shape.ROW, Shape.HEADING) or MARK.search(item.lead):
        return _Splice(item.lines, [])
    return _Splice(
        item.lines, [item.lead + "(none)" + ("**" if leaves_bold_open(item.lead) else "")]
    )


def _lead_for(placeholder: Item, sections: list[Section]) -> str:
    """A bare `None` usually stands where a list would, but a goal is a sentence."""
    if placeholder.shape is Shape.PARAGRAPH and placeholder.field is not Field.GOAL and sections:
        return sections[0].lead
    return placeholder.lead


def _written(lead: str, text: str) -> list[str]:
    """Only a bullet can hold several lines together."""
    needs_bullet = "\n" in text and not BULLET.match(lead)
    return item_lines("- " if needs_bullet else lead, text)


def _fixed_cell(cell: str, field: Field) -> str:
    """What a new row repeats of its neighbour's cell: the status."""
    return cell if status_in_cell(cell) is field else ""


def _row(model: list[str], cells: list[str]) -> str:
    """Fill the empty columns of `model`; the last one takes what is left over."""
    cells = [escape(cells[0]) if not any(cells[1:]) else cells[0], *cells[1:]]
    free = [column for column, cell in enumerate(model) if not cell] or [0]
    values = [*cells[: len(free) - 1], CELL_JOINER.join(filter(None, cells[len(free) - 1 :]))]
    filled = dict(zip(free, values, strict=False))
    return table_row([filled.get(column, cell) for column, cell in enumerate(model)])
