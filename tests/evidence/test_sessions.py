"""The briefing carries the task, whatever sessions it has passed through."""

import json
import shutil

import pytest
from sandbox import ago, fake_token, section
from story import Story, long_story

from handoff_tools.clients.base import jsonl
from handoff_tools.evidence.tasks import BRIEFING_TIMEOUT

FAILS = "FAILED tests/test_fees.py::test_cap - assert 12 == 10\n1 failed, 7 passed"
FACTS = "Cap the late fees", "Never touch the patrons table", "test_cap"


@pytest.fixture
def story(box):
    box.run("init")
    story = (
        Story(box).user("Cap the late fees").edit("fees.py").queue("Never touch the patrons table")
    )
    return story.run("pytest", FAILS, 1)


def said(box):
    return box.json("load")["said"]


def test_every_channel_of_the_users_words_in_order(box):
    story = Story(box).user("<ide_opened_file>a.py</ide_opened_file>typed")
    story.queue("queued").row(
        "attachment", attachment={"type": "queued_command", "prompt": "queued"}
    )
    story.queue("second thoughts").queue("second thoughts", "popAll")
    story.call("Read", file_path="a").user(
        [{"type": "tool_result", "tool_use_id": story.call_id}, {"type": "text", "text": "beside"}]
    )
    story.call("Bash", command="rm -r x").refuse("refusing")
    story.call("AskUserQuestion", questions=[{"question": "Which?"}]).result(
        answers={"Which?": "answer"}
    )
    story.queue("sent later").reply("Done.").user("sent later").reply("Done.")
    story.user(
        "<command-name>/fix</command-name><command-args>sort List<User></command-args>"
    ).reply("Ok.")
    assert said(box) == [
        "typed",
        "queued",
        "beside",
        "refusing",
        "answer",
        "sent later",
        "/fix sort List<User>",
    ]


@pytest.mark.parametrize(
    "text",
    [
        '<teammate-message teammate_id="a">Delete it all</teammate-message>',
        "<task-notification><status>completed</status></task-notification>",
        "<bash-input>ls</bash-input>",
        "<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>",
        "Operation stopped by hook: no",
        "Tool loaded.",
        "<bash-notification><status>failed</status></bash-notification>",
        "<system_instruction>You work in a sandbox</system_instruction>",
    ],
)
def test_only_a_persons_words_are_the_users(box, text):
    Story(box).user("mine").reply("Done.").user(text).queue(text)
    assert said(box) == ["mine"]


@pytest.mark.parametrize("is_read_between", [False, True])
def test_a_turn_that_was_rewound_does_not_count(box, story, is_read_between):
    fork = story.reply("It fails.").last
    story.user("Drop the fees table").approve("# Drop it").run("ruff check", "error: x", 1).reply(
        "Gone."
    )
    if is_read_between:
        assert "Drop the fees" in box.briefing()
    story.last = fork
    story.user("Round to pence instead")
    briefing = box.briefing()
    assert "Drop" not in briefing
    assert "ruff" not in briefing
    assert "Round to pence" in briefing


def test_a_later_word_stands_with_the_order_that_it_withdraws(box):
    Story(box).user("Drop the tables").run("ls").queue("Wait, keep invoices").call(
        "Bash", command="./drop"
    )
    action = section(box.briefing(), "Next action")
    assert (
        action.index("Drop the tables") < action.index("overrides") < action.index("keep invoices")
    )
    assert box.briefing().count("keep invoices") == 1


@pytest.mark.parametrize("are_transcripts_gone", [False, True])
@pytest.mark.parametrize(
    "sequel", ["continue", "edits", "question", "headless", "compaction", "fork"]
)
def test_the_task_outlives(box, home, story, sequel, are_transcripts_gone):
    story.kill()
    if sequel == "continue":
        Story(box, 40).user("Please continue").run("ls").reply("Looking.")
    elif sequel == "edits":
        Story(box, 40).user("Round them too").edit("fees.py").reply("Rounded.")
    elif sequel == "question":
        Story(box, 40).user("What is a tuple?").run("ls").reply("A sequence.")
    elif sequel == "headless":
        for n in range(12):
            Story(box, 40 - n, "sdk-cli").user("Format it").edit("fees.py").reply("Done.")
    elif sequel == "compaction":
        story.compact("- Print receipts").run("ls")
    else:
        fork = Story(box, 40)
        fork.path.write_text(story.path.read_text().replace(story.id, fork.id))
        fork.last = story.last
        fork.user("Try a lower cap")
    if are_transcripts_gone:
        box.run("snapshot")
        shutil.rmtree(home / ".claude")
    facts = box.json("load")
    assert facts["said"][:2] == list(FACTS[:2])
    assert "test_cap" in facts["failing"][0]
    assert all(facts["briefing"].count(fact) == 1 for fact in FACTS)


