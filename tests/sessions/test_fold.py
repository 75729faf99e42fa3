"""From events to a session, with no client and no repository."""

import json
from random import Random

import pytest
from sandbox import fake_token

from handoff_tools.privacy.forgotten import Forgotten
from handoff_tools.privacy.redactor import Redactor
from handoff_tools.sessions.events import Call, Edit, Entry, Mark, Message, Nested, Result
from handoff_tools.sessions.fold import Fold, FoldState
from handoff_tools.system.typed_json import from_json, to_json

EDIT = [Edit("fees.py", False)]


def ran(command, output="", outcome="ok"):
    return [Call("id", "Bash", "", command), Result("id", outcome, output)]


FAILS = ran("pytest", "FAILED tests/test_fees.py::test_cap\n1 failed", "failed")


@pytest.fixture
def fold(place):
    def folded(events, state=None):
        fold = Fold(state or FoldState.at_start("claude"), Redactor((), Forgotten(set), dict))
        for event in events:
            fold.see(Entry(1, 1, "", [event]))
        return fold

    return folded


@pytest.mark.parametrize(
    ("after", "is_failing"),
    [
        ([], True),
        (EDIT, True),
        (ran("git commit -am wip"), True),
        (EDIT + ran("git push"), True),
        (EDIT + ran("git commit -am fix", "nothing to commit", "failed"), True),
        (EDIT + ran("ruff check"), True),
        (EDIT + ran("git commit -am fix"), True),
        (EDIT + ran("ls") * 200, True),
        (ran("pytest | head -3", "collected 8 items"), True),
        (ran("docker compose run app pytest", "8 passed"), False),
        (ran("make check", "8 passed"), False),
        (ran("./scripts/test", "8 passed"), False),
        (ran("pytest -q", "8 passed"), False),
    ],
)
def test_what_ends_a_failure(fold, after, is_failing):
    assert bool(fold(FAILS + after).result().failures) == is_failing


@pytest.mark.parametrize(
    ("after", "places", "faults"),
    [
        ([], ["main"], []),
        ([Result("id", "ok", "")], [], []),
        ([Result("id", "cancelled", "")], ["stopped"], []),
        ([Result("id", "running", ""), Mark("turn-end")], ["background"], []),
        ([Nested("id", Call("inner", "Edit", ""))], ["main", "subagent"], []),
        ([Nested("id", Call("inner", "Edit", "")), Result("id", "ok", "")], [], []),
        ([Mark("turn-end")], [], ["lost make"]),
        ([Mark("turn-end"), Result("id", "ok", "")], [], []),
        ([Mark("compaction"), Mark("turn-end")], [], []),
        ([Result("other", "ok", "")], ["main"], ["orphan "]),
    ],
)
def test_what_becomes_of_an_open_call_whenever_the_fold_is_stored(fold, after, places, faults):
    events = [Call("id", "Bash", "", "make"), *after]
    for cut in range(len(events) + 1):
        stored = json.dumps(to_json(fold(events[:cut]).state(), omit_defaults=True))
        session = fold(events[cut:], from_json(FoldState, json.loads(stored))).result()
        assert [call.place for call in session.in_flight] == places
        assert [f"{fault.kind} {fault.subject}" for fault in session.faults] == faults


def test_its_state_holds_no_raw_text_even_before_a_result_is_asked_for(fold):
    token = fake_token()
    call = Call("id", token, token, f"curl {token}", target=token, edits=(token,), asks=token)
    events = [Message("user", token), call, Mark("turn-end"), call, Message("model", token)]
    stored = json.dumps(to_json(fold(events).state()))
    assert token not in stored
    assert "curl [REDACTED]" in stored


POLLED = [
    Call("id", "Bash", "", "./serve"),
    Result("id", "running", "<private>\nONE"),
    Result("id", "ok", "KESTREL</private>\ndone"),
]


@pytest.mark.parametrize("cut", range(4))
def test_private_text_may_span_two_polls(fold, cut):
    stored = json.dumps(to_json(fold(POLLED[:cut]).state()))
    (entry,) = fold(POLLED[cut:], from_json(FoldState, json.loads(stored))).result().trail
    assert entry.output.startswith("[private]\ndone")


def test_no_cut_leaves_half_a_secret(fold):
    for length in 29_985, 59_985:
        words = "x " * (length // 2) + fake_token() + " y" * 40_000
        assert "a1B2" not in fold([Message("model", words)]).result().trail[0].text


def test_the_trail_stays_bounded_and_is_the_same_whenever_it_is_stored(fold):
    for seed in range(5):
        random = Random(seed)
        choices = [[Message("model", "Found it")], FAILS, ran("pytest", "8 passed"), ran("cat a")]
        events = [event for _ in range(900) for event in random.choice(choices)]
        cut = random.randrange(len(events))
        stored = json.dumps(to_json(fold(events[:cut]).state(), omit_defaults=True))
        trail = fold(events[cut:], from_json(FoldState, json.loads(stored))).result().trail
        assert trail == fold(events).result().trail, seed
        assert len(trail) <= 310, seed
