import signal
import subprocess
import sys
import time
from datetime import date

import pytest

import handoff_tools
from handoff_tools import ContinuityError, HandoffWriter

# Python can miss a signal that comes just before one long sleep.
IDLE = "for _ in range(1200): time.sleep(0.1)"


@pytest.fixture(autouse=True)
def in_project(box, monkeypatch):
    monkeypatch.chdir(box.root)


def started(ending, before=""):
    """A program with auto-save on and one edit made."""
    program = (
        f"import signal, sys, time\nfrom handoff_tools import HandoffWriter\n{before}\n"
        "writer = HandoffWriter()\nwriter.start_auto_save()\nwriter.completed('step one')\n"
        f"print(flush=True)\n{ending}"
    )
    process = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.readline()
    return process


def test_the_public_names():
    names = [getattr(handoff_tools, name).__name__ for name in handoff_tools.__all__]
    assert names == ["ContinuityError", "Finding", "HandoffWriter", "diagnose", "repair"]


def test_a_new_path_starts_a_four_field_file(box):
    writer = HandoffWriter("notes/HANDOFF.md")
    writer.blocked_on("API down")
    writer.blocked_on("API down")
    writer.set_next_action("Wait")
    writer.set_next_action("Retry")
    writer.add_time_sensitive("Renew", date(2030, 1, 2))
    assert writer.get_state()["blocked"] == ["API down"]
    writer.completed("API down")
    lines = (box.root / "notes/HANDOFF.md").read_text().splitlines()
    assert [line for line in lines if line and not line.startswith("Last updated: 20")] == [
        *("# Session Handoff", "## Blocked On", "- (none)", "## Already Did", "- API down"),
        *("## Next Action", "Retry", "## Time-Sensitive", "- Renew (by 2030-01-02)"),
    ]
    assert HandoffWriter("notes/HANDOFF.md").get_state() == writer.get_state()
    assert box.in_ref() == []
    assert [writer.handoff().name] == box.in_ref()


def test_bad_input_raises_our_error_and_changes_nothing(box):
    writer = HandoffWriter()
    for call in lambda: writer.blocked_on(" "), lambda: writer.handoff("../x"):
        with pytest.raises(ContinuityError):
            call()
    assert not box.ledger.exists()
    assert not box.handoffs()


def test_the_context_manager_hands_off_on_leaving(box):
    with HandoffWriter() as writer:
        writer.completed("one")
    with pytest.raises(KeyError), HandoffWriter():
        raise KeyError
    assert [hit["status"] for hit in box.json("log")] == ["interrupted", "complete"]


def test_auto_save_snapshots_what_is_new(box):
    writer, handler = HandoffWriter(), signal.getsignal(signal.SIGTERM)
    writer.completed("one")
    writer.start_auto_save(0.05)
    deadline = time.monotonic() + 60
    while not box.on_branch() and time.monotonic() < deadline:
        time.sleep(0.2)
    writer.stop_auto_save()
    assert len(box.handoffs("scheduled")) == 1
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("work", [IDLE, "while True: writer.save()"])
def test_a_signal_leaves_one_handoff_and_still_ends_the_process(box, number, work):
    process = started(work, "signal.signal(signal.SIGINT, signal.default_int_handler)")
    process.send_signal(number)
    assert process.wait(60) == -number
    (handoff,) = box.handoffs("session-end")
    assert "step one" in handoff.read_text()
    assert box.in_ref() == [handoff.name]


def test_the_programs_own_handler_still_runs(box):
    process = started(IDLE, "signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))")
    process.terminate()
    assert process.wait(60) == 7
    assert len(box.handoffs("session-end")) == 1


def test_an_ordinary_exit_hands_off(box):
    assert started("pass").wait(60) == 0
    assert len(box.handoffs("session-end")) == 1


def test_kill_9_loses_no_edit(box):
    process = started(IDLE)
    process.kill()
    process.wait()
    assert box.json("show")["done"] == ["step one"]