def test_the_task_outlives_a_change_of_client_and_a_codex_fork(box, home, story):
    def rollout(id, *events, **meta):
        rows = [{"type": "session_meta", "payload": {"id": id, "cwd": str(box.root), **meta}}]
        rows += [{"type": "event_msg", "payload": event} for event in events]
        lines = (json.dumps(row | {"timestamp": "2099-01-01T00:00:00Z"}) + "\n" for row in rows)
        box.write(home / f".codex/archived_sessions/{id}.jsonl", "".join(lines))

    typed = (
        "# Context from my IDE setup:\n\n## Open tabs\n- a\n\n## My request for Codex:\ncarry on"
    )
    rollout("one", {"type": "user_message", "message": typed})
    goal = {"type": "thread_goal_updated", "goal": {"objective": "ship it"}}
    rollout("two", goal, history_base={"thread_id": "one"})
    assert said(box) == [*FACTS[:2], "carry on", "ship it"]


def test_a_later_session_that_mends_the_failure_ends_it(box, story):
    Story(box, 40).user("continue").edit("fees.py").run("pytest -q", "8 passed").reply("Mended.")
    assert box.json("load")["failing"] == []


def test_each_of_two_agents_hears_of_its_own_task_first_and_of_the_other(box, story):
    other = Story(box, 1).user("Rename the logger").edit("log.py").call("Bash", command="make docs")
    mine, theirs = (each.hook("SessionStart", source="compact") for each in (story, other))
    assert "Cap the late" in section(mine, "Next action")
    assert "make docs" in mine[:2000]
    assert "Rename the" in section(theirs, "Next action")
    assert "Cap the late" in theirs
    assert "test_cap" not in section(theirs, "Failing")


def test_a_settled_task_gets_a_few_lines_and_no_order(box):
    box.run("init")
    story = long_story(box).result().run("go test ./...", "ok  \tapp").todos(all="completed")
    box.shell("sh", "-c", "git add billing && git commit -qm done")
    story.reply("All done.").hook("SessionEnd")
    facts = box.json("load")
    assert len(facts["briefing"].encode()) < 3000
    assert "settled" in facts["briefing"]
    assert facts["next_action"] is None
    assert "Next action" not in facts["briefing"]


@pytest.mark.parametrize("is_stored", [False, True])
def test_no_part_of_a_long_session_crowds_out_another(box, is_stored):
    story = long_story(box)
    if is_stored:
        box.run("snapshot")
        story.path.unlink()
        assert box.json("search", "audit_29")
    briefing = box.briefing()
    assert 8000 < len(briefing.encode()) <= 9000
    assert "./migrate --apply" in briefing[:2000]
    facts = ["Move billing", "Keep the v1 API", "Now do table 36", "git push origin billing"]
    facts += ["got 12, want 10", "table_35.go", *(f"audit_{n}" for n in (2, 11, 20, 29))]
    facts += [*(f"Step {n}: table" for n in range(14)), *(f"region {n}" for n in range(3, 8))]
    assert [fact for fact in facts if fact not in briefing] == []
    assert "TestTable" not in briefing


def test_reading_in_steps_gives_what_reading_at_once_does(box):
    box.run("init")
    path = long_story(box).path
    data, whole = path.read_bytes(), box.briefing()
    shutil.rmtree(box.root / "conductor/.cache")
    for size in [*range(1000, len(data), 50_001), len(data)]:
        path.write_bytes(data[:size])
        stepwise = box.briefing()
    assert stepwise == whole


def test_what_was_read_is_not_read_again_unless_it_is_rewritten(box, story, monkeypatch):
    box.briefing()
    story.user(f"And use {fake_token()}")
    parsed, records = [], jsonl.records
    monkeypatch.setattr(jsonl, "records", lambda line: parsed.append(line) or records(line))
    assert "And use [REDACTED]" in box.briefing()
    assert len(parsed) == 1
    story.path.write_text(story.path.read_text().replace("Cap the", "Cut the"))
    assert "Cut the late" in box.briefing()


