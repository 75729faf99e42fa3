"""An item's text, reason and date stay apart, whatever dashes they hold."""

from random import Random

import pytest
from any_value import any_text
from sandbox import ago

from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.labels import tidy
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.ledger.wording import Wording, line_of, wording_in


def test_any_wording_reads_back_from_its_line():
    for seed in range(5000):
        random = Random(seed)
        wording = Wording(tidy(any_text(random)) or "a", tidy(any_text(random)))
        assert wording_in(line_of(wording)) == wording


@pytest.mark.parametrize(
    ("line", "text", "reason"),
    [
        ("Redis — too slow", "Redis", "too slow"),
        ("Redis — slow — and costly", "Redis", "slow — and costly"),
        ("“Redis — as a cache” — too slow", "Redis — as a cache", "too slow"),
        ("“Redis — as a cache”", "Redis — as a cache", ""),
        ("Redis\n- a — b", "Redis\n- a — b", ""),
    ],
)
def test_lines(line, text, reason):
    assert wording_in(line) == Wording(text, reason)


@pytest.mark.parametrize("line", ["“Fast” — it was not", "“Just ship it”", "**Redis** — a — b"])
def test_a_line_as_people_write_it_is_shown_as_they_wrote_it(line):
    assert read(f"## Tried\n- {line}\n").texts(Field.TRIED) == [line]


@pytest.mark.parametrize("because", [["--because", "slow"], []])
def test_a_dead_end_is_not_overwritten_by_one_that_begins_alike(box, because):
    box.run("save", "--tried", "Redis — as a cache", *because)
    box.run("save", "--tried", "Redis", "--because", "no licence")
    first = " — ".join(["Redis — as a cache", *because[1:]])
    assert box.json("show")["tried"] == [first, "Redis — no licence"]


def test_nor_is_one_that_an_earlier_release_wrote():
    editor = Editor("## Tried\n- Redis — as a cache — slow\n")
    editor.move("Redis", Field.TRIED, "no licence")
    assert editor.state.texts(Field.TRIED) == ["Redis — as a cache — slow", "Redis — no licence"]


def test_a_new_reason_is_said_to_replace_the_old(box):
    box.run("save", "--tried", "Redis", "--because", "slow")
    said = box.out("save", "--tried", "redis", "--because", "costly")
    assert "Changed in Tried: redis — costly (it was: Redis — slow)" in said


def test_a_decision_keeps_its_columns_in_another_clone(box, place):
    box.run("handoff", "--decision", "Storage — use SQLite", "--because", "no server")
    box.run("handoff", "--decision", "No reason")
    other = box.clone(place / "other")
    other.run("resume", "main")
    first, second = read(other.ledger.read_text()).of(Field.DECISIONS)
    assert (first.text, first.reason) == ("Storage — use SQLite", "no server")
    assert (second.text, second.reason) == ("No reason", "")
    assert first.date.endswith("UTC")
    assert second.date.endswith("UTC")


def test_dropping_a_decision_leaves_one_that_begins_alike():
    editor = Editor(new_ledger(ago()))
    editor.add(Field.DECISIONS, "API — use REST", "simple")
    editor.add(Field.DECISIONS, "API", "keep it")
    editor.move("API", Field.DROPPED)
    assert editor.state.texts(Field.DECISIONS) == ["API — use REST — simple"]


@pytest.mark.parametrize(
    ("flags", "dropped", "decision"),
    [
        ("--drop A --because a --decision B", "A — a", "B"),
        ("--decision B --drop A --because a", "A — a", "B"),
        ("--drop A --decision B --because b", "A", "B — b"),
        ("--drop=A --because=a --decision B --because b", "A — a", "B — b"),
        ("--drop A --decision B --because a --because b", "A — a", "B — b"),
        ("--because b --drop A --decision B", "A", "B — b"),
        ("--drop A --next --decision --because a --decision B", "A — a", "B"),
    ],
)
def test_because_belongs_to_the_flag_before_it(box, flags, dropped, decision):
    box.write("HANDOFF.md", "## Decisions\n")
    box.run("save", *flags.split())
    state = box.json("show")
    assert (state["dropped"], state["decisions"]) == ([dropped], [decision])


@pytest.mark.parametrize("flag", ["--remove", "--next"])
def test_an_unquoted_text_with_a_dash_answers_to_its_name(box, flag):
    box.write(box.ledger, "## Tried\n- Redis — as a cache — too slow\n- Redis — as a queue\n")
    box.run("save", flag, "Redis — as a cache")
    assert box.json("show")["tried"] == ["Redis — as a queue"]


@pytest.mark.parametrize("flags", ["--remove", "--next", "--drop", "--because slow --tried"])
def test_a_name_that_fits_two_items_is_refused(box, flags):
    text = "## Tried\n- Redis — as a cache\n- Redis — as a queue\n"
    box.write(box.ledger, text)
    assert "Give the whole text" in box.refusal("save", *flags.split(), "Redis")
    assert box.ledger.read_text() == text


def test_unless_it_is_the_whole_of_one(box):
    box.write(box.ledger, "## Tried\n- Redis\n- Redis — as a queue\n")
    box.run("save", "--next", "Redis")
    assert box.json("show")["tried"] == ["Redis — as a queue"]
