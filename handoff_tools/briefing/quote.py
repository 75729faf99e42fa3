"""A ledger in its own words. The reader of a briefing reads any dialect better than we do."""

import re
from collections.abc import Iterator

from handoff_tools.briefing.model import Passage
from handoff_tools.ledger.stamp import MOST_LINES
from handoff_tools.ledger.state import Heading, Item, Rank, State
from handoff_tools.ledger.vocabulary import OPEN, Field
from handoff_tools.system.text import as_it_looks, cut_after

_PASSAGE = 700  # characters, after which the next item or paragraph starts another
_WORTH = dict.fromkeys(OPEN, 4) | {Field.GOAL: 4, Field.RULES: 4, Field.TRIED: 3, Field.DONE: -1}
_SOUNDS_OPEN = (
    r"(?i)\b(?:next|remain|resum|pick|continu|pending|todo|block|warning|important|start here"
    r"|deadline|open|gaps?\b|known (?:issue|bug|prob|lim)|outstanding|unfinished|unresolved"
    r"|incomplete|not (?:yet|done)|follow.?up|left to|still|caveat|fixme|wip\b)"
)
_END = 1500  # characters at the end of a file, where people add what is new


def passages(text: str, state: State) -> list[Passage]:
    """The whole text. Where it does not fit, its open parts and its newest entry count most."""
    lines = as_it_looks(cut_after(text, MOST_LINES)[0]).split("\n")
    item_worth = {item.lines.start: _worth_of_item(item) for item in state.items}
    entry_age = {line: age for age, entry in enumerate(state.entries) for line in entry}
    open_lines = _under_open_headings(state, len(lines))
    end = len(lines) - 1 - "\n".join(lines)[-_END:].count("\n")
    found = []
    for span in _spans(lines, {heading.line for heading in state.headings}):
        passage = "\n".join(lines[number].rstrip() for number in span)
        passage = re.sub(r"\n{3,}", "\n\n", passage).strip("\n")
        if not passage:
            continue
        best_item = max((item_worth[n] for n in span if n in item_worth), default=0)
        worth: float = _worth(passage, best_item, entry_age.get(span[-1]), is_first=span.start == 0)
        if span[-1] in open_lines and best_item >= 0:
            worth += 2
        if span.stop > end and not state.entries:
            worth += 1.5
        # Among equals the first counts most, but of finished work the last is the most recent.
        position = span.start / len(lines)
        found.append(Passage(passage, worth + position if worth < 0 else worth - position))
    return found


def _spans(lines: list[str], headings: set[int]) -> Iterator[range]:
    """The lines of each passage. One ends at a heading or, once it is long, before an item."""
    start = size = 0
    for number, line in enumerate(lines):
        is_indented = line[:1] in " \t"
        is_full = size > (2 * _PASSAGE if is_indented else _PASSAGE)
        if is_full or (number in headings and _has_body(lines[max(start, number - 9) : number])):
            yield range(start, number)
            start = number
            size = 0
        size += len(line)
    yield range(start, len(lines))


def _under_open_headings(state: State, length: int) -> set[int]:
    """The lines of each section whose heading sounds like open work, with its subsections."""
    found: set[int] = set()
    opened: Heading | None = None
    for heading in [*state.headings, Heading(length, 0, "")]:
        if opened and heading.level <= opened.level:
            found.update(range(opened.line, heading.line))
            opened = None
        if not opened and heading.level > 1 and re.search(_SOUNDS_OPEN, heading.title[:200]):
            opened = heading
    return found


def _has_body(lines: list[str]) -> bool:
    return any(line.strip() and not line.startswith("#") for line in lines)


def _worth_of_item(item: Item) -> int:
    worth = _WORTH.get(item.field, 0)
    return worth if item.rank <= Rank.TRACKED else worth - 1


def _worth(passage: str, best_item: int, entry_age: int | None, *, is_first: bool) -> int:
    worth = best_item
    if re.search(_SOUNDS_OPEN, passage[:200]):
        worth += 2
    if is_first:
        worth += 1
    if entry_age == 0:  # the newest entry of a log
        worth += 2
    elif entry_age:
        worth -= 3 * min(entry_age, 3)
    return worth
