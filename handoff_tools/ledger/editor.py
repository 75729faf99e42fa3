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
from handoff_tools.ledger.labels import (
    cells_for,
    item_lines,
    leaves_bold_open,
    table_row,
    tidy,
    written,
)
from handoff_tools.ledger.reader import read_whole
from handoff_tools.ledger.stamp import MOST_LINES
from handoff_tools.ledger.state import Item, Rank, Section, Shape
from handoff_tools.ledger.status import MARK, status_in_cell
from handoff_tools.ledger.vocabulary import OPEN, WITH_REASONS, Field, is_bare
from handoff_tools.ledger.wording import DASH, Wording
from handoff_tools.privacy.private_tags import uncovers
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import cut_after, one_line, split_lines

# An item stands in one of these at a time.
LISTS = (
    *(Field.NOW, Field.NEXT, Field.BLOCKED, Field.QUESTIONS),
    *(Field.DONE, Field.DROPPED, Field.RESOLVED, Field.TRIED),
)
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

    def add(
        self, field: Field, text: str, reason: str = "", date: str = "", first: bool = False
    ) -> None:
        """Add an item, unless it is there. With `first`, one that is there moves to the front."""
        wording = Wording(tidy(text), tidy(reason), tidy(date))
        items = self.state.of(field)
        same = [item for item in items if _name(item.whole) == _name(wording.whole)]
        if same and (not first or same[0] is items[0]):
            return
        if same:
            wording = same[0].wording
            self.remove(same)
        proposals = self._placements(field, wording, first)
        self._apply(([splice] for splice in proposals), added=[(field, wording.whole)])

    def move(self, name: str, field: Field, reason: str = "", first: bool = False) -> bool:
        """Put an item in `field`, taking it out of any other list. True if it stood in one.

        A `reason` takes the place of the one that it has there.
        """
        others = [source for source in _sources_for(field) if source is not field]
        elsewhere = meant_by(name, self.named(name, *others))
        if field is Field.DONE and len(elsewhere) == 1 and self._tick(elsewhere[0]):
            return True
        in_place = self.named(name, field) if field in WITH_REASONS else []
        outdated = meant_by(name, list(filter(_has_sure_reason, in_place))) if reason else []
        self.remove(elsewhere + outdated)
        if reason or not in_place:
            # An old reason does not move along, but a deadline or the rest of a row does.
            texts = [name if item.field in WITH_REASONS else item.text for item in elsewhere]
            for text in texts or [name]:
                self.add(field, text, reason, first=first)
        return bool(elsewhere or in_place)

    def named(self, name: str, *fields: Field) -> list[Item]:
        """The items that `name` gives whole, or without their reason, deadline or other cells."""
        wanted = _name(name)
        return [item for item in self.state.of(*fields) if wanted in _names_of(item)]

    def replace(self, old: list[Item], field: Field, text: str) -> None:
        """Put one item first in `field`, in the place of `old`."""
        self.remove([item for item in old if item.whole != tidy(text)])
        self.add(field, text, first=True)

    def remove(self, items: list[Item]) -> None:
        """Take items out of the body."""
        items = [item for item in items if item.shape is not Shape.YAML]
        if not items:
            return
        if uncovers(self._spliced([]), self._spliced([_Splice(item.lines, []) for item in items])):
            raise ContinuityError(
                "This edit would take out a <private> tag that hides other lines, so the ledger "
                "was left as it is. Close the tag within its item."
            )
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
        box = re.search(MARK, item.lead)
        has_done = any(section.field is Field.DONE for section in self.state.sections)
        if not box or has_done or item.field is Field.DROPPED:
            return False
        lead = item.lead.replace(box[1], "[x]")
        splice = _Splice(item.lines, item_lines(lead, item.whole))
        return self._try([splice], [(Field.DONE, item.whole)], [item])

    def _placements(self, field: Field, wording: Wording, first: bool) -> Iterator[_Splice]:
        """Ways to add an item, from the most to the least like the text around it."""
        text = written(field, wording)
        sections = [s for s in self.state.sections if s.field is field and s.rank is Rank.LISTED]
        if neighbour := self._neighbour(field, bool(sections), first):
            line = neighbour.lines.start if first else neighbour.lines.stop
            yield _insertion(line, self._beside(neighbour, wording, first))
            yield _insertion(line, item_lines("- ", text))
        else:
            for empty in self.state.placeholders:
                if empty.field is field and empty.shape is not Shape.ROW and is_bare(empty.text):
                    yield _Splice(empty.lines, _laid_out(_lead_for(empty, sections), text))
        for section in sections:
            if section.columns:
                yield _insertion(section.end, [_row([""] * section.columns, wording)])
            yield _insertion(section.end, _laid_out(section.lead, text))
        yield from self._new_sections(field, text)

    def _neighbour(self, field: Field, has_section: bool, first: bool) -> Item | None:
        """The item to write beside: in the field's own list, else a tracker, never an old entry."""
        items = [item for item in self.state.of(field) if item.shape is not Shape.YAML]
        best = Rank.LISTED if has_section or not items else min(items[0].rank, Rank.TRACKED)
        items = [item for item in items if item.rank == best]
        if not items:
            return None
        if first:
            return items[0]
        return ([item for item in items if item.shape is not Shape.ROW] or items)[-1]

    def _new_sections(self, field: Field, text: str) -> Iterator[_Splice]:
        """In the newest entry or else at the end, and under no heading that has no bearing."""
        state = self.state
        end = len(self._lines)
        level = min((heading.level for heading in state.headings if heading.level > 1), default=2)
        if field in (*OPEN, Field.DONE) and self._entries_have_sections():
            entry = state.entries[0]
            level = next(h.level for h in state.headings if h.line == entry.start) + 1
            end = min(entry.stop, end)
        gap = [""] if end and self._lines[end - 1].strip() else []
        after = [""] if end < len(self._lines) else []
        if model := self._last_label_before(end):
            label = model.frame[0] + field + model.frame[1]
            yield _insertion(end, [*gap, label, *item_lines(model.lead or "- ", text), *after])
        yield _insertion(end, [*gap, f"{'#' * level} {field}", *item_lines("- ", text), *after])
        # The file may end inside a fence or a comment that was never closed.
        fences = re.findall(r"^[ \t]*(`{3,}|~{3,})", self.text, re.MULTILINE)
        for closer in [*list(dict.fromkeys(reversed(fences)))[:3], "-->"]:
            yield _insertion(len(self._lines), [closer, "", f"## {field}", *item_lines("- ", text)])

    def _entries_have_sections(self) -> bool:
        """Whether the ledger is a log, in whose entries the fields stand."""
        entries = self.state.entries
        if not entries or not entries[0]:
            return False
        return any(
            section.line in entry[1:] for section in self.state.sections for entry in entries
        )

    def _last_label_before(self, end: int) -> Section | None:
        """The last section, if a label and not a heading opens it, and no heading follows."""
        sections = [section for section in self.state.sections if section.line < end]
        if not sections or sections[-1].frame[0].startswith("#"):
            return None
        if any(sections[-1].line < heading.line < end for heading in self.state.headings):
            return None
        return sections[-1]

    def _beside(self, neighbour: Item, wording: Wording, first: bool) -> list[str]:
        """The lines of an item in its neighbour's style."""
        if neighbour.shape is Shape.ROW:
            model = cells_of(self._lines[neighbour.lines.start])
            fixed = [_fixed_cell(cell, neighbour.field) for cell in model]
            is_numbered = model[0].isdecimal() and neighbour.cells[0] != model[0]
            if is_numbered:
                fixed[0] = self._next_row_number()
            return [_row(fixed, wording)]
        lead = neighbour.lead
        if not first:
            lead = re.sub(r"^([\s#]*)(\d+)", lambda n: f"{n[1]}{int(n[2]) + 1}", lead)
        lines = _laid_out(lead, written(neighbour.field, wording))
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
        """Make these splices, if the text then holds just the items that were intended."""
        text = self._spliced(splices)
        state = read_whole(text)
        found = _tally(state.items)
        expected = _tally(self.state.items) + Counter(added) - _tally(removed)
        # A first real list of steps rightly takes the place of a doubtful one.
        may_go = _tally(i for i in self.state.items if i.rank >= Rank.DOUBTFUL and i.field in OPEN)
        # And once the real steps or the real goal are gone, the lesser ones count again.
        lesser = (i for i in state.items if i.rank >= Rank.DOUBTFUL or i.field is Field.GOAL)
        may_come = _tally(lesser if removed else [])
        if expected - found - may_go or found - expected - may_come:
            return False
        self._lines = split_lines(text)
        self.state = state
        return True

    def _spliced(self, splices: list[_Splice]) -> str:
        lines = []
        position = 0
        for splice in sorted(splices, key=lambda splice: splice.old.start):
            lines += self._lines[position : splice.old.start]
            if lines and splice.new and not lines[-1].endswith(("\n", "\r")):
                lines[-1] += self._line_end
            lines += [line + self._line_end for line in splice.new]
            position = splice.old.stop
        return "".join(lines + self._lines[position:])


