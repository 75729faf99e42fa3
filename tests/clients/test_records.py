"""What clients write off their usual path. `test_real_records.py` has the real ones write it."""

import json
import os
import unicodedata
import uuid
from pathlib import Path

import pytest
from sandbox import Sandbox, ago, call, result, section, slug

JOB = "Delete stale previews"
THREAD = "01a0f2c9-0000-7000-8000-000000000001"


def lines(rows):
    return "".join(json.dumps({"timestamp": ago().isoformat()} | row) + "\n" for row in rows)


def codex_turn(words, answer="Done."):
    events = [{"type": "task_started"}, {"type": "user_message", "message": words}]
    if answer:
        events += [{"type": "agent_message", "message": answer}, {"type": "task_complete"}]
    return [{"type": "event_msg", "payload": event} for event in events]


def place_rollout(box, rows, name=THREAD, **meta):
    meta = {"id": THREAD, "cwd": str(box.root), "source": "cli"} | meta
    path = Path.home() / f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{name}.jsonl"
    return box.write(path, lines([{"type": "session_meta", "payload": meta}, *rows]))


def place_copilot(box, *events):
    start = "session.start", {"sessionId": "s1", "context": {"cwd": str(box.root)}}
    events = start, ("user.message", {"content": "Add storage"}), *events
    rows = [{"type": kind, "data": data} for kind, data in events]
    box.write(Path.home() / ".copilot/session-state/s1/events.jsonl", lines(rows))


def copilot_call(tool, arguments, answer):
    start = {"toolCallId": tool, "toolName": tool, "arguments": arguments}
    end = {"toolCallId": tool, "success": True, "result": {"content": answer}}
    return ("tool.execution_start", start), ("tool.execution_complete", end)


@pytest.mark.parametrize("origin", ["this session", "an earlier one"])
def test_a_prompt_that_claude_code_has_scheduled_is_not_the_users(box, origin):
    scheduling = [call("c", "CronCreate", prompt=JOB), result("c")] * (origin == "this session")
    turns = [("user", "Add refunds"), *scheduling, ("assistant", "Added.")]
    fired = "user", JOB, {}, {"isMeta": True, "promptSource": "system", "turnOrigin": "scheduled"}
    *before, last = box.claude_rows([*turns, fired]).splitlines(keepends=True)
    before.append(lines([{"type": "queue-operation", "operation": "enqueue", "content": JOB}]))
    path = box.write(box.place_session([]), "".join(before))
    if scheduling:
        assert box.json("load")["said"] == ["Add refunds"]
    box.write(path, path.read_text() + last)
    facts = box.json("load")
    assert facts["said"] == ["Add refunds"]
    assert f"A scheduled prompt, not the user's words: {JOB}" in facts["briefing"]
    assert "has replied to the latest request" in section(facts["briefing"], "Next action")


@pytest.mark.parametrize(
    ("notice", "sender"),
    [
        (
            f"<heartbeat>\n<id>ci</id>\n<instructions>\n{JOB}\n</instructions>\n</heartbeat>",
            "a schedule",
        ),
        (f"<codex_delegation>\n<input>{JOB}</input>\n</codex_delegation>", "another agent"),
    ],
)
def test_a_request_that_is_not_the_users_says_whose_it_is(box, notice, sender):
    box.run("init")
    path = place_rollout(box, codex_turn(notice, answer=""), thread_source="subagent")
    box.snapshot()
    path.unlink()
    facts = box.json("load")
    assert facts["said"] == []
    assert f"The request came from {sender}, not from the user: “{JOB}”" in facts["briefing"]
    place_rollout(box, codex_turn(notice) + codex_turn("Add an index"), thread_source="subagent")
    assert box.json("load")["said"] == ["Add an index"]


@pytest.mark.parametrize(
    ("last", "advice"),
    [
        (("user", "[Request interrupted by user]"), "ask before going on"),
        (("assistant", "Shall I drop it?", {"stop_reason": "end_turn"}), "Wait for the user's"),
        (("assistant", "Overloaded", {}, {"isApiErrorMessage": True}), "Go on with"),
    ],
)
def test_a_scheduled_turn_settles_nothing_of_the_users(box, last, advice):
    box.run("init")
    done = "assistant", "All quiet.", {"stop_reason": "end_turn"}
    turns = [("user", "Drop the orders"), last]
    for _ in range(2):
        turns += [("user", JOB, {}, {"promptSource": "system", "turnOrigin": "scheduled"}), done]
        box.place_session(turns)
        assert advice in section(box.briefing(), "Next action")
    box.place_session([*turns, ("user", "Keep them"), done])
    assert "has replied" in section(box.briefing(), "Next action")


def test_each_edit_of_a_prompt_in_codex_keeps_the_turns_before_it(box):
    box.run("init")
    name, meta = THREAD, {}
    for number, words in enumerate(["Never touch v1", "Migrate it", "Index it"]):
        path = place_rollout(box, codex_turn(words), name, **meta)
        meta = {"history_base": {"thread_id": name[-36:], "end_byte_offset": path.stat().st_size}}
        if number < 2:
            box.write(path, path.read_text() + lines(codex_turn("Drop the orders")))
        name = f"{THREAD}_{uuid.uuid4()}"
    assert len(box.snapshot().written) == 1
    box.write(path, path.read_text() + lines(codex_turn("Ship it")))
    assert box.json("load")["said"] == ["Never touch v1", "Migrate it", "Index it", "Ship it"]
    assert len(box.json("tasks")) == 1


