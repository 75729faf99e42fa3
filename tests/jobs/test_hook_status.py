import json
import os

import pytest
from sandbox import ROOT, ago

PLUGIN = ".opencode/plugins/continuity.js"


def hooks_in_status(box):
    checks = box.json("status", code=None)["checks"]
    return [(each["level"], each["message"]) for each in checks if each["topic"] == "hooks"]


def test_hooks_are_ok_only_once_the_client_has_run_them(box):
    box.run("hooks", "install", "codex")
    box.hook("claude", {"hook_event_name": "SessionStart"})
    ((level, message),) = hooks_in_status(box)
    assert level == "note"
    assert "not been seen to run them yet. Left to you: start `codex`" in message
    box.hook("codex", {"hook_event_name": "SessionStart"})
    ((level, message),) = hooks_in_status(box)
    assert level == "ok"
    assert "it last ran them at" in message


@pytest.mark.parametrize(("session", "level"), [("s1", "ok"), ("s2", "note")])
def test_a_later_session_that_ran_none_is_told(box, session, level):
    box.run("hooks", "install", "claude")
    box.hook("claude", {"hook_event_name": "SessionStart"})
    os.utime(box.root / ".claude/settings.local.json", (ago(days=2).timestamp(),) * 2)
    for memory in box.root.glob("conductor/.cache/hooks/*.json"):
        os.utime(memory, (ago(days=1).timestamp(),) * 2)
    box.place_session([("user", "Add refunds")], session)
    assert [each for each, _ in hooks_in_status(box)] == [level]


@pytest.mark.parametrize(("version", "level"), [("1.19.5", "note"), ("2.2.5", "problem")])
def test_the_plugin_of_format_2_is_outdated_until_it_is_installed_again(box, home, version, level):
    box.run("init")
    released = json.loads((ROOT / "tests/released/format-2/files.json").read_text())
    box.write(PLUGIN, released[f"shop/{PLUGIN}"])
    box.write(home / "bin/opencode", f"#!/bin/sh\necho {version}\n").chmod(0o755)
    box.hook("opencode", {"hook_event_name": "SessionStart"})
    ((told, message),) = hooks_in_status(box)
    assert told == level
    assert "Run `continuity hooks install opencode`" in message
    box.run("hooks", "install", "opencode")
    assert "outdated" not in box.out("status")


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        ({"hook_event_name": "session_start"}, "the event 'session_start'"),
        ({"event": "SessionStart"}, "a payload with no event"),
        ({"hook_event_name": "PostToolUse"}, "named no tool"),
    ],
)
def test_a_payload_that_we_do_not_know_is_noted_once(box, payload, words):
    box.run("init")
    for session in "abc":
        assert not box.hook("claude", payload | {"session_id": session})
    assert (box.root / "conductor/.cache/continuity.log").read_text().count(words) == 1
    assert box.out("status", code=None).count(words) == 1
