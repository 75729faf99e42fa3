"""Redaction, `forget` and search reach the session that a handoff stores as data."""

import shutil

import pytest
from sandbox import REF, Sandbox, ago, section
from story import Story

AWKWARD = ['the "plum" vault', "C:\\vault\\plum", "plum\notter 42", "plum\totter"]


@pytest.fixture
def stored(box, home):
    """Archives a session with this prompt, and deletes its transcript."""

    def store(prompt):
        box.run("init")
        Story(box).user(prompt).edit("vault/keys.py").todos(Feed_the_ocelot="pending")
        path = box.snapshot().written[0]
        shutil.rmtree(home / ".claude")
        return path

    return store


@pytest.mark.parametrize("text", AWKWARD)
def test_forget_finds_what_json_has_escaped(box, stored, text):
    box.save(goal="Open it")
    path = stored(f"Use {text} for this")
    copy = path.read_bytes()
    assert "Erased 1 handoff" in box.out("forget", "--yes", stdin=text)
    assert "plum" not in box.git("cat-file", "--batch-all-objects", "--batch")
    box.write(path, copy)  # as a pull might bring it back
    assert "holds forgotten text" in box.refusal("show", path.name)
    box.run("snapshot")
    assert "plum" not in box.git("log", "-p", REF)


def test_a_later_pattern_covers_what_is_stored(box, stored):
    box.save(goal="Open it")
    path = stored('Use "ACME-42" and\nthen stop')
    box.write(
        "conductor/continuity.toml",
        """redact = ['"ACME-\\d+" and\\s+then', 'unfinished', 'claude']""",
    )
    for output in box.out("load"), box.out("load", path.name), box.out("show", path.name):
        assert "Use [REDACTED] stop" in output
    assert "in mid-turn" in box.out("load")
    assert "The Claude Code session" in box.out("load")


def test_search_finds_its_words_and_not_its_keys(box, stored):
    stored('First row\nzebra "crossing"')
    for words in "zebra", '"zebra crossing"', "keys.py", "ocelot":
        assert box.json("search", words), words
    for key in "said", "lines", "unfinished", "position", "json":
        assert box.json("search", key) == [], key


def test_words_after_the_ledger_still_come_first_once_the_transcript_is_gone(box, stored):
    box.save(ago(hours=2), next=["Drop the old tables"])
    stored("Do not drop anything")
    facts = box.json("load")
    assert facts["next_action"] == "Do not drop anything"
    assert "Drop the old tables" in section(facts["briefing"], "Another open task")


def test_a_session_that_cannot_be_read_is_named(box, stored):
    path = stored("Open the vault")
    path.write_text(path.read_text().replace('"said"', "said"))
    assert f"The session in {path.name} cannot be read" in box.out("load", path.name)


def test_so_it_is_beside_a_ledger_outside_git(place):
    box = Sandbox(place / "plain")
    box.save(next=["Ship"])
    transcript = box.place_session([("user", "Open the vault")])
    (path,) = (path for path in box.snapshot().written if "vault" in path.read_text())
    transcript.unlink()
    path.write_text(path.read_text().replace('"said"', "said"))
    assert f"The session in {path.name} cannot be read" in box.out("load")


def test_a_note_added_below_the_data_harms_nothing(box, stored):
    path = stored("Open the vault")
    path.write_text(path.read_text() + "\n## Notes\nAsk Dana\n```\nls\n```\n")
    assert "Open the vault" in box.json("load", path.name)["said"]
    assert box.out("show", path.name) == path.read_text()
    assert box.json("search", "Dana")


def test_half_a_character_in_the_data_does_not_stop_a_search(box, stored):
    path = stored("Open the vault")
    path.write_text(path.read_text().replace('"Open the', '"\\ud800 Open the'))
    assert box.json("search", "vault")


def test_the_same_heading_in_a_users_file_is_the_users(box):
    block = '## Session Data\n\n```json\n{"password": "Tr0ub4dor3xyzzy9"}\n```\n'
    box.write(box.archive / "2026-01-01-00-00-theirs.md", f"# Ours\n\n{block}\n## Next\n- Ship\n")
    assert box.json("load", "2026-01-01")["next_action"] == "Ship"
    box.write(box.ledger, f"## Next\n- Ship\n\n{block}")
    assert '{"password": "[REDACTED]"}' in box.out("show")
    (handoff,) = box.hand_off().written
    assert box.json("load", handoff.name)["next_action"] == "Ship"
    assert "damaged" not in box.out("load")
