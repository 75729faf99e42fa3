"""Large inputs: ten times the size should cost about ten times as much, and never 150 MB."""

import json
import os
import shutil
from unittest.mock import patch

from sandbox import BIN, Sandbox, ago
from story import Story

from bench.measure import MOST_MEGABYTES, PYTHON, measure

LARGEST_LEDGER, LARGEST_HANDOFF = 2 * 2**20 - 2000, 8 * 2**20 - 2000
MOST_GROWTH = 15
SHAPES = {
    "flat": lambda n: f"- step {n} of the plan to move `billing/table{n}.py` and test it\n",
    "nested": lambda n: f"{'  ' * (n % 200)}- step {n}\n",
    "tiny items": lambda n: "- 🎯\n" if n % 1000 == 0 else "- a\n",
    "blank lines": lambda n: "\n" * 99 + "a\n",
    "headings": lambda n: "## Next\n- a\n",
    "one line": lambda n: "🎯 ab " * 20,
    "wide table": lambda n: "|a" * 500 + "|\n" if n != 1 else "|-" * 500 + "|\n",
}
COMMANDS = {"handoff": ["handoff"], "load": ["load"], "save": ["save", "--done", "one more"]}
CONTINUITY = BIN / "continuity"


def note(line, size):
    lines, total = ["## Next\n- Ship\n## Done\n"], 0
    while (total := total + len(line(len(lines) - 1).encode())) < size:
        lines.append(line(len(lines) - 1))
    return "".join(lines)


def write_transcript(box, size):
    """The sample's records over and over, each time under new ids."""
    path = box.place_transcript("claude", "normal")
    rows = [row for row in map(json.loads, path.read_text().splitlines()) if "message" in row]
    with path.open("w") as file:
        number = 0
        while file.tell() < size:
            row = rows[number % len(rows)] | {"uuid": f"u{number}", "parentUuid": f"u{number - 1}"}
            line = json.dumps(row, separators=(",", ":"))
            file.write(line.replace("toolu_", f"toolu_{number // len(rows)}") + "\n")
            number += 1
    return path, number


