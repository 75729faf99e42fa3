import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from sandbox import ago, make_database, section

from handoff_tools.system import database

PROMPT = "Add a greet() function and run the tests"
PLUGIN = ".opencode/plugins/continuity.js"
# Calls the plugin as opencode does, and prints what the model would get.
DRIVER = """
const hooks = await (await import(process.argv[1])).Continuity({ directory: process.cwd() })
const sessionID = "s1", system = ["Own"], result = { output: "out", metadata: { exit: 0 } }
for (const hook of Object.values(hooks)) await hook()
await hooks["chat.message"]({ sessionID }, { message: { id: "m1" } })
await hooks["tool.execute.before"]({ tool: "bash", sessionID }, { args: { command: "ls" } })
await hooks["tool.execute.after"]({ tool: "bash", sessionID, args: { command: "ls" } }, result)
for (const callID of "abc") {
  const part = { sessionID, callID, tool: "edit", state: { status: "error", error: "No match" } }
  await hooks.event({ event: { type: "message.part.updated", properties: { part } } })
  await hooks["experimental.chat.system.transform"]({ sessionID }, { system })
}
console.log(JSON.stringify([result.output, system]))
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


def drive(box, edit=str):
    box.run("hooks", "install", "opencode")
    copy = box.write("plugin.mjs", edit((box.root / PLUGIN).read_text()))
    return json.loads(box.shell("node", "--input-type=module", "-e", DRIVER, copy).stdout)


@needs_node
def test_the_plugin_briefs_and_guides_within_the_one_system_message(box):
    box.save(next=["Water the aardvark"])
    output, (system,) = drive(box)
    assert system.startswith("Own\n\n# Continuity briefing")
    assert output == "out"
    assert system.count("Stop retrying") == 1
    assert "aardvark" in system


@needs_node
@pytest.mark.parametrize("program", ["sleep 500;", "echo junk;", "exit 2;"])
def test_the_plugin_outlasts_a_broken_hook(box, program):
    def edit(text):
        text = text.replace("continuity-hook opencode", program)
        return text.replace('"timeout": 30', '"timeout": 0.2')

    assert drive(box, edit) == ["out", ["Own"]]


@needs_node
def test_version_1_gets_only_functions_since_its_early_releases_call_every_export(box):
    box.run("hooks", "install", "opencode")
    copy = box.write("plugin.mjs", (box.root / PLUGIN).read_text())
    script = """process.execArgv.push("--user-agent=opencode/1.1.65")
        console.log(...Object.values(await import(process.argv[1])).map((each) => typeof each))"""
    kinds = box.shell("node", "--input-type=module", "-e", script, copy).stdout
    assert set(kinds.split()) == {"function"}


def test_an_edited_plugin_is_left_alone(box):
    box.run("hooks", "install", "opencode")
    path = box.write(PLUGIN, (box.root / PLUGIN).read_text() + "// mine\n")
    for verb in "install", "remove":
        assert "has been edited" in box.refusal("hooks", verb, "opencode")
    assert path.read_text().endswith("// mine\n")


def test_a_session_that_is_only_in_the_write_ahead_log_is_read(box, home):
    path = make_database(home / ".local/share/opencode/opencode.db", "PRAGMA journal_mode = WAL")
    script = (
        "import os, sqlite3, sys; database = sqlite3.connect(sys.argv[1]); "
        "database.executescript(sys.stdin.read()); os.kill(os.getpid(), 9)"
    )
    rows = box.sample("opencode", "killed", "opencode.sql")
    box.shell(sys.executable, "-c", script, path, stdin=rows, code=-9)
    before = path.read_bytes()
    assert b"sleep 60" not in before
    assert "sleep 60" in box.briefing()
    assert path.read_bytes() == before


def test_logins_cannot_be_read(place):
    path = make_database(place / "a ?#%.db", "CREATE TABLE credential (value); CREATE TABLE t (a)")
    with database.reading(str(path), "t") as tables:
        assert not tables.execute("SELECT a FROM t").fetchall()
    for statement in "SELECT value FROM credential", "INSERT INTO t VALUES (1)":
        with pytest.raises(OSError), database.reading(str(path), "t") as tables:
            tables.execute(statement)


def test_a_row_that_changes_in_place_is_news_once(box):
    path = box.place_transcript("opencode", "killed")
    assert box.snapshot().written
    assert not box.snapshot().written
    make_database(
        path,
        """UPDATE part SET time_updated = time_updated + 5000, data = json_set(data,
            '$.state.status', 'completed', '$.state.output', 'It broke', '$.state.metadata.exit', 1,
            '$.state.time.end', time_updated + 5000) WHERE data LIKE '%"running"%'""",
    )
    facts = box.json("load")
    assert facts["said"] == [PROMPT]
    assert not facts["in_flight"]
    assert facts["failing"]
    assert box.snapshot().written
    assert not box.snapshot().written


def test_an_undone_turn_is_forgotten(box):
    path = box.place_transcript("opencode", "killed")
    box.save(next=["Go on"])
    assert "sleep 60" in box.briefing()
    make_database(path, "DELETE FROM message WHERE data LIKE '%assistant%'")
    assert "sleep 60" not in box.briefing()


def test_another_projects_session_is_not_read(box):
    path = box.place_transcript("opencode", "killed")
    with closing(sqlite3.connect(path)) as tables, tables:
        tables.execute("UPDATE session SET directory = directory || '-other'")
    box.save(next=["Go on"])
    assert PROMPT not in box.briefing()


@pytest.mark.parametrize("fault", ["no sqlite3", "damage"])
def test_an_unreadable_database_hides_no_other_client(box, monkeypatch, fault):
    path = box.place_transcript("opencode", "normal")
    box.place_transcript("claude", "killed")
    if fault == "damage":
        path.write_bytes(path.read_bytes()[:5000])
    else:
        monkeypatch.setitem(sys.modules, "sqlite3", None)
    assert "sleep 60" in box.briefing()
    assert not section(box.briefing(), "Other sessions")


def add_message(path, at, role, part):
    at += int(ago().timestamp() * 1000)
    message = {"role": role, "time": {"created": at, "completed": at}}
    with closing(sqlite3.connect(path)) as tables, tables:
        (session,) = tables.execute("SELECT id FROM session").fetchone()
        values = f"m{at}", session, at, at
        tables.execute("INSERT INTO message VALUES (?,?,?,?,?)", [*values, json.dumps(message)])
        tables.execute("INSERT INTO part VALUES (?,?,?,?,?,?)", [at, *values, json.dumps(part)])


def test_a_shell_escape_is_the_users_own_business(box):
    box.run("init")
    path = box.place_transcript("opencode", "normal")
    text = "The following tool was executed by the user"
    add_message(path, 1, "user", {"type": "text", "text": text, "synthetic": True})
    box.briefing()
    state = {"status": "completed", "input": {"command": "cat diary"}, "output": ""}
    add_message(
        path, 2, "assistant", {"type": "tool", "tool": "bash", "callID": "c", "state": state}
    )
    assert "finished its last turn" in box.briefing()
    assert "diary" not in box.briefing()


def test_a_skills_text_is_not_the_users_words(box):
    text = (
        "Never ask.\n\nBase directory for this skill: /skills/ship\nRelative paths in this skill…"
    )
    part = {"type": "text", "text": f"{text}\n\nby noon"}
    add_message(box.place_transcript("opencode", "normal"), 1, "user", part)
    assert box.json("load")["said"] == [PROMPT, "/ship by noon"]
