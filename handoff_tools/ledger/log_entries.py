"""A ledger that is kept as a log: its dated or numbered entries, and which is the newest."""

import re
from collections.abc import Callable

from handoff_tools.ledger.state import Heading
from handoff_tools.system.dates import instant

_DATE = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?(?:[T ]\d\d?:\d\d)?|\d\d?[./]\d\d?[./]\d{4}"
    r"|(?:\d\d? [A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?),? \d{4}"
)
_NUMBER = (
    r"(?i)\b(?:session|sesi[oó]n|sess[aã]o|sitzung|сессия|update|entry|iteration|day) #?(\d{1,5})\b"
)
_NEWEST = r"(?i)^\W*(?:latest|current session|most recent)\b"
OLDER = r"(?i)^\W*(?:previous|prior|earlier|older|archived?|history|superseded)\b"
_MOST_HEADINGS = 2000

# Each heading of an entry, with a number that is higher for a newer one.
_Keyed = list[tuple[float, Heading]]


def entries_of(headings: list[Heading], line_count: int) -> list[range]:
    """The lines of each entry, the newest first. A ledger that is no log has none."""
    if len(headings) > _MOST_HEADINGS:
        return []
    for key_of in _date_in, _number_in:
        if found := _side_by_side(_keyed(headings, key_of)):
            return [_lines_under(each, headings, line_count) for each in _newest_first(found)]
    found = _keyed(headings, _age_in)
    entries = [_lines_under(each, headings, line_count) for each in _newest_first(found)]
    if found and all(age < 0 for age, _ in found):
        entries.insert(0, range(0))  # only old ones have a heading, so all the rest is the newest
    return entries


def _keyed(headings: list[Heading], key_of: Callable[[str], float | None]) -> _Keyed:
    return [(key, each) for each in headings if (key := key_of(each.title)) is not None]


def _side_by_side(found: _Keyed) -> _Keyed:
    """Those at the first level that has several. A date in the title or in an entry makes none."""
    levels = [heading.level for _, heading in found]
    level = min((each for each in levels if levels.count(each) > 1), default=0)
    return [(key, heading) for key, heading in found if heading.level == level]


def _newest_first(found: _Keyed) -> list[Heading]:
    """Of two with the same key, the newer is the one nearer to the log's new end."""
    grows_upward = bool(found) and found[0][0] > found[-1][0]
    from_new_end = found if grows_upward else found[::-1]
    return [heading for _, heading in sorted(from_new_end, key=lambda each: -each[0])]


def _lines_under(heading: Heading, headings: list[Heading], line_count: int) -> range:
    ends = (h.line for h in headings if h.line > heading.line and h.level <= heading.level)
    return range(heading.line, next(ends, line_count))


def _date_in(title: str) -> float | None:
    if not (match := re.search(_DATE, title[:200])):
        return None
    date = match[0]
    if dotted := re.fullmatch(r"(\d\d?)\.(\d\d?)\.(\d{4})", date):  # the day comes first
        date = "-".join(reversed(dotted.groups()))
    elif "月" in date:
        date += "日"
    time = instant(date)
    return time.timestamp() if time else None


def _number_in(title: str) -> float | None:
    return float(match[1]) if (match := re.search(_NUMBER, title[:200])) else None


def _age_in(title: str) -> float | None:
    if re.match(_NEWEST, title):
        return 1
    return -1 if re.match(OLDER, title) else None
