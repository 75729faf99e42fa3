"""`continue` and the line for the person, in the real terminal UIs: `scripts/test --clients`."""

import json

import pytest
from capture import FAILING, PROMPT, READY, say, shell, start
from drive import KILL_MID_TOOL, SLOW_COMMAND
from fake_model import Turn
from playing import ANSWER, KILL, tasks, was_shown
from sandbox import BIN, PROGRAMS, name_of

pytestmark = pytest.mark.clients
IMPORTS = ".codex/external_agent_session_imports.json"
LINE = "continuity: briefed on"


def killed(rig, client, prompt=PROMPT):
    turns = [Turn(calls=shell(client, FAILING)), Turn(calls=shell(client, SLOW_COMMAND))]
    start(rig, client, prompt, turns, path=[BIN], steps=KILL_MID_TOOL)
    (rig.project / "tool-started").unlink()


def go_on(rig, client, *words, turns=(), steps=(("expect", ANSWER),)):
    """Run `continue` with these words, and expect it to start this client."""
    launcher = ["continuity", "continue", *words, "--"]
    steps = [*steps, ("sleep", 2), KILL]
    turns = [*turns, Turn(ANSWER)]
    return start(rig, client, None, turns, path=[BIN], launcher=launcher, steps=steps)


def test_a_limit_stops_claude_code_and_codex_goes_on(box, rig):
    turns = [Turn(calls=shell("claude", FAILING)), *[Turn("Slow down", status=429)] * 20]
    steps = [("expect", READY["claude"]), ("sleep", 3), *say(PROMPT, "429"), ("type", "/exit")]
    start(rig, "claude", None, turns, path=[BIN], steps=steps, linger=2)
    (task,) = tasks(box, rig)
    assert (task["state"], task["client"]) == ("limited", "claude")

    run = go_on(rig, "codex", "--in", "codex")
    assert all(map(run.model_saw, [PROMPT, "1 failed: test_greet", "usage limit"]))
    assert was_shown(f"{LINE} “{PROMPT}” ({task['id']})", run)
    assert not run.model_saw(LINE)
    assert [(each["id"], each["client"]) for each in tasks(box, rig)] == [(task["id"], "codex")]


@pytest.mark.parametrize("client", PROGRAMS)
def test_each_client_is_started_on_the_task_that_was_named(box, rig, client):
    other = "codex" if client == "claude" else "claude"
    killed(rig, other)
    (task,) = tasks(box, rig)
    killed(rig, other, "Water the aardvark")

    run = go_on(rig, client, task["id"], "--in", name_of(client))
    assert run.model_saw(f"The task's id is `{task['id']}`")
    assert run.model_saw("1 failed: test_greet")
    assert was_shown(LINE, run)
    assert {each["client"]: each["title"] for each in tasks(box, rig)} == {
        name_of(client): PROMPT,
        other: "Water the aardvark",
    }


@pytest.mark.parametrize("client", PROGRAMS)
def test_each_client_resumes_its_own_session(box, rig, client):
    killed(rig, client)
    (task,) = tasks(box, rig)
    steps = [("expect", PROMPT), ("sleep", 8)]
    if client == "copilot":  # the killed process has left its lock
        steps = [("expect", "Resume anyway"), ("sleep", 2), ("keys", "\r"), ("sleep", 4)]
    run = go_on(rig, client, steps=[*steps, *say("Go on", ANSWER)])
    assert run.model_saw(PROMPT)
    assert not run.model_saw("Continue task")
    assert [each["id"] for each in tasks(box, rig)] == [task["id"]]


@pytest.mark.parametrize("client", ["codex", "copilot", "opencode", "opencode2"])
def test_a_client_that_has_given_up_at_a_limit_is_limited(box, rig, client):
    turns = [Turn(calls=shell(client, FAILING)), *[Turn("Slow down", status=429)] * 30]
    start(rig, client, PROMPT, turns, path=[BIN], timeout=150, linger=3)
    assert [task["state"] for task in tasks(box, rig)] == ["limited"]


def test_a_session_that_codex_has_imported_keeps_its_task(box, rig):
    killed(rig, "claude")
    (task,) = tasks(box, rig)
    box.run("hooks", "remove")  # or Codex would offer to import those too
    steps = [("expect", READY["codex"]), ("sleep", 3), ("type", "/import")]
    steps += [("expect", "Import selected"), ("sleep", 1), ("keys", "\r")]
    start(rig, "codex", None, [], steps=[*steps, ("expect", "1 imported"), ("sleep", 1), KILL])
    assert tasks(box, rig) == [task]
    (record,) = json.loads((rig.home / IMPORTS).read_text())["records"]
    start(rig, "codex", "Use semicolons", [], resume=record["imported_thread_id"])
    assert [(each["id"], each["client"]) for each in tasks(box, rig)] == [(task["id"], "codex")]


def test_with_no_hooks_the_model_is_told_how_to_load_the_task(box, rig):
    box.run("hooks", "remove")
    killed(rig, "claude")
    (task,) = tasks(box, rig)
    load = f"continuity load {task['id']}"
    run = go_on(rig, "codex", "--in", "codex", turns=[Turn(calls=shell("codex", f"{BIN}/{load}"))])
    assert load in json.dumps(next(each for each in run.requests if not each["side"]))
    assert run.model_saw("1 failed: test_greet")


def test_after_clear_the_task_is_not_held_by_the_process_that_had_it(box, rig):
    turns = [Turn(calls=shell("claude", FAILING)), Turn("It fails."), Turn(ANSWER)]
    steps = [("expect", READY["claude"]), ("sleep", 3), *say(PROMPT, "It fails.")]
    steps += [("type", "/clear"), ("expect", LINE), *say("continue", ANSWER), KILL]
    run = start(rig, "claude", None, turns, path=[BIN], steps=steps)
    assert run.model_saw("1 failed: test_greet")
    assert not run.model_saw("Another agent")


def test_the_skill_runs_its_commands_without_a_prompt(box, rig):
    commands = "continuity show", "continuity handoff --next 'Feed the aardvark'", "touch other"
    turns = [Turn(calls=shell("claude", command)) for command in commands]
    steps = [("sleep", 8), ("type", "/handoff"), ("expect", "touch other"), ("sleep", 2), KILL]
    # The launcher drops the flags with which the rig allows every command.
    launcher = ["sh", "-c", "claude --permission-mode default"]
    start(rig, "claude", None, turns, path=[BIN], launcher=launcher, steps=steps)
    assert "Feed the aardvark" in box.ledger.read_text()
    assert not (box.root / "other").exists()
