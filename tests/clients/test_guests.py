"""Cursor and VS Code. Neither has been run: these payloads follow their documentation."""

import pytest


def of_cursor(box, event, **more):
    payload = {"hook_event_name": event, "cursor_version": "3.24.9", "cwd": None}
    payload |= {"conversation_id": "c1", "session_id": "c1", "transcript_path": None}
    return payload | {"workspace_roots": [str(box.root)], "user_email": "me@example.com"} | more


def of_vscode(event, **more):
    return {"hook_event_name": event, "timestamp": "2026-12-01T10:00:00.000Z"} | more


def test_cursor_is_briefed_on_its_workspace_once(box, place):
    box.run("init")
    box.place_transcript("codex", "killed")
    start = of_cursor(box, "sessionStart")
    elsewhere = type(box)(place / "elsewhere")  # it runs the user's own hooks from their folder
    (reply,) = elsewhere.hook_lines("claude", start, "--user")
    assert list(reply) == ["additional_context"]
    assert "sleep 60" in reply["additional_context"]
    assert not box.hook_lines("claude", start)


def test_cursors_other_events_get_no_answer_and_are_no_trouble(box):
    box.run("hooks", "install", "claude")
    draft = of_cursor(box, "sessionStart", conversation_id="empty-state-draft", workspace_roots=[])
    for payload in draft, of_cursor(box, "postToolUse"), of_cursor(box, "sessionEnd"):
        assert not box.hook_lines("claude", payload)
    box.hook_lines("claude", of_cursor(box, "sessionStart"))
    assert not box.handoffs()
    status = box.out("status")
    assert "does not know" not in status
    assert "has not been seen to run them" in status  # Claude Code, that is


@pytest.mark.parametrize("owner", ["copilot", "claude"])
@pytest.mark.parametrize(
    "more", [{}, {"transcript_path": "/GitHub.copilot-chat/transcripts/1.jsonl"}]
)
def test_vscode_gets_one_object_with_the_briefing_under_its_key(box, owner, more):
    box.save(next=["Water the aardvark"])
    (reply,) = box.hook_lines(owner, of_vscode("SessionStart", source="new", **more))
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "Water the aardvark" in reply["hookSpecificOutput"]["additionalContext"]
    assert reply["systemMessage"].startswith("continuity: briefed on")


def test_claude_code_is_still_itself_if_its_payloads_gain_a_time(box):
    box.run("init")
    path = box.place_transcript("claude", "killed")
    box.hook("claude", of_vscode("SessionEnd", transcript_path=str(path)))
    assert "sleep 60" in box.handoffs("session-end")[0].read_text()


def test_the_sessions_of_vscode_are_not_read(box, place):
    box.save(next=["Water the aardvark"])
    path = box.write(place / "transcripts/1.jsonl", box.sample("copilot", "killed"))
    box.hook_lines("copilot", of_vscode("PreCompact", transcript_path=str(path)))
    (handoff,) = box.handoffs()
    assert "sleep 60" not in handoff.read_text()
