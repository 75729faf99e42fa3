"""What cannot be read is reported, and never passes for an empty record."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from sandbox import (
    BIN,
    PROGRAMS,
    SAMPLES,
    Sandbox,
    ago,
    call,
    make_database,
    name_of,
    result,
    section,
)

from handoff_tools.clients.claude import reader

ALARM = "may be missing here"
DATABASE = ".local/share/opencode/opencode.db"
WHO = {
    "claude": "Claude Code 2.1.358",
    "codex": "Codex 0.177.3",
    "gemini": "Gemini CLI 0.72.0",  # its transcripts have no version, so its program is asked
    "opencode": "opencode 1.19.5",
    "opencode2": "opencode 2.2.5",
    "copilot": "Copilot CLI 1.0.102",
}
CHANGES = {
    "claude": ["message", "type", "content", "cwd", "=user|assistant"],
    "codex": ["payload", "type", "cwd", "=response_item|event_msg"],
    "gemini": ["type", "content"],
    "opencode": ["role", "type", "=text|tool"],
    "opencode2": ["content", "state", "=tool"],
    "copilot": ["data", "type", "cwd", r"=(?:user|assistant|tool)\.\w+"],
}


def changed(change):
    """What renames a key or, after `=`, some kinds of rows."""
    if change.startswith("="):
        return lambda text: re.sub(f'"type":"({change[1:]})"', r'"type":"new-\1"', text)
    return lambda text: re.sub(f'"({change})":', r'"new_\1":', text)


def install_program(box, home, name, version):
    box.write(home / "bin" / name, f"#!/bin/sh\necho {version}\n").chmod(0o755)


def alarms_in_status(box):
    checks = box.json("status", code=None)["checks"]
    return [each["message"] for each in checks if each["level"] == "problem"]


@pytest.mark.parametrize(("client", "change"), [(c, each) for c in CHANGES for each in CHANGES[c]])
def test_a_changed_format_is_told_with_the_clients_version(box, home, client, change):
    install_program(box, home, "gemini", "0.72.0")
    box.place_transcript(client, "compacted", changed(change))
    briefing = box.briefing()
    assert f"{WHO[client]}: continuity understands almost nothing" in briefing
    assert "Nothing is recorded" not in briefing


def test_the_alarm_reaches_status_the_list_the_model_and_the_person(box):
    box.run("init")
    box.place_transcript("claude", "killed", changed("message"))
    for _ in "read", "cached":
        (alarm,) = alarms_in_status(box)
        assert alarm.startswith(WHO["claude"])
        assert WHO["claude"] in box.run("tasks").stderr
        assert WHO["claude"] in box.out("board")
        (reply,) = box.hook_lines("codex", {"hook_event_name": "SessionStart"})
        assert alarm in reply["hookSpecificOutput"]["additionalContext"]
        assert f"Trouble: {WHO['claude']}" in reply["systemMessage"]


@pytest.mark.parametrize("client", PROGRAMS)
def test_no_sample_raises_it_wherever_it_is_cut(box, home, client):
    for scenario in sorted(path.name for path in (SAMPLES / client).iterdir()):
        (home / DATABASE).unlink(missing_ok=True)
        path = box.place_transcript(client, scenario)
        assert ALARM not in box.briefing()
        lines = [] if name_of(client) == "opencode" else path.read_text().splitlines(keepends=True)
        for length in range(0, min(len(lines), 30), 3):
            path.write_text("".join(lines[:length]))
            assert ALARM not in box.briefing(), (scenario, length)


def test_rows_of_new_kinds_beside_those_that_we_know_raise_none(box):
    new = '{"type":"telemetry"}\n' * 2
    box.place_transcript("claude", "killed", lambda text: text.replace("\n", f"\n{new}", 5))
    assert ALARM not in box.briefing()


def test_a_session_that_goes_on_in_a_new_format_raises_it(box):
    turns = [turn for n in range(60) for turn in (call(f"c{n}"), result(f"c{n}"))]
    path = box.place_session([("user", "Add refunds"), *turns])
    assert ALARM not in box.briefing()
    with path.open("a") as file:
        file.write(changed("message")(box.claude_rows(turns[:12])))
    assert ALARM in box.briefing()
    assert "Add refunds" in section(box.briefing(), "Next action")


def test_prompts_alone_are_almost_nothing(box):
    turns = [("user", "Go on"), ("model", "Done.")] * 20
    box.place_session(turns)
    assert ALARM in box.briefing()


def test_a_file_that_is_no_longer_json_raises_it(box):
    box.place_transcript("claude", "killed").write_bytes(b"\x28\xb5\x2f\xfd\n" * 50)
    assert "Claude Code (version unknown): continuity understands" in box.briefing()


@pytest.mark.parametrize(
    ("client", "change"),
    [("codex", "payload"), ("codex", "=response_item|event_msg"), ("gemini", "projectHash|type")],
)
@pytest.mark.parametrize("reason", ["old", "off", "another project's"])
def test_some_transcripts_are_none_of_our_business(box, place, client, change, reason):
    box.run("init")
    owner = Sandbox.repository(place / "other") if reason == "another project's" else box
    path = owner.place_transcript(client, "normal", changed(change))
    if reason == "old":
        os.utime(path, (ago(days=8).timestamp(),) * 2)
    elif reason == "off":
        box.hook(client, box.payloads(client, "normal")[0], env={"CONTINUITY_OFF": "1"})
    assert ALARM not in box.briefing()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("ALTER TABLE session_v2 RENAME directory TO folder", "no such column"),
        ("ALTER TABLE session_message RENAME data TO body", "no such column"),
        ("ALTER TABLE session_v2 RENAME TO threads", "tables that continuity does not know"),
        ("CREATE TABLE session_v3 (id)", "tables that continuity does not know"),
        ("DELETE FROM session_message", "not where continuity looks"),
        ("UPDATE session_v2 SET directory = 'file://' || directory", "names folders in a way"),
        ("BEGIN EXCLUSIVE", "locked"),
        ("", "not a database"),
    ],
)
def test_a_store_that_cannot_be_read_is_told_and_stops_nothing(box, home, script, cause):
    box.run("init")
    install_program(box, home, "opencode", "opencode v2.2.5")
    box.place_transcript("claude", "killed")
    path = box.place_transcript("opencode2", "normal")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(script) if script else path.write_bytes(b"x" * 5000)
        (alarm,) = alarms_in_status(box)
        assert alarm.startswith("opencode 2.2.5: ")
        assert cause in alarm
        briefing = box.hook("opencode", {"hook_event_name": "SessionStart"})
        assert "sleep 60" in briefing
        assert alarm in briefing
        assert box.snapshot().written


def test_a_folder_that_cannot_be_listed_is_told(box, home):
    box.write(home / ".codex/sessions", "a file")
    assert "Codex (version unknown): its store of sessions cannot be read" in box.briefing()


def test_a_projects_folder_that_is_closed_to_us_is_told(box):
    folder = box.place_transcript("claude", "killed").parent
    folder.chmod(0)
    as_user = ["unshare", "--user"] if os.geteuid() == 0 else []  # root may read anything
    try:
        if as_user and box.shell(*as_user, "true", code=None).returncode:
            pytest.skip("needs a user other than root")
        assert "Permission denied" in box.shell(*as_user, BIN / "continuity", "load").stdout
    finally:
        folder.chmod(0o700)


def test_an_empty_a_disused_or_a_plugins_database_raises_none(box, home):
    box.write(home / DATABASE, "")
    make_database((home / DATABASE).with_name("opencode-memory.db"), "CREATE TABLE session (a)")
    old = box.write((home / DATABASE).with_name("opencode-dev.db"), "x" * 5000)
    os.utime(old, (ago(days=31).timestamp(),) * 2)
    assert "Nothing is recorded" in box.briefing()


def test_recover_says_that_a_session_is_compressed(box):
    path = box.place_transcript("codex", "killed")
    id = json.loads(path.read_text().partition("\n")[0])["payload"]["id"]
    path.rename(f"{path}.zst")
    assert "Codex has compressed it" in box.refusal("recover", id)
    assert "zstd -d" in box.refusal("recover", f"{path}.zst")
    assert ALARM not in box.briefing()


def test_neither_snapshot_nor_recover_takes_it_for_a_healthy_session(box):
    box.run("init")
    path = box.place_transcript("claude", "normal", changed("message"))
    for _ in "first", "again":
        assert "Not all of Claude Code's sessions could be read" in box.run("snapshot").stderr
    assert len(box.handoffs()) == 1
    assert "unknown-format" in box.out("recover", path, code=3)


def test_a_session_is_archived_again_once_it_is_understood(box, monkeypatch):
    box.run("init")
    box.place_transcript("claude", "normal")
    with monkeypatch.context() as older_release:
        older_release.setattr(reader, "_assistant", lambda *_: [][0])
        assert "test_greet" not in box.snapshot().written[0].read_text()
    shutil.rmtree(box.root / "conductor/.cache")
    assert "test_greet still fails" in box.snapshot().written[0].read_text()
