"""Lays out a briefing within its byte budget, so that no part crowds out another."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from handoff_tools.sessions.our_words import (
    BRIEFING_CAUTION,
    BRIEFING_CLOSING,
    BRIEFING_TITLE,
    CONTINUED,
    LEFT_OUT,
    Title,
)
from handoff_tools.sessions.standing_rules import condensed
from handoff_tools.system.text import CUT_MARK, printable

BUDGET = 9_000  # clients cut what a hook injects at 10,000
_URGENT = 1_950  # bytes in which each urgent part must have begun
_FOR_THE_TRAIL = 3_250  # bytes that the other parts leave it, if it has that much to tell
_QUOTED = "\n  > "
_MOST = 300  # items of one part


class Line(NamedTuple):
    """One item. Where a part has too little room, the one of least `worth` goes first."""

    text: str
    worth: float = 0
    size: float = 1  # how long it may be, beside the others
    least: int = 0  # bytes that it keeps, if it is kept at all


class Part(NamedTuple):
    """One titled list in a briefing."""

    title: str
    items: list[str] | list[Line]
    is_urgent: bool = False  # the first item of each such part falls in the first 2,000 bytes
    weight: float = 1  # its claim on the room that is short
    shortest: int = 160  # bytes; rather than cut its items further, some are left out
    longest: int = 900  # unless there is room to spare, and likewise `most`
    keeps_ends: bool = True  # else only the start of a long item is kept
    mark: str = "- "
    most: int = _MOST
    is_quoted: bool = False  # an item's further lines are marked as not ours
    has_rules: bool = False  # a cut spares the sentences that set one


Trail = Callable[[int], list[str]]  # gives its lines for so many bytes


def lay_out(
    source: str, more: str, parts: list[Part], trail: Trail = lambda _: [], budget: int = BUDGET
) -> str:
    """The parts in order, and then the trail. `more` is the command that shows everything."""
    urgent = [part for part in parts if part.items and part.is_urgent]
    others = [part for part in parts if part.items and not part.is_urgent]
    text = f"{BRIEFING_TITLE}\n\n{cut(source, 500, keeps_ends=False)} {BRIEFING_CAUTION}"
    advice = f"more. {cut(more, 400, keeps_ends=False)} shows everything."

    head, continued = _head(urgent, _URGENT - size_of(text))
    text += "".join(map(_titled, urgent, head))

    body = continued + others
    room = budget - size_of(text + BRIEFING_CLOSING + advice) - 30
    fitted, ending = _fit_with_trail(body, trail, room, may_grow=budget == BUDGET)
    text += "".join(map(_titled, body, fitted)) + ending

    if left_out := sum(len(part.items) for part in body) - sum(map(len, fitted)):
        text += f"\n\n{LEFT_OUT}{left_out:,} {advice}"
    return f"{text}\n\n{BRIEFING_CLOSING}\n"


def _fit_with_trail(
    parts: list[Part], trail: Trail, room: int, *, may_grow: bool
) -> tuple[list[list[str]], str]:
    """The trail has its minimum and all that the parts leave. What it leaves is theirs again."""
    titled = Part(Title.TRAIL, [])
    fitted = _fit_all(parts, max(room - _FOR_THE_TRAIL, room // 3))
    left = room - size_of("".join(map(_titled, parts, fitted)))
    ending = _titled(titled, trail(left - size_of(_heading(titled))))
    if left - size_of(ending) > 200:
        if may_grow:
            parts = list(map(_unlimited, parts))
        fitted = _fit_all(parts, room - size_of(ending))
    return fitted, ending


def _unlimited(part: Part) -> Part:
    """A part of which even the smallest item may fill a briefing."""
    smallest = min(line.size for line in _lines(part))
    return part._replace(longest=int(BUDGET / smallest), most=_MOST)


def _head(urgent: list[Part], room: int) -> tuple[list[list[str]], list[Part]]:
    """The first item of each part, then whole items in turn. The rest continue further down."""
    firsts = [
        part._replace(items=part.items[:1], weight=1, shortest=20, keeps_ends=False)
        for part in urgent
    ]
    head = _fit_all(firsts, room)
    room -= sum(size_of(_titled(part, lines)) for part, lines in zip(urgent, head, strict=True))
    for position in range(1, 30):
        for part, lines in zip(urgent, head, strict=True):
            if len(lines) == position < len(part.items):
                line = _bullet(_as_line(part.items[position]), part, BUDGET)
                if size_of(line) <= min(room, part.longest):
                    lines.append(line)
                    room -= size_of(line)
    rest = (
        part._replace(title=part.title + CONTINUED, items=_rest_of(part, lines), weight=3)
        for part, lines in zip(urgent, head, strict=True)
    )
    return head, [part for part in rest if part.items]


def _rest_of(part: Part, shown: list[str]) -> list[Line]:
    """The items that are not yet shown, after what was cut off the first."""
    first, *_ = lines = _lines(part)
    whole = _bullet(first, part, 2 * BUDGET)
    if not shown or shown[0] == whole:
        return lines[len(shown) :]
    remainder = whole.removeprefix(shown[0].removesuffix(CUT_MARK.rstrip()))
    remainder = remainder.replace(_margin(part), "\n").strip()
    return [Line(CUT_MARK.lstrip() + remainder, size=3), *lines[len(shown) :]]


def _fit_all(parts: list[Part], room: int) -> list[list[str]]:
    """The bullets of each part. Each gets its share, and what one leaves goes to the others."""
    fitted: list[list[str]] = [[] for _ in parts]
    weights = sum(part.weight for part in parts)
    for number, part in sorted(enumerate(parts), key=lambda each: _need(each[1])):
        share = int(room * part.weight / weights + 0.01)
        fitted[number] = _fit(part, share - size_of(_heading(part)))
        room -= size_of(_titled(part, fitted[number]))
        weights -= part.weight
    return fitted


def _need(part: Part) -> float:
    """The room that a part would like, beside its claim."""
    bullets = [_bullet(line, part, part.longest) for line in _best(_lines(part), part.most)]
    return size_of(_titled(part, bullets)) / part.weight


def _fit(part: Part, room: int) -> list[str]:
    """As many of the best items as fit when cut short, each as long as then still fits."""
    lines = _lines(part)
    best = _best(lines, part.most)

    def size(chosen: list[Line], longest: int) -> int:
        return sum(size_of(_bullet(line, part, longest)) for line in chosen)

    counts = range(1, len(best) + 1)
    kept = best[: bisect_right(counts, room, key=lambda count: size(best[:count], part.shortest))]
    lengths = range(part.shortest, part.longest + 10, 10)
    fitting = bisect_right(lengths, room, key=lambda length: size(kept, length))
    longest = lengths[max(0, fitting - 1)]
    kept_ids = set(map(id, kept))  # two lines may be equal
    return [_bullet(line, part, longest) for line in lines if id(line) in kept_ids]


def _lines(part: Part) -> list[Line]:
    return list(map(_as_line, part.items))


def _as_line(item: str | Line) -> Line:
    return item if isinstance(item, Line) else Line(item)


def _best(lines: list[Line], most: int) -> list[Line]:
    return sorted(lines, key=lambda line: -line.worth)[:most]


def _heading(part: Part) -> str:
    return f"\n\n## {part.title}"


def _titled(part: Part, bullets: list[str]) -> str:
    return _heading(part) + "".join(bullets) if bullets else ""


def _margin(part: Part) -> str:
    if part.mark != "- ":
        return f"\n{part.mark}"
    return _QUOTED if part.is_quoted else "\n  "


def _bullet(line: Line, part: Part, longest: int) -> str:
    longest = max(int(longest * line.size), line.least)
    text = line.text
    if len(text) >= 2 * longest and not part.has_rules:  # its middle would be cut anyway
        text = text[:longest] + text[-longest:]
    text = quoted(text) if part.is_quoted else text.replace("\n", _margin(part))
    if part.has_rules:
        return f"\n{part.mark}" + _condensed(text, longest - 3)
    return cut(f"\n{part.mark}{text}", longest, keeps_ends=part.keeps_ends)


@lru_cache(1024)
def _condensed(text: str, longest: int) -> str:
    return condensed(printable(text), longest, size_of)


def quoted(text: str) -> str:
    """Somebody's words within an item, so that no line of them can pass for one of ours."""
    return re.sub(r"[\n\u2028\u2029](?:[ \t]*\n)*", _QUOTED, text)


def cut(text: str, longest: int, *, keeps_ends: bool) -> str:
    """`text` in at most `longest` bytes, marked where it was cut."""
    data = printable(text).encode()
    if len(data) <= longest:
        return data.decode()
    room = longest - size_of(CUT_MARK)
    for_end = room * 2 // 5 if keeps_ends and longest > 100 else 0
    start = data[: room - for_end].decode(errors="ignore").rstrip()
    end = data[len(data) - for_end :].decode(errors="ignore").lstrip()
    return (start + CUT_MARK + end).rstrip()


def size_of(text: str) -> int:
    """The room that a text takes, in bytes."""
    return len(text.encode())
