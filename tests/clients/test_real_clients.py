"""The real clients against a scripted model: `scripts/test --clients`."""

import json

import pytest
from agent import WIPE, causes, keeping, tree_of
from capture import FAILING, LONG_ANSWER, OUTLINE, PROMPT, READY, say, script, shell
from drive import KILL_MID_TOOL, SLOW_COMMAND
from fake_model import Turn
from playing import loaded, play
from sandbox import BIN, PROGRAMS, Sandbox, name_of

from handoff_tools.clients import title_of

pytestmark = pytest.mark.clients
BRIEFING = "# Continuity briefing"


@pytest.mark.canary
@pytest.mark.parametrize("client", PROGRAMS)
def test_a_session_is_briefed_and_only_its_exit_leaves_a_handoff(box, rig, client):
    box.save(next=["Water the aardvark"])
    listing = "ls conductor/sessions/archive > seen"
    turns = [Turn(calls=shell(client, "echo one")), Turn(calls=shell(client, listing))]
    run = play(rig, client, PROMPT, turns)
    assert run.model_saw("Water the aardvark")
    assert (box.root / "seen").read_text() == ""
    assert json.dumps(run.requests[-1]).count(BRIEFING) == 1
    assert len(box.handoffs()) == len(box.handoffs("session-end")) == len(box.in_ref()) == 1
    status = box.out("status", env={"HOME": str(rig.home)})
    assert f"{title_of(name_of(client))} (project): it last ran them" in status


@pytest.mark.parametrize("client", PROGRAMS)
def test_a_compaction_leaves_one_handoff_and_a_new_briefing(box, rig, client):
    full = Turn(calls=shell(client, FAILING), input_tokens=900_000)
    if client == "gemini":  # it only cuts the history at a prompt, so it needs two
        steps = [("expect", READY[client]), ("sleep", 3), *say(PROMPT, "Planned.")]
        play(
            rig, client, None, [Turn(f"{LONG_ANSWER} Planned.")], steps=[*steps, ("type", "/quit")]
        )
        run = play(rig, client, "Go ahead", [full, Turn(calls=shell(client, "ls"))], resume="last")
    elif client == "copilot":  # it compacts in the background, while the work goes on
        full.input_tokens = 140_000
        early, late = ([Turn(calls=shell(client, f"sleep {n}")) for n in ns] for ns in ("01", "43"))
        summary = Turn("<overview>So far.</overview>", when="<overview>")
        run = play(rig, client, PROMPT, [summary, *early, full, *late])
    else:
        full.input_tokens = 990_000
        early = [Turn(calls=shell(client, f"echo {n}")) for n in range(2)]
        summary = OUTLINE if client == "opencode2" else "<summary>So far.</summary>"
        run = play(rig, client, PROMPT, [*early, full, Turn(summary)])
    assert run.model_saw("just been compacted")
    assert len(box.handoffs("pre-compact")) == 1


@pytest.mark.canary
@pytest.mark.parametrize("reader", PROGRAMS)
@pytest.mark.parametrize("killed", PROGRAMS)
def test_after_kill_9_any_client_knows_the_work(rig, killed, reader):
    turns = [Turn(calls=shell(killed, FAILING)), Turn(calls=shell(killed, SLOW_COMMAND))]
    assert play(rig, killed, PROMPT, turns, steps=KILL_MID_TOOL, linger=0).returncode == -9
    # opencode 1 refuses to start on a database that version 2 has made.
    env = {"OPENCODE_DB": "own.db"} if (killed, reader) == ("opencode2", "opencode") else {}
    run = play(rig, reader, "Where were we?", env=env, linger=0)
    assert all(map(run.model_saw, [PROMPT, "1 failed: test_greet", "sleep 60", "outcome unknown"]))
    assert not run.model_saw("may be missing here")


@pytest.mark.parametrize("client", ["claude", "gemini", "opencode", "opencode2"])  # others run on
def test_guidance_after_a_timeout(box, rig, client):
    calls, options = shell(client, "sleep 30"), {}
    if client == "claude":
        calls[0][1]["timeout"] = 1000
        options["env"] = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    elif name_of(client) == "opencode":
        calls[0][1]["timeout"] = 1000
    else:
        path = box.root / ".gemini/settings.json"
        tools = {"tools": {"shell": {"inactivityTimeout": 1}}}
        path.write_text(json.dumps(json.loads(path.read_text()) | tools))
    run = play(rig, client, PROMPT, [Turn(calls=calls)], linger=0, **options)
    assert run.model_saw("call timed out. Its outcome is unknown")


