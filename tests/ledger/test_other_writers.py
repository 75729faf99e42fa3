"""The agent writes the ledger too, and without our lock. Nothing of either side is lost."""

import os
import threading
import time
from types import SimpleNamespace

import pytest
from sandbox import ago

from handoff_tools import ContinuityError
from handoff_tools.ledger import updating
from handoff_tools.ledger.updating import update


def test_an_edit_made_while_we_write_is_kept(box):
    box.save(next=["go"])
    texts = []

    def edit(ledger):
        text = ledger.text
        if not texts:
            box.ledger.write_text(text.replace("- go", "- the agent's own"))
        texts.append(text)
        return text + "- ours\n"

    update(box.project(), edit, ago())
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


def test_a_writer_that_never_pauses_is_given_up_on(box, monkeypatch):
    box.save(next=["go"])
    start = box.ledger.read_text()
    attempts = []
    clock = {"monotonic": lambda: len(attempts)}  # each attempt takes a second
    monkeypatch.setattr(updating, "time", SimpleNamespace(**vars(time) | clock))

    def edit(ledger):
        attempts.append(f"- theirs {len(attempts)}\n")
        with box.ledger.open("a") as file:
            file.write(attempts[-1])
        return ledger.text + "- ours\n"

    with pytest.raises(ContinuityError, match="keeps changing"):
        update(box.project(), edit, ago())
    assert 1 < len(attempts) <= 4
    assert box.ledger.read_text() == start + "".join(attempts)
    assert sorted(os.listdir(box.ledger.parent)) == [".gitignore", "LEDGER.md"]


@pytest.mark.parametrize("flags", [[], ["--new"]])
def test_beside_a_real_one_no_line_is_lost(box, flags):
    box.save(next=["go"])
    done = threading.Event()
    written = []

    def write():
        while not done.wait(0.001):
            written.append(f"- line {len(written)}\n")
            with box.ledger.open("a") as file:
                file.write(written[-1])

    (thread := threading.Thread(target=write)).start()
    try:
        saved = box.run("save", "--done", "ours", *flags, code=None)
    finally:
        done.set()
        thread.join()
    replaced = [path.read_text() for path in box.root.glob(".git/continuity/*/ledgers/*")]
    assert set(written) <= set("".join([*replaced, box.ledger.read_text()]).splitlines(True))
    assert ("- ours" in box.ledger.read_text()) != ("keeps changing" in saved.stderr)
    assert len(box.handoffs()) <= 3
