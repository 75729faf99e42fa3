"""The agent writes the ledger too, and without our lock. Nothing of either side is lost."""

import os

import pytest
from sandbox import ago

from handoff_tools.ledger import file as ledger_file


def test_an_edit_made_while_we_write_is_kept(box):
    box.save(next=["go"])
    texts = []

    def edit(text):
        if not texts:
            box.ledger.write_text(text.replace("- go", "- the agent's own"))
        texts.append(text)
        return text + "- ours\n"

    ledger_file.update(box.project(), edit, ago())
    assert "the agent's own" in box.ledger.read_text()
    assert box.ledger.read_text().count("ours") == 1


@pytest.mark.parametrize("mode", ["a", "w"])
def test_an_edit_in_the_instant_before_our_rename_is_kept(box, monkeypatch, mode):
    box.save(next=["go"])
    rename = os.replace

    def late(*paths):
        monkeypatch.undo()
        with box.ledger.open(mode) as file:
            file.write("- the agent's own\n")
        rename(*paths)

    monkeypatch.setattr(os, "replace", late)
    box.save(done=["ours"])
    assert "the agent's own" in box.ledger.read_text()
    assert box.json("show")["done"] == ["ours"]


def test_a_reset_keeps_what_was_added_while_it_committed(box, home):
    box.save(done=["old"])
    add = f"sed -i.old 's/^- old/&\\n- meanwhile/' {box.ledger}; cat"
    box.git("config", "filter.slow.clean", add)
    box.write(".git/info/attributes", "conductor/sessions/archive/* filter=slow\n")
    box.run("handoff", "--reset")
    assert set(box.json("show")["done"]) == {"meanwhile"}