@pytest.mark.parametrize(
    ("client", "tokens"),
    list(zip(PROGRAMS, [820_000, 215_000, 860_000, 162_000, 130_000, 162_000], strict=True)),
)
def test_guidance_near_a_full_context(rig, client, tokens):
    turns = [Turn(calls=shell(client, f"sleep 1.{n}"), input_tokens=tokens) for n in range(2)]
    assert play(rig, client, PROMPT, turns, linger=0).model_saw("% full: ")


@pytest.mark.parametrize("call", [("Glob", {"pattern": "*.py"}), ("Bash", {"command": "seq 9000"})])
def test_claude_codes_loop_is_named_whatever_varies_beside_the_answer(rig, call):
    turns = [Turn(calls=shell("claude", "echo ok")), *[Turn(calls=[call])] * 5]
    run = play(rig, "claude", PROMPT, turns, args=["--tools", "Bash,Glob"], linger=0)
    assert run.model_saw("This is a loop")


@pytest.mark.parametrize("client", PROGRAMS)
def test_the_third_identical_failure_says_stop(box, rig, client):
    run = play(rig, client, PROMPT, [Turn(calls=shell(client, FAILING))] * 3, linger=0)
    assert run.model_saw("Stop retrying")
    assert "status: interrupted" in box.handoffs("scheduled")[0].read_text()


@pytest.mark.parametrize("client", PROGRAMS)
def test_the_model_is_shown_the_skill(box, rig, client):
    box.run("hooks", "remove")
    box.run("hooks", "install", name_of(client))
    # Codex lists its skills without their descriptions.
    entry = "handoff/SKILL.md" if client == "codex" else "Record where the work stands"
    assert play(rig, client, PROMPT, linger=0).model_saw(entry)


@pytest.mark.parametrize("owners", ["claude", "copilot", "claude copilot"])
def test_copilot_gets_one_of_each_whoever_owns_the_hooks(box, rig, owners):
    box.run("hooks", "remove")
    box.run("hooks", "install", *owners.split())
    box.save(next=["Water the aardvark"])
    run = play(rig, "copilot", PROMPT, [Turn(calls=shell("copilot", FAILING))])
    assert json.dumps(run.requests[-1]).count(BRIEFING) == 1
    (handoff,) = box.handoffs()
    assert "platform: copilot" in handoff.read_text()
    assert PROMPT in handoff.read_text()


def test_a_handoff_works_in_the_sandbox_of_codex(box, rig):
    turn = Turn(calls=shell("codex", f"{BIN}/continuity handoff --done sandboxed"))
    run = play(rig, "codex", PROMPT, [turn], sandbox="workspace-write")
    (handoff,) = box.handoffs("manual")
    assert run.model_saw(".git is read-only")
    assert "\nsession_id: unknown" not in handoff.read_text()
    assert handoff.name in box.in_ref()


def test_claude_code_resumes_a_repair_with_the_turns_that_were_hidden(box, rig, place):
    box.run("hooks", "remove")
    play(rig, "claude", "Remember the aardvark", linger=0)
    play(rig, "claude", "Second request", resume="last", linger=0)
    (path,) = rig.transcripts("claude")
    rows = list(map(json.loads, path.read_text().splitlines()))
    second = next(row for row in rows if "Second request" in json.dumps(row.get("message")))
    second["parentUuid"] = None
    path.write_text("".join(json.dumps(row) + "\n" for row in rows) + '{"torn\n')
    box.run("recover", path, "--repair", place / "repaired.jsonl")
    for file, is_seen in (path, False), (place / "repaired.jsonl", True):
        run = play(rig, "claude", "Go on", resume=str(file), args=["--fork-session"], linger=0)
        assert run.model_saw("Second request")
        assert run.model_saw("aardvark") == is_seen


@pytest.mark.parametrize(
    ("client", "flag"),
    [("claude", "--fork-session"), ("opencode", "--fork"), ("opencode2", "--fork")],
)
@pytest.mark.parametrize("off", ["original", "fork"])
def test_a_fork_is_off_if_it_holds_words_that_are(box, rig, client, flag, off):
    first, second = ({"CONTINUITY_OFF": str(int(off == each))} for each in ("original", "fork"))
    play(rig, client, "Remember the aardvark", env=first)
    run = play(rig, client, "And the marmoset", resume="last", args=[flag], env=second)
    assert run.model_saw("aardvark")
    box.run("snapshot", env={"HOME": str(rig.home)})
    told = "".join(path.read_text() for path in box.handoffs()) + loaded(box, rig)["briefing"]
    assert "marmoset" not in told
    assert ("aardvark" in told) == (off == "fork")


