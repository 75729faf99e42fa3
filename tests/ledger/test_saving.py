"""What `save` edits, and how its flags keep each item in one place."""

import pytest
from sandbox import section
from story import Story


def next_action(box):
    return box.json("load", "--json")["next_action"]


def shown(box):
    return box.json("show", "--json")


def test_the_ledger_follows_the_work_between_branches_and_clones(box, tmp_path):
    box.run("init")
    box.run("save", "--goal", "Ship exports", "--next", "Write the CSV", "--rule", "No new deps")
    box.git("add", "-A")
    box.git("commit", "--allow-empty", "-qm", "Set up")

    box.git("switch", "-qc", "feature")
    assert next_action(box) == "Write the CSV"
    box.run("save", "--done", "Write the CSV", "--next", "Quote the commas")

    box.git("switch", "-qc", "hotfix", "main")
    box.run("save", "--new", "--goal", "Stop the crash", "--next", "Guard the empty list")
    briefing = box.out("load")
    assert "No new deps" in briefing
    assert "Quote the commas" not in section(briefing, "Next action")

    box.git("switch", "-q", "feature")
    assert next_action(box) == "Quote the commas"
    box.run("handoff", "--later", "Add a header row")
    assert shown(box)["next"] == ["Quote the commas", "Add a header row"]

    other = box.clone(tmp_path / "other")
    assert next_action(other) == "Quote the commas"
    other.run("handoff", "--done", "Quote the commas")
    assert shown(other)["done"] == ["Write the CSV", "Quote the commas"]

    box.git("pull", "-q", "--ff-only", str(other.root), "feature")
    assert next_action(box) == "Quote the commas"
    assert "continuity resume" in box.out("load")[:2000]
    box.run("resume")
    assert next_action(box) == "Add a header row"
    assert "continuity resume" not in box.out("load")
    assert box.json("search", "Guard the empty list", "--json")

    box.git("switch", "-q", "main")
    assert next_action(box) == "Add a header row"  # the default branch never goes back in time


def test_save_goes_on_from_the_record_after_git_clean(box):
    box.run("handoff", "--goal", "Ship exports", "--next", "Write the CSV")
    box.git("clean", "-fdxq")
    box.run("save", "--later", "Quote the commas")
    assert shown(box)["next"] == ["Write the CSV", "Quote the commas"]


def test_going_on_from_an_automatic_handoff_carries_no_conversation(box):
    box.run("init")
    box.run("save", "--next", "Write the CSV")
    Story(box).user("between us, the marmoset is late").reply("Noted.").hook("SessionEnd")
    box.project().ledger.unlink()
    box.run("handoff", "--later", "Quote the commas")
    assert shown(box)["next"] == ["Write the CSV", "Quote the commas"]
    assert "marmoset" not in box.project().ledger.read_text() + box.git("log", "-p")


@pytest.mark.parametrize("name", ["nowhere", "2"])
def test_resume_lists_the_candidates_and_changes_nothing(box, name):
    box.run("handoff", "--next", "One")
    box.run("handoff", "--next", "Two")
    before = box.project().ledger.read_bytes()
    assert box.handoffs()[-1].stem in box.refusal("resume", name)
    assert box.project().ledger.read_bytes() == before


def test_an_item_stands_in_one_list(box):
    for flag in "--next", "--blocked", "--question", "--now", "--later", "--done":
        box.run("save", flag, "Rotate the keys")
        assert str(shown(box)).count("Rotate the keys") == 1, flag


def test_a_resolved_blocker_is_not_work_done(box):
    box.run("save", "--blocked", "No staging key", "--decision", "Use YAML")
    box.run("save", "--resolve", "No staging key", "--because", "issued", "--remove", "Use YAML")
    state = shown(box)
    assert state["blocked"] == state["done"] == state["decisions"] == []
    assert state["resolved"] == ["No staging key — issued"]


def test_each_reason_goes_with_the_flag_before_it(box):
    box.run("save", "--decision", "Use TOML", "--tried", "Polling", "--because", "too slow")
    assert shown(box)["tried"] == ["Polling — too slow"]
    assert "Polling — too slow" in box.out("load")


def test_a_near_miss_is_named(box):
    box.run("save", "--next", "Write the CSV exporter")
    assert "'Write the CSV exporter'" in box.run("save", "--done", "write csv exporter").stderr


def test_work_in_progress_comes_before_the_next_step(box):
    box.run("save", "--next", "Second", "--now", "First", "--later", "Someday")
    assert next_action(box) == "First"
