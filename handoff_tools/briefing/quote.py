"""A ledger in its own words. The reader of a briefing reads any dialect better than we do."""

import re

from handoff_tools.briefing.layout import Line
from handoff_tools.ledger.stamp import MOST_LINES
from handoff_tools.ledger.state import Rank, State
from handoff_tools.ledger.vocabulary import OPEN, Field
from handoff_tools.system.text import as_it_looks, cut_after

_PASSAGE = 700  # characters, after which the next item or paragraph starts another
_WORTH = dict.fromkeys(OPEN, 4) | {Field.GOAL: 4, Field.RULES: 4, Field.TRIED: 3, Field.DONE: -1}
_SOUNDS_OPEN = (
    r"(?i)\b(?:next|remain|resum|pick|continu|pending|todo|block|warning|important|start here"
    r"|deadline)"
)


def passages(text: str, state: State) -> list[Line]:
    """The whole text. Where it does not fit, its open parts and its newest entry rank first."""
    lines = as_it_looks(cut_after(text, MOST_LINES)[0]).split("\n")
    worth = {
        item.lines.start: _WORTH.get(item.field, 0) - (item.rank > Rank.TRACKED)
        for item in state.items
    }
    age = {line: min(age, 3) for age, entry in enumerate(state.entries) for line in entry}
    headings, found = {heading.line for heading in state.headings}, []
    start = size = 0
    for number, line in enumerate([*lines, "#"]):
        is_full = size > _PASSAGE and (line[:1] not in " \t" or size > 2 * _PASSAGE)
        has_body = any(each.strip() and each[0] != "#" for each in lines[start:number][-9:])
        if number == len(lines) or is_full or (number in headings and has_body):
            passage = re.sub(
                r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, lines[start:number]))
            ).strip("\n")
            rank = max((worth[n] for n in range(start, number) if n in worth), default=0)
            rank += 2 * bool(re.search(_SOUNDS_OPEN, passage[:200])) + (not start)
            rank += {None: 0, 0: 2}.get(age.get(number - 1), -3 * age.get(number - 1, 0))
            position = start / len(lines)  # of finished work, the last is the most recent
            found += [Line(passage, rank + (position if rank < 0 else -position))] * bool(passage)
            start, size = number, 0
        size += len(line)
    return found