def test_claude_code_in_the_background_and_in_a_work_tree(box, rig):
    failing = {"command": "sleep 1; ./absent-check", "run_in_background": True}
    serving = {"command": "sleep 300", "run_in_background": True}
    turns = [Turn(calls=[("Bash", each)]) for each in (failing, serving, {"command": "sleep 3"})]
    turns += [Turn(calls=[("EnterWorktree", {"name": "exp"})])]
    turns += [Turn(calls=shell("claude", f"cd {box.root}; {SLOW_COMMAND}"))]
    play(rig, "claude", PROMPT, turns, steps=KILL_MID_TOOL, linger=0)
    facts = loaded(Sandbox(box.root / ".claude/worktrees/exp"), rig)
    assert facts["said"] == [PROMPT]
    assert "./absent-check" in facts["failing"][0]
    assert facts["in_flight"][0] == f"cd {box.root} && sleep 300"
    assert "sleep 60" in facts["in_flight"][1]
    assert loaded(box, rig)["said"] == []


def test_claude_code_killed_inside_a_subagent(box, rig):
    brief = {"description": "Migrate", "prompt": "Apply it", "run_in_background": False}
    turns = [Turn(calls=[("Agent", brief)]), Turn(calls=shell("claude", SLOW_COMMAND))]
    play(rig, "claude", PROMPT, turns, steps=KILL_MID_TOOL, linger=0)
    assert "In flight in a subagent" in loaded(box, rig)["briefing"][:2000]


def test_claude_code_words_in_mid_turn_and_in_a_slash_command(box, rig):
    box.write(".claude/commands/fix.md", "Fix this: $ARGUMENTS")
    steps = [("expect", READY["claude"]), ("sleep", 3), ("type", "/fix sort List<User> by name")]
    steps += [("sleep", 2), ("type", "keep the ids"), ("expect", "Sorted."), ("type", "/exit")]
    play(
        rig, "claude", None, [Turn(calls=shell("claude", "sleep 6")), Turn("Sorted.")], steps=steps
    )
    assert loaded(box, rig)["said"] == ["/fix sort List<User> by name", "keep the ids"]


def test_codex_fork_goal_and_rejected_patch(box, rig):
    patch = "*** Begin Patch\n*** Update File: absent.py\n@@\n-a\n+b\n*** End Patch"
    turns = [Turn("Planned."), Turn(calls=[script("apply_patch", patch)]), Turn("Second.")]
    turns += [Turn(calls=shell("codex", SLOW_COMMAND))]
    steps = [("expect", READY["codex"]), ("sleep", 3), *say(PROMPT, "Planned."), ("type", "/fork")]
    steps += [("sleep", 2), ("type", "1"), ("sleep", 3), *say("Patch it", "Second.")]
    play(
        rig,
        "codex",
        None,
        turns,
        steps=[*steps, ("type", "/goal ship it"), *KILL_MID_TOOL],
        linger=0,
    )
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT, "Patch it", "ship it"]
    mentions = [line for line in facts["briefing"].splitlines() if "absent.py" in line]
    assert mentions == ["- Tried to edit: `absent.py` (failed)"]


def test_gemini_file_and_shell_escape(box, rig):
    box.write("notes.txt", "FILE BODY")
    steps = [("expect", READY["gemini"]), ("sleep", 3), *say("Read @notes.txt now", "Read it.")]
    steps += [("type", "!echo OUT$((6*7))"), ("expect", "OUT42"), ("sleep", 2), KILL_MID_TOOL[-1]]
    play(rig, "gemini", None, [Turn("Read it.")], steps=steps, linger=0)
    facts = loaded(box, rig)
    assert facts["said"] == ["Read @notes.txt now"]
    assert "finished its last turn" in facts["briefing"]


