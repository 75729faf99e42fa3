"""Lays out a briefing within its byte budget."""

from typing import NamedTuple

from handoff_tools.project.text import BRIEFING_CAUTION, BRIEFING_CLOSING, BRIEFING_TITLE, printable

BUDGET = 9_000  # clients cut what a hook injects at 10,000
_URGENT = 1_950
_LONGEST_ITEM = 900


class Part(NamedTuple):
    """One titled list in a briefing."""

    title: str
    items: list[str]
    is_urgent: bool = False  # the first item of each such part falls in the first 2,000 bytes
    most: int = 50


def lay_out(source: str, more: str, parts: list[Part]) -> str:
    """The parts in order, cut between items. `more` is the command that shows everything."""
    parts = [part for part in parts if part.items]
    shown: list[list[str]] = [[] for _ in parts]
    opening = f"{BRIEFING_TITLE}\n\n{_clipped(source, 500)} {BRIEFING_CAUTION}"
    advice = f"more. {_clipped(more, 400)} shows everything."

    def fill(room: int, depth: int, longest: int, only_urgent: bool = False) -> int:
        """Take one item from each part in turn, so that a long list starves no other."""
        for position in range(depth):
            for part, lines in zip(parts, shown, strict=True):
                is_due = len(lines) == position < min(len(part.items), part.most)
                if is_due and (part.is_urgent or not only_urgent):
                    line = _bullet(part.items[position], longest)
                    cost = _size(line if lines else _heading(part) + line)
                    if cost <= room:
                        lines.append(line)
                        room -= cost
        return room

    urgent = [part for part in parts if part.is_urgent]
    room = _URGENT - _size(opening)
    spare = fill(room, 1, _fair_share(urgent, room), only_urgent=True)
    spare = fill(
        spare, max((part.most for part in urgent), default=0), _LONGEST_ITEM, only_urgent=True
    )
    head = list(map(len, shown))
    room = BUDGET - _URGENT + spare - _size(BRIEFING_CLOSING + advice) - 40
    # An urgent list that goes on is continued further down, under its title again.
    room -= sum(_size(_heading(part, continued=True)) for part in urgent)
    fill(room, max((part.most for part in parts), default=0), _LONGEST_ITEM)

    text = opening
    for part, lines, cut in zip(parts, shown, head, strict=True):
        text += _heading(part) + "".join(lines[:cut]) if cut else ""
    for part, lines, cut in zip(parts, shown, head, strict=True):
        text += _heading(part, continued=cut > 0) + "".join(lines[cut:]) if lines[cut:] else ""
    missing = sum(len(part.items) for part in parts) - sum(map(len, shown))
    if missing:
        text += f"\n\nLeft out: {missing:,} {advice}"
    return f"{text}\n\n{BRIEFING_CLOSING}\n"


def _fair_share(parts: list[Part], room: int) -> int:
    """The longest that a first item may be if every part is to show one."""
    room -= sum(_size(_heading(part)) for part in parts)
    sizes = sorted(_size(_bullet(part.items[0], _LONGEST_ITEM)) for part in parts)
    for taken, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - taken)):
            return share
        room -= size
    return _LONGEST_ITEM


def _heading(part: Part, continued: bool = False) -> str:
    return f"\n\n## {part.title}{' (continued)' if continued else ''}"


def _bullet(text: str, longest: int) -> str:
    return _clipped("\n- " + text[: 2 * longest].replace("\n", "\n  "), longest)


def _clipped(text: str, longest: int) -> str:
    data = printable(text).encode()
    if len(data) <= longest:
        return data.decode()
    return data[: max(0, longest - 3)].decode(errors="ignore") + "…"


def _size(text: str) -> int:
    return len(text.encode())
