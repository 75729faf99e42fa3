import argparse
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from sandbox import environment_in

PARTS = {
    "speed": "the seven jobs at 1,440 and 14,400 handoffs (the default)",
    "scale": "large ledgers and transcripts, many sessions and work trees, and the board",
    "kept_work": "copies of uncommitted work, among 50,000 files",
    "crashes": "1,000 kills, and a user who commits beside our snapshots",
    "rare_crashes": "kills of forget, resume, work, sync, continue, hooks install and uninstall",
    "fuzz": "the ledger reader, the transcript readers and the crontab editor",
    "fuzz_text": "the redactor, and the recogniser of destructive commands",
}

parser = argparse.ArgumentParser("scripts/bench", epilog="It exits 1 if a target is missed.")
parser.add_argument("part", nargs="?", default="speed", choices=PARTS, help=str(PARTS)[1:-1])
parser.add_argument("--rounds", type=int, help="rounds, kills or seconds, to suit the part")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    place = Path(folder).resolve()
    environment = environment_in(place / "home")
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    rounds = [options.rounds] if options.rounds else []
    misses = import_module(f"bench.{options.part}").run(place, *rounds)
sys.exit("\n".join(f"Missed: {miss}" for miss in misses) or 0)
