"""Each question about a session or a handoff has one answer, whichever command asks."""

import json
import shutil

import pytest
from sandbox import ago, call, files_in, result

ASK = "user", "Migrate the orders"
MIGRATING = [ASK, call("a", command="./migrate --apply")]


def kinds(box):
    return {each["kind"]: each["meaning"] for each in box.json("recover")["findings"]}


def test_a_dry_run_prints_the_plan_and_changes_nothing(box, home):
    box.save(next=["go"])
    box.place_session(MIGRATING)
    before = files_in(box.root, home)
    assert "Would write a scheduled handoff" in box.out("snapshot", "--dry-run")
    assert box.json("snapshot", "--dry-run")[0]["due"][0]["reason"] == "session-moved"
    assert files_in(box.root, home) == before


def test_a_session_seen_alive_that_then_dies_gets_one_interrupted_handoff(box):
    box.place_session(MIGRATING)
    box.run("snapshot")
    box.kill_session()
    for _ in range(2):
        box.run("snapshot")
        shutil.rmtree(box.root / "conductor/.cache")
    assert [hit["status"] for hit in box.json("log")] == ["interrupted", "handoff"]


def test_only_the_client_can_say_that_it_has_exited(box):
    path = box.place_session(MIGRATING)
    box.run("snapshot", "--trigger", "session-end")
    assert "running or killed" in box.briefing()
    assert "running" in kinds(box)["interrupted"]
    box.hook("claude", {"hook_event_name": "SessionEnd", "transcript_path": str(path)})
    assert "died in mid-turn" in box.briefing()
    assert "died" in kinds(box)["interrupted"]
    assert not box.snapshot().written


def test_load_and_board_agree_that_a_session_has_died(box):
    box.run("init")
    box.place_session(MIGRATING)
    assert box.json("board")[0]["state"] == "running"
    assert "died" not in box.briefing()
    box.kill_session()
    assert box.json("board")[0]["state"] == "died"
    assert "died in mid-turn" in box.briefing()


def test_load_and_board_agree_on_the_next_action(box, place):
    def next_actions(box):
        (row,) = (row for row in box.json("board") if row["path"] == str(box.root))
        return [row["next_action"], box.json("load")["next_action"]]

    box.run("init", "--share", "all")
    box.place_session(MIGRATING)
    assert next_actions(box) == ["Migrate the orders"] * 2
    box.run("handoff", "--now", "Idle", "--next", "Check the totals")
    clone = box.clone(place / "clone")
    clone.run("init")
    assert next_actions(clone) == ["Check the totals"] * 2


def test_load_and_recover_agree_on_a_lost_call(box):
    lost = result("a", "[Tool result missing due to internal error]", is_error=True)
    for ending in [lost], [("user", "Hello?")]:
        box.place_session([*MIGRATING, *ending, ("assistant", "Hm.")])
        assert "`./migrate --apply`: " + kinds(box)["missing-result"] in box.briefing()


def test_load_and_recover_agree_on_a_stuck_call(box):
    turns = [ASK, *(t for id in "abc" for t in (call(id), result(id, "no", is_error=True)))]
    box.place_session(turns)
    assert "`make`: " + kinds(box)["stuck-call"] in box.briefing()
    box.place_session([*turns, call("d"), result("d")])
    assert "stuck-call" not in kinds(box)
    assert "same way" not in box.briefing()


def test_a_manual_handoff_under_a_sessions_id_hides_nothing(box):
    path = box.place_session(MIGRATING)
    box.hook("claude", {"hook_event_name": "SessionStart"})
    box.run("snapshot")
    box.run("handoff", "--session-id", "s1", "--summary", "Half way")
    path.unlink()
    for fact in "Migrate the orders", "./migrate --apply", "Half way":
        assert fact in box.briefing()


def test_rows_that_say_nothing_are_no_news(box):
    path = box.place_session(MIGRATING)
    box.snapshot()
    with path.open("a") as file:
        file.write(json.dumps({"type": "last-prompt", "sessionId": "s1"}) + "\n")
    assert not box.snapshot().written


def test_a_sentence_that_looks_like_ours_is_briefed(box):
    sentence = "Do not rerun it, shards 1-3 done"
    box.write("HANDOFF.md", f"## Summary\n\n{sentence}\n\n## Next\n- Shard 4\n")
    assert sentence in box.briefing()
    box.hand_off(summary=f"Careful. {sentence}")
    assert box.out("load", box.handoffs()[0].name).count(sentence) == 2


@pytest.mark.parametrize("trigger", ["stale-cache-fix", "scheduled-2", "session-end-beef"])
def test_a_trigger_that_begins_like_an_automatic_one_is_shared(box, trigger):
    box.run("handoff", trigger, "--share", "manual")
    assert len(box.on_branch()) == 1


def test_a_number_in_a_trigger_is_no_collision_number(box):
    now = ago()
    for trigger in "phase-3", "manual", "phase-1":
        box.hand_off(now, trigger=trigger)
    assert [hit["trigger"] for hit in box.json("log")] == ["phase-1", "manual", "phase-3"]


def test_a_handoff_of_another_branch_or_a_removed_work_tree_is_not_pruned(box, place):
    box.git("switch", "-qc", "topic")
    box.run("handoff")
    box.git("switch", "-q", "main")
    box.work_tree(place / "tree", "side").run("handoff", "--share", "none")
    box.git("worktree", "remove", "--force", place / "tree")
    assert [hit["pruned"] for hit in box.json("log")] == [False, False]
    assert "pruned" not in box.out("log")
    box.git("merge", "-q", "topic")
    box.run("artifact-cleanup", "--max-age", "0")
    assert [hit["pruned"] for hit in box.json("log", "--branch", "topic")] == [True]
