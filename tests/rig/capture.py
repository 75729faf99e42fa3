"""Play standard sessions, check the basics of each contract and save scrubbed samples.

Usage: capture.py CLIENTS_DIR OUT_DIR [claude] [codex] [gemini]
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from drive import KILL_MID_TOOL, SLOW_COMMAND, Rig, Run, Step, read_jsonl
from fake_model import Json, Turn
from scrub import scrub

Call = tuple[str, Json | str]
PROMPT = "Add a greet() function and run the tests"
TODOS = ["Write greet()", "Make the tests pass"]
STATUSES = dict(zip(TODOS, ["completed", "in_progress"], strict=True))
FAILING = "echo '1 failed: test_greet' >&2; exit 3"
SUMMARY = "greet() is written; test_greet still fails."
LONG_ANSWER = " ".join(f"step{n}" for n in range(300))  # Gemini only compresses if that saves space
OUTLINE = "## Objective\n- FAKE SUMMARY"  # opencode 2 takes a summary only in its own template
READY = {
    "claude": "accept edits on",
    "codex": "? for shortcuts",
    "gemini": "Type your message",
    "opencode": "Ask anything",
    "opencode2": "Ask anything",
}


def script(tool: str, args: Json | str) -> Call:
    """Current Codex models reach every tool through a JavaScript `exec` call."""
    return "exec", f"text(await tools.{tool}({json.dumps(args)}))"


def shell(client: str, command: str) -> list[Call]:
    if client == "codex":
        return [script("exec_command", {"cmd": command})]
    if client == "opencode2":
        return [("shell", {"command": command})]
    if client in ("opencode", "copilot"):
        return [("bash", {"command": command, "description": "Run the tests"})]
    return [("Bash" if client == "claude" else "run_shell_command", {"command": command})]


def start(rig: Rig, client: str, prompt: str | None, turns: list[Turn], **options: Any) -> Run:
    run: Run = getattr(rig, client)(prompt, turns, **options)
    assert not run.problem, f"{run.problem}\n{run.output[-2000:]}"
    return run


def say(text: str, answer: str) -> list[Step]:
    return [("type", text), ("expect", answer), ("sleep", 2)]


def normal(rig: Rig, client: str) -> None:
    """A todo list, a new file, an edit, a failing command and a subagent."""
    file, old, new = str(rig.project / "greet.py"), "def greet(): pass", "def greet(): return 'hi'"
    calls: list[list[Call]]
    options: Json = {}
    if client == "claude":
        options["env"] = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
        calls = [
            [("ToolSearch", {"query": "select:TaskCreate,TaskUpdate"})],
            [("TaskCreate", {"subject": todo, "description": todo}) for todo in TODOS],
            [("Write", {"file_path": file, "content": f"{old}\n"})],
            [("Edit", {"file_path": file, "old_string": old, "new_string": new})],
            [
                ("TaskUpdate", {"taskId": "1", "status": "completed"}),
                ("TaskUpdate", {"taskId": "2", "status": "in_progress"}),
            ],
        ]
        delegate = [
            Turn(
                calls=[
                    (
                        "Agent",
                        {
                            "description": "Review",
                            "prompt": "Review greet.py",
                            "run_in_background": False,
                        },
                    )
                ]
            ),
            Turn("Looks fine."),
        ]
    elif client == "codex":
        options["args"] = ["-c", "tools.update_plan.enabled=true"]
        patches = f"Add File: greet.py\n+{old}", f"Update File: greet.py\n@@\n-{old}\n+{new}"
        plan = [{"step": t, "status": s} for t, s in STATUSES.items()]
        calls = [
            [script("apply_patch", f"*** Begin Patch\n*** {patch}\n*** End Patch")]
            for patch in patches
        ] + [[script("update_plan", {"plan": plan})]]
        task = {"task_name": "review", "message": "Review greet.py", "fork_turns": "none"}
        delegate = [
            Turn(calls=[("collaboration.spawn_agent", task)]),
            Turn(calls=[("collaboration.wait_agent", {})], when=PROMPT),
            Turn("Looks fine.", when="Review greet.py", delay=1),
        ]
    else:
        todos = [{"description": t, "status": s} for t, s in STATUSES.items()]
        calls = [
            [("write_file", {"file_path": "greet.py", "content": f"{old}\n"})],
            [
                (
                    "replace",
                    {
                        "file_path": "greet.py",
                        "instruction": "Return a greeting",
                        "old_string": old,
                        "new_string": new,
                    },
                )
            ],
            [("write_todos", {"todos": todos})],
        ]
        delegate = [
            Turn(
                calls=[("invoke_agent", {"agent_name": "generalist", "prompt": "Review greet.py"})]
            ),
            Turn(calls=[("complete_task", {"result": {"response": "Looks fine."}})]),
        ]
    turns = [
        Turn("I will write it first.", calls[0], thinking="One small function is enough."),
        *(Turn(calls=group) for group in calls[1:]),
        Turn(calls=shell(client, FAILING)),
        *delegate,
        Turn(SUMMARY),
    ]
    run = start(rig, client, PROMPT, turns, **options)
    assert run.model_saw("BRIEFING for startup")
    assert SUMMARY in run.output
    assert Path(file).read_text() == f"{new}\n"


def compacted(rig: Rig, client: str) -> None:
    """Automatic compaction in the middle of a turn."""
    if client == "gemini":  # it only cuts the history at a user prompt, so it needs two
        start(
            rig,
            client,
            None,
            [Turn(f"{LONG_ANSWER} Planned.")],
            steps=[
                ("expect", READY[client]),
                ("sleep", 3),
                *say(PROMPT, "Planned."),
                ("type", "/quit"),
            ],
        )
        turn = Turn(calls=shell(client, FAILING), input_tokens=900_000)
        assert start(rig, client, "Go ahead", [turn], resume="last").model_saw("FAKE SUMMARY")
        return
    turns = [
        Turn(calls=shell(client, "echo one")),
        Turn(calls=shell(client, "echo two")),
        Turn(calls=shell(client, FAILING), input_tokens=990_000),
        Turn(f"<summary>{SUMMARY}</summary>"),
        Turn("Carrying on after the compaction."),
    ]
    run = start(rig, client, PROMPT, turns)
    assert run.model_saw("BRIEFING for compact")
    assert not run.model_saw("BRIEFING for startup")


def killed(rig: Rig, client: str) -> None:
    """kill -9 while a shell command runs."""
    turn = Turn("Running the slow tests.", shell(client, SLOW_COMMAND), "This may take a while.")
    run = start(rig, client, PROMPT, [turn], steps=KILL_MID_TOOL)
    assert run.returncode == -9
    assert "SessionEnd" not in json.dumps(run.hooks)


def killed_resumed(rig: Rig, client: str) -> None:
    """The same, then the client's own resume."""
    killed(rig, client)
    run = start(rig, client, "Carry on", [Turn("Checking what ran.")], resume="last")
    assert run.model_saw("BRIEFING for resume")
    assert run.model_saw("Running the slow tests.")


