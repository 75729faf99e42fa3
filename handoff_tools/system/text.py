"""Small operations on text that several formats share."""

import re
from collections.abc import Iterator
from itertools import islice
from zlib import crc32

CUT_MARK = " […] "
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[()][0-9A-Z]"
_VARYING = r"\d[\d.:]* ?(?:m?s|sec\w*)\b|\d\d:\d\d[\d:.]*|\b(?=[a-f]*\d)[\da-f]{7,}\b|\d{4,}"
_CONTROL = _ESCAPE_SEQUENCE + r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, it breaks only where markdown does."""
    return re.findall(_LINE, text)


def each_line(text: str) -> Iterator[str]:
    """The same, one at a time."""
    return (line[0] for line in re.finditer(_LINE, text))


def cut_after(text: str, lines: int) -> tuple[str, str]:
    """So many lines of `text`, and the rest."""
    end = sum(map(len, islice(each_line(text), lines))) if len(text) > lines else len(text)
    return text[:end], text[end:]


def unix_lines(text: str) -> str:
    """`text` with no BOM and only LF line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """`text` without anything that a terminal would obey or that UTF-8 cannot encode."""
    return re.sub(_CONTROL, "", text)


def as_it_looks(text: str) -> str:
    """`text` without what pasting brings along unseen: colour codes and no-break spaces."""
    return printable(unix_lines(text)).replace("\xa0", " ")


def clip(text: str, limit: int) -> str:
    """The start of `text`, marked where it was cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def both_ends(text: str, limit: int) -> str:
    """The start and the end of `text`, marked where it was cut."""
    if len(text) <= limit:
        return text
    start = (limit - 5) * 11 // 20
    return f"{text[:start].rstrip()}{CUT_MARK}{text[start + 5 - limit :].lstrip()}"


def one_line(text: str, limit: int) -> str:
    """The start of `text` on a single line."""
    return clip(" ".join(text.split(None, limit)[:limit]), limit)


def code(text: str) -> str:
    """`text` as a markdown code span, whatever backticks it holds."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"`{text}`" if ticks == "`" else f"{ticks} {text} {ticks}"


def fenced(text: str) -> str:
    """`text` as a code block on the lines that follow, whatever backticks it holds."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"\n{fence}\n{text}\n{fence}" if text else ""


def unquoted(quotation: str) -> str:
    """A markdown quotation without one level of its marks. It must hold no NUL."""
    # Not line by line, as there may be a million. The NUL shields the second mark of `> >`.
    text = f"\n{quotation}".replace("\n> ", "\n\0").replace("\n>", "\n").replace("\n\0", "\n")
    return text.removeprefix("\n")


def count(number: int, noun: str) -> str:
    """`1 file`, `2 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: list[str], most: int) -> str:
    """`a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def strings_in(value: object) -> str:
    """All the text in a tool's structured answer, without the keys."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, map(strings_in, parts)))
    return value if isinstance(value, str) else ""


def without_timings(output: str) -> str:
    """Both ends of an output, without the times and ids that differ from one run to the next."""
    return re.sub(_VARYING, "", output[:1000] + output[1000:][-1000:])


def checksum(text: str) -> int:
    """A number to compare text by, so that the text itself need not be stored."""
    return crc32(text.encode(errors="replace"))
