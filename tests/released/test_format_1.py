"""What format 1 stored, and the JSON that its release printed, keep working."""

import gzip
import hashlib
import json
import shutil

import pytest
from sandbox import BIN, CLIENTS, ROOT, Sandbox, ago

STORED = ROOT / "tests/released/format-1"
REPORT = "project written ref_commit branch branch_commit notes warnings commit_failure error"
HIT = "name date trigger status session_id branch summary snippet similar pruned"


@pytest.fixture
def old(place, home):
    box = Sandbox(place / "project")
    mark = hashlib.sha256(bytes(box.root)).hexdigest()[:12]

    def here(text):
        text = text.replace("/home/user/.local/bin", str(BIN)).replace("158dac79320c", mark)
        return text.replace("/home/user/project", str(box.root)).replace("/home/user", str(home))

    box.git("init", "-q", "-b", "main")
    box.git("fast-import", "--quiet", stdin=(STORED / "history.txt").read_text())
    box.git("reset", "-q", "--hard")
    for path, text in json.loads((STORED / "files.json").read_text()).items():
        box.write(path, here(text))
    for run in box.root.glob("conductor/.cache/runs/*"):  # as if cron had just run
        run.write_text(json.dumps(json.loads(run.read_text()) | {"at": ago().isoformat()}))
    index = gzip.decompress((STORED / "artifact-index.db.gz").read_bytes())
    box.write("conductor/.cache/artifact-index.db", index)
    box.write(home / "crontab", here((STORED / "crontab").read_text()))
    for client, scenario in ("codex", "normal"), ("gemini", "normal"), ("claude", "killed"):
        box.place_transcript(client, scenario)
    return box


@pytest.mark.parametrize("has_cache", [True, False])
def test_an_upgrade_is_not_news(old, has_cache):
    if not has_cache:
        shutil.rmtree(old.root / "conductor/.cache")
    before = old.git("for-each-ref"), old.handoffs(), old.git("status", "--porcelain")
    assert "Nothing new" in old.out("snapshot")
    assert (old.git("for-each-ref"), old.handoffs(), old.git("status", "--porcelain")) == before


def test_it_opens_whole(old):
    assert old.json("show")["next"] == ["Write the /login route"]
    assert [hit["pruned"] for hit in old.json("log")] == [False] * 4 + [True]
    assert "The aardvark spike" in old.out("show", old.json("search", "aardvark")[0]["name"])
    assert len(old.json("schedule", "show")) == 2
    assert [each["client"] for each in old.json("hooks", "show")] == CLIENTS
    assert old.json("status")["healthy"]
    old.run("handoff", "--summary", "ACME-42")
    assert "[REDACTED]" in old.out("log")
    assert len(old.on_branch()) == 5


def test_its_sessions_are_briefed_after_their_transcripts_are_gone(old, home):
    for client in CLIENTS:
        shutil.rmtree(home / f".{client}")
    briefing = old.out("load")
    for fact in "Write the /login route", "Add a greet() function", "sleep 60":
        assert fact in briefing


def test_its_cron_lines_and_hooks_can_be_removed(old, home):
    old.run("schedule", "remove")
    old.run("hooks", "remove")
    assert (home / "crontab").read_text() == ""
    assert old.json("hooks", "show") == []


@pytest.mark.parametrize(
    ("command", "path", "keys"),
    [
        ("show", [], "goal done now next blocked time_sensitive questions decisions dropped"),
        ("log", [0], HIT),
        ("search login", [0], HIT),
        ("artifact-query login", [0], HIT),
        ("artifact-index", [], "total added removed skipped"),
        ("snapshot", [0], REPORT),
        ("handoff", [0], REPORT),
        ("artifact-cleanup", [0], f"{REPORT} plan"),
        ("artifact-cleanup", [0, "plan", 0], "name remove reason"),
        ("load", [], "briefing"),
        ("recover", [], "path format findings repaired remaining advice"),
        ("recover", ["findings", 0], "kind grade line meaning next_step"),
        ("status", [], "healthy checks"),
        ("status", ["checks", 0], "topic level message"),
        ("hooks show", [0], "client file events"),
        ("schedule show", [0], "line next"),
    ],
)
def test_json_keeps_its_keys(old, command, path, keys):
    value = old.json(*command.split())
    for step in path:
        value = value[step]
    assert set(value) >= set(keys.split())