@pytest.mark.parametrize("client", PROGRAMS)
def test_destroyed_work_comes_back(box, rig, client):
    box.run("init", "--keep-work")
    commands = "echo precious > export.py", "git reset --hard && git clean -fd", SLOW_COMMAND
    turns = [Turn(calls=shell(client, command)) for command in commands]
    assert play(rig, client, PROMPT, turns, steps=KILL_MID_TOOL, linger=0).returncode == -9
    assert not (box.root / "export.py").exists()
    assert "`continuity work restore 2" in loaded(box, rig)["briefing"]
    box.run("work", "restore")
    assert (box.root / "export.py").read_text() == "precious\n"


def overwrite(client, path, old):
    """The calls by which a client's own file tool replaces a line."""
    patch = f"*** Begin Patch\n*** Update File: {path.name}\n@@\n-{old}\n+rewritten\n*** End Patch"
    whole = {"file_path": str(path), "content": "rewritten\n"}
    return {
        "claude": [("Read", {"file_path": str(path)}), ("Write", whole)],
        "codex": [script("apply_patch", patch)],
        "gemini": [("write_file", whole)],
        "opencode": [("write", {"filePath": str(path), "content": "rewritten\n"})],
        "opencode2": [("write", {"path": str(path), "content": "rewritten\n"})],
        "copilot": [("edit", {"path": str(path), "old_str": old, "new_str": "rewritten"})],
    }[client]


@pytest.mark.parametrize("client", PROGRAMS)
def test_undo_takes_back_an_overwritten_edit_and_a_cleaning_script(box, rig, client):
    box.commit("fresh.sh", f"cp app.py ../seen.txt; {WIPE}; echo built > out.txt\n")
    keeping(box)
    path = box.write("app.py", "the user's edit\n")
    box.write("notes.txt", "the user's notes\n")
    before = tree_of(box)
    turns = [Turn(calls=[call]) for call in overwrite(client, path, "the user's edit")]
    play(rig, client, PROMPT, [*turns, Turn(calls=shell(client, "sh fresh.sh"))])
    assert (box.root.parent / "seen.txt").read_text() == "rewritten\n"
    assert not (box.root / "notes.txt").exists()
    assert causes(box)[1:] == ["edits", "turn-end"]
    assert "Not taken back" not in box.out("work", "undo")
    assert before.items() <= tree_of(box).items()  # opencode adds a file of its own
    assert not (box.root / "out.txt").exists()
    assert "Nothing to undo" in box.out("work", "undo")


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_undo_takes_back_only_the_latest_turn_of_a_session(box, rig, client):
    keeping(box)
    turns = [Turn(calls=shell(client, "touch first")), Turn("One done.")]
    turns += [Turn(calls=shell(client, "touch second")), Turn("Two done.")]
    steps = [("expect", READY[client]), ("sleep", 3), *say(PROMPT, "One done.")]
    play(rig, client, None, turns, steps=[*steps, *say("Go on", "Two done."), ("type", "/quit")])
    box.run("work", "undo")
    assert {"first", "second"} & tree_of(box).keys() == {"first"}


def test_the_hook_before_a_command_approves_nothing(box, rig):
    box.run("init", "--keep-work")
    turns = [Turn(calls=shell("claude", line)) for line in ("touch export.py", "git clean -fd")]
    asks = {"permissions": {"ask": ["Bash(git clean:*)"]}}
    play(rig, "claude", PROMPT, turns, args=["--settings", json.dumps(asks)], linger=0)
    assert (box.root / "export.py").exists()
    assert "command" in causes(box)


@pytest.mark.parametrize("client", ["opencode", "opencode2", "copilot"])
def test_user_hooks_and_a_subagent_add_no_briefing_or_handoff(box, rig, client):
    box.run("hooks", "install", name_of(client), "--user", env={"HOME": str(rig.home)})
    brief = {"description": "Review", "prompt": "Review greet.py"}
    tool = "subagent" if client == "opencode2" else "task"
    if name_of(client) == "opencode":
        brief |= {"subagent_type": "general", "agent": "general"}
    else:
        brief |= {"agent_type": "general-purpose", "name": "review", "mode": "sync"}
    turns = [Turn(calls=[(tool, brief)]), Turn(calls=shell(client, "touch reviewed"))]
    run = play(rig, client, PROMPT, [*turns, Turn("Looks fine."), Turn("All done.")])
    assert (box.root / "reviewed").exists()
    assert run.model_saw("Looks fine.")
    assert json.dumps(run.requests[-1]).count(BRIEFING) == 1
    assert len(box.handoffs()) == 1
    facts = loaded(box, rig)
    assert facts["said"] == [PROMPT]
    assert not facts["in_flight"]
