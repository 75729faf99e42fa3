"""Printing. Piped output is plain, and users' text is never read as markup or as escapes."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from handoff_tools.system.text import printable

if TYPE_CHECKING:
    from rich.console import Console

FAILED = 1
NEEDS_ATTENTION = 3
_LONG_WORK = 200  # items


def say(text: str) -> None:
    """Print a result."""
    print(printable(text), flush=True)


def complain(message: str, level: str = "error") -> None:
    """Print an error or a warning."""
    print(printable(f"{level}: {message}"), file=sys.stderr)


def warn(messages: Iterable[str]) -> None:
    """Print warnings."""
    for message in messages:
        complain(message, "warning")


def can_ask() -> bool:
    """Whether a person is there to answer."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def say_json(value: Any) -> None:
    """Print a result for programs."""
    print(json.dumps(value, indent=2, default=str))


def shown(path: "os.PathLike[str]") -> str:
    """A path as it can be typed here."""
    relative = os.path.relpath(path)
    return os.fspath(path) if relative.startswith("..") else relative


def console() -> "Console":
    """Rich, for a terminal."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)


def say_markdown(text: str) -> None:
    """Render on a terminal only what cannot swallow text: no HTML, links or `_emphasis_`."""
    if not sys.stdout.isatty():
        say(text.removesuffix("\n"))
        return
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from rich.markdown import Markdown

    parser = MarkdownIt("zero").enable(["heading", "list", "fence", "backticks", "newline"])
    markdown = Markdown("")
    markdown.parsed = parser.parse(printable(text))
    for spans in filter(None, (block.children for block in markdown.parsed)):
        for span in spans:
            span.type = "hardbreak" if span.type == "softbreak" else span.type
        if flag := re.match(r"\*\*([\w ,]+:)\*\*", spans[0].content):  # such as **Overdue:**
            spans[0].content = spans[0].content[flag.end() :]
            bold = Token("strong_open", "strong", 1), Token("strong_close", "strong", -1)
            spans[:0] = bold[0], Token("text", "", 0, content=flag[1]), bold[1]
    console().print(markdown)


def say_table(rows: Sequence[Sequence[str]], styles: Sequence[Sequence[str]]) -> None:
    """Print aligned columns, each cell in its style. Only the last column may wrap."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
        return
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for _ in rows[0][:-1]:
        table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row, row_styles in zip(cells, styles, strict=True):
        table.add_row(*map(Text, row, row_styles))
    console().print(table)


def working(what: str, quiet: bool = False) -> AbstractContextManager[object]:
    """Show a spinner for work of unknown length, on a terminal."""
    if quiet or not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.text import Text

    return Console(stderr=True).status(Text(printable(what)))


def progress(items: Iterable[Any], total: int) -> Iterable[Any]:
    """Show a bar for long work, on a terminal."""
    if total < _LONG_WORK or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, "Indexing", total, console=Console(stderr=True), transient=True)
