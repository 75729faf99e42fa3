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
from handoff_tools.ledger.labels import MARK, escape, item_lines, leaves_bold_open, table_row, tidy
from handoff_tools.ledger.reader import read_whole, status_of
from handoff_tools.ledger.stamp import MOST_LINES
from handoff_tools.ledger.state import CELL_JOINER, Item, Section, Shape
from handoff_tools.ledger.vocabulary import PROMISES, Field
from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.text import cut_after, split_lines

_OPEN = (*PROMISES, Field.QUESTIONS)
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

    def move(self, name: str, field: Field) -> bool:
        """Put an item in `field`, taking out the open items that it names. True if any."""
        named = [item for item in self._open_items(name) if item.field is not field]
        if field is Field.NOW:  # starting on something does not lift its deadline
            named = [item for item in named if item.field is not Field.TIME_SENSITIVE]
        if field is Field.DONE and len(named) == 1 and self._tick(named[0]):
            return True
        self.remove(named)
        for text in [item.text for item in named] or [name]:
            self.add(field, text)
        return bool(named)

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

    def _open_items(self, name: str) -> list[Item]:
        def names(item: Item) -> set[str]:
            first = item.text.partition("\n")[0]
            short = first.partition(CELL_JOINER)[0] if item.shape is Shape.ROW else first
            return set(map(_name, (item.text, first, _DEADLINE_NOTE.sub("", short))))

        wanted = _name(name)
        return [item for item in self.state.of(*_OPEN) if wanted in names(item)]

    def _tick(self, item: Item) -> bool:
        """Check an item's box where it stands, in a ledger that is one checklist."""
        box = MARK.search(item.lead)
        has_done = any(section.field is Field.DONE for section in self.state.sections)
        if not box or has_done:
            return False
        lead = item.lead.replace(box[1], "[x]")
        splice = _Splice(item.lines, item_lines(lead, item.text))
        return self._try([splice], [(Field.DONE, item.text)], [item])

    def _placements(
        self, field: Field, cells: list[str], text: str, first: bool
    ) -> Iterator[_Splice]:
        """Ways to add an item, from the most to the least like the text around it."""
        items = [item for item in self.state.of(field) if item.shape is not Shape.YAML]
        sections = [section for section in self.state.sections if section.field is field]
        if not items:
            for empty in (item for item in self.state.placeholders if item.field is field):
                if empty.shape is not Shape.ROW and " " not in empty.text.replace("not set", ""):
                    yield _Splice(empty.lines, _written(_lead_for(empty, sections), text))
        for neighbour in items[:1] if first else items[-1:]:
            line = neighbour.lines.start if first else neighbour.lines.stop
            yield _insertion(line, self._beside(neighbour, cells, text, first))
            yield _insertion(line, item_lines("- ", text))
        for section in sections:
            if section.columns:
                yield _insertion(section.end, [_row([""] * section.columns, cells)])
            yield _insertion(section.end, _written(section.lead, text))
        end = len(self._lines)
        gap = [""] if self._lines and self._lines[-1].strip() else []
        if self.state.sections:
            model = self.state.sections[-1]
            heading = model.frame[0] + field + model.frame[1]
            yield _insertion(end, [*gap, heading, *item_lines(model.lead or "- ", text)])
        plain_section = [f"## {field}", *item_lines("- ", text)]
        yield _insertion(end, gap + plain_section)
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
            lead = re.sub(r"^(\s*)(\d+)", lambda n: f"{n[1]}{int(n[2]) + 1}", lead)
        lines = _written(lead, text)
        if neighbour.shape is Shape.PARAGRAPH:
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
        if _tally(state.items) != _tally(self.state.items) + Counter(added) - _tally(removed):
            return False
        self._lines, self.state = split_lines(text), state
        return True


def _tally(items: Iterable[Item]) -> Counter[tuple[Field, str]]:
    return Counter((item.field, item.text) for item in items if item.shape is not Shape.YAML)


def _placeholder(item: Item) -> _Splice:
    if item.shape is Shape.ROW or MARK.search(item.lead):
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
    return cell if status_of(cell) is field else ""


def _row(model: list[str], cells: list[str]) -> str:
    """Fill the empty columns of `model`; the last one takes what is left over."""
    cells = [escape(cells[0]) if not any(cells[1:]) else cells[0], *cells[1:]]
    free = [column for column, cell in enumerate(model) if not cell] or [0]
    values = [*cells[: len(free) - 1], CELL_JOINER.join(filter(None, cells[len(free) - 1 :]))]
    filled = dict(zip(free, values, strict=False))
    return table_row([filled.get(column, cell) for column, cell in enumerate(model)])
