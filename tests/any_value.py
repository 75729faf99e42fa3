"""Random values of any declared type, so that a new field is tested without being named."""

from datetime import UTC, datetime, timedelta
from types import UnionType
from typing import Literal, get_args, get_origin

from handoff_tools.system.record import Record

# Pieces that mean something to markdown, to JSON, to our reader or to our formats.
PIECES = [
    *("word", "Redis", "a b", "日本語", "🎯", "é", " ", " ", "\n", "\n", "\n\n", "  ", "\u2028"),
    *(" — ", " — ", "—", "“", "”", '"', "'", "\\", "\\n", "|", "<br>", "&lt;br>", "`", "```"),
    *("- ", "1. ", "## ", "> ", "**", "~~", "[x] ", "[ ] ", "<!--", "---", "✅", ": ", "(", ")"),
    *("None", "Done", "Next", "added", "modified", "lines", "platform: iOS", "2026-01-15"),
    *("## Session Data", "**Also in the ledger:**", "## Summary", "Request: ", "updated: 2020"),
]


def any_text(random):
    return "".join(random.choices(PIECES, k=random.randint(0, 6)))


def any_value(kind, random):
    origin, inner = get_origin(kind), get_args(kind)
    size = range(random.randint(0, 3))
    if origin is Literal:
        return random.choice(inner)
    if origin is UnionType:
        return random.choice([None, any_value(inner[0], random)])
    if origin in (list, tuple):
        return origin(any_value(inner[0], random) for _ in size)
    if origin is dict:
        return {any_text(random): any_value(inner[1], random) for _ in size}
    if kind is str:
        return any_text(random)
    if kind is bool:
        return random.random() < 0.5
    if kind is int:
        return random.randint(0, 2**40)
    if kind is datetime:
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(microseconds=random.getrandbits(44))
    assert issubclass(kind, Record | tuple), kind
    return kind(**{name: any_value(each, random) for name, each in kind.__annotations__.items()})
