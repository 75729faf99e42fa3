"""What is new in opencode 2, with the real client: `scripts/test --clients`."""

import json

import pytest
from capture import FAILING, OUTLINE, PROMPT, say, shell
from drive import KILL_MID_TOOL, SLOW_COMMAND
from fake_model import Turn
from playing import ANSWER, in_terminal, loaded, play, tasks
from sandbox import BIN, ROOT

pytestmark = pytest.mark.clients
CLIENT = "opencode2"
STARTED = KILL_MID_TOOL[:2]


def test_a_session_of_version_1_goes_on_as_one_task(box, rig):
    turns = [Turn(calls=shell("opencode", command)) for command in (FAILING, SLOW_COMMAND)]
    play(rig, "opencode", PROMPT, turns, steps=KILL_MID_TOOL, linger=0)
    (task,) = tasks(box, rig)
    assert play(rig, CLIENT, "Use semicolons", resume="last").model_saw("# Continuity briefing")
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT, "Use semicolons"]
    assert "test_greet" in facts["failing"][0]
    assert [each["id"] for each in tasks(box, rig)] == [task["id"]]


def test_the_released_plugin_does_not_load_and_status_says_so(box, rig):
    files = json.loads((ROOT / "tests/released/format-2/files.json").read_text())
    box.write(".opencode/plugins/continuity.js", files["shop/.opencode/plugins/continuity.js"])
    assert not play(rig, CLIENT, PROMPT, linger=0).model_saw("# Continuity briefing")
    run = rig.run(["continuity", "status"], path=[BIN, rig.opencode2_bin])
    assert run.returncode == 3
    assert "does not load this outdated plugin" in run.output


@pytest.mark.parametrize("off", ["first", "second"])
def test_off_counts_for_its_own_client_although_both_share_a_service(box, rig, off):
    runs = [
        f"CONTINUITY_OFF={int(off == which)} opencode run 'Feed the {which} aardvark'"
        for which in ("first", "second")
    ]
    turns = [Turn(calls=shell(CLIENT, FAILING)), Turn("It fails.")] * 2
    play(rig, CLIENT, PROMPT, turns, service=True, launcher=["sh", "-c", " && ".join(runs)])
    box.run("snapshot", env={"HOME": str(rig.home)})
    (handoff,) = box.handoffs()
    assert " aardvark" in handoff.read_text()
    assert f"{off} aardvark" not in handoff.read_text() + loaded(box, rig)["briefing"]


def test_what_runs_in_the_background(box, rig):
    commands = "sleep 1; ./absent-check", "sleep 300"
    turns = [Turn(calls=[("shell", {"command": each, "background": True})]) for each in commands]
    turns += [Turn(calls=shell(CLIENT, each)) for each in ("sleep 3", SLOW_COMMAND)]
    play(rig, CLIENT, PROMPT, turns, steps=KILL_MID_TOOL, linger=0)
    facts = loaded(box, rig)
    assert "./absent-check" in facts["failing"][0]
    assert facts["in_flight"] == ["sleep 300", SLOW_COMMAND]


@pytest.mark.parametrize("in_background", [False, True])
def test_killed_inside_a_subagent(box, rig, in_background):
    brief = {"description": "Migrate", "prompt": "Apply 0042", "agent": "general"}
    turns = [
        Turn(calls=[("subagent", brief | {"background": in_background})]),
        Turn("It is under way.", when="working in the background"),
        Turn(calls=shell(CLIENT, SLOW_COMMAND), when="Apply 0042"),
    ]
    in_terminal(rig, CLIENT, turns, ("type", PROMPT), *STARTED)
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT]
    assert "in mid-turn" in facts["briefing"]
    assert "In flight in a subagent" in facts["briefing"]


def test_words_that_still_wait_in_its_queue(box, rig):
    steps = ("type", PROMPT), *STARTED, ("type", "Keep the ids")
    in_terminal(rig, CLIENT, [Turn(calls=shell(CLIENT, SLOW_COMMAND))], *steps)
    assert "#2 (in mid-turn) “Keep the ids”" in loaded(box, rig)["briefing"]


def test_a_stop_by_the_user_is_no_death(box, rig):
    steps = ("type", PROMPT), *STARTED, ("keys", "\x1b"), ("sleep", 0.5), ("keys", "\x1b")
    in_terminal(rig, CLIENT, [Turn(calls=shell(CLIENT, SLOW_COMMAND))], *steps)
    briefing = loaded(box, rig)["briefing"]
    assert "was stopped by the user" in briefing
    assert f"so it may be half done: `{SLOW_COMMAND}`" in briefing


def test_an_answer_is_kept_and_an_undone_turn_is_not(box, rig):
    choices = [{"label": name, "description": name} for name in ("Postgres", "SQLite")]
    question = {"question": "Which database?", "header": "Storage", "options": choices}
    turns = [Turn(calls=[("question", {"questions": [question]})]), Turn(ANSWER), Turn("§")]
    steps = [*say(PROMPT, "SQLite"), ("keys", "\r"), ("expect", ANSWER), ("sleep", 1)]
    in_terminal(rig, CLIENT, turns, *steps, *say("Drop the orders", "§"), ("type", "/undo"))
    assert loaded(box, rig)["said"] == [PROMPT, "Postgres"]


def test_the_line_for_the_person_never_makes_the_model_take_another_step(box, rig):
    box.save(next=["Water the aardvark"])
    full = Turn(calls=shell(CLIENT, FAILING), input_tokens=990_000)
    turns = [Turn(calls=shell(CLIENT, "true")), full, Turn(OUTLINE), Turn("Shall I drop it?")]
    run = play(rig, CLIENT, PROMPT, [*turns, Turn(calls=shell(CLIENT, "touch unasked"))])
    assert run.model_saw("just been compacted")
    assert not (box.root / "unasked").exists()


@pytest.mark.parametrize("is_headless", [False, True])
def test_a_call_that_was_not_allowed_has_neither_run_nor_failed(box, rig, is_headless):
    box.write("opencode.json", '{"permission": {"bash": "ask"}}')
    turns = [Turn(calls=shell(CLIENT, "make migrate"))]
    if is_headless:
        play(rig, CLIENT, PROMPT, turns)
    else:
        in_terminal(rig, CLIENT, turns, *say(PROMPT, "Reject"), ("keys", "\x1b"))
    facts = loaded(box, rig)
    assert "`make migrate`: not run" in box.out("transcript", env={"HOME": str(rig.home)})
    assert not facts["failing"]
    assert ("was stopped by the user" in facts["briefing"]) != is_headless
