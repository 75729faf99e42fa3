"""Lays out a briefing within its byte budget, so that no part crowds out another."""

from bisect import bisect_right
from typing import NamedTuple

from handoff_tools.sessions.our_words import (
    BRIEFING_CAUTION,
    BRIEFING_CLOSING,
    BRIEFING_TITLE,
    CONTINUED,
    LEFT_OUT,
)
from handoff_tools.system.text import printable

BUDGET = 9_000  # clients cut what a hook injects at 10,000
_URGENT = 1_950  # bytes in which each urgent part must have begun
_CUT_MARK = " […] "


class Line(NamedTuple):
    """One item. Where a part has too little room, the one of least `worth` goes first."""

    text: str
    worth: float = 0
    size: float = 1  # how long it may be, beside the others


class Part(NamedTuple):
    """One titled list in a briefing."""

    title: str
    items: list[str] | list[Line]
    is_urgent: bool = False  # the first item of each such part falls in the first 2,000 bytes
    weight: float = 1  # its claim on the room that is short
    shortest: int = 160  # bytes; rather than cut its items further, some are left out
    longest: int = 900
    keeps_ends: bool = True  # else only the start of a long item is kept
    mark: str = "- "
    most: int = 300


def lay_out(source: str, more: str, parts: list[Part], budget: int = BUDGET) -> str:
    """The parts in order. `more` is the command that shows everything."""
    urgent = [part for part in parts if part.items and part.is_urgent]
    others = [part for part in parts if part.items and not part.is_urgent]
    text = f"{BRIEFING_TITLE}\n\n{_cut(source, 500, keeps_ends=False)} {BRIEFING_CAUTION}"
    advice = f"more. {_cut(more, 400, keeps_ends=False)} shows everything."
    left_out = sum(len(part.items) for part in parts)

    head, continued = _head(urgent, _URGENT - _size(text))
    for part, bullets in zip(urgent, head, strict=True):
        text += _titled(part, bullets)
        left_out -= len(bullets)

    body = continued + others
    room = budget - _size(text + BRIEFING_CLOSING + advice) - 30
    for part, bullets in zip(body, _fit_all(body, room), strict=True):
        if bullets:
            text += _titled(part, bullets)
            left_out -= len(bullets)

    if left_out:
        text += f"\n\n{LEFT_OUT}{left_out:,} {advice}"
    return f"{text}\n\n{BRIEFING_CLOSING}\n"


def _head(urgent: list[Part], room: int) -> tuple[list[list[str]], list[Part]]:
    """The first item of each part, then whole items in turn. The rest continue further down."""
    firsts = [part._replace(items=part.items[:1], weight=1, shortest=20) for part in urgent]
    head = _fit_all(firsts, room)
    room -= sum(_size(_titled(part, lines)) for part, lines in zip(urgent, head, strict=True))
    for position in range(1, 30):
        for part, lines in zip(urgent, head, strict=True):
            if len(lines) == position < len(part.items):
                line = _bullet(_as_line(part.items[position]), part, part.longest)
                if _size(line) <= room:
                    lines.append(line)
                    room -= _size(line)
    rest = (
        part._replace(title=part.title + CONTINUED, items=part.items[len(lines) :], weight=3)
        for part, lines in zip(urgent, head, strict=True)
    )
    return head, [part for part in rest if part.items]


def _fit_all(parts: list[Part], room: int) -> list[list[str]]:
    """The bullets of each part. Each gets its share, and what one leaves goes to the others."""
    fitted: list[list[str]] = [[] for _ in parts]
    weights = sum(part.weight for part in parts)
    for number, part in sorted(enumerate(parts), key=lambda each: _need(each[1])):
        share = int(room * part.weight / weights + 0.01)
        fitted[number] = _fit(part, share - _size(_titled(part, [])))
        if fitted[number]:
            room -= _size(_titled(part, fitted[number]))
        weights -= part.weight
    return fitted


def _need(part: Part) -> float:
    """The room that a part would like, beside its claim."""
    bullets = [_bullet(line, part, part.longest) for line in _best(_lines(part), part.most)]
    return _size(_titled(part, bullets)) / part.weight


def _fit(part: Part, room: int) -> list[str]:
    """As many of the best items as fit when cut short, each as long as then still fits."""
    lines = _lines(part)
    best = _best(lines, part.most)

    def size(chosen: list[Line], longest: int) -> int:
        return sum(_size(_bullet(line, part, longest)) for line in chosen)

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


def _titled(part: Part, bullets: list[str]) -> str:
    return f"\n\n## {part.title}" + "".join(bullets)


def _bullet(line: Line, part: Part, longest: int) -> str:
    longest = int(longest * line.size)
    margin = "\n  " if part.mark == "- " else f"\n{part.mark}"
    text = line.text
    if len(text) >= 2 * longest:  # its middle would be cut anyway
        text = text[:longest] + text[-longest:]
    return _cut(f"\n{part.mark}" + text.replace("\n", margin), longest, keeps_ends=part.keeps_ends)


def _cut(text: str, longest: int, *, keeps_ends: bool) -> str:
    """`text` in at most `longest` bytes, marked where it was cut."""
    data = printable(text).encode()
    if len(data) <= longest:
        return data.decode()
    room = longest - _size(_CUT_MARK)
    for_end = room * 2 // 5 if keeps_ends and longest > 100 else 0
    start = data[: room - for_end].decode(errors="ignore").rstrip()
    end = data[len(data) - for_end :].decode(errors="ignore").lstrip()
    return (start + _CUT_MARK + end).rstrip()


def _size(text: str) -> int:
    return len(text.encode())
