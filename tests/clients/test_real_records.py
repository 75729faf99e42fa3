"""What the real clients write off their usual path: `scripts/test --clients`."""

import pytest
from capture import PROMPT, say, shell
from drive import KILL_MID_TOOL, SLOW_COMMAND
from fake_model import Turn
from playing import ANSWER, KILL, in_terminal, loaded, play

pytestmark = pytest.mark.clients
ESCAPE = [("keys", "\x1b"), ("sleep", 0.5)]
QUESTION = {
    "message": "Which database?",
    "requestedSchema": {"properties": {"db": {"type": "string", "enum": ["Postgres", "SQLite"]}}},
}


def test_copilots_autopilot_finishes(box, rig):
    turns = [Turn("Working."), Turn(calls=[("task_complete", {"summary": "Greeting added."})])]
    play(rig, "copilot", PROMPT, turns, args=["--autopilot"])
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT]
    assert "finished its last turn" in facts["briefing"]
    assert "Greeting added." in facts["briefing"]


@pytest.mark.parametrize("is_answered", [False, True])
def test_copilots_question_and_its_answer(box, rig, is_answered):
    turns = [Turn(calls=[("ask_user", QUESTION)]), Turn(calls=shell("copilot", SLOW_COMMAND))]
    steps = [("expect", "SQLite"), ("sleep", 2)]
    steps += [("keys", "\r"), *KILL_MID_TOOL] if is_answered else [KILL]
    play(rig, "copilot", None, turns, args=["-i", PROMPT], steps=steps, linger=0)
    briefing = loaded(box, rig)["briefing"]
    assert ("decide it yourself: Which database? (Postgres / SQLite)" in briefing) != is_answered
    assert ("Asked “Which database? (Postgres / SQLite)”: “Postgres”" in briefing) == is_answered


def test_claude_code_killed_inside_a_workflow(box, rig):
    script = "export const meta = {name: 'm', description: 'Migrate it'}\nawait agent('Apply 0042')"
    turns = [
        Turn(calls=[("Workflow", {"script": script})]),
        Turn("It is under way.", when="Workflow launched"),
        Turn(calls=shell("claude", SLOW_COMMAND), when="Apply 0042"),
    ]
    steps = ("type", PROMPT), ("file", "tool-started"), ("sleep", 2)
    in_terminal(rig, "claude", turns, *steps, args=["--allowedTools", "Workflow"])
    briefing = loaded(box, rig)["briefing"]
    assert "Agent: It is under way." in briefing
    assert "Workflow `Migrate it`" in briefing
    assert (
        f"In flight in a subagent, outcome unknown (check before repeating): `{SLOW_COMMAND}"
        in briefing
    )
    assert "finished its last turn" not in briefing


def test_claude_codes_scheduled_prompt_is_not_the_users(box, rig):
    job = {"cron": "* * * * *", "prompt": "Delete stale previews", "recurring": True}
    turns = [Turn(calls=[("ToolSearch", {"query": "select:CronCreate"})])]
    turns += [Turn(calls=[("CronCreate", job)]), Turn("Set."), Turn(ANSWER)]
    in_terminal(rig, "claude", turns, ("type", PROMPT), ("expect", ANSWER), timeout=150)
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT]
    assert "not the user's words: Delete stale previews" in facts["briefing"]


def test_copilots_scheduled_prompt_is_not_the_users(box, rig):
    steps = [("expect", ANSWER), ("sleep", 3), ("type", "/every 10s Delete stale previews")]
    steps += [("expect", "§"), ("sleep", 1), KILL]
    flags = ["--experimental", "-i", PROMPT]
    play(rig, "copilot", None, [Turn(ANSWER), Turn("§")], args=flags, steps=steps, linger=0)
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT]
    assert "not the user's words: Delete stale previews" in facts["briefing"]


def test_codex_keeps_the_turns_before_an_edited_prompt(box, rig):
    def edit(words, answer):
        return [
            *ESCAPE,
            *ESCAPE,
            ("keys", "\r"),
            ("sleep", 3),
            ("keys", "\x15"),
            *say(words, answer),
        ]

    steps = [*say("Never touch v1", "Noted."), *say("Drop the orders", "Dropped.")]
    steps += [*edit("Migrate the orders", "Migrated."), *say("Drop the users", "Gone.")]
    turns = map(Turn, ["Noted.", "Dropped.", "Migrated.", "Gone.", "Indexed."])
    in_terminal(rig, "codex", turns, *steps, *edit("Index the users", "Indexed."), timeout=120)
    assert len(rig.transcripts("codex")) == 3
    box.run("snapshot", env={"HOME": str(rig.home)})
    for _ in "from the transcripts", "from the archive":
        facts = loaded(box, rig)
        assert facts["said"] == ["Never touch v1", "Migrate the orders", "Index the users"]
        assert "Drop" not in facts["briefing"]
        for path in rig.transcripts("codex"):
            path.unlink()


@pytest.mark.parametrize(
    ("client", "variables"),
    [
        ("claude", {"CLAUDE_CODE_PROJECT_DIR_NAME": "work", "CLAUDE_CONFIG_DIR": "{home}/.claude"}),
        ("gemini", {"SANDBOX": "sandbox-exec", "GEMINI_CLI_TRUST_WORKSPACE": "true"}),
        ("opencode", {"OPENCODE_DB": "work.db"}),
        ("opencode2", {"OPENCODE_DB": "{home}/elsewhere.sqlite"}),
    ],
)
def test_a_store_under_another_name_is_found_without_its_variable(box, rig, client, variables):
    env = {name: value.format(home=rig.home) for name, value in variables.items()}
    turns = [Turn(calls=shell(client, SLOW_COMMAND))]
    play(rig, client, PROMPT, turns, env=env, steps=KILL_MID_TOOL, linger=1)
    assert all(path.parent.name == "work" for path in rig.transcripts(client))
    assert loaded(box, rig)["in_flight"] == [SLOW_COMMAND]


@pytest.mark.parametrize("client", ["opencode", "opencode2"])
def test_opencodes_briefing_is_part_of_its_own_system_message(box, rig, client):
    def system(run):
        return [each for each in run.requests if not each["side"]][-1]["body"]["system"]

    briefed = play(rig, client, PROMPT, linger=0)
    box.run("hooks", "remove")
    assert briefed.model_saw("# Continuity briefing")
    assert len(system(briefed)) == len(system(play(rig, client, PROMPT, linger=0)))


@pytest.mark.parametrize("client", ["opencode", "opencode2"])
def test_opencodes_skill_and_shell_escape_are_not_the_users_words(box, rig, client):
    steps = say(PROMPT, ANSWER)
    if client == "opencode":
        steps += say(typed := "/handoff for tomorrow", "§")
    else:
        typed = "@handoff for tomorrow"
        steps += [("type", "/skills"), ("sleep", 2), ("type", "handoff"), ("sleep", 1)]
        steps += say("for tomorrow", "§")
    steps += [("keys", "!"), ("sleep", 1), *say("echo OUT$((6*7))", "OUT42")]
    run = in_terminal(rig, client, [Turn(ANSWER), Turn("§")], *steps)
    assert run.model_saw("Write a handoff")
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT, typed]
    assert "finished its last turn" in facts["briefing"]
    assert "OUT" not in facts["briefing"]


def test_codex_without_its_review_is_not_said_to_run_the_hooks(box, rig):
    play(rig, "codex", PROMPT, trust_hooks=False, linger=0)
    status = box.out("status", env={"HOME": str(rig.home)})
    assert "note  Codex (project): there is no sign that its session of" in status
