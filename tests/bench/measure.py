"""Times whole processes."""

import sys
from typing import NamedTuple

PYTHON = [sys.executable, "-c", "pass"]
MOST_MEGABYTES = 150

# A child's peak memory starts from its parent's, so the parent is a process that holds nothing.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process, git included


def measure(box, command, stdin=""):
    done = box.shell(sys.executable, "-S", "-c", _LAUNCHER, *command, stdin=stdin)
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
