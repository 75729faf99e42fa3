"""Whatever goes into a handoff comes back whole."""

import json
import re
from random import Random

import pytest
from any_value import any_text, any_value
from sandbox import ago

from handoff_tools.archive.archive import handoff_from
from handoff_tools.git.index import FileChange
from handoff_tools.handoffs.header import Header
from handoff_tools.handoffs.searchable import own_words
from handoff_tools.handoffs.stored import read_stored, stored_session
from handoff_tools.handoffs.writing import Content, render
from handoff_tools.ledger.composing import ledger_of
from handoff_tools.ledger.labels import tidy
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import WITH_REASONS, Field
from handoff_tools.project.memo import Memo
from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.trail import TrailEntry

HEADER = Header(ago(), "s", "manual", "complete", worktree="w1", ledger="0a", transcript="9@0")
FIELDS = [field for field in Field if field not in (Field.STATE, Field.TRANSCRIPT)]
CHANGES = [FileChange("a.py", False, "modified"), FileChange("b|`c.py", True, "untracked")]


class Unredacted:
    """A project that keeps nothing out, as random text may look like a secret."""

    redact = str
    memo = Memo("/nonexistent", fingerprint=0, is_ours=lambda: False)


def written(content, edit=str):
    return handoff_from("a.md", edit(render(HEADER, content)).encode())


def any_item(random):
    field = random.choice(FIELDS)
    reason = tidy(any_text(random)) if field in WITH_REASONS else ""
    date = random.choice(["", "2026-01-15 10:30 UTC", "Monday"]) if field is Field.DECISIONS else ""
    return Item(field, tidy(any_text(random)) or "word", reason, date)


def any_state(random):
    lines = (line.rstrip() for line in tidy(any_text(random)).split("\n"))
    return State(
        items=[any_item(random) for _ in range(random.randint(0, 5))], rest="\n".join(lines)
    )


def items_of(state):
    return [(field, item.wording) for field in FIELDS for item in state.of(field)]


def test_any_session_comes_back():
    for seed in range(300):
        random = Random(seed)
        session = any_value(Session, random)
        handoff = written(Content(any_state(random), CHANGES, session, any_text(random)))
        process = "unknown" if session.process == "running" else session.process
        assert stored_session(handoff, Unredacted) == session._replace(process=process), seed


def test_any_ledger_item_comes_back():
    for seed in range(1500):
        random = Random(seed)
        state, summary = any_state(random), " ".join(any_text(random).split())
        session = any_value(Session, random) if seed % 10 == 0 else None
        stored = read_stored(written(Content(state, CHANGES, session, summary)), Unredacted)
        assert items_of(stored.state) == items_of(state), seed
        assert (stored.state.rest, stored.summary) == (state.rest, summary), seed


def test_any_item_comes_back_from_the_ledger_that_resume_writes():
    for seed in range(1500):
        state = any_state(Random(seed))
        assert items_of(read(ledger_of(state, ago()))) == items_of(state), seed


def with_data(change):
    def edit(text):
        data = json.loads(old := re.search(r"(?s)```json\n(.*)\n```", text)[1])
        change(data)
        return text.replace(old, json.dumps(data))

    return edit


def test_what_a_later_version_adds_is_passed_over():
    def add(data):
        data["weather"] = [{"kind": "rain"}]
        data["session"]["trail"].append({"kind": "dream"})
        data["session"] |= {"mood": "fine", "ending": "limited", "faults": [{"kind": "new"}]}
        data["session"]["said"][0] |= {"channel": "voice", "language": "en"}

    session = Session(
        client="claude", said=[Said("Ship it")], trail=[TrailEntry("agent", "Shipped")]
    )
    handoff = written(Content(State(), session=session), with_data(add))
    assert stored_session(handoff, Unredacted) == session


@pytest.mark.parametrize(
    "damage", ["", "{", "[]", '{"session": 1}', '{"session": {}}', "[" * 100_000], ids=len
)
def test_damaged_data_costs_only_the_session(damage):
    content = Content(
        read("## Next\n- Ship"), session=Session(client="claude", trail=[TrailEntry("agent", "Hm")])
    )
    handoff = written(content, lambda text: re.sub(r"(?s)\{\n.*\n\}", damage, text))
    assert stored_session(handoff, Unredacted) is None
    assert read_stored(handoff, Unredacted).state.texts(Field.NEXT) == ["Ship"]
    assert "Ship" in own_words(handoff)


def test_each_line_of_a_text_can_be_grepped_and_stands_once():
    session = Session(
        client="claude", plan="## Step 1\nCopy the 表", trail=[TrailEntry("agent", "Copied")]
    )
    lines = written(Content(State(), session=session)).text.split("\n")
    assert [line.strip() for line in lines if "Cop" in line] == [
        '"text": "Copied"',
        '"Copy the 表"',
    ]


def test_the_session_outlasts_a_ledger_that_is_too_long_to_read():
    session = Session(client="claude", trail=[TrailEntry("agent", "Still here")])
    handoff = written(Content(State(rest="a\n" * 700_000), session=session))
    assert stored_session(handoff, Unredacted) == session
