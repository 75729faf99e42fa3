"""A teammate who has not upgraded gets format 3 handoffs, and must come to no harm."""

import pytest
from story import Story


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
