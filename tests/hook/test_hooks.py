import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sandbox import BIN, CLIENTS, Sandbox

START = {"hook_event_name": "SessionStart", "source": "startup"}
BRIEFING = "# Continuity briefing"


@pytest.fixture
def box(box):
    box.project().prepare()
    return box


def settled(box, trigger):
    """Codex's last handoff comes from a detached child."""
    deadline = time.monotonic() + 60
    while not any(trigger in name for name in box.in_ref()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return box.handoffs(trigger)


@pytest.mark.parametrize("client", CLIENTS)
def test_an_ordinary_session_is_briefed_once_and_leaves_one_handoff(box, client):
    box.place_transcript(client, "normal")
    payloads = box.payloads(client, "normal")
    ends = [payload for payload in payloads if payload["hook_event_name"] == "SessionEnd"]
    said = [box.hook(client, payload) for payload in payloads if payload not in ends]
    assert [text.startswith(BRIEFING) for text in said if text] == [True]
    assert not box.handoffs()
    for payload in ends * 2:
        box.hook(client, payload)
    (handoff,) = settled(box, "session-end")
    assert "status: complete" in handoff.read_text()
    assert "greet()" in handoff.read_text()


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_compaction_leaves_one_handoff_and_a_new_briefing(box, client):
    box.place_transcript(client, "compacted")
    payloads = box.payloads(client, "compacted")[:-1]
    said = [box.hook(client, payload) for payload in payloads]
    assert sum(BRIEFING in text for text in said) == 2
    assert len(box.handoffs("pre-compact")) == 1
    assert "just been compacted" in next(filter(None, said[::-1]))


def test_gemini_announces_a_compaction_at_every_request(box):
    box.place_transcript("gemini", "normal")
    payload = box.payloads("gemini", "normal")[0] | {"hook_event_name": "PreCompress"}
    box.hook("gemini", payload | {"trigger": "auto"})
    assert not box.handoffs()
    box.hook("gemini", payload | {"trigger": "manual"})
    assert len(box.handoffs("pre-compact")) == 1
    assert BRIEFING in box.hook("gemini", payload | {"hook_event_name": "BeforeAgent"})


def test_two_sessions_in_one_folder_keep_their_own_state(box):
    box.place_transcript("claude", "compacted")
    box.place_transcript("claude", "killed", lambda text: text.replace("Add a greet()", "Rival"))
    start = box.payloads("claude", "compacted")[0]
    briefing = box.hook("claude", start | {"source": "compact"})
    assert "Add a greet()" in briefing
    assert "Rival" not in briefing
    assert "sleep 60" not in briefing


def test_hooks_in_both_settings_brief_once(box):
    assert box.hook("claude", START)
    assert not box.hook("claude", START, "--user")


def test_a_session_with_no_activity_leaves_nothing(box):
    box.save(next=["Ship"])
    box.hook("claude", {"hook_event_name": "SessionEnd", "transcript_path": "/no/such.jsonl"})
    assert not box.handoffs()


def test_nothing_happens_in_a_project_that_has_not_opted_in(box, place):
    other = Sandbox.repository(place / "other")
    other.place_transcript("claude", "normal")
    assert not any(other.hook("claude", each) for each in other.payloads("claude", "compacted"))
    assert not (other.root / "conductor").exists()


@pytest.mark.parametrize("stdin", ["", "{", "[]", "\udcff", '{"hook_event_name": "PostToolUse"}'])
def test_bad_input_exits_0_and_shows_in_status(box, stdin):
    done = box.shell(BIN / "continuity-hook", "claude", stdin=stdin)
    assert done.stdout == ""
    assert "hook-claude" in box.out("status", code=3)


@pytest.mark.parametrize("sent", ["", json.dumps(START)])
def test_a_stdin_that_never_closes(box, sent):
    command, pipe = [BIN / "continuity-hook", "claude"], subprocess.PIPE
    with subprocess.Popen(command, cwd=box.root, stdin=pipe, stdout=pipe, text=True) as process:
        process.stdin.write(sent)
        process.stdin.flush()
        assert process.wait(60) == 0
        assert (BRIEFING in process.stdout.read()) == bool(sent)


def test_bad_settings_and_missing_git_never_stop_the_agent(box):
    box.save(next=["Ship"])
    briefing = box.hook("claude", START, env={"PATH": "/nowhere"})
    assert "- Ship" in briefing
    assert "git is not on PATH" in briefing
    box.write("conductor/continuity.toml", "share = 3")
    assert "could not brief" in box.hook("claude", START)
    assert "share must be" in box.out("status", code=3)


def test_a_healthy_tool_call_loads_no_library(box):
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_response": "fine"}
    command = sys.executable, "-X", "importtime", BIN / "continuity-hook", "claude"
    imports = box.shell(*command, stdin=json.dumps(payload)).stderr.split()
    assert "handoff_tools.sessions.guidance" in imports
    assert not {"git", "yaml", "typer", "rich", "markdown_it", "dataclasses"} & set(imports)
    assert "datetime" not in imports


def test_a_briefing_loads_no_slow_library(box):
    box.place_transcript("claude", "normal")
    box.run("handoff", "--next", "Ship")
    command = sys.executable, "-X", "importtime", BIN / "continuity-hook", "claude"
    imports = box.shell(*command, stdin=json.dumps(START)).stderr.split()
    briefing = imports[: imports.index("handoff_tools.hook.stand_in")]
    assert "handoff_tools.briefing.render" in briefing
    assert not {"git", "yaml", "markdown_it", "dataclasses"} & set(briefing)


def test_a_harmless_command_does_not_wait_for_guidance(box):
    payload = {"hook_event_name": "PreToolUse", "tool_input": {"command": "ls"}}
    command = sys.executable, "-X", "importtime", BIN / "continuity-hook", "claude"
    imports = box.shell(*command, stdin=json.dumps(payload)).stderr.split()
    assert "handoff_tools.sessions.destruction" in imports
    assert not {"handoff_tools.sessions.guidance", "git", "datetime"} & set(imports)


@pytest.mark.parametrize("stuck", ["*cat-file*", "*ls-files*", "*status*", "*"])
def test_a_hook_whose_time_runs_out_still_briefs_the_ledger(box, home, stuck):
    box.run("handoff", "--next", "finish the parser")
    real = Path(shutil.which("git")).resolve()
    (home / "bin/git").unlink()
    script = f'#!/bin/sh\ncase "$*" in {stuck}) sleep 8;; esac\nexec {real} "$@"\n'
    box.write(home / "bin/git", script).chmod(0o755)
    program = (
        "import sys, handoff_tools.hook.respond, handoff_tools.hook as hook;"
        "hook.respond._TIMEOUT = 2; sys.argv[1:] = ['claude']; hook.main()"
    )
    said = box.shell("python", "-c", program, stdin='{"hook_event_name": "SessionStart"}').stdout
    assert "finish the parser" in said
    assert "ran out of time" in said
    box.write(home / "bin/git", f'#!/bin/sh\nexec {real} "$@"\n')
    assert "It took over 2 seconds" in box.out("status", code=3)


def test_a_crontab_that_does_not_answer_costs_no_briefing(box, home):
    box.place_transcript("claude", "normal")
    box.write(home / "bin/crontab", "#!/bin/sh\nexec sleep 60\n")
    said = box.hook("claude", START | {"session_id": "new"})
    assert "greet.py" in said
    assert "ran out of time" not in said
