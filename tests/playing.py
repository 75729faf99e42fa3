"""What the tests of the real clients share."""

from capture import READY, start
from drive import KILL_MID_TOOL
from sandbox import BIN

KILL = KILL_MID_TOOL[-1]
ANSWER = "¶"  # one character, since a terminal UI draws a longer answer in pieces


def play(rig, client, prompt, turns=(), **options):
    return start(rig, client, prompt, list(turns), path=[BIN], **({"linger": 4} | options))


def in_terminal(rig, client, turns, *steps, **options):
    """Open a client's terminal UI, take these steps, and kill it."""
    steps = [("expect", READY[client]), ("sleep", 3), *steps, ("sleep", 2), KILL]
    return play(rig, client, None, turns, steps=steps, **({"linger": 1} | options))


def loaded(box, rig):
    return box.json("load", env={"HOME": str(rig.home)})


def tasks(box, rig):
    return box.json("tasks", env={"HOME": str(rig.home)})


def was_shown(text, run):
    """A terminal UI breaks lines and draws borders where it likes."""
    return "".join(filter(str.isalnum, text)) in "".join(filter(str.isalnum, run.output))
