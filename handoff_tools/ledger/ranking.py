"""Ranks what the reader has found: a list beats a stray status, and a newer entry an older."""

import re

from handoff_tools.ledger.blocks import FOLD_TAGS
from handoff_tools.ledger.log_entries import OLDER, entries_of
from handoff_tools.ledger.state import Item, Rank, Shape, State
from handoff_tools.ledger.steps import has_all_our_headings
from handoff_tools.ledger.vocabulary import OPEN, STEPS, WEAK_GOALS, Field, plain

_REVISED = r"(?:revised|updated) "
_TEMPLATE = r"(?:entry|handoff|session) template|template (?:for (?:new|next|future)|copy) .*"


def rank(state: State, lines: list[str]) -> list[range]:
    """Put the items in order. Those that are not owed are taken out, and their lines returned."""
    state.entries = entries_of(state.headings, len(lines))
    void = _not_in_force(state, lines)
    superseded, older = (found | void for found in _older_entries(state))
    for section in state.sections:
        section.rank = Rank.DOUBTFUL if section.line in older else Rank.LISTED
    has_list = any(s.field is Field.NEXT and s.line not in older for s in state.sections)
    has_list |= any(
        item.field is Field.NEXT and not item.rank and item.lines.start not in older
        for item in state.items
    )
    goals = [item for item in state.of(Field.GOAL) if item.lines.start not in superseded][:100]
    weak = {id(item) for item in goals if _is_weak_goal(item, state)}
    remarks = _remarks(state)
    # A table that holds the work in progress is kept up, and is no mere overview.
    is_table_live = any(item.shape is Shape.ROW for item in state.of(Field.NOW))

    def is_owed(item: Item) -> bool:
        if item.field is Field.GOAL:
            return not goals or (
                item.lines.start not in superseded
                and (id(item) not in weak or len(weak) == len(goals))
            )
        return item.field not in OPEN or not (
            item.lines.start in superseded or (has_list and item.rank is Rank.STRAY)
        )

    def ranked(item: Item) -> Item:
        if item.lines.start in older or id(item) in remarks:
            return item._replace(rank=max(item.rank, Rank.DOUBTFUL))
        is_live = is_table_live and item.shape is Shape.ROW and item.field in STEPS
        return item._replace(rank=Rank.LISTED) if is_live and item.rank is Rank.TRACKED else item

    dropped = [item.lines for item in state.items if not is_owed(item)]
    dropped += [
        range(s.line, s.line + 1)
        for s in state.sections
        if s.field in OPEN and s.line in superseded
    ]
    state.items = sorted(map(ranked, filter(is_owed, state.items)), key=lambda item: item.rank)
    state.placeholders = [item for item in state.placeholders if item.lines.start not in older]
    state.sections = [s for s in state.sections if s.field not in OPEN or s.line not in superseded]
    return dropped


def _older_entries(state: State) -> tuple[set[int], set[int]]:
    """The lines whose open items a newer entry has replaced, and those of every older entry."""
    older = {line for entry in state.entries[1:] for line in entry}
    stating = [s.line for s in state.sections if s.field in STEPS]
    stating += [
        item.lines.start for item in (*state.of(*STEPS), *state.placeholders) if item.field in STEPS
    ]
    if any(line not in older for line in stating):
        return older, older
    lines = set(stating)
    first = next(
        (n for n, entry in enumerate(state.entries) if not lines.isdisjoint(entry)),
        len(state.entries),
    )
    return {line for entry in state.entries[first + 1 :] for line in entry}, older


def _not_in_force(state: State, lines: list[str]) -> set[int]:
    """The lines of a template, of old notes folded away, and of steps that were revised below."""
    steps = {s.line: s.name for s in state.sections if s.field is Field.NEXT}
    revised = max((n for n, name in steps.items() if re.match(_REVISED, name)), default=-1)
    headings = {heading.line: heading for heading in state.headings}
    found = set()
    level = 0
    is_folded = False
    for number, line in enumerate(lines):
        heading = headings.get(number)
        if number == revised or (heading and heading.level <= level):
            level = 0
        if heading:
            is_template = heading.level > 1 and re.fullmatch(_TEMPLATE, plain(heading.title[:200]))
            if not level and (is_template or (number < revised and number in steps)):
                level = heading.level
        elif line.startswith(FOLD_TAGS):
            is_folded = bool(re.match(OLDER, re.sub(r"<[^<>]*>", "", line[:200])))
        if is_folded or level:
            found.add(number)
    return found


def _is_weak_goal(item: Item, state: State) -> bool:
    above = [s.name for s in state.sections if s.line < item.lines.start][-1:]
    return plain(item.lead) in WEAK_GOALS or (
        item.shape is not Shape.LABELLED and bool(WEAK_GOALS & {*above})
    )


def _remarks(state: State) -> set[int]:
    """Prose that only leads up to a list of next steps."""
    steps = state.of(Field.NEXT)
    last_listed = max(
        (item.lines.start for item in steps if item.shape is Shape.BULLET and not item.rank),
        default=0,
    )
    if has_all_our_headings(state):
        return set()
    return {
        id(item)
        for item in steps
        if item.shape is Shape.PARAGRAPH and item.lines.start < last_listed
    }
