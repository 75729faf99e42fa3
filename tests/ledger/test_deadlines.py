from datetime import UTC, datetime, timedelta

import pytest

from handoff_tools.ledger.deadlines import deadline_of

WEDNESDAY = datetime(2026, 1, 14, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("item", "day"),
    [
        ("cert (by 2026-01-20)", 20),
        ("cert (by 20 January 2026)", 20),
        ("cert due Jan 20th", 20),
        ("CERT (BY JAN 20, 2026)", 20),
        ("cert by 20/01/2026", 20),
        ("cert by 1/20/2026", 20),
        ("cert 2026年1月20日", 20),
        ("cert (by Friday 5pm)", 16),
        ("cert by Jan 20 6pm PT", 21),
        ("fix the bug reported 2026-01-02", None),
        ("cert tomorrow", 15),
        ("cert in 3 days", 17),
        ("cert by 02/03/2026", None),
        ("cert by next Friday", None),
        ("cert by 30 February 2026", None),
        ("release 1.2.3 may slip", None),
        ("before the launch", None),
    ],
)
def test_deadlines_as_people_type_them(item, day):
    due = deadline_of(item, WEDNESDAY)
    assert (due and f"{due - timedelta(seconds=1):%Y-%m-%d}") == (day and f"2026-01-{day}")
