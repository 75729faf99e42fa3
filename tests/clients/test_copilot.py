import pytest
from sandbox import make_database

BRIEFING = "# Continuity briefing"


def event(box, scenario, name):
    return next(p for p in box.payloads("copilot", scenario) if p["hook_event_name"] == name)


@pytest.mark.parametrize("owners", ["claude", "copilot", "claude copilot", "copilot claude"])
def test_one_briefing_and_one_handoff_whoever_owns_the_hooks(box, owners):
    box.save(next=["Water the aardvark"])
    box.place_transcript("copilot", "compacted")
    env, said = {"COPILOT_PROJECT_DIR": str(box.root)}, ""
    for name in "SessionStart", "PreCompact":
        for owner in owners.split():
            said += box.hook(owner, event(box, "compacted", name), env=env)
    (handoff,) = box.handoffs()
    assert said.count(BRIEFING) == 1
    assert "platform: copilot" in handoff.read_text()


def test_claude_code_started_from_a_hook_of_copilot_is_still_itself(box):
    box.save(next=["Water the aardvark"])
    box.hook("claude", {"hook_event_name": "PreCompact"}, env={"COPILOT_PROJECT_DIR": "/"})
    assert "platform: copilot" not in box.handoffs()[0].read_text()


def test_the_briefing_comes_again_once_the_compaction_is_over(box):
    box.save(next=["Water the aardvark"])
    mark = '{"type":"session.compaction_complete"'
    box.place_transcript("copilot", "compacted", lambda text: text.partition(mark)[0])
    tool = event(box, "compacted", "PostToolUse")
    box.hook("copilot", event(box, "compacted", "PreCompact"))
    assert BRIEFING not in box.hook("copilot", tool)
    box.place_transcript("copilot", "compacted")
    assert "just been compacted" in box.hook("copilot", tool)
    assert BRIEFING not in box.hook("copilot", tool)


def test_a_lock_without_its_process_is_a_death(box):
    box.place_transcript("copilot", "killed").with_name(f"inuse.{2**22 + 1}.lock").touch()
    assert "died in mid-turn" in box.briefing()


def test_todos_come_from_the_sessions_database(box):
    path = box.place_transcript("copilot", "normal").with_name("session.db")
    rows = "('0', 'Write it', 'done'), ('1', 'Test it', 'in_progress')"
    make_database(path, f"CREATE TABLE todos (id, title, status); INSERT INTO todos VALUES {rows}")
    assert box.json("show", box.snapshot().written[0].name)["now"] == ["Test it"]


def test_the_users_own_hook_in_our_file_stays(box):
    original = '{"version": 1, "hooks": {"SessionStart": [{"command": "echo theirs"}]}}\n'
    path = box.write(".github/hooks/continuity.json", original)
    box.run("hooks", "install", "copilot")
    assert "echo theirs" in path.read_text()
    assert "they answer" in box.out("status")
    box.run("hooks", "remove")
    assert path.read_text() == original
