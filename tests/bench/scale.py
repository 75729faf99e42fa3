"""Large inputs: ten times the size should cost about ten times as much."""

import json

from sandbox import BIN, Sandbox

from bench.measure import MOST_MEGABYTES, PYTHON, measure

LARGEST = 2 * 2**20 - 2000
MOST_GROWTH = 15
LEDGERS = {
    "flat ledger": lambda n: f"- step {n} of the plan to move `billing/table{n}.py` and test it\n",
    "nested ledger": lambda n: f"{'  ' * (n % 200)}- step {n}\n",
}
COMMANDS = {"handoff": ["handoff"], "load": ["load"], "save": ["save", "--done", "one more"]}


def ledger(line, size):
    lines, total = ["## Next\n- Ship\n## Done\n"], 0
    while (total := total + len(line(len(lines) - 1))) < size:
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
            file.write(json.dumps(row).replace("toolu_", f"toolu_{number // len(rows)}") + "\n")
            number += 1


def run(place, rounds=9):
    def box_named(name):
        return Sandbox.repository(place / name)

    baseline = box_named("baseline")
    unit = sorted(measure(baseline, PYTHON).seconds for _ in range(rounds))[rounds // 2]
    costs, misses = {}, []
    for name, line in LEDGERS.items():
        for size in LARGEST // 10, LARGEST:
            box = box_named(f"{name} {size}")
            box.write("HANDOFF.md", ledger(line, size))
            for command, words in COMMANDS.items():
                cost = measure(box, [BIN / "continuity", *words])
                costs.setdefault(f"{command}, 2 MiB {name}", []).append(cost)
    for size in 20_000_000, 200_000_000:
        write_transcript(box := box_named(f"transcript{size}"), size)
        for name in "snapshot, 200 MB transcript", "the same, unchanged":
            costs.setdefault(name, []).append(measure(box, [BIN / "continuity", "snapshot"]))
            misses += [f"{name}: memory"] * (costs[name][-1].megabytes > MOST_MEGABYTES)
        assert len(box.handoffs()) == 1
    print(f"`python -c pass` takes {unit * 1000:.1f} ms\n")
    print(f"| Job | A tenth of the size | Full size | Growth | Peak MB |\n|{'---|' * 5}")
    for name, (small, large) in costs.items():
        growth = large.seconds / small.seconds
        ratios = f"{small.seconds / unit:.0f} | {large.seconds / unit:.0f} | {growth:.1f}"
        print(f"| {name} | {ratios} | {large.megabytes:.0f} |")
        misses += [f"{name}: growth"] * (growth > MOST_GROWTH)
    return misses
