"""What an item says, and how a ledger writes that on one line.

The first dash on the line begins the reason: `Redis — too slow`. A text that has a dash of its
own stands in quotes: `“Redis — as a cache” — too slow`. Nothing else splits an item.
"""

import re
from typing import NamedTuple

DASH = " — "
_QUOTED = re.compile(rf"(?s)“((?:[^”]|””)+)”(?:{DASH}(.+))?")


class Wording(NamedTuple):
    """Only a decision has a date, and only the fields in `WITH_REASONS` have reasons."""

    text: str
    reason: str = ""
    date: str = ""  # as it was written

    @property
    def whole(self) -> str:
        """Its parts, joined for output."""
        return DASH.join(filter(None, self))


def line_of(wording: Wording) -> str:
    """The line that `wording_in` reads back. A line has no place for a date but in the reason."""
    text = wording.text
    reason = DASH.join(filter(None, [wording.reason, wording.date]))
    if _needs_quotes(text, reason):
        text = "“" + text.replace("”", "””") + "”"
    return Wording(text, reason).whole


def wording_in(line: str) -> Wording:
    """The text and the reason that a line gives."""
    if quoted := _QUOTED.fullmatch(line):
        text = quoted[1].replace("””", "”")
        reason = quoted[2] or ""
        if _needs_quotes(text, reason):  # else the quotes are the text's own
            return Wording(text, reason)
    return _split(line)


def _needs_quotes(text: str, reason: str) -> bool:
    bare = Wording(text, reason).whole
    return _split(bare) != Wording(text, reason) or bool(_QUOTED.fullmatch(bare))


def _split(line: str) -> Wording:
    text, _, reason = line.partition(DASH)
    is_clean_cut = "\n" not in text and text == text.strip() and reason == reason.strip()
    return Wording(text, reason) if text and reason and is_clean_cut else Wording(line)