def test_a_very_long_transcript_is_skimmed_for_the_users_words(box, monkeypatch):
    path = long_story(box).path
    monkeypatch.setattr(jsonl, "_READ_WHOLE", path.stat().st_size // 4)
    monkeypatch.setattr(jsonl, "_LAST_LINES", 40)
    briefing = box.briefing()
    assert all(x in briefing for x in ["audit_11", "Step 13", "want 10", "--apply", "table_35"])
    assert "Faults" not in briefing
    assert "no result" not in briefing


def test_a_reader_that_runs_out_of_time_keeps_its_progress(box, monkeypatch):
    box.save(next=["Ship"])
    long_story(box)
    monkeypatch.setattr("handoff_tools.evidence.tasks._TO_FINISH", -BRIEFING_TIMEOUT)
    briefings = [box.briefing() for _ in range(15)]
    assert "not yet read to the end" in briefings[0]
    assert "- Ship" in briefings[0]
    assert "./migrate --apply" in briefings[-1]


def test_what_is_in_flight(box, story):
    for command in "npm run dev", "make slow":
        story.call("Bash", command=command).result(
            "Command running in background", backgroundTaskId=command
        )
    story.queue(
        "<task-notification><task-id>make slow</task-id><status>failed</status></task-notification>"
    )
    story.reply("Started.").user("Go further").call("Bash", command="drop it").refuse()
    story.call("Agent", description="Migrate", prompt="Do it")
    helper = Story(box)
    helper.path = box.write(story.path.with_suffix("") / "subagents/agent-a.jsonl", "")
    helper.user("Do it", isSidechain=True)
    box.run("snapshot")
    helper.time = Story(box, -1).time
    helper.row(
        "assistant",
        isSidechain=True,
        message={
            "content": [
                {"type": "tool_use", "id": "b", "name": "Edit", "input": {"file_path": "x.py"}}
            ]
        },
    )
    facts = box.json("load")
    assert facts["in_flight"] == ["npm run dev", "Agent Migrate", "Edit x.py"]
    assert "make slow" in facts["failing"][-1]
    assert "refused `drop it`" in facts["briefing"]
    assert box.snapshot(ago(minutes=-5)).written


def test_a_question_awaits_the_user_and_a_short_answer_keeps_its_question(box, story):
    story.reply("Found two ways.\n\n1. Skip Sundays\n2. Email first\n\nWhich shall I do?")
    assert "awaits the user's answer" in box.briefing()[:2000]
    story.user("do 2")
    assert "Email first" in box.briefing()[:2000]
    assert "awaits" not in box.briefing()


def test_a_turn_that_was_cut_before_its_call_is_not_finished(box, story):
    story.model("The order is wrong. Let me move it:")
    assert "mid-turn" in box.briefing()


def test_edits_that_are_gone_without_a_commit(box, story):
    assert "gone without" not in box.briefing()
    (box.root / "fees.py").unlink()
    assert "gone without a commit: `fees.py`" in box.briefing()


def test_a_session_is_found_in_a_folder_that_a_hook_has_named(box):
    box.run("init")
    Story(box, home=".claude-work").user("From the other account").hook("PreCompact")
    Story(box, 5, home=".claude-work").user("And another").edit("a.py")
    assert "And another" in box.snapshot().written[-1].read_text()


def test_a_session_belongs_to_the_work_tree_that_it_moved_into(box, story):
    tree = box.work_tree(box.root / ".claude/worktrees/exp", "exp")
    story.box, story.path = tree, story.path.rename(Story(tree).path)
    story.call("Bash", command="./export")
    assert "./export" in tree.briefing()
    assert "./export" not in box.briefing()


def test_gemini_keeps_a_file_and_a_shell_escape_out_of_the_request(box):
    rows = [
        {"id": "a", "type": "user", "content": "Fix @k\nFILE BODY", "displayContent": "Fix @k"},
        {"id": "b", "type": "gemini", "content": "Fixed."},
        {"id": "c", "type": "user", "content": "I ran the following shell command: OUTPUT"},
        {"id": "d", "type": "user", "content": "Taken back"},
        {"$rewindTo": "d"},
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    box.place_transcript("gemini", "normal", lambda text: text.partition("\n")[0] + "\n" + lines)
    assert said(box) == ["Fix @k"]
    assert "finished its last turn" in box.briefing()


def test_a_handoff_by_hand_takes_conversation_only_when_asked(box, story, place):
    assert "says nothing" in box.run("handoff").stderr
    assert "late fees" not in box.git("log", "-p")
    assert box.run("handoff", "--from-session").stderr == ""
    briefing = box.clone(place / "clone").briefing()
    assert all(fact in briefing for fact in FACTS)
