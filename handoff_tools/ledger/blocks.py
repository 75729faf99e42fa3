"""What each line of a markdown text is.

A ledger is not quite CommonMark: indented text is a nested item, `[Label]:` is a label, and leaked
HTML must not swallow the headings after it. So this goes line by line, which also bounds its cost.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from handoff_tools.ledger.vocabulary import field_named

BULLET = re.compile(r"[ \t]*(?:[-*+•◦]|\d{1,9}[.)])(?:[ \t]+|$)")
FOLD_TAGS = "<details", "<summary", "</details"
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_HEADING = re.compile(r"#{1,6}(?=[ \t]|$)")
_ALIGNMENT = re.compile(r":?-+:?")


class Kind(Enum):
    """The kinds of block that matter to a ledger."""

    BLANK = auto()
    TEXT = auto()
    BULLET = auto()
    HEADING = auto()
    RULE = auto()
    VERBATIM = auto()  # a fence or a comment
    TABLE_HEAD = auto()
    TABLE_ROW = auto()


class Block(NamedTuple):
    """One line, or the few that can only be read together. `text` is the first."""

    kind: Kind
    lines: range
    text: str
    level: int = 0  # of a heading

    @property
    def indent(self) -> int:
        """Its distance from the margin, in columns."""
        return indent_of(self.text)


def indent_of(line: str) -> int:
    """The width of a line's leading white space."""
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def cells_of(row: str) -> list[str]:
    """The cells of a table row, including any beyond the width of the table's head."""
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row.strip()), maxsplit=1000)
    texts = (cell.replace("<br>", "\n").strip() for cell in cells)
    texts = (text.replace("\\|", "|").replace("&lt;br>", "<br>") for text in texts)
    return [re.sub(r"&amp;(?=(?:amp;)*lt;br>)", "&", text) for text in texts]


def blocks(lines: list[str], start: int) -> Iterator[Block]:
    """The blocks that cover `lines`, from line `start` on."""
    number = start
    previous = Kind.BLANK
    margins: list[int] = []  # where the text of each open list item begins
    while number < len(lines):
        line = lines[number]
        while margins and line.strip() and indent_of(line) < margins[-1]:
            margins.pop()
        if bullet := None if _is_rule(line) else BULLET.match(line):
            margins.append(len(bullet[0].expandtabs(4)))
        opening = line[bullet.end() :] if bullet else line.lstrip(" \t")
        if end := _verbatim_end(opening, lines, number, margins[-1] if margins else 0):
            block = Block(Kind.BULLET if bullet else Kind.VERBATIM, range(number, end), line)
        elif bullet:
            block = Block(Kind.BULLET, range(number, number + 1), line)
        else:
            block = _plain_block(lines, number, previous)
        yield block
        number = block.lines.stop
        previous = block.kind


def _verbatim_end(opening: str, lines: list[str], start: int, margin: int) -> int:
    """The line after a fence or comment, which its list item's end also closes; 0 for none."""
    fence = _FENCE.match(opening)
    if not fence and not opening.startswith("<!--"):
        return 0
    if not fence and "-->" in opening:
        return start + 1
    for number in range(start + 1, len(lines)):
        text = lines[number].strip()
        if text and indent_of(lines[number]) < margin:
            return number
        if text.startswith(fence[0]) and not text.strip(fence[0][0]) if fence else "-->" in text:
            return number + 1
    return len(lines)


def _plain_block(lines: list[str], number: int, previous: Kind) -> Block:
    line = lines[number]
    one = range(number, number + 1)
    two = range(number, number + 2)
    text = line.strip()
    below = lines[number + 1].strip() if number + 1 < len(lines) else ""
    if not text:
        return Block(Kind.BLANK, one, line)
    if heading := _HEADING.match(text):
        return Block(Kind.HEADING, one, line, len(heading[0]))
    if _is_rule(text):
        return Block(Kind.RULE, one, line)
    if "|" in text and previous in (Kind.TABLE_HEAD, Kind.TABLE_ROW):
        return Block(Kind.TABLE_ROW, one, line)
    if "|" in text and _aligns(below, text):
        return Block(Kind.TABLE_HEAD, two, line)
    is_underlined = set(below) in ({"="}, {"-"}) and previous not in (Kind.TEXT, Kind.BULLET)
    # A `---` straight under a sentence is nearly always meant as a rule.
    if is_underlined and below != "-" and (below != "---" or field_named(line)):
        return Block(Kind.HEADING, two, line, 1 if below[0] == "=" else 2)
    return Block(Kind.TEXT, one, line)


def _is_rule(line: str) -> bool:
    marks = line.replace(" ", "").replace("\t", "")
    return len(marks) > 2 and marks[0] in "-*_" and not marks.strip(marks[0])


def _aligns(line: str, head: str) -> bool:
    """Whether `line` is the second of a table."""
    if not line.startswith(("|", "-", ":")) or BULLET.match(line):
        return False
    cells = cells_of(line)
    return len(cells) == len(cells_of(head)) and all(map(_ALIGNMENT.fullmatch, cells))
