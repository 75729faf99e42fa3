"""A ledger that we replace loses nothing, although its handoff is redacted."""

import pytest
from sandbox import REF, Sandbox, ago, fake_token

from handoff_tools.git.repository import Git

NOTES = "\r\n## Notes\r\n<private>the vendor PIN is ZEBRA</private>\r\n\r\n\r\nkey {}\r\n"
LOOK_ALIKES = "\n## Files Modified\n\n- auth.py — added\n\n## Notes\n\nplatform: iOS 17 only\n"


@pytest.fixture
def notes(box):
    """On the branch `two`, whose ledger ends in these. The branch `one` has a plan of its own."""
    box.git("switch", "-qc", "one")
    box.save(goal="A")
    box.git("switch", "-qc", "two")
    box.save(new=True, goal="B")
    notes = NOTES.format(fake_token()).encode()
    box.ledger.write_bytes(box.ledger.read_bytes() + notes)
    return notes


def away_and_back(box):
    for branch in "one", "two":
        box.git("switch", "-q", branch)
        box.save(next=[f"step of {branch}"])


def test_a_return_to_its_branch_brings_every_byte_back(box, notes):
    for _ in range(2):
        away_and_back(box)
    assert box.ledger.read_bytes().endswith(notes)
    assert box.ledger.read_text().count("## Notes") == 1
    assert box.json("show")["next"] == ["step of two"]
    assert "ZEBRA" not in box.git("cat-file", "--batch-all-objects", "--batch")


def test_so_does_resume_after_a_new_task(box, notes):
    assert "on this machine only" in box.out("save", "--new", "--goal", "C")
    assert "ZEBRA" not in box.ledger.read_text()
    box.run("resume", box.json("log")[0]["name"])
    assert box.ledger.read_bytes().endswith(notes)


def test_so_does_resume_after_a_reset(box):
    box.write(box.ledger, "## Done\n- Paid <private>ZEBRA</private>\n")
    box.run("handoff", "--reset")
    assert "ZEBRA" not in box.ledger.read_text()
    box.run("resume", box.handoffs()[0].name)
    assert "ZEBRA" in box.ledger.read_text()


def test_it_is_kept_where_git_is_read_only(box, notes, monkeypatch):
    monkeypatch.setattr(Git, "is_writable", False)
    away_and_back(box)
    assert box.ledger.read_bytes().endswith(notes)
    box.shell("grep", "-r", "ZEBRA", ".git", code=1)
    box.git("grep", "--untracked", "ZEBRA", code=1)  # so git ignores it


def test_it_is_not_replaced_if_it_cannot_be_kept(box, notes):
    (folder,) = box.root.glob(".git/continuity/*/ledgers")
    folder.rename(folder.with_name("elsewhere"))
    folder.write_text("not a folder")
    box.refusal("save", "--new")
    assert box.ledger.read_bytes().endswith(notes)


def test_private_notes_never_move_into_another_file(box, notes):
    box.save(new=True)
    name = box.json("log")[0]["name"]
    box.ledger.unlink()
    box.commit("HANDOFF.md", "## Next\n- tracked\n")
    box.run("resume", name)
    assert box.json("show")["goal"] == "B"
    assert "ZEBRA" not in (box.root / "HANDOFF.md").read_text()


def test_forget_erases_from_it_and_keeps_the_rest(box, notes):
    box.git("switch", "-q", "one")
    box.save(next=["a"])
    assert "Would erase it from 1 replaced ledger" in box.out("forget", "ZEBRA", "--dry-run")
    assert "--yes" in box.refusal("forget", "ZEBRA")
    box.run("forget", "ZEBRA", "--yes")
    box.shell("grep", "-r", "ZEBRA", ".", code=1)
    away_and_back(box)
    assert "<private>the vendor PIN is [REDACTED]</private>" in box.ledger.read_text()


def test_only_its_owner_can_read_it_and_sync_leaves_it(box, notes, origin):
    away_and_back(box)
    box.run("sync", origin.root, "--yes", "--work")
    assert {path.stat().st_mode & 0o777 for path in box.root.glob(".git/**/ledgers/*")} == {0o600}
    assert "ZEBRA" not in origin.git("cat-file", "--batch-all-objects", "--batch")
    assert "[private]" in box.git("log", "-p", REF)


def test_lines_that_look_like_ours_reach_another_clone(box, place):
    box.save(next=["Ship it"])
    box.ledger.write_text(box.ledger.read_text() + LOOK_ALIKES)
    box.write("app.py", "changed\n")
    for number in range(3):
        box.run("handoff")
        box = box.clone(place / f"clone{number}")
        box.run("resume", "main")
    text = box.ledger.read_text()
    for each in "auth.py — added", "iOS 17 only", "## Notes":
        assert text.count(each) == 1
    assert "app.py" not in text


def test_private_notes_do_not_return_to_a_file_that_git_now_tracks(box):
    path = box.write("HANDOFF.md", "## Next\n- Ask <private>ZEBRA</private>\n")
    box.run("save", "--new")
    box.commit("HANDOFF.md", path.read_text())
    assert "were left out" in box.out("resume", box.json("log")[0]["name"])
    assert "Ask [private]" in path.read_text()


def test_they_do_return_to_a_tracked_file_that_had_them(box):
    box.commit("HANDOFF.md", "## Next\n- Ask\n")
    path = box.write("HANDOFF.md", "## Next\n- Ask <private>ZEBRA</private>\n")
    box.run("save", "--new")
    assert "not to commit them" in box.out("resume", box.json("log")[0]["name"])
    assert "ZEBRA" in path.read_text()


