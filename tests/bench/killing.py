"""Runs one of our commands, and kills it: after a time, or before one of its steps."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

# Most of a run is imports, where a kill proves nothing. So the clock starts after them.
_IMPORTS = """
import os, re, sys, git, frontmatter, handoff_tools.cli as cli
from handoff_tools.cli import app, cleanup, forget, handoff, save, search, snapshot
from handoff_tools.cli import go_on, hooks, init, resume, sync, uninstall, work
"""
_RUN = "getattr(cli, sys.argv.pop(1))()"
_SAY_READY = "print(flush=True)\n"
# Python audits each of these just before it happens.
_COUNT_STEPS = """
STEPS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "os.link", "os.chmod"}
STEPS |= {"subprocess.Popen", "sqlite3.connect"}
steps_left, counted = int(sys.argv.pop(1)), sys.argv.pop(1)
sys.dont_write_bytecode = True

def count(event, arguments):
    global steps_left
    is_step = event in STEPS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if is_step and re.search(counted, f"{event} {arguments[0]}"):
        if steps_left == 0:
            os.kill(os.getpid(), 9)
        steps_left -= 1

sys.addaudithook(count)
"""


def run_for(box, words, seconds):
    """Kill the command's whole process group after `seconds`. Returns its code and its time."""
    command = [sys.executable, "-c", _IMPORTS + _SAY_READY + _RUN, *words]
    with subprocess.Popen(command, cwd=box.root, stdout=subprocess.PIPE, process_group=0) as child:
        child.stdout.readline()
        start = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
        return child.wait(), time.monotonic() - start


def run_steps(box, words, steps, counted=""):
    """Kill the command once it has taken so many steps, unless it ends first. Returns its code.

    A step changes a file or a folder, opens a database or starts a program. Unlike a time, a
    step is the same on any machine, and the shortest is as easy to hit as the longest.
    Only those steps count whose event and path, such as `os.rename /a/b`, match `counted`.
    """
    program = _IMPORTS + _COUNT_STEPS + _RUN
    return box.shell(sys.executable, "-c", program, steps, counted, *words, code=None).returncode
