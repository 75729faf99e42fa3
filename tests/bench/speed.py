"""Each job as a multiple of `python -c pass`, in archives of two sizes and in a past release."""

import json
import os
import platform
import shutil
from collections import defaultdict
from datetime import timedelta
from random import Random

from sandbox import BIN, RELEASE, Sandbox, ago, released_programs

from bench.measure import MOST_MEGABYTES, PYTHON, measure
from handoff_tools.handoffs.header import minute_of, read_header
from handoff_tools.handoffs.writing import Content, render
from handoff_tools.ledger.reader import read

SMALL, LARGE = 1_440, 14_400
HOOK_TARGETS = {"healthy hook": 2.5, "session-start hook": 15}
OTHER_JOBS = "idle snapshot", "handoff", "search", "index rebuild", "cleanup"
MOST_OF_RELEASE = 1.2  # times what the other jobs take in `RELEASE`
FLAT = *HOOK_TARGETS, "idle snapshot", "handoff"
MOST_GROWTH = 1.5


def project_with(root, size):
    """A handoff of 2 kB for every half hour, each on the branch and in the ref."""
    box, random = Sandbox.repository(root), Random(size)
    words = ["".join(random.choices("etaoinshrdlu", k=random.randint(3, 9))) for _ in range(5000)]

    def item():
        return " ".join(random.choices(words, k=9))

    start = ago(minutes=30 * size + 15)
    box.save(start, goal="Move billing to the new schema", next=["Edit `app.py`"], blocked=["key"])
    first = box.snapshot(start).written[0]
    header, done = read_header(first.name, first.read_text()), [item() for _ in range(20)]
    for number in range(1, size):
        done = [*done[1:], item() + " zebra" * (number % 500 == 0)]
        text = "## Next\n- Edit `app.py`\n## Done\n" + "".join(f"- {line}\n" for line in done)
        date = start + timedelta(minutes=30 * number)
        facts = {"date": date, "ledger_active": date, "ledger_stamp": date}
        facts |= {"sequence": number + 1, "ledger": f"{random.getrandbits(48):012x}"}
        facts["session_id"] = f"session-{number // 8}"
        handoff = render(header._replace(**facts), Content(read(text)))
        box.write(box.archive / f"{minute_of(date)}-scheduled.md", handoff)
    box.git("add", "-f", "conductor/sessions/archive")
    box.git("commit", "-qm", "continuity: add handoffs")
    box.save(done=done)
    box.run("snapshot")
    box.git("gc", "-q")
    box.place_transcript("claude", "normal")
    box.run("snapshot")
    box.run("schedule", "install")
    box.run("artifact-index")
    assert len(box.in_ref()) == len(box.handoffs()) >= size
    return box


def as_released(box, place, programs):
    """A copy of a project, in which the release has made its own caches."""
    copy = Sandbox(shutil.copytree(box.root, place))
    copy.git("status")  # a copy's index is out of date
    copy.place_transcript("claude", "normal")
    for command in ["continuity", "snapshot"], ["continuity", "handoff"], ["artifact-index"]:
        copy.shell(programs / command[0], *command[1:])
    return copy


def one_round(box, size, number, programs):
    """Each job's name and cost. A baseline runs before each."""
    payloads = box.payloads("claude", "normal")
    tool = next(each for each in payloads if each["hook_event_name"] == "PostToolUse")
    tool["tool_input"] = {"round": number}
    start = payloads[0] | {"session_id": "new"}
    hook, continuity = [programs / "continuity-hook", "claude"], programs / "continuity"

    def timed(name, where, command, stdin=""):
        os.sync()  # or a job's own fsync would wait for what the last one left unwritten
        return name, measure(where, PYTHON), measure(where, command, stdin)

    box.write("app.py", f"print({number} + 1)\n")
    yield timed("git add && git commit", box, ["sh", "-c", "git add app.py && git commit -qm edit"])
    yield timed("healthy hook", box, hook, json.dumps(tool))
    yield timed("session-start hook", box, hook, json.dumps(start))
    assert "new commit" in box.shell(*hook, stdin=json.dumps(start)).stdout
    yield timed("idle snapshot", box, [continuity, "snapshot", "--quiet", "--scheduled"])
    yield timed("handoff", box, [continuity, "handoff"])
    assert box.handoffs("manual")[-1].name in box.on_branch()
    yield timed("search", box, [continuity, "search", "zebra"])
    yield timed("grep -rl", box, ["grep", "-rl", "zebra", box.archive])
    if number % 7 == 0:  # these take seconds each
        yield timed("index rebuild", box, [programs / "artifact-index", "--rebuild"])
        days = size / 48 / 20  # 95% go
        for name, command in [
            ("cleanup", [programs / "artifact-cleanup", "--max-age", days]),
            ("find -delete", ["find", "conductor/sessions/archive", "-name", "*.md", "-delete"]),
        ]:
            copy = Sandbox(shutil.copytree(box.root, box.root.with_name("copy")))
            copy.git("status")  # a copy's index is out of date
            yield timed(name, copy, command)
            assert len(copy.handoffs()) < size / 10
            shutil.rmtree(copy.root)


def run(place, rounds=35):
    small, large = (project_with(place / f"project{size}", size) for size in (SMALL, LARGE))
    if not (released := released_programs(place / "release")):
        return [f"the comparison: this clone lacks the commit {RELEASE}"]
    columns = {
        "small": (small, SMALL, BIN),
        "large": (large, LARGE, BIN),
        "release": (as_released(large, place / "released", released), LARGE, released),
    }
    seconds, memory, baselines = defaultdict(list), defaultdict(float), []
    for number in range(rounds):
        for column, (box, size, programs) in columns.items():
            for name, baseline, cost in one_round(box, size, number, programs):
                baselines.append(baseline.seconds)
                seconds[name, column].append(cost.seconds)
                if programs is BIN:
                    memory[name] = max(memory[name], cost.megabytes)
    unit, misses = min(baselines), []
    typical = large.handoffs()[100].stat().st_size
    print(f"Python {platform.python_version()}, {large.git('--version')}")
    print(f"Handoffs of {typical:,} bytes; `python -c pass` takes {unit * 1000:.1f} ms\n")
    print(f"| Job | At {SMALL:,} | At {LARGE:,} | {RELEASE} | Target | Peak MB |\n|{'---|' * 6}")
    for name in dict.fromkeys([*HOOK_TARGETS, *OTHER_JOBS, *memory]):
        few, many, before = (min(seconds[name, column]) / unit for column in columns)
        target = MOST_OF_RELEASE * before if name in OTHER_JOBS else HOOK_TARGETS.get(name)
        cells = [f"{ratio:.1f}" if ratio else "" for ratio in (few, many, before, target)]
        print(f"| {name} | {' | '.join(cells)} | {memory[name]:.0f} |")
        if target and many > target:
            misses.append(f"{name}: time")
        if target and memory[name] > MOST_MEGABYTES:
            misses.append(f"{name}: memory")
        if name in FLAT and many > MOST_GROWTH * few:
            misses.append(f"{name}: growth")
    return misses