def test_a_handoffs_summary_comes_back_with_the_kept_text(box, notes):
    for summary in "Half migrated", "Do not rerun":
        (handoff,) = box.hand_off(summary=summary).written
        box.run("save", "--new", "--goal", "C")
        box.run("resume", handoff.name)
    text = box.ledger.read_bytes()
    assert notes + b"\r\nLast handoff: Half migrated\r\n\r\nLast handoff: Do not rerun\r\n" in text
    assert "Do not rerun" in box.out("load")


def test_a_ledger_that_comes_back_is_not_stale(box):
    box.write(box.ledger, f"---\nheartbeat: {ago(days=6):%FT%TZ}\n---\n## Next\n- Ship\n")
    (handoff,) = box.hand_off().written
    box.run("save", "--new")
    box.run("resume", handoff.name)
    assert "stale" not in box.out("load")


def test_a_correction_in_the_handoff_beats_the_kept_text(box, notes):
    box.save(next=["Deploy to prod"])
    box.save(new=True)
    path = box.archive / box.json("log")[0]["name"]
    path.write_text(path.read_text().replace("to prod", "to staging"))
    assert "has been edited" in box.out("resume", path.name)
    assert box.json("show")["next"] == ["Deploy to staging"]


def test_resume_and_forget_reach_it_after_the_project_has_moved(box):
    old = Sandbox(box.root / "svc")
    old.write(old.ledger, "## Next\n- Ask <private>ZEBRA</private>\n")
    old.run("save", "--new")
    moved = Sandbox(old.root.rename(box.root / "api"))
    moved.run("resume", moved.handoffs()[0].name)
    assert "ZEBRA" in moved.ledger.read_text()
    moved.run("forget", "ZEBRA", "--yes")
    box.shell("grep", "-r", "ZEBRA", ".git", code=1)


@pytest.mark.parametrize("where", ["outside git", "copied", "copied and archived"])
@pytest.mark.parametrize("wrong", ["to prod", "on Friday"])
def test_a_correction_counts_where_the_ref_cannot_show_it(box, place, where, wrong):
    if where == "outside git":
        box = Sandbox(place / "plain")
    box.write(box.ledger, "## Next\n- Deploy to prod\n\n## Notes\nWe ship on Friday\n")
    (handoff,) = box.hand_off().written
    box.save(new=True)
    path = handoff if where == "outside git" else handoff.with_stem(f"{handoff.stem}-2")
    path.write_text(handoff.read_text().replace(wrong, "later"))
    if where == "copied and archived":
        box.run("snapshot")
    box.run("resume", path.name)
    assert "later" in box.ledger.read_text()
    assert wrong not in box.ledger.read_text()


def test_a_file_that_came_with_a_clone_is_not_taken_for_it(box, place):
    box.save(next=["Run the tests"])
    box.run("handoff")
    clone = box.clone(place / "clone")
    box.save(new=True)
    (kept,) = box.root.glob(".git/continuity/*/ledgers/*")
    planted = f"conductor/sessions/active/.memory/ledgers/{kept.name}"
    clone.write(planted, "## Next\n- Planted\n")
    clone.git("add", "-f", planted)
    clone.git("commit", "-qm", "Plant")
    clone.run("resume", "main")
    assert clone.json("show")["next"] == ["Run the tests"]


@pytest.mark.parametrize("is_kept_first", [True, False])
@pytest.mark.parametrize("text", ["<private>YAK", "ate>YAK", "OTTER</private>"])
def test_forget_leaves_its_tags_whole(box, text, is_kept_first):
    box.write(box.ledger, "## Next\n- Ask <private>YAK, ZEBRA, OTTER</private>\n- Ship\n")
    (handoff,) = box.hand_off().written
    steps = [("save", "--new"), ("forget", text, "--yes")]
    for step in steps if is_kept_first else reversed(steps):
        box.run(*step, code=None)
    box.run("resume", handoff.name)
    assert "ZEBRA" in box.ledger.read_text()
    assert text not in box.ledger.read_text()
    assert box.json("show")["next"] == ["Ask [private]", "Ship"]


def test_a_reset_does_not_take_out_the_tag_that_hides_other_lines(box):
    text = "## Done\n- Paid <private>\n\n## Notes\nZEBRA\n</private>\n"
    box.write(box.ledger, text)
    assert "<private> tag" in box.refusal("handoff", "--reset")
    assert box.ledger.read_text() == text


@pytest.mark.parametrize("hidden", ["<private>ZEBRA</private>", fake_token()], ids=["tag", "token"])
@pytest.mark.parametrize("as_briefed", [True, False])
def test_an_item_with_private_text_can_be_closed(box, hidden, as_briefed):
    box.write(box.ledger, f"## Next\n- Call {hidden} now\n- Ship\n")
    name = box.json("show")["next"][0] if as_briefed else f"Call {hidden} now"
    printed = box.out("save", "--done", name)
    assert box.json("show")["next"] == ["Ship"]
    assert box.ledger.read_text().count(hidden) == 1
    assert hidden not in printed


def test_two_items_that_are_briefed_alike_are_not_guessed_between(box):
    box.write(box.ledger, "## Next\n- Call <private>A</private>\n- Call <private>B</private>\n")
    refusal = box.refusal("save", "--remove", "Call [private]")
    assert "nothing was saved" in refusal
    assert "<private>" not in refusal
