"""Dates as people type them. A time with no zone is local."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from handoff_tools.system.text import count

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

# Abbreviations with one common meaning. Any other is taken as local time.
_ZONES = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "BST": 1,
    "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11,
}  # fmt: skip
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_SEASONAL_ZONES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_DAY_OR_MONTH_FIRST = r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)(?:\2\d{2,4})?(?![\d:])"
_YEAR_MONTH_DAY = r"(\d{4})年\s*(\d\d?)月\s*(\d\d?)日"


class ImpossibleDate(ValueError):
    """A date that no calendar has, such as 30 February."""

    def __init__(self) -> None:
        super().__init__("is not a possible date")


class Period(NamedTuple):
    """The time that a date covers: an instant, a day or a month."""

    start: datetime
    end: datetime


def utc_stamp(time: datetime) -> str:
    """The one form in which we store a time: `2026-01-15T10:30:00Z`."""
    return time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def utc_minute(time: datetime) -> str:
    """A time for people to read."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def clock_time(time: datetime, now: datetime) -> str:
    """A time within a few days, on the local clock, with its day unless that is today."""
    local = time.astimezone()
    return f"{local:%H:%M}" if local.date() == now.astimezone().date() else f"{local:%a %H:%M}"


def duration(length: timedelta) -> str:
    """A length of time in its largest natural unit."""
    minutes = max(0, round(length.total_seconds() / 60))
    if minutes < 120:
        return count(minutes, "minute")
    return count(minutes // 60, "hour") if minutes < 48 * 60 else count(minutes // 1440, "day")


def instant(text: str) -> datetime | None:
    """When the date in `text` begins, or None if it is not a date."""
    try:
        return period(text).start if text else None
    except ValueError:
        return None


def period(text: str, near: datetime | None = None) -> Period:
    """Read a date. A missing year is the one that puts it closest to `near`.

    Raises ValueError, with the reason, for a date that is impossible, partial or ambiguous.
    """
    try:
        with suppress(ValueError):
            if ":" in text:
                time = datetime.fromisoformat(text).astimezone(UTC)
                return Period(time, time)
        return _spelled_out(text, near)
    except (OverflowError, OSError, ArithmeticError) as error:
        raise ImpossibleDate from error


def length_of(text: str) -> timedelta | None:
    """A length of time such as `36h`, `7d` or `2 weeks`."""
    match = re.fullmatch(r"(\d{1,5}) ?(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)", text.strip().lower())
    return int(match[1]) * _UNITS[match[2][0]] if match else None


def past_period(text: str, now: datetime) -> Period:
    """A date, an age, or the latest day of a name such as `monday` or `yesterday`."""
    typed = text.strip().lower()
    today = now.astimezone()
    if (age := length_of(typed.removesuffix(" ago"))) is not None:
        return Period(now - age, now - age)
    days = {"today": 0, "yesterday": 1}
    for number, name in enumerate(WEEKDAYS):
        days |= dict.fromkeys([name, name[:3]], (today.weekday() - number) % 7)
    if typed in days:
        text = f"{today - timedelta(days=days[typed]):%Y-%m-%d}"
    return period(text, near=now - timedelta(days=182))


def _spelled_out(text: str, near: datetime | None) -> Period:
    from dateutil import parser, tz
    from dateutil.relativedelta import relativedelta

    text = re.sub(_YEAR_MONTH_DAY, r"\1-\2-\3 ", text)
    text = re.sub(r"(?i)\b(?:UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would invert the sign
    numbers = re.search(_DAY_OR_MONTH_FIRST, text)
    if numbers and int(numbers[1]) != int(numbers[3]) and max(map(int, numbers.group(1, 3))) <= 12:
        raise ValueError("could be day first or month first")

    def zone(name: str | None, offset: int | None) -> tzinfo | int | None:
        if name in _SEASONAL_ZONES:
            return tz.gettz(f"America/{_SEASONAL_ZONES[name]}")
        return _ZONES[name] * 3600 if offset is None and name in _ZONES else offset

    # A part that was not typed is one that follows the default.
    defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1)
    try:
        start, other = (parser.parse(text[:80], default=day, tzinfos=zone) for day in defaults)
    except ValueError as error:
        raise ImpossibleDate from error
    if start.month != other.month or (start.year != other.year and not near):
        raise ValueError("is not a whole date")
    if start.day != other.day:
        length = relativedelta(months=1, seconds=-1)
    else:
        length = relativedelta(days=1, seconds=-1) if start.hour != other.hour else relativedelta()
    if near and start.year != other.year:
        years = [start + relativedelta(year=near.year + step) for step in (-1, 0, 1)]
        start = min(years, key=lambda time: abs(time.astimezone(UTC) - near))
    return Period(start.astimezone(UTC), (start + length).astimezone(UTC))