def meant_by(name: str, named: list[Item]) -> list[Item]:
    """Those of the items that answer to `name` which an edit may take. It must not be a guess.

    `Redis — as a cache` and `Redis — as a queue` may be two things, and not one with two reasons.
    """
    for field in WITH_REASONS:
        rivals = [item for item in named if item.field is field]
        if len({_name(item.whole) for item in rivals}) < 2:
            continue
        others = [item for item in rivals if _name(item.whole) != _name(name)]
        if others == rivals:
            examples = " and ".join(repr(one_line(item.whole, 80)) for item in rivals[:2])
            raise ContinuityError(
                f"{name!r} fits several items in {field}, such as {examples}, so nothing was "
                "saved. Give the whole text of one."
            )
        named = [item for item in named if item not in others]
    return named


def _tally(items: Iterable[Item]) -> Counter[tuple[Field, str]]:
    return Counter((item.field, item.whole) for item in items if item.shape is not Shape.YAML)


def _placeholder(item: Item) -> _Splice:
    if item.shape in (Shape.ROW, Shape.HEADING) or re.search(MARK, item.lead):
        return _Splice(item.lines, [])
    return _Splice(
        item.lines, [item.lead + "(none)" + ("**" if leaves_bold_open(item.lead) else "")]
    )


def _lead_for(placeholder: Item, sections: list[Section]) -> str:
    """How to begin the item that takes its place. A bare `None` stands for a list, or a goal."""
    if placeholder.shape is Shape.PARAGRAPH and placeholder.field is not Field.GOAL and sections:
        return sections[0].lead
    return placeholder.lead


