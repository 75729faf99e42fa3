"""What kept work adds, in a repository of 50,000 files."""

import json

from sandbox import BIN, Sandbox

from bench.measure import PYTHON, measure


def run(place, rounds=5):
    box = Sandbox.repository(place / "large")
    for number in range(50_000):
        box.write(f"src/{number // 100}/{number}.py", f"{number}\n")
    box.shell("sh", "-c", "git add -A && git -c gc.auto=0 commit -qm large")
    box.run("init", "--share", "none")

    def fastest(*command, stdin=""):
        times = []
        for round in range(rounds):
            for number in range(20):
                box.write(f"src/{number}/{number * 100}.py", f"{command} {round}\n")
            times.append(measure(box, command, stdin).seconds)
        return min(times)

    status, without = fastest("git", "status"), fastest(BIN / "continuity", "snapshot")
    box.run("init", "--keep-work")
    added = (fastest(BIN / "continuity", "snapshot") - without) / status
    call = {"hook_event_name": "PreToolUse", "tool_input": {"command": "git diff && pytest"}}
    hook = fastest(BIN / "continuity-hook", "claude", stdin=json.dumps(call)) / fastest(*PYTHON)
    print(f"Keeping 20 changed files adds {added:.1f} times `git status` (target 3).")
    print(f"The hook before a harmless command costs {hook:.1f} times `python -c pass` (target 3).")
    return ["kept work"] * (added > 3) + ["the hook before a command"] * (hook > 3)
