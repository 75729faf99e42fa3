"""A ledger's own record of when it was last touched."""

import hashlib
import re
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from handoff_tools.ledger import front
from handoff_tools.system.dates import instant, utc_stamp
from handoff_tools.system.text import cut_after, each_line, split_lines, unix_lines

MOST_LINES = 50_000  # of a note, that are looked at one by one

_LINE = re.compile(
    r"""(?:[-*+][ ](?=[*_]*last))?[>*_ \t\ufeff]*+
    (?P<key>last[ \xa0_-]updated|updated|heartbeat)[*_]*:[*_]*+[ \xa0\t]*+["']?
    (?P<value> \d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?
                 (?:[ ]?[ap]m\b)?(?:[ ]?(?-i:Z\b|[A-Z]{1,3}T\b|UTC))?(?:[ ]?[+-]\d\d?:?(?:\d\d)?)?)?
             | [^\r\n"'*_\#]{0,60}[^\s"'*_\#] )""",
    re.IGNORECASE | re.VERBOSE,
)


class Stamp(NamedTuple):
    """One `updated`, `heartbeat` or `Last updated` value, and where it stands."""

    value: str
    is_heartbeat: bool
    line: int
    span: tuple[int, int]

    @property
    def is_prose(self) -> bool:
        """Whether it is words such as "after the rebuild", and no attempt at a date."""
        return not re.match(r"\d+[./-]\d|\d+$", self.value) and not instant(self.value)


def stamps(text: str) -> list[Stamp]:
    """The first stamp of each kind. One in the frontmatter therefore beats one in the body."""
    found: dict[bool, Stamp] = {}
    text = cut_after(text, MOST_LINES)[0]
    lines = split_lines(text)
    body_start = len(lines) - len(split_lines(front.split(unix_lines(text))[1]))
    fenced = False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if fenced or line[0] in " \t" or not (match := _LINE.match(line)):
            continue
        if number < body_start or is_stamp(line):
            is_heartbeat = match["key"].lower() == "heartbeat"
            stamp = Stamp(match["value"], is_heartbeat, number, match.span("value"))
            found.setdefault(is_heartbeat, stamp)
    return list(found.values())


def is_stamp(line: str) -> bool:
    """Whether a line of the body is a stamp. `Updated: the README` is news about a file."""
    match = _LINE.match(line)
    return bool(match and (match["key"].lower().startswith("last") or instant(match["value"])))


def refreshed(text: str, now: datetime, *, heartbeat_too: bool = False) -> str:
    """`text` with its stamp set to `now`. Words where the date should be are left alone."""
    head, tail = cut_after(text, MOST_LINES)
    lines = split_lines(head)
    for stamp in stamps(head):
        is_date = re.fullmatch(r"[\d\WTZ]+|null", stamp.value) or instant(stamp.value)
        if is_date and (heartbeat_too or not stamp.is_heartbeat):
            line = lines[stamp.line]
            start, end = stamp.span
            lines[stamp.line] = line[:start] + utc_stamp(now) + line[end:]
    return "".join(lines) + tail


def content_digest(text: str) -> str:
    """A fingerprint of what a ledger says, whatever its stamp, line ends and blank lines."""
    head, tail = cut_after(text.removeprefix("\ufeff"), MOST_LINES)
    lines = split_lines(head)
    digest = hashlib.sha256()
    gap = b""
    for stamp in stamps(head):
        line = lines[stamp.line]
        start, end = stamp.span
        lines[stamp.line] = line[:start] + line[end:]
    for line in filter(None, map(str.rstrip, chain(lines, each_line(tail)))):
        digest.update(gap + line.encode(errors="replace"))
        gap = b"\n"
    return digest.hexdigest()[:12]
