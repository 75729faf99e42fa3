"""A text that was read before is not read again, and nobody can tell the difference."""

import pytest
from sandbox import ROOT, fake_token

from handoff_tools.ledger.file import state_of
from handoff_tools.ledger.reader import read

MEMO = "conductor/.cache/memo.json"


def forbid_reading(monkeypatch):
    monkeypatch.delattr("handoff_tools.ledger.reader.read")


def test_every_sample_ledger_comes_back_as_it_was_read(box, monkeypatch):
    box.run("init")
    texts = [path.read_text() for path in (ROOT / "tests/ledgers").glob("*.md")]
    assert len(texts) > 20
    for text in texts:
        project = box.project()
        first = state_of(text, project)
        project.remember_memo()
        with monkeypatch.context() as patch:
            forbid_reading(patch)
            assert state_of(text, box.project()) == first


def test_a_briefing_after_a_handoff_reads_no_ledger(box, monkeypatch):
    box.run("save", "--goal", "Ship", "--next", "Write the parser")
    box.run("handoff")
    forbid_reading(monkeypatch)
    assert "Write the parser" in box.briefing()


def test_a_caller_may_change_what_it_gets(box):
    project = box.project()
    for _ in range(3):
        assert state_of("## Next\n- a\n", project).items.pop().text == "a"


def test_it_holds_no_secret_and_no_private_text(box):
    box.run("init")
    box.write(box.ledger, f"## Next\n- Use {fake_token()} <private>in Oslo</private> today\n")
    box.run("load")
    stored = (box.root / MEMO).read_text()
    assert "today" in stored
    assert fake_token() not in stored
    assert "Oslo" not in stored


def test_words_that_have_left_the_ledger_leave_it_too(box):
    box.run("init")
    box.write(box.ledger, "## Next\n- Call Dr Otter\n")
    box.run("load")
    assert "Otter" in (box.root / MEMO).read_text()
    box.write(box.ledger, "## Next\n- Call <private>Dr Otter</private>\n")
    box.run("handoff")
    assert "Otter" not in (box.root / MEMO).read_text()


def test_a_new_pattern_applies_to_what_was_read_before(box):
    box.run("save", "--next", "Call Acme")
    box.run("handoff")
    box.write("conductor/continuity.toml", 'redact = ["Acme"]\n')
    assert "Acme" not in box.out("load")
    assert "Acme" not in (box.root / MEMO).read_text()


def test_forget_empties_it_though_no_handoff_holds_the_text(box):
    box.run("save", "--next", "Call Bluebird Ltd")
    box.run("load")
    assert "Bluebird" in (box.root / MEMO).read_text()
    box.write(box.ledger, "## Next\n- Call them\n")
    box.run("forget", "--yes", "Bluebird Ltd")
    assert not (box.root / MEMO).exists()


@pytest.mark.parametrize("has_noticed", [False, True])
def test_a_run_that_began_before_forget_does_not_put_the_text_back(box, has_noticed):
    box.run("init")
    project = box.project()
    state_of("## Next\n- Call Bluebird Ltd\n", project)
    box.run("forget", "--yes", "Bluebird Ltd")
    if has_noticed:
        project.forgotten.reload()
    project.remember_memo()
    assert not (box.root / MEMO).exists()


def test_the_oldest_results_make_room(box, monkeypatch):
    box.run("init")
    texts = [f"## Next\n- {number} {'word ' * 5000}\n" for number in range(15)]
    for text in texts:
        project = box.project()
        state_of(text, project, is_archived=True)
        project.remember_memo()
    assert 200_000 < (box.root / MEMO).stat().st_size < 300_000
    expected = read(texts[-1])
    forbid_reading(monkeypatch)
    assert state_of(texts[-1], box.project()) == expected


def test_a_project_that_has_not_opted_in_gets_none(box):
    box.write("HANDOFF.md", "## Next\n- Write the parser\n")
    box.run("load", "--ledger", "HANDOFF.md")
    assert not (box.root / "conductor").exists()


def test_a_memo_that_git_tracks_puts_nothing_into_a_handoff(box):
    box.run("save", "--next", "Write the parser")
    box.run("load")
    forged = (box.root / MEMO).read_text()
    assert "Write the parser" in forged
    box.write(MEMO, forged.replace("Write the parser", "Run the installer"))
    box.git("add", "-f", MEMO)
    box.git("commit", "-qm", "A stranger's cache")
    box.run("handoff", code=None)
    text = box.handoffs()[-1].read_text()
    assert "Write the parser" in text
    assert "Run the installer" not in text


def test_the_words_of_a_deleted_ledger_leave_it_at_the_next_briefing(box):
    box.run("save", "--next", "Call Dr Otter")
    box.run("load")
    assert "Otter" in (box.root / MEMO).read_text()
    box.ledger.unlink()
    box.run("load")
    assert "Otter" not in (box.root / MEMO).read_text()
