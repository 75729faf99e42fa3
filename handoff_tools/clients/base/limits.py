"""When a usage limit ends, where a client says so only in words."""

import re
from contextlib import suppress

# "resets 4:20pm (America/Mexico_City)", "resets Jan 5, 9am", "try again at 12:37 PM"
_RESET = r"(?:resets(?: at)?|try again at) ([\w ,:]{1,30}?(?:[ap]m|[AP]M))\b(?: \(([\w/+-]+)\))?"


def reset_in(message: str, written: str) -> float:
    """The time that a message names, in seconds since the epoch; 0 if it names none.

    `written` is the timestamp of its row.
    """
    if not (found := re.search(_RESET, message[:1000])):
        return 0
    # Imported late: the hook after a tool call has no use for dates.
    from datetime import datetime, timedelta
    from zoneinfo import ZoneInfo

    from dateutil import parser

    with suppress(ValueError, LookupError, OverflowError, OSError):
        then = datetime.fromisoformat(written).astimezone(ZoneInfo(found[2]) if found[2] else None)
        reset = parser.parse(found[1], default=then.replace(minute=0, second=0, microsecond=0))
        if reset < then - timedelta(minutes=1):  # a bare time is tomorrow's, a date next year's
            is_today = reset.date() == then.date()
            reset = reset + timedelta(days=1) if is_today else reset.replace(year=then.year + 1)
        return reset.timestamp()
    return 0
