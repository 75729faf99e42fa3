"""Like capture.py, for the clients that it does not cover.

Usage: capture_more.py CLIENTS_DIR OUT_DIR [opencode] [opencode2] [copilot]
"""

from __future__ import annotations

import json
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from capture import FAILING, OUTLINE, PROMPT, SUMMARY, TODOS, Call, shell, start
from drive import KILL_MID_TOOL, SLOW_COMMAND, Rig, read_jsonl
from fake_model import Json, Turn
from scrub import neutral, scrub

BRIEFING = "BRIEFING from the probe"
REPLIES: dict[str, Json] = {
    "opencode": {"experimental.chat.system.transform": {"stdout": BRIEFING}},
    "copilot": {"SessionStart": {"stdout": {"additionalContext": BRIEFING}}},
}
LAST_EVENT = {"opencode": "dispose", "copilot": "SessionEnd"}
TABLES = {  # others can hold logins
    "opencode": ["project", "session", "message", "part", "todo"],
    "opencode2": ["session_v2", "session_message", "session_inbox"],
}


def normal(rig: Rig, client: str) -> None:
    """A new file, an edit, a todo list where there is one, and a failing command."""
    file, old, new = str(rig.project / "greet.py"), "def greet(): pass", "def greet(): return 'hi'"
    todos = list(
        zip(TODOS, ["done" if client == "copilot" else "completed", "in_progress"], strict=True)
    )
    values = ", ".join(f"('{n}', '{text}', '{status}')" for n, (text, status) in enumerate(todos))
    calls: dict[str, list[Call]] = {
        "opencode": [
            ("write", {"filePath": file, "content": f"{old}\n"}),
            ("edit", {"filePath": file, "oldString": old, "newString": new}),
            (
                "todowrite",
                {
                    "todos": [
                        {"content": text, "status": status, "priority": "high"}
                        for text, status in todos
                    ]
                },
            ),
        ],
        "opencode2": [
            ("write", {"path": file, "content": f"{old}\n"}),
            ("edit", {"path": file, "oldString": old, "newString": new}),
        ],
        "copilot": [
            ("create", {"path": file, "file_text": f"{old}\n"}),
            ("edit", {"path": file, "old_str": old, "new_str": new}),
            (
                "sql",
                {
                    "description": "Plan",
                    "query": f"INSERT INTO todos (id, title, status) VALUES {values}",
                },
            ),
        ],
    }
    first, *rest = calls[client]
    turns = [
        Turn("I will write it first.", [first], thinking="One small function is enough."),
        *(Turn(calls=[call]) for call in rest),
        Turn(calls=shell(client, FAILING)),
        Turn(SUMMARY),
    ]
    run = start(rig, client, PROMPT, turns, timeout=120)
    assert run.model_saw(BRIEFING) == (client in REPLIES)
    assert SUMMARY in run.output
    assert Path(file).read_text() == f"{new}\n"


def compacted(rig: Rig, client: str) -> None:
    """Automatic compaction in the middle of a turn. Copilot does it in the background."""
    turns = [
        Turn(calls=shell(client, "echo one")),
        Turn(calls=shell(client, "echo two")),
        Turn(
            calls=shell(client, FAILING), input_tokens=140_000 if client == "copilot" else 195_000
        ),
        Turn(calls=shell(client, "sleep 4")),
        Turn("Carrying on after the compaction."),
    ]
    if client == "copilot":
        turns.insert(0, Turn("<overview>FAKE SUMMARY</overview>", when="<overview>"))
    elif client == "opencode2":
        turns.insert(0, Turn(OUTLINE, when="<template>"))
    run = start(rig, client, PROMPT, turns, timeout=120)
    assert run.model_saw("FAKE SUMMARY")
    assert run.model_saw(BRIEFING) == (client == "opencode")


def killed(rig: Rig, client: str) -> None:
    """kill -9 while a shell command runs."""
    turn = Turn("Running the slow tests.", shell(client, SLOW_COMMAND), "This may take a while.")
    run = start(rig, client, PROMPT, [turn], steps=KILL_MID_TOOL, timeout=120)
    assert run.returncode == -9
    assert client not in REPLIES or LAST_EVENT[client] not in json.dumps(run.hooks)


SCENARIOS: list[Callable[[Rig, str], None]] = [normal, compacted, killed]


def dump(database: Path, tables: list[str]) -> str:
    """The SQL that rebuilds these tables."""
    starts = tuple(
        text for name in tables for text in (f"CREATE TABLE `{name}`", f'INSERT INTO "{name}"')
    )
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return "".join(f"{line}\n" for line in connection.iterdump() if line.startswith(starts))


def save(rig: Rig, client: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    payloads = [entry["payload"] for entry in read_jsonl(rig.state / "hooks.jsonl")]
    files = {"hooks.jsonl": payloads} if payloads else {}
    [path] = rig.transcripts(client)
    if client in TABLES:
        script = neutral(rig, dump(path, TABLES[client]))
        (folder / "opencode.sql").write_text(script, encoding="utf-8")
    else:
        files["transcript.jsonl"] = read_jsonl(path)
    for name, records in files.items():
        (folder / name).write_text("".join(scrub(rig, r) for r in records), encoding="utf-8")


def main(clients: str, out: str, *names: str) -> None:
    for client in names or [*REPLIES, "opencode2"]:
        for scenario in SCENARIOS:
            with tempfile.TemporaryDirectory() as folder:
                rig = Rig(Path(clients), Path(folder, "project"), Path(folder, "state"))
                subprocess.run(["git", "init", "-q", "-b", "main", rig.project], check=True)
                if client in REPLIES:
                    rig.probe(client, REPLIES[client])
                scenario(rig, client)
                save(rig, client, Path(out, client, scenario.__name__))
            print("ok", client, scenario.__name__, flush=True)


if __name__ == "__main__":
    sys.exit(__doc__) if len(sys.argv) < 3 else main(*sys.argv[1:])