@pytest.mark.parametrize("base", ["own", "absent", 7])
def test_an_edit_whose_base_is_not_there_is_read_alone(box, base):
    rollout = str(uuid.uuid4())
    history = {"thread_id": rollout if base == "own" else base, "end_byte_offset": 99}
    place_rollout(box, codex_turn("Index it"), f"{THREAD}_{rollout}", history_base=history)
    assert box.json("load")["said"] == ["Index it"]


def test_an_edit_whose_base_is_compressed_raises_the_alarm(box):
    base = place_rollout(box, codex_turn("Never touch v1"))
    history = {"thread_id": THREAD, "end_byte_offset": base.stat().st_size}
    base.rename(f"{base}.zst")
    place_rollout(box, codex_turn("Index it"), f"{THREAD}_{uuid.uuid4()}", history_base=history)
    assert "may be missing here" in box.briefing()


@pytest.mark.parametrize(
    "row",
    [
        {"payload": {"type": "thread_goal_updated", "goal": {"objective": True}}},
        {"payload": {"type": "item_completed", "item": {"type": "Plan", "text": 7}}},
        {
            "payload": {"type": "agent_message", "message": "Hi"},
            "timestamp": "0206-12-25T17:22:05Z",
        },
    ],
)
def test_a_value_that_cannot_be_is_passed_over(box, row):
    place_rollout(box, [*codex_turn("Index it"), {"type": "event_msg"} | row])
    assert box.json("load")["said"] == ["Index it"]
    assert f"of {ago():%Y}-" in box.briefing()


def test_a_workflow_keeps_its_turn_open_until_it_reports(box):
    launched = (
        *result("w", "Workflow launched in background."),
        {},
        {"toolUseResult": {"taskId": "t"}},
    )
    turns = [("user", "Add refunds"), call("w", "Workflow", script="await agent('Migrate')")]
    turns += [launched, ("assistant", "It is under way.", {"stop_reason": "end_turn"})]
    path = box.place_session(turns)
    for number in range(14):
        rows = [("user", "Migrate"), call("c", command=f"make part{number}")]
        worker = box.claude_rows([(*turn, {}, {"isSidechain": True}) for turn in rows])
        box.write(path.with_suffix("") / f"subagents/workflows/wf_1/agent-{number}.jsonl", worker)
    box.kill_session()
    assert "died in mid-turn" in box.briefing()
    assert {f"make part{number}" for number in range(14)} <= {*box.json("load")["in_flight"]}
    done = "<task-notification><task-id>t</task-id><status>completed</status></task-notification>"
    box.place_session([*turns, ("user", done), ("assistant", "Done.", {"stop_reason": "end_turn"})])
    assert "finished its last turn" in box.briefing()
    assert not box.json("load")["in_flight"]


@pytest.mark.parametrize("success", [True, False])
def test_copilots_autopilot_ends_its_turn_with_a_call(box, success):
    done = {"summary": "Storage added.", "success": success}
    place_copilot(box, *copilot_call("task_complete", done, ""), ("session.task_complete", done))
    assert ("finished its last turn" in box.briefing()) == success
    assert ("Agent: Storage added." in box.briefing()) == success


@pytest.mark.parametrize(
    "arguments",
    [
        {"question": "Which?", "choices": ["A", "B"]},
        {"message": "Which?", "requestedSchema": {"properties": {"db": {"enum": ["A", "B"]}}}},
    ],
)
def test_copilots_question_and_its_answer(box, arguments):
    question, answer = copilot_call("ask_user", arguments, "User responded: B")
    place_copilot(box, question)
    assert "do not decide it yourself: Which? (A / B)" in box.briefing()
    place_copilot(box, question, answer, *copilot_call("view", {}, "User responded: a file's text"))
    assert "Asked “Which? (A / B)”: “B”" in box.briefing()
    assert box.json("load")["said"] == ["Add storage", "B"]


def test_copilots_scheduled_prompt_is_not_the_users(box):
    fired = {"content": f"[Scheduled prompt #1]\n{JOB}", "source": "schedule-1"}
    place_copilot(box, ("user.message", fired))
    assert box.json("load")["said"] == ["Add storage"]
    assert f"not the user's words: {JOB}" in box.briefing()


def test_copilots_powershell_is_a_shell(box):
    output = "1 failed\n<exited with exit code 1>"
    place_copilot(box, *copilot_call("powershell", {"command": "npm test"}, output))
    assert "npm test" in box.json("load")["failing"][0]


@pytest.mark.parametrize(
    ("client", "usual", "other"),
    [
        ("claude", ".claude/projects/{slug}", ".claude/projects/work"),
        ("gemini", ".gemini", ".cache/.gemini"),
        ("opencode", ".local/share/opencode/opencode.db", ".local/share/opencode/opencode-nix.db"),
    ],
)
def test_a_store_under_another_name_is_found(box, home, client, usual, other):
    box.place_transcript(client, "killed")
    os.renames(home / usual.format(slug=slug(box.root)), home / other)
    assert "sleep 60" in box.briefing()


def test_a_folder_whose_accents_the_client_has_composed_is_the_same(place):
    """The link stands in for macOS, where both forms name one folder."""
    box = Sandbox.repository(place / unicodedata.normalize("NFD", "café"))
    composed = place / unicodedata.normalize("NFC", "café")
    if not composed.exists():
        composed.symlink_to(box.root)
    Sandbox(composed).place_transcript("claude", "normal")
    assert "`greet.py`" in section(box.briefing(), "Already done")
