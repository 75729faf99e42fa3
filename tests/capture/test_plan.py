"""The plan is a pure function, so these tests need no disk."""

from datetime import UTC, datetime

import pytest

from handoff_tools.capture.plan import SNAPSHOT, STALE_LEDGER, Cause, Observation, Request, plan
from handoff_tools.evidence.coverage import LedgerCoverage, SessionCoverage
from handoff_tools.handoffs.header import Header
from handoff_tools.project.settings import Share
from handoff_tools.sessions.session import Session

THEN = datetime(2026, 1, 15, tzinfo=UTC)
TIMER, EXIT = SNAPSHOT, Request(Cause.HOOK, "session-end")
ALIVE = Session(client="claude", id="s1", ending="unfinished")
DEAD = Session(client="claude", id="s1", ending="unfinished", process="gone")
EXITED = Session(client="claude", id="s1", process="exited")


def header(trigger="scheduled", status="handoff", **more):
    return Header(THEN, "s1", trigger, status, **{"transcript": "9@0", "ending": "finished"} | more)


def ledger(is_archived=False, is_stale=False, is_reported=False):
    coverage = LedgerCoverage(THEN, is_archived, is_stale, is_reported)
    return {"ledger": coverage, "is_ledger_empty": False}


def session(session, *holders):
    return {"sessions": [SessionCoverage(session, list(holders))], "same_ledger": list(holders)}


@pytest.mark.parametrize(
    ("asked", "seen", "expected"),
    [
        (TIMER, {}, []),
        (TIMER, ledger(), ["ledger-changed handoff"]),
        (TIMER, ledger(is_archived=True), []),
        (TIMER, ledger(is_stale=True), ["ledger-stale interrupted"]),
        (TIMER, ledger(True, True, True), []),
        (TIMER, ledger() | session(ALIVE), ["session-moved handoff"]),
        (TIMER, session(ALIVE, header()), []),
        (TIMER, session(DEAD, header()), ["session-died interrupted"]),
        (TIMER, session(DEAD, header(process="gone"), header()), []),
        (TIMER, session(DEAD, header(ending="")), []),
        (STALE_LEDGER, ledger() | session(DEAD), []),
        (Request(), {}, ["asked complete"]),
        (EXIT, ledger(), []),
        (EXIT, session(EXITED, header()), ["asked complete"]),
        (EXIT, session(EXITED, header("session-end", "complete")), ["asked complete"]),
        (EXIT, session(EXITED, header("session-end", "complete", process="exited")), []),
        (Request(Cause.HOOK, "pre-compact"), ledger(), ["asked handoff"]),
    ],
)
def test_what_is_due(asked, seen, expected):
    due = plan(asked, Observation(Share.ALL, **seen))
    assert [f"{each.reason} {each.status}" for each in due] == expected


@pytest.mark.parametrize(
    ("share", "trigger", "is_shared"),
    [
        ("all", "stale", True),
        ("manual", "stale", False),
        ("manual", "stale-2", True),
        ("none", "manual", False),
    ],
)
def test_what_is_shared(share, trigger, is_shared):
    assert plan(Request(trigger=trigger), Observation(Share(share)))[0].is_shared == is_shared


@pytest.mark.parametrize(
    ("share", "seen", "is_shared"),
    [
        (Share.NO_CONVERSATION, ledger(), True),
        (Share.NO_CONVERSATION, session(ALIVE), False),
        (Share.ALL, session(ALIVE), True),
    ],
)
def test_conversation_is_shared_only_where_that_was_asked_for(share, seen, is_shared):
    assert [due.is_shared for due in plan(TIMER, Observation(share, **seen))] == [is_shared]