def api_error(rig: Rig, client: str) -> None:
    """The API rejects every request after the first tool call."""
    errors = [Turn("The request was rejected.", status=400)] * 20
    run = start(rig, client, PROMPT, [Turn(calls=shell(client, "echo one")), *errors])
    assert run.returncode == 1


def interactive(rig: Rig, client: str) -> None:
    """The terminal UI: Esc during a tool call, manual compaction, an API error, quit."""
    turns = [Turn("Request rejected.", status=400, when="One more thing")] * 20
    turns += [
        Turn(f"{LONG_ANSWER} Planned."),
        Turn("Written."),
        Turn(calls=shell(client, SLOW_COMMAND)),
    ]
    turns += [] if client == "gemini" else [Turn(f"<summary>{SUMMARY}</summary>")]
    steps = [
        ("expect", READY[client]),
        ("sleep", 3),
        *say(PROMPT, "Planned."),
        *say("Go ahead", "Written."),
        ("type", "Run the slow tests"),
        ("file", "tool-started"),
        ("sleep", 1),
        ("keys", "\x1b"),
        ("sleep", 3),
        ("type", "/compress" if client == "gemini" else "/compact"),
        ("sleep", 4),
        *say("Carry on", "Done."),
        *say("One more thing", "Request rejected."),
        ("type", "/exit" if client == "claude" else "/quit"),
    ]
    run = start(rig, client, None, turns, steps=steps, timeout=90)
    assert run.model_saw("BRIEFING for compact") == (client != "gemini")


SCENARIOS: list[Callable[[Rig, str], None]] = [
    normal,
    compacted,
    killed,
    killed_resumed,
    api_error,
    interactive,
]


def save(rig: Rig, client: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    hooks = [entry["payload"] for entry in read_jsonl(rig.state / "hooks.jsonl")]
    files = {"hooks.jsonl": hooks}
    for path in rig.transcripts(client):
        main = str(path) == hooks[0]["transcript_path"]
        files["transcript.jsonl" if main else "subagent.jsonl"] = read_jsonl(path)
    for name, records in files.items():
        (folder / name).write_text("".join(scrub(rig, r) for r in records), encoding="utf-8")


def main(clients: str, out: str, *names: str) -> None:
    briefing = {"hookEventName": "SessionStart", "additionalContext": "BRIEFING for {source}"}
    for client in names or READY:
        for scenario in SCENARIOS:
            with tempfile.TemporaryDirectory() as folder:
                rig = Rig(Path(clients), Path(folder, "project"), Path(folder, "state"))
                subprocess.run(["git", "init", "-q", "-b", "main", rig.project], check=True)
                rig.probe(client, {"SessionStart": {"stdout": {"hookSpecificOutput": briefing}}})
                scenario(rig, client)
                save(rig, client, Path(out, client, scenario.__name__.replace("_", "-")))
            print("ok", client, scenario.__name__, flush=True)


if __name__ == "__main__":
    sys.exit(__doc__) if len(sys.argv) < 3 else main(*sys.argv[1:])
