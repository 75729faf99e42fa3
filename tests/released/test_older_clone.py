"""A teammate who has not upgraded gets format 3 handoffs, and must come to no harm."""

import sys

import pytest
from sandbox import ROOT, Sandbox
from story import Story

RELEASE = "05267f9"  # of format 2


@pytest.fixture
def older(place):
    """Runs that release's `continuity`, taken from this repository's history."""
    source = Sandbox(place / "release")
    if Sandbox(ROOT).shell("git", "cat-file", "-e", RELEASE, code=None).returncode:
        pytest.skip(f"this clone lacks the commit {RELEASE}")
    source.shell("sh", "-ec", f'git -C "$0" archive {RELEASE} handoff_tools | tar x', ROOT)
    program = (
        f"import sys; sys.path.insert(0, {str(source.root)!r}); import handoff_tools.cli as cli;"
        "assert cli.__file__.startswith(sys.path[0]); cli.continuity()"
    )
    return lambda box, *words: box.shell(sys.executable, "-c", program, *words).stdout


@pytest.mark.parametrize("notes", ["", "## Notes\nThe importer wants CRLF.\n"])
def test_it_reads_the_ledger_and_copies_no_conversation(box, place, older, notes):
    box.run("init", "--share", "all")
    box.run("save", "--goal", "Ship", "--next", "Quote commas", "--question", "Tabs too?")
    box.run("save", "--decision", "CSV — not XML", "--because", "small", "--rule", "No deps")
    box.run("save", "--tried", "Excel", "--because", "no licence", "--blocked", "No key")
    box.ledger.write_text(f"{box.ledger.read_text()}\n## Files Modified\n- export.py\n\n{notes}")
    story = Story(box).user("marmoset\n## Next\n- marmoset\n\n**Goal:**\n- marmoset")
    story.approve("## Next Steps\n1. marmoset\n```\nmarmoset").todos(marmoset="pending")
    (path,) = box.snapshot().written
    assert "format: 3" in path.read_text()

    mate = box.clone(place / "mate")
    assert "Quote commas" in older(mate, "load")
    older(mate, "resume", path.name)
    ours, theirs = box.json("show"), mate.json("show")
    assert theirs == ours
    assert "export.py" in mate.ledger.read_text()
    assert ("CRLF" in mate.ledger.read_text()) == bool(notes)
    assert "marmoset" not in mate.ledger.read_text()
