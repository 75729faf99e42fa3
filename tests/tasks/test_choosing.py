"""Which sessions make a task, how it stands and which leads. It is pure, and needs no disk."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.session import Failure, Publication, Said, Session
from handoff_tools.tasks.choosing import tasks_of
from handoff_tools.tasks.task import Asker, FileFacts

NOON = datetime(2026, 1, 15, 12, tzinfo=UTC)
FAILS = Failure("pytest", "FAILED tests/test_fees.py::test_cap")
MIGRATING = OpenCall("Bash", "make migrate")
DIRTY = FileFacts({"a.py"}, {})
CLEAN = FileFacts(set(), {})
NOBODY = Asker()


def at(hour):
    return NOON + timedelta(hours=hour)


def killed(id, hour, prompt="", **facts):
    """A session that began so many hours after noon, and died half an hour later."""
    said = [Said(prompt or f"Do {id}", time=at(hour))]
    session = Session("claude", id, began=at(hour), active=at(hour + 0.5), said=said)
    return replace(session, **{"ending": "unfinished", "process": "gone"} | facts)


def ended(id, hour, prompt="", **facts):
    """One that edited a file of its own, finished its turn and exited."""
    usual = {"ending": "finished", "process": "exited", "edits": {f"{id}.py": False}}
    return killed(id, hour, prompt, **usual | facts)


def question(id, hour, **facts):
    return ended(id, hour, edits={}, **facts)


def ids(sessions, files=CLEAN, asker=NOBODY):
    """Each task, as its latest session and how many it has."""
    forwards, backwards = (
        [f"{task.facts.id}{len(task.sessions)}" for task in tasks_of(each, files, asker)]
        for each in (sessions, sessions[::-1])
    )
    assert forwards == backwards
    return " ".join(forwards)


EDITS_A = {"edits": {"a.py": False}}
BRINGS_PLAN = {"said": [Said("Build it", brings_plan=True)], "plan": "1. Build"}
JOINING = {
    "unrelated work": ([killed("a", 0), killed("b", 1)], CLEAN, "b1 a1"),
    "continue": ([killed("a", 0), killed("b", 1, "continue")], CLEAN, "b2"),
    "continue, while the other still ran": (
        [killed("a", 0), killed("b", 0.25, "continue")], CLEAN, "b1 a1",
    ),
    "continue, past a side question": (
        [killed("a", 0), question("q", 1), killed("b", 2, "go on")], CLEAN, "b2 q1",
    ),
    "continue, past a program's run": (
        [killed("a", 0), killed("p", 1, is_headless=True), killed("b", 2, "go on")], CLEAN, "b2 p1",
    ),
    "continue, with two to choose from": (
        [killed("a", 0), killed("c", 1, parent="a"), killed("d", 2), killed("b", 3, "go on")],
        CLEAN, "b2 c2",
    ),
    "a fork": ([killed("a", 0), killed("c", 1), killed("b", 2, parent="a")], CLEAN, "b2 c1"),
    "a copy": ([killed("a", 0), killed("b", 0, "Do a", active=at(2))], CLEAN, "b2"),
    "its plan": (
        [ended("a", 0, proposal="1. Build"), killed("c", 1), killed("b", 2, **BRINGS_PLAN)],
        CLEAN, "b2 c1",
    ),
    "its uncommitted file": ([killed("a", 0, **EDITS_A), killed("b", 1, **EDITS_A)], DIRTY, "b2"),
    "its file, committed since": (
        [killed("a", 0, **EDITS_A), killed("b", 1, **EDITS_A)],
        FileFacts({"a.py"}, {"a.py": int(at(0.75).timestamp())}), "b1 a1",
    ),
    "its file, by a program": (
        [killed("a", 0, **EDITS_A), killed("p", 1, is_headless=True, **EDITS_A)], DIRTY, "a1 p1",
    ),
}  # fmt: skip
LEADING = {
    "the latest": ([ended("a", 0), ended("b", 1)], CLEAN, "b1 a1"),
    "work, before a later question": ([ended("a", 0), question("q", 1)], CLEAN, "a1 q1"),
    "a person's, before a later program's": (
        [killed("a", 0), killed("p", 1, is_headless=True)], CLEAN, "a1 p1",
    ),
    "a program's work, before a later question": (
        [ended("p", 0, is_headless=True), question("q", 1)], CLEAN, "p1 q1",
    ),
    "a killed task, before a later settled one": ([killed("a", 0), ended("b", 1)], CLEAN, "a1 b1"),
    "uncommitted work, likewise": ([ended("a", 0), ended("b", 1)], DIRTY, "a1 b1"),
    "but not for ever": ([killed("a", 0), ended("b", 73)], CLEAN, "b1 a1"),
    "nor before a later open one": ([killed("a", 0), ended("b", 1, question="?")], CLEAN, "b1 a1"),
    "nor for a mere question": ([ended("a", 0, question="?"), ended("b", 1)], CLEAN, "b1 a1"),
}  # fmt: skip


@pytest.mark.parametrize(("sessions", "files", "expected"), JOINING.values(), ids=JOINING)
def test_which_sessions_make_one_task(sessions, files, expected):
    assert ids(sessions, files) == expected


@pytest.mark.parametrize(("sessions", "files", "expected"), LEADING.values(), ids=LEADING)
def test_which_task_leads(sessions, files, expected):
    assert ids(sessions, files) == expected


@pytest.mark.parametrize(
    ("own", "has_past", "expected"),
    [
        (killed("a", 0), True, "a1 b1"),
        (ended("a", 0), True, "a1 b1"),
        (killed("a", 0, **EDITS_A), False, "a1 b1"),
        (killed("a", 2), False, "b1"),
        (killed("a", 2, "continue"), False, "b1"),
    ],
)
def test_the_askers_own_task_leads_unless_it_has_only_just_begun(own, has_past, expected):
    assert ids([own, killed("b", 1)], asker=Asker("a", has_past)) == expected


@pytest.mark.parametrize(
    ("facts", "files", "is_settled"),
    [
        ({}, CLEAN, True),
        ({"todos": {"Ship": "completed"}}, CLEAN, True),
        ({}, FileFacts({"a.py"}, {"a.py": int(at(1).timestamp())}), True),
        ({}, DIRTY, False),
        ({}, FileFacts(), False),
        ({"todos": {"Ship": "pending"}}, CLEAN, False),
        ({"question": "Which?"}, CLEAN, False),
        ({"proposal": "1. Build"}, CLEAN, False),
        ({"failures": [FAILS]}, CLEAN, False),
        ({"process": "unknown"}, CLEAN, False),
        ({"ending": "stopped"}, CLEAN, False),
    ],
)
def test_when_a_task_is_settled(facts, files, is_settled):
    (task,) = tasks_of([ended("a", 0, **facts)], files, Asker())
    assert task.is_settled == is_settled


@pytest.mark.parametrize(
    ("committed", "undone"), [(None, ["a.py"]), (-1, ["a.py"]), (0.25, []), (5, [])]
)
def test_an_edit_is_undone_if_it_is_neither_on_disk_nor_committed(committed, undone):
    times = {} if committed is None else {"a.py": int(at(committed).timestamp())}
    assert tasks_of([ended("a", 0)], FileFacts(set(), times), Asker())[0].undone == undone


@pytest.mark.parametrize(
    ("later", "failing", "in_flight"),
    [
        ({}, [FAILS], [MIGRATING]),
        (EDITS_A, [FAILS._replace(is_edited_since=True)], []),
        ({"passed": ["pytest -q"]}, [], []),
        ({"passed": ["ruff check"]}, [FAILS], []),
        ({"published": [Publication("git commit -m wip")]}, [FAILS], []),
        (
            {"failures": [Failure("pytest", "1 failed")]},
            [Failure("pytest", "1 failed")],
            [MIGRATING],
        ),
    ],
)
def test_what_a_later_session_leaves_of_failures_and_calls(later, failing, in_flight):
    sessions = [killed("a", 0, failures=[FAILS], in_flight=[MIGRATING])]
    (task,) = tasks_of([*sessions, killed("b", 1, "continue", **later)], CLEAN, Asker())
    assert (task.facts.failures, task.facts.in_flight) == (failing, in_flight)
    assert [said.text for said in task.facts.said] == ["Do a", "continue"]


def test_a_new_task_settles_what_came_before_it():
    said = [Said("Old", line=1, time=at(1)), Said("Begin anew", line=9, time=at(1.1))]
    spanning = killed("b", 1, said=said, failures=[FAILS._replace(line=5)])
    new, old = tasks_of([killed("a", 0), spanning], CLEAN, Asker(), new_task_at=at(1.2))
    assert (new.facts.request, new.facts.failures, new.is_settled) == ("Begin anew", [], False)
    assert (old.facts.id, old.is_settled) == ("a", True)


@pytest.mark.parametrize(
    ("committed", "stashed", "is_its_own"),
    [(-1, -0.5, False), (-1, 2, True), (0.1, 0.2, True), (0.2, 0.1, False), (0.1, 2, False)],
)
def test_whose_edits_are_in_the_stash(committed, stashed, is_its_own):
    session = Session("claude", began=at(0), active=at(1), edits={"a.py": False})
    times = ({"a.py": int(at(hours).timestamp())} for hours in (committed, stashed))
    assert bool(FileFacts(set(), *times).stashed(session)) == is_its_own
