"""Lays out a briefing within its byte budget, so that no part crowds out another."""

from bisect import bisect_right
from typing import NamedTuple

from handoff_tools.sessions.our_words import BRIEFING_CAUTION, BRIEFING_CLOSING, BRIEFING_TITLE
from handoff_tools.system.text import printable

BUDGET = 9_000  # clients cut what a hook injects at 10,000
_URGENT = 1_950


class Line(NamedTuple):
    """One item. Where a part has too little room, the lowest `rank` goes first."""

    text: str
    rank: float = 0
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
    parts = [part._replace(items=_lines(part)) for part in parts if part.items]
    total = sum(len(part.items) for part in parts)
    text = f"{BRIEFING_TITLE}\n\n{_cut(source, 500, False)} {BRIEFING_CAUTION}"
    advice = f"more. {_cut(more, 400, False)} shows everything."
    urgent, others = ([p for p in parts if p.is_urgent == wanted] for wanted in (True, False))

    head, continued = _head(urgent, _URGENT - _size(text))
    text += "".join(
        _heading(part) + "".join(lines) for part, lines in zip(urgent, head, strict=True)
    )
    body = continued + others
    room = budget - _size(text + BRIEFING_CLOSING + advice) - 30
    shown = sum(map(len, head))
    for part, lines in zip(body, _fit_all(body, room), strict=True):
        text += _heading(part) + "".join(lines) if lines else ""
        shown += len(lines)
    if shown < total:
        text += f"\n\nLeft out: {total - shown:,} {advice}"
    return f"{text}\n\n{BRIEFING_CLOSING}\n"


def _head(urgent: list[Part], room: int) -> tuple[list[list[str]], list[Part]]:
    """The first item of each part, then whole items in turn. The rest continue further down."""
    firsts = [part._replace(items=part.items[:1], weight=1, shortest=20) for part in urgent]
    head = _fit_all(firsts, room)
    room -= sum(_size(_heading(p) + "".join(lines)) for p, lines in zip(urgent, head, strict=True))
    for position in range(1, 30):
        for part, lines in zip(urgent, head, strict=True):
            if len(lines) == position < len(part.items):
                line = _bullet(_lines(part)[position], part, part.longest)
                if _size(line) <= room:
                    lines.append(line)
                    room -= _size(line)
    rest = (
        part._replace(title=f"{part.title} (continued)", items=part.items[len(lines) :], weight=3)
        for part, lines in zip(urgent, head, strict=True)
    )
    return head, [part for part in rest if part.items]


def _fit_all(parts: list[Part], room: int) -> list[list[str]]:
    """Each part gets its share, and what one leaves goes to those that want more."""
    wants = [
        _size("".join(_bullet(x, p, p.longest) for x in _best(p))) + _size(_heading(p))
        for p in parts
    ]
    fitted: list[list[str]] = [[] for _ in parts]
    weights = sum(part.weight for part in parts)
    for number in sorted(range(len(parts)), key=lambda n: wants[n] / parts[n].weight):
        part, heading = parts[number], _size(_heading(parts[number]))
        fitted[number] = _fit(part, int(room * part.weight / weights + 0.01) - heading)
        room -= heading + _size("".join(fitted[number])) if fitted[number] else 0
        weights -= part.weight
    return fitted


def _fit(part: Part, room: int) -> list[str]:
    """As many of the best items as fit when cut short, each as long as then still fits."""
    best = _best(part)

    def size(lines: list[Line], longest: int) -> int:
        return sum(_size(_bullet(line, part, longest)) for line in lines)

    kept = best[
        : bisect_right(range(1, len(best) + 1), room, key=lambda n: size(best[:n], part.shortest))
    ]
    lengths = range(part.shortest, part.longest + 10, 10)
    longest = lengths[max(0, bisect_right(lengths, room, key=lambda n: size(kept, n)) - 1)]
    chosen = set(map(id, kept))
    return [_bullet(line, part, longest) for line in _lines(part) if id(line) in chosen]


def _lines(part: Part) -> list[Line]:
    return [item if isinstance(item, Line) else Line(item) for item in part.items]


def _best(part: Part) -> list[Line]:
    return sorted(_lines(part), key=lambda line: -line.rank)[: part.most]


def _heading(part: Part) -> str:
    return f"\n\n## {part.title}"


def _bullet(line: Line, part: Part, longest: int) -> str:
    longest, margin = int(longest * line.size), "\n  " if part.mark == "- " else f"\n{part.mark}"
    text = line.text if len(line.text) < 2 * longest else line.text[:longest] + line.text[-longest:]
    return _cut(f"\n{part.mark}" + text.replace("\n", margin), longest, part.keeps_ends)


def _cut(text: str, longest: int, keeps_ends: bool) -> str:
    data = printable(text).encode()
    if len(data) <= longest:
        return data.decode()
    end = (longest - 7) * 2 // 5 if keeps_ends and longest > 100 else 0
    start = data[: longest - 7 - end].decode(errors="ignore").rstrip()
    return f"{start} […] {data[len(data) - end :].decode(errors='ignore').lstrip()}".rstrip()


def _size(text: str) -> int:
    return len(text.encode())
