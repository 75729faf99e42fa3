import json
import os
import shutil

import pytest
from sandbox import CLIENTS, MORE_CLIENTS, PROGRAMS, Sandbox, ago, fake_token, name_of, section

PROMPT = "Add a greet() function and run the tests"


def session_in(handoff):
    return json.loads(handoff.read_text().partition("```json")[2].rpartition("```")[0])["session"]


def with_prompt(text):
    return lambda transcript: transcript.replace(PROMPT, json.dumps(text)[1:-1])


@pytest.mark.parametrize("client", PROGRAMS)
def test_a_snapshot_takes_the_work_of_a_session_that_wrote_nothing(box, client):
    transcript = box.place_transcript(client, "normal")
    before = transcript.read_bytes()
    (handoff,) = box.snapshot().written
    text = handoff.read_text()
    session = session_in(handoff)
    assert session["said"][0]["text"] == PROMPT
    assert session["failures"][-1]["command"].endswith("exit 3")
    assert "1 failed: test_greet" in session["failures"][-1]["output"]
    assert "test_greet still fails" in session["trail"][-1]["text"]
    assert "`greet.py`" in text
    if client not in ("copilot", "opencode2"):  # their transcripts hold no todos
        assert box.json("show", handoff.name)["now"] == ["Make the tests pass"]
    assert "One small function" not in text
    assert "BRIEFING" not in text
    assert str(box.root) not in text
    assert transcript.read_bytes() == before
    assert PROMPT not in box.hand_off().written[0].read_text()


@pytest.mark.parametrize("client", PROGRAMS)
def test_a_killed_session_is_briefed_with_its_command_in_flight(box, client):
    box.place_transcript(client, "killed")
    briefing = box.out("load")
    assert "running or killed" in briefing
    assert PROMPT in briefing
    assert "outcome unknown (check before repeating): `touch tool-started" in briefing[:2000]


@pytest.mark.parametrize("client", [*MORE_CLIENTS, "opencode2"])
@pytest.mark.parametrize("scenario", ["normal", "compacted", "killed"])
def test_recover_knows_the_file_and_finds_the_session(box, client, scenario):
    path = box.place_transcript(client, scenario)
    for name in [path], []:
        report = box.json("recover", *name, code=None)
        assert report["format"] == name_of(client)
        assert scenario == "killed" or not report["findings"]
    assert box.json("load")["said"] == [PROMPT]


def test_a_session_whose_process_is_gone_has_died(box, home):
    box.place_transcript("claude", "killed")
    id = box.payloads("claude", "killed")[0]["session_id"]
    box.write(home / ".claude/sessions/1.json", json.dumps({"sessionId": id, "pid": 2**22 + 1}))
    assert "died in mid-turn" in box.briefing()
    assert "status: interrupted" in box.snapshot().written[0].read_text()


def test_a_later_session_does_not_hide_the_crash_before_it(box):
    box.place_transcript("claude", "killed")
    box.place_transcript("gemini", "normal")
    assert "sleep 60" in section(box.briefing(), "Another open task")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_secret_in_a_prompt_reaches_no_file_of_ours(box, client):
    box.place_transcript(client, "normal", with_prompt(f"Deploy with {fake_token()}"))
    said = box.out("snapshot") + box.out("load") + box.out("search", "deploy")
    stored = [path.read_bytes() for path in box.root.glob("conductor/**/*") if path.is_file()]
    assert "Deploy with [REDACTED]" in said
    assert not any(fake_token().encode() in data for data in [*stored, said.encode()])


def test_briefings_never_feed_the_next_briefing(box):
    for cycle in range(10):
        box.place_transcript("codex", "normal", with_prompt(f"{box.briefing()}\nStep {cycle}"))
        (handoff,) = box.snapshot().written
        assert session_in(handoff)["said"][0]["text"] == f"Step {cycle}"
        assert "Continuity briefing" not in handoff.read_text()
    assert box.briefing().count("# Continuity briefing") == 1


def test_an_unchanged_transcript_is_not_read_or_archived_again(box):
    path = box.place_transcript("claude", "normal")
    assert box.snapshot().written
    shutil.rmtree(box.root / "conductor/.cache")
    assert not box.snapshot().written
    stat = path.stat()
    path.write_bytes(b"x" * stat.st_size)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert "Faults" not in box.briefing()
    assert PROMPT in section(box.briefing(), "Next action")


def test_sessions_from_before_the_project_opted_in_are_left_alone(box):
    for client in CLIENTS:
        os.utime(box.place_transcript(client, "normal"), (ago(days=3).timestamp(),) * 2)
    box.run("init")
    assert not box.snapshot().written


@pytest.mark.parametrize("client", CLIENTS)
def test_another_projects_session_is_not_ours(box, place, client):
    Sandbox.repository(place / "project-two").place_transcript(client, "killed")
    assert PROMPT not in box.briefing()


@pytest.mark.parametrize(
    ("client", "variable", "folder"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude"),
        ("codex", "CODEX_HOME", ".codex"),
        ("gemini", "GEMINI_CLI_HOME", ""),
    ],
)
def test_a_clients_own_folder_variable_is_honoured(box, home, place, client, variable, folder):
    box.place_transcript(client, "killed")
    (place / "elsewhere").mkdir()
    (home / f".{client}").rename(place / f"elsewhere/.{client}")
    assert PROMPT in box.out("load", env={variable: f"{place}/elsewhere/{folder}"})


@pytest.mark.parametrize("client", CLIENTS)
def test_records_of_unknown_shapes_are_skipped(box, client):
    strange = '{"type":"new"}\n{"type":"user","message":7}\n{"type":"event_msg","payload":1}\n[]\n'
    box.place_transcript(client, "killed", lambda text: text.replace("\n", f"\n{strange}"))
    assert "sleep 60" in box.briefing()


def test_a_transcript_in_the_shape_of_claude_code_2_0(box):
    todos = {"todos": [{"content": "Port it", "status": "in_progress"}]}
    turns = [
        ("user", "Old request"),
        ("assistant", [{"type": "tool_use", "id": "a", "name": "TodoWrite", "input": todos}]),
        ("user", [{"type": "tool_result", "tool_use_id": "a", "content": "ok"}]),
        ("assistant", [{"type": "text", "text": "<thinking>Half done, `<think>` stays"}]),
    ]
    path = box.place_transcript("claude", "normal")
    path.write_text('{"type":"summary","summary":"x"}\n' + box.claude_rows(turns))
    text = box.snapshot().written[0].read_text()
    assert "Old request" in text
    assert "Port it" in text
    assert "finished its last" in box.briefing()
    assert '"text": "Half done, `<think>` stays"' in text
    assert "thinking tags" in (box.root / "conductor/.cache/continuity.log").read_text()


def test_a_slash_command_is_a_request_only_if_the_model_answers_it(box):
    def typed(name, words):
        return "user", f"<command-name>{name}</command-name><command-args>{words}</command-args>"

    printed = "user", "<local-command-stdout>Set</local-command-stdout>"
    turns = [typed("/fix", "the login"), ("assistant", "Done."), typed("/effort", "high"), printed]
    box.place_transcript("claude", "normal", lambda _: box.claude_rows(turns))
    assert "“/fix the login”" in box.briefing()
    assert "finished its last" in box.briefing()


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"])
def test_a_handoff_by_the_agent_takes_its_session_id(box, variable):
    box.run("handoff", env={variable: "abc-1"})
    assert "session_id: abc-1\n" in box.handoffs()[0].read_text()
