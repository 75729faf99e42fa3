"""Cron expressions, limited to those that cron and croniter read alike."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from handoff_tools.system.errors import ContinuityError

SNAPSHOTS = "*/30 * * * *"
CLEANUPS = "17 12 * * *"  # at noon a laptop is more likely awake than at night

_DAY = timedelta(days=1)
# Cron's own names, in the order of its numbers.
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_WEEKDAYS = "sun mon tue wed thu fri sat".split()
_FIELDS: list[tuple[str, int, int, list[str]]] = [
    ("minute", 0, 59, []),
    ("hour", 0, 23, []),
    ("day", 1, 31, []),
    ("month", 1, 12, _MONTHS),
    ("weekday", 0, 7, _WEEKDAYS),
]
_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0"}
_TERM = r"(?:\*|(?P<low>\w{1,3})-(?P<high>\w{1,3}))(?:/(?P<step>[0-9]{1,3}))?|\w{1,3}"


class Schedule(NamedTuple):
    """A five-field expression, in local time."""

    expression: str

    @classmethod
    def parse(cls, text: str, now: datetime) -> "Schedule":
        """Check an expression that a user typed."""
        fields = re.findall(r"[^ \t]+", _NICKNAMES.get(text, text).lower())
        try:
            if len(fields) != len(_FIELDS):
                raise ValueError("it needs five fields")
            for field, limits in zip(fields, _FIELDS, strict=True):
                _check(field, *limits)
            schedule = cls(" ".join(fields))
            schedule.next_after(now)
        except ValueError as error:
            raise ContinuityError(
                f"Cannot use the cron expression {text!r}: {error}. Try one like '{SNAPSHOTS}'."
            ) from error
        return schedule

    def next_after(self, time: datetime) -> datetime:
        """The first run later than `time`."""
        from croniter import CroniterError, croniter

        # Libraries misread some zones, such as Dublin's, so only the system converts local times.
        # Around a change of the clocks, a run that is earlier on the wall can be later in truth.
        shift = abs(_offset(time - _DAY) - _offset(time + _DAY))
        start = time.astimezone().replace(tzinfo=None) - shift
        folds = (0, 1) if self.expression.split()[1].startswith("*") else (0,)  # as in cron
        runs = croniter(self.expression, start, implement_cron_bug=True)
        found = []
        try:
            while True:
                wall = runs.get_next(datetime)
                found += [t for f in folds if (t := wall.replace(fold=f).astimezone(UTC)) > time]
                if found and wall >= start + 2 * shift:
                    return min(found)
        except CroniterError as error:
            raise ValueError("it never comes round") from error

    @property
    def least_gap(self) -> timedelta:
        """A time that surely passes between two runs, known without the slow import of croniter."""
        step = re.match(r"\*/([1-9][0-9]?)\s", self.expression)
        return timedelta(minutes=int(step[1]) if step else 1)

    def second_after(self, time: datetime) -> datetime:
        """When a job that last ran at `time` has missed two runs."""
        return self.next_after(self.next_after(time))


def _offset(time: datetime) -> timedelta:
    return time.astimezone().utcoffset() or timedelta()


def _check(field: str, name: str, lowest: int, highest: int, names: list[str]) -> None:
    def number(word: str) -> int:
        if word in names:
            return names.index(word) + lowest
        if not (word.isascii() and word.isdigit() and lowest <= int(word) <= highest):
            raise ValueError(f"{word!r} is not a valid {name}")
        return int(word)

    for term in field.split(","):
        match = re.fullmatch(_TERM, term)
        if not match or (term.startswith("*") and term != field):
            raise ValueError(f"cron does not reliably read {term!r} as a {name}")
        step = int(match["step"] or 1)
        if not 0 < step <= highest or (name == "minute" and term[0] == "*" and 60 % step):
            raise ValueError(f"steps of {step} do not divide the {name}s evenly")
        if match["low"]:
            low = number(match["low"])
            high = number(match["high"])
            if low >= high:
                raise ValueError(f"the range {term!r} must rise")
            if name in ("day", "weekday") and high - low >= (30 if name == "day" else 6):
                raise ValueError(f"cron and croniter disagree on {term!r}; write '*'")
        elif term[0] != "*":
            number(term)
