"""What kept work costs: 50,000 files, a month of copies, and 100 MB of untracked files."""

import json
import os
import time
from datetime import timedelta
from itertools import count

from sandbox import BIN, Sandbox, ago

from bench.measure import MOST_MEGABYTES, PYTHON, measure

A_MONTH = 1_500  # copies: one at each snapshot, and none of them thinned
WORK = "refs/continuity/work"
HOOK = BIN / "continuity-hook", "claude"


def large_repository(place):
    box = Sandbox.repository(place / "large")
    for number in range(50_000):
        box.write(f"src/{number // 100}/{number}.py", f"{number}\n")
    time.sleep(1)  # else git would read each file again, as too new to trust its times
    box.shell("sh", "-c", "git add -A && git commit -qm large && git gc -q")
    box.run("init", "--keep-work", "--share", "none")
    for number in range(500):
        box.write(f"photos/{number}.jpg", os.urandom(200_000))
    time.sleep(2)
    while "Not kept" in box.out("work", "save"):
        pass
    return box


def add_copies(box, numbers):
    """Each is like the latest, but for its date and an edit of its own."""
    name = box.json("work", "list")[0]["name"]
    tree = box.git("rev-parse", f"{WORK}:{name}")
    about = json.loads(box.git("show", f"{tree}:about.json"))
    stream = [f"commit {WORK}\ncommitter A <a@b> 1 +0000\ndata 0\nfrom {WORK}^0"]
    for number in numbers:
        date = ago(hours=1) - timedelta(minutes=number * 29 % 43_200, seconds=number // 1_440)
        name = f"{date:%Y-%m-%d-%H-%M-%S}-{number:04x}"
        text = json.dumps(about | {"date": date.isoformat(), "cause": "handoff"})
        stream.append(f"M 040000 {tree} {name}")
        for path, content in {"about.json": text, "after/src/0/0.py": f"draft {number}"}.items():
            stream.append(f"M 644 inline {name}/{path}\ndata {len(content)}\n{content}")
    box.git("fast-import", "--quiet", stdin="\n".join([*stream, ""]))


def costs_in(box, rounds):
    """The least of each over some rounds, which take them in turn."""
    edits = count()

    def before(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", **call})

    def after_an_edit(*command, stdin=""):
        box.write("src/0/0.py", f"edit {next(edits)} {time.time()}\n")
        return measure(box, command, stdin)

    jobs = {
        "python": lambda: measure(box, PYTHON),
        "status": lambda: measure(box, ["git", "status"]),
        "copy": lambda: after_an_edit(*HOOK, stdin=before("git checkout main")),
        "harmless": lambda: measure(box, HOOK, before("git diff && pytest 2>&1")),
        "load": lambda: measure(box, [BIN / "continuity", "load"]),
        "work restore": lambda: measure(box, [BIN / "continuity", "work", "restore"]),
    }
    known = len(box.json("work", "list"))
    runs = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    assert len(box.json("work", "list")) == known + rounds, "a hook made no copy"
    return {name: min(each[name] for each in runs) for name in jobs}


def run(place, rounds=15):
    box = large_repository(place)
    misses = []
    for numbers in range(A_MONTH), range(A_MONTH, 10 * A_MONTH):
        add_copies(box, numbers)
        costs = costs_in(box, rounds)
        python, status = costs.pop("python").seconds, costs.pop("status").seconds
        targets = {"harmless": 3, "copy": 15 + 3 * status / python} if not numbers.start else {}
        print(f"{numbers.stop:,} copies; `python -c pass` takes {python * 1000:.1f} ms", end="")
        print(f", and `git status` {status / python:.1f} times that.")
        for name, (seconds, megabytes) in costs.items():
            target = f" (target {targets[name]:.1f})" if name in targets else ""
            print(f"  {name}: {seconds / python:.1f} times{target}, {megabytes:.0f} MB")
            if seconds / python > targets.get(name, float("inf")) or megabytes > MOST_MEGABYTES:
                misses.append(f"{name}, at {numbers.stop:,} copies")
    return misses
