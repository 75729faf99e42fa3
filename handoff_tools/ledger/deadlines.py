"""Finds the deadline in an item such as `Renew the domain (by Friday 5pm)`."""

import re
from datetime import datetime, timedelta

from handoff_tools.system.dates import WEEKDAYS, ImpossibleDate, period

_WEEKDAYS = [name[:3] for name in WEEKDAYS]
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = (
    r"(?:\d\d?(?::\d\d)? ?[ap]m\b|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|noon\b)"
    r"(?: ?(?-i:Z\b|UTC|[A-Z]{1,3}T\b))?(?:[+-]\d\d?:?(?:\d\d)?)?"
)
_DATE = (
    r"(?<![a-z\d./-])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}年\d\d?月\d\d?日"
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|(?<=by )\d\d?/\d\d?"
    rf"|{_DAY}\.?[ -](?:of )?{_MONTH}\b\.?(?:,?[ -]\d{{4}})?"
    rf"|{_MONTH}\.? (?:\d{{4}}|{_DAY}\b(?:,? \d{{4}})?))(?!\d)"
)
_RELATIVE = (
    rf"\b(?:(?P<vague>next|last|every|each) )?(?P<day>today|tonight|eod|end of day|tomorrow"
    rf"|yesterday|(?=\w+day\b|(?<=by )){_WEEKDAY}"
    r"|in (?P<amount>\d{1,3}) (?P<unit>minute|hour|day|week)s?)\b"
)
_HISTORY = rf"\b(?:since|reported|opened|filed|created|started|added|asked)(?: on)? {_DATE}"


def deadline_of(item: str, written: datetime) -> datetime | None:
    """When an item falls due, or None if it does not say so beyond doubt.

    A day is due at its end. Words such as `tomorrow` count from when the item was `written`.
    """
    item = re.sub(_HISTORY, "", " ".join(item[:1000].split()), flags=re.IGNORECASE)
    cues = re.finditer(r"(?i)\b(?:by|due|before|until|deadline)\b", item)
    for start in [*reversed([cue.start() for cue in cues]), 0]:
        try:
            if due := _first_date(item[start:], written):
                return due
        except ValueError:
            return None
    return None


def is_impossible(when: str, near: datetime) -> bool:
    """Whether `when` holds a date that no calendar has, such as 30 February."""
    try:
        _first_date(f"by {when}", near)
    except ValueError as error:
        return isinstance(error, ImpossibleDate)
    return False


def is_relative(item: str) -> bool:
    """Whether the deadline depends on when the item was written."""
    return not re.search(_DATE, item, re.IGNORECASE) and bool(
        re.search(f"{_RELATIVE}|{_CLOCK}", item, re.IGNORECASE)
    )


def _first_date(text: str, written: datetime) -> datetime | None:
    clock = re.search(rf"(?<![\d:+-]){_CLOCK}", text, re.IGNORECASE)
    time = clock[0].replace("noon", "12:00") if clock else ""
    if date := re.search(_DATE, text, re.IGNORECASE):
        return period(f"{date[0]} {time}".strip(), written).end
    day = written.astimezone()
    if relative := re.search(_RELATIVE, text, re.IGNORECASE):
        if relative["vague"]:
            raise ValueError("people disagree on which day `next Friday` is")
        word = relative["day"].lower()
        unit = (relative["unit"] or "").lower()
        if unit:
            day += timedelta(**{f"{unit}s": int(relative["amount"])})
        elif word[:3] in _WEEKDAYS:
            day += timedelta(days=(_WEEKDAYS.index(word[:3]) - day.weekday()) % 7)
        else:
            day += timedelta(days={"tomorrow": 1, "yesterday": -1}.get(word, 0))
        if unit in ("minute", "hour"):
            return day
    elif not re.match(rf"(?i)\w+ {_CLOCK}\)?\.?$", text):
        return None
    return period(f"{day:%Y-%m-%d} {time}".strip()).end