def _laid_out(lead: str, text: str) -> list[str]:
    """The lines of an item. Several get a bullet, as nothing else holds them together."""
    needs_bullet = "\n" in text and not BULLET.match(lead)
    return item_lines("- " if needs_bullet else lead, text)


def _fixed_cell(cell: str, field: Field) -> str:
    """What a new row repeats of its neighbour's cell: the status."""
    return cell if status_in_cell(cell) is field else ""


def _row(model: list[str], wording: Wording) -> str:
    """Fill the empty columns of `model`; the last one takes what is left over."""
    cells = cells_for(wording)
    *columns, last = [column for column, cell in enumerate(model) if not cell] or [0]
    early = cells[:-1][: len(columns)]  # a date always stands last
    filled = dict(zip(columns, early, strict=False))
    filled[last] = DASH.join(filter(None, cells[len(early) :]))
    return table_row([filled.get(column, cell) for column, cell in enumerate(model)])


def _sources_for(field: Field) -> list[Field]:
    """The fields that an item leaves when it is moved to `field`."""
    sources = list(LISTS)
    if field not in OPEN:  # starting on something does not lift its deadline
        sources.append(Field.TIME_SENSITIVE)
    if field is Field.DROPPED:  # nothing else reverses a decision
        sources.append(Field.DECISIONS)
    return sources


def _has_sure_reason(item: Item) -> bool:
    """No: `Redis — as a cache — too slow`, in which either dash may have begun the reason."""
    return DASH not in item.reason


def _names_of(item: Item) -> set[str]:
    """An item whole, its first line, and its first parts or cells, each without a deadline."""
    first_line = item.whole.partition("\n")[0]
    # A dash in the reason may belong to the text: see `_has_sure_reason`.
    pieces = filter(None, [item.text, *item.reason.split(DASH, 10), item.date])
    parts = item.cells[:10] or list(pieces)
    starts = [DASH.join(parts[:number]) for number in range(1, len(parts) + 1)]
    short = (_DEADLINE_NOTE.sub("", start) for start in [first_line, *starts])
    return set(map(_name, [item.whole, first_line, *short]))
