"""What each line of a markdown text is, according to markdown-it's block structure."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from handoff_tools.ledger.vocabulary import field_named

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BULLET = re.compile(r"[ \t]*+(?:[-*+•◦]|\d{1,9}[.)])(?:[ \t]+|$)")
_DEEPEST_LIST = 12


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
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row.strip()))
    texts = (cell.replace("<br>", "\n").strip() for cell in cells)
    return [text.replace("\\|", "|").replace("&lt;br>", "<br>") for text in texts]


def blocks(lines: list[str], start: int) -> Iterator[Block]:
    """The blocks that cover `lines`, from line `start` on."""
    special = dict(_special_blocks(lines, start))
    number = start
    while number < len(lines):
        line = lines[number]
        kind = Kind.BULLET if BULLET.match(line) else Kind.TEXT if line.strip() else Kind.BLANK
        block = special.get(number) or Block(kind, range(number, number + 1), line)
        yield block
        number = block.lines.stop


def _special_blocks(lines: list[str], offset: int) -> Iterator[tuple[int, Block]]:
    head = -1
    for token in _parser().parse("\n".join(lines[offset:]) + "\n"):
        if not token.map:
            continue
        start, end = token.map[0] + offset, min(token.map[1] + offset, len(lines))
        kind, level = None, 0
        if token.type in ("fence", "html_block"):
            kind = Kind.VERBATIM
        elif token.type == "hr":
            kind = Kind.RULE
        elif token.type == "table_open":
            kind, end = Kind.TABLE_HEAD, start + 2
            head = start
        elif token.type == "tr_open" and start != head and "|" in lines[start]:
            kind = Kind.TABLE_ROW
        elif token.type == "heading_open":
            kind, level = Kind.HEADING, int(token.tag[1])
            if token.markup in ("-", "=") and not _is_underlined_title(lines[start:end]):
                kind, start = Kind.RULE, end - 1
        if kind is None:
            continue
        if kind is not Kind.RULE and BULLET.match(lines[start]):
            kind = Kind.BULLET
        yield start, Block(kind, range(start, end), lines[start], level)


def _is_underlined_title(lines: list[str]) -> bool:
    """A `---` straight under a sentence is nearly always meant as a rule."""
    return len(lines) == 2 and (lines[1].strip() != "---" or bool(field_named(lines[0])))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt, rules_block  # slow, and an idle snapshot never needs it
    from markdown_it.rules_block import StateBlock

    def shallow_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        # At its own nesting limit markdown-it would skip the rest of the document.
        return state.level < _DEEPEST_LIST and rules_block.list_block(state, start, end, silent)

    def comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        # Other HTML, such as leaked tool markup, must not swallow the headings after it.
        opens = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
        return opens and rules_block.html_block(state, start, end, silent)

    parser = MarkdownIt("commonmark").enable("table")
    # In a ledger, indented text is a nested item and `[Label]:` is a label.
    parser.disable(["code", "reference", "blockquote", "inline", "text_join"])
    parser.block.ruler.at("list", shallow_list, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "blockquote"]})
    return parser
