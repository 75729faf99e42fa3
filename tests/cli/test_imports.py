"""Imports are most of a short run, so each of those leaves out what it does not need."""

import sys

from sandbox import BIN


def imports_of(box, *arguments):
    command = sys.executable, "-X", "importtime", BIN / "continuity", *arguments
    return set(box.shell(*command).stderr.split())


def test_an_idle_snapshot_loads_neither_the_writer_nor_gitpython(box):
    box.save(next=["Ship"])
    for_writing = {"handoff_tools.capture.apply", "handoff_tools.ledger.reader", "git"}
    assert for_writing <= imports_of(box, "snapshot", "--quiet", "--scheduled")
    assert not for_writing & imports_of(box, "snapshot", "--quiet", "--scheduled")


def test_a_search_of_a_fresh_index_loads_no_reader(box):
    box.run("handoff", "--next", "Ship")
    (box.root / "conductor/.cache/memo.json").unlink()  # which would spare the index its reading
    readers = {"handoff_tools.ledger.reader", "handoff_tools.sessions.session"}
    assert readers <= imports_of(box, "log")
    assert not readers & imports_of(box, "search", "ship")


def test_a_briefing_after_a_handoff_loads_no_ledger_reader(box):
    box.run("handoff", "--next", "Ship")
    assert "handoff_tools.ledger.reader" not in imports_of(box, "load")
    box.write(box.ledger, "## Next\n- Test\n")
    assert "handoff_tools.ledger.reader" in imports_of(box, "load")