def notes(place, scale, rounds):
    """The worst of all shapes, for each command."""
    worst = {}
    for shape, line in SHAPES.items():
        box = Sandbox.repository(place / f"{shape} {scale}")
        box.write("HANDOFF.md", note(line, LARGEST_LEDGER * scale // 10))
        jobs = {f"`{name}`, 2 MiB ledger": words for name, words in COMMANDS.items()}
        box.write(box.archive / "2020-01-01-00-00-a.md", note(line, LARGEST_HANDOFF * scale // 10))
        jobs |= {"`load`, 8 MiB handoff": ["load", "2020"], "`log`, the same": ["log"]}
        for name, words in jobs.items():
            cost = measure(box, [CONTINUITY, *words])
            worst[name] = type(cost)(*map(max, cost, worst.get(name, cost)))
    return [(name, cost, None) for name, cost in worst.items()]


def work_trees(place, scale, rounds):
    box = Sandbox.repository(place / f"trees{scale}")
    trees = [box.work_tree(place / f"trees{scale}-{n}", f"b{n}") for n in range(5 * scale - 1)]
    for number, tree in enumerate([box, *trees]):
        tree.save(next=[f"step {number}"])
        tree.place_transcript("claude", "normal")
    box.run("snapshot")
    cost = min(measure(box, [CONTINUITY, "snapshot"]) for _ in range(rounds))
    yield "idle `snapshot`, 50 work trees", cost, 100


def transcripts(place, scale, rounds):
    box = Sandbox.repository(place / f"transcript{scale}")
    box.run("init")
    path, number = write_transcript(box, 10_000_000 * scale)
    first, appended = [], []
    for _ in range(rounds):
        shutil.rmtree(box.root / "conductor/.cache")
        first.append(measure(box, [CONTINUITY, "load"]))
        row = {"type": "user", "uuid": f"u{number}", "parentUuid": f"u{number - 1}"}
        with path.open("a") as file:
            file.write(json.dumps(row | {"message": {"content": f"Step {number}"}}) + "\n")
        appended.append(measure(box, [CONTINUITY, "load"]))
        assert f"Step {number}" in box.out("load")
        number += 1
    yield "`load`, 100 MB transcript", min(first), 70
    yield "the same, after an append", min(appended), 25


def write_sessions(box, count):
    """Each has 25 calls. One in ten has a branch, and one in three dies with a test failing."""
    for number in range(count):
        story = Story(box, 400 - number).user(f"Task {number}. " + "Mind the details. " * 20)
        if number % 10 == 0:
            story.git("switch", "-c", f"branch{number}", "main")
        for step in range(5):
            story.run(f"grep -rn word{step} src").call("Read", file_path="app.py").result("print")
            story.edit(f"src/part{number % 40}/file{number}_{step}.py").run(f"cat notes{step}")
            story.run(f"pytest tests/test_{number}.py", "3 passed").reply("It went well. " * 20)
        if number % 3 == 0:
            story.run(f"pytest tests/test_{number}.py", "FAILED test_it\n1 failed", 1)
            story.call("Bash", command="make migrate").kill()
        else:
            story.commit("src").reply("Done.").kill()
        if number % 30 == 29:  # as cron would
            box.snapshot(ago(minutes=399 - number))


def sessions(place, scale, rounds):
    box = Sandbox.repository(place / f"sessions{scale}")
    box.run("init")
    write_sessions(box, 30 * scale)
    box.run("snapshot")
    start = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(box.root)}
    jobs = [(f"`{name}`", [CONTINUITY, name], None) for name in ("snapshot", "load")]
    jobs += [("`tasks`", [CONTINUITY, "tasks"], 25)]
    jobs += [("session-start hook", [BIN / "continuity-hook", "claude"], 25)]
    for name, command, target in jobs:
        payloads = (json.dumps(start | {"session_id": f"new{n}"}) for n in range(rounds))
        cost = min(measure(box, command, payload) for payload in payloads)
        yield f"{name}, 300 sessions", cost, target


def board(place, scale, rounds):
    own_list = {"XDG_STATE_HOME": str(place / f"state{scale}")}
    with patch.dict(os.environ, own_list):
        boxes = [Sandbox.repository(place / f"board{scale}-{n}") for n in range(2 * scale)]
        for n in range(3 * scale):
            boxes.append(boxes[n // 2].work_tree(place / f"board{scale}-tree{n}", f"b{n}"))
        for box in boxes:
            box.save(next=["Ship"])
            Story(box).user("Ship it").edit("new.py").reply("Done.")
            box.snapshot()
        cost = min(measure(boxes[0], [CONTINUITY, "board"]) for _ in range(rounds))
    yield "`board`, 20 projects and 50 work trees", cost, 120


PARTS = [work_trees, transcripts, sessions, board, notes]


def run(place, rounds=5):
    baseline = Sandbox(place)
    unit, misses = min(measure(baseline, PYTHON).seconds for _ in range(5 * rounds)), []
    print(f"`python -c pass` takes {unit * 1000:.1f} ms\n")
    print(f"| Job | A tenth of the size | Full size | Target | Growth | Peak MB |\n|{'---|' * 6}")
    for part in PARTS:
        sides = [list(part(place, scale, rounds)) for scale in (1, 10)]
        for (name, small, target), (_, large, _) in zip(*sides, strict=True):
            growth = large.seconds / small.seconds
            cells = f"{small.seconds / unit:.0f} | {large.seconds / unit:.0f} | {target or ''}"
            print(f"| {name} | {cells} | {growth:.1f} | {large.megabytes:.0f} |", flush=True)
            misses += [f"{name}: growth"] * (growth > MOST_GROWTH)
            misses += [f"{name}: memory"] * (large.megabytes > MOST_MEGABYTES)
            misses += [f"{name}: time"] * bool(target and large.seconds / unit > target)
    return misses
