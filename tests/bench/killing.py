"""Runs one of our commands, and kills it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

# Most of a run is imports, where a kill proves nothing. So the clock starts after them.
_READY_THEN_RUN = """
import sys, git, frontmatter, handoff_tools.cli as cli
from handoff_tools.cli import cleanup, forget, handoff, save, search, snapshot
from handoff_tools.cli import resume, sync, uninstall, work
print(flush=True)
getattr(cli, sys.argv.pop(1))()
"""


def run_for(box, words, seconds):
    """Kill the command's whole process group after `seconds`. Returns its code and its time."""
    command = [sys.executable, "-c", _READY_THEN_RUN, *words]
    with subprocess.Popen(command, cwd=box.root, stdout=subprocess.PIPE, process_group=0) as child:
        child.stdout.readline()
        start = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
        return child.wait(), time.monotonic() - start
