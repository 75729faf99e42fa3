from datetime import UTC, datetime

import pytest

from handoff_tools.clients.base.limits import reset_in


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("You've hit your session limit · resets 4:20pm (America/Mexico_City)", (12, 30, 22, 20)),
        ("Usage limit reached, try again at 12:37 PM.", (12, 31, 12, 37)),
        ("Weekly limit · resets Jan 5, 9am", (1, 5, 9, 0)),
        ("resets 4pm (No/Where)", None),
        ("resets 99pm", None),
        ("429 Too Many Requests", None),
    ],
)
def test_when_a_limit_ends_by_its_message(message, expected):
    written = datetime(2026, 12, 30, 14, tzinfo=UTC)
    seconds = reset_in(message, written.isoformat())
    reset = datetime.fromtimestamp(seconds, UTC)
    assert (reset.timetuple()[1:5] if seconds else None) == expected
    assert not seconds or reset > written
