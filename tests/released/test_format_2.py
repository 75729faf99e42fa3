"""What format 2 stored opens whole."""

import gzip
import hashlib
import json
import re
import shutil

import pytest
from sandbox import ALL_CLIENTS, BIN, ROOT, Sandbox, ago

STORED = ROOT / "tests/released/format-2"
SESSION_FACTS = [
    *("Add partial refunds. Do not change the v1 API.", "Never touch the audit table"),
    *("Refusing `rm -r build`: “keep the build”", "Split the amount.", "[pending] Round the rest"),
    *("died in mid-turn", "`make migrate`", "assert 12 == 10", "git push origin refunds"),
]


def imported(box, name, *options):
    box.git("init", "-q", "-b", "main", *options)
    box.git("fast-import", "--quiet", stdin=(STORED / name).read_text())
    return box


@pytest.fixture
def old(place, home):
    """The project, moved here from /home/user/shop.

    A handoff holds a checksum of its transcript, so transcripts keep that path, byte for byte.
    """
    box = imported(Sandbox(place / "shop"), "history.txt")
    remote = imported(Sandbox(place / "shop.git"), "remote.txt", "--bare")
    box.git("remote", "add", "origin", "../shop.git")
    box.git("reset", "-q", "--hard")
    inode = f'"inode": {(box.root / ".git").stat().st_ino}'
    for path, text in json.loads((STORED / "files.json").read_text()).items():
        text = re.sub(r'"inode": \d+', inode, text).replace("/home/user/shop.git", str(remote.root))
        box.write((place if path.startswith("shop/") else home) / path, text)
    for run in box.root.glob("conductor/.cache/runs/*"):  # as if cron had just run
        run.write_text(json.dumps(json.loads(run.read_text()) | {"at": ago().isoformat()}))
    index = gzip.decompress((STORED / "artifact-index.db.gz").read_bytes())
    box.write("conductor/.cache/artifact-index.db", index)
    crontab = (STORED / "crontab").read_text().replace("/home/user/.local/bin", str(BIN))
    crontab = crontab.replace("193843b098df", hashlib.sha256(bytes(box.root)).hexdigest()[:12])
    box.write(home / "crontab", crontab.replace("/home/user/shop", str(box.root)))
    return box


def state_of(box):
    return box.git("for-each-ref"), box.handoffs(), box.git("status", "--porcelain")


@pytest.mark.parametrize("has_cache", [True, False])
def test_an_upgrade_is_not_news(old, has_cache):
    if not has_cache:
        shutil.rmtree(old.root / "conductor/.cache")
    before = state_of(old)
    assert "Nothing new" in old.out("snapshot")
    assert "Nothing new" in old.out("sync")
    assert state_of(old) == before


def test_its_session_is_news_once_it_goes_on(old, home):
    with next(home.glob(".claude/projects/*/session-1.jsonl")).open("a") as file:
        file.write(json.dumps({"type": "user", "message": {"content": "Round up"}}) + "\n")
    assert "Round up" in old.snapshot().written[0].read_text()


def test_its_ledger_and_history_open_whole(old):
    assert old.json("show")["tried"] == ["Floats — they drift"]
    assert [hit["pruned"] for hit in old.json("log")] == [False] * 6 + [True]
    assert "The aardvark spike" in old.out("show", old.json("search", "aardvark")[0]["name"])
    assert old.json("search", "audit")
    assert "Refunds are half done" in old.out("load", old.handoffs("manual")[0].name)
    assert "- Round down — the bank does\n" in old.out("report")
    assert old.json("load")["dropped_promises"] == []
    assert old.json("status")["healthy"]


@pytest.mark.parametrize("has_transcripts", [True, False])
def test_its_session_is_briefed(old, home, has_transcripts):
    if not has_transcripts:
        shutil.rmtree(home / ".claude")
    briefing = old.out("load")
    assert [fact for fact in SESSION_FACTS if fact not in briefing] == []
    assert "marmoset" not in briefing


def test_another_branch_gets_its_plan_back(old):
    old.git("switch", "-q", "exports")
    old.run("resume", "exports")
    state = old.json("show")
    assert (state["next"], state["tried"]) == (["Quote the commas"], ["XML — too wordy"])
    assert state["decisions"] == ["Use CSV — it is small — 2026-12-26 12:12 UTC"]
    assert "The importer wants CRLF." in old.ledger.read_text()


def test_its_kept_work_comes_back(old):
    own, fetched = sorted(old.json("work", "list"), key=lambda copy: copy["author"])
    text = (old.root / "refunds.py").read_text()
    (old.root / "refunds.py").unlink()
    old.run("work", "restore", own["name"])
    assert (old.root / "refunds.py").read_text() == text
    assert 'print("due")' in old.out("work", "diff", fetched["name"])


def test_a_fetched_session_is_briefed(old):
    (hit,) = old.json("search", "wombat")
    assert hit["from"].startswith("Server")
    assert "make invoices" in old.out("load", hit["name"])


def test_consent_and_the_clones_id_hold(old, place):
    remote = Sandbox(place / "shop.git")
    before = remote.git("for-each-ref", "--format=%(refname)")
    old.run("save", "--next", "Count the ocelots")
    old.run("snapshot", "--scheduled")
    assert remote.git("for-each-ref", "--format=%(refname)") == before
    assert "ocelots" in remote.git("log", "--all", "-p")


def test_erased_text_and_patterns_stay_out(old):
    old.run("handoff", "--summary", "plum-otter-42 and ACME-42")
    assert "[REDACTED] and [REDACTED]" in old.out("show", "latest")


def test_its_hooks_work_on_and_can_be_removed(old, home):
    tool = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_response": "fine"}
    assert old.hook("claude", tool | {"session_id": "session-1"}) == ""
    assert old.json("status")["healthy"]
    assert [each["client"] for each in old.json("hooks", "show")] == ALL_CLIENTS
    old.run("uninstall")
    assert old.json("hooks", "show") == []
    assert (home / "crontab").read_text() == ""
    assert not list(old.root.glob(".*/skills"))
