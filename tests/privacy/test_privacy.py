import shutil
import threading

import pytest
from sandbox import REF, ago, fake_token

from handoff_tools import ContinuityError
from handoff_tools.privacy.private_tags import without_private

SETTINGS = "conductor/continuity.toml"


def all_we_store(box):
    paths = [*box.root.glob("conductor/**/*"), *box.root.glob(".git/continuity/**/*")]
    files = b"".join(p.read_bytes() for p in paths if p.is_file() and p != box.ledger)
    return files.decode(errors="replace") + box.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b", "a [private] b"),
        ("a <PRIVATE>x\n<private>y</private> z</Private> b", "a [private] b"),
        ("a <private>x", "a [private]"),
        ("the `<private>` tag stays", "the `<private>` tag stays"),
    ],
)
def test_private_tags(text, kept):
    assert without_private(text) == kept


def test_private_text_is_stored_nowhere(box):
    box.write(box.ledger, "## Next\n- Call <private>Initech</private> back\n")
    box.place_session([("user", "Fix it <private>for Initech</private>")])
    box.run("handoff", "--summary", "<private>Initech</private>", "--done", "a <private>Initech")
    said = box.out("snapshot") + box.out("load") + box.out("search", "call")
    assert "Initech" not in all_we_store(box) + said
    assert box.ledger.read_text().count("Initech") == 1


def test_a_colour_code_does_not_hide_a_secret(box):
    box.write(box.ledger, f"## Next\n- found \x1b[01;31m{fake_token()}\x1b[m\n")
    box.run("handoff")
    assert fake_token() not in all_we_store(box)


def test_an_unlabelled_token_goes_from_conversation(box):
    token = "q8Zr2" + "LxV9mT4bKw7YdN1cHs6PfJ3"
    box.place_session([("user", f"Try {token} instead")])
    assert "Try [REDACTED] instead" in box.snapshot().written[0].read_text()


def test_a_session_that_is_off_is_never_read(box):
    path = str(box.place_session([("user", "about Initech")]))
    start = {"hook_event_name": "SessionStart", "transcript_path": path}
    assert not box.hook("claude", start, env={"CONTINUITY_OFF": "1"})
    box.run("init")
    assert not box.hook("claude", start | {"hook_event_name": "SessionEnd"})
    shutil.rmtree(box.root / "conductor/.cache")
    assert "Initech" not in box.out("snapshot") + box.out("load") + all_we_store(box)


def test_conversation_stays_off_the_branch_and_the_ledger_does_not(box):
    box.save(next=["Ship"])
    box.place_session([("user", "about Initech")])
    box.run("snapshot")
    assert "Initech" in box.git("show", REF)
    assert "Initech" not in box.git("log", "-p")
    assert "Ship" in box.git("show")
    assert not box.snapshot().written
    box.place_session([("user", "about Globex")], "s2")
    box.run("snapshot", "--share", "all")
    assert "Globex" in box.git("show")
    assert "Initech" not in box.git("log", "-p")


def test_forget_erases_the_handoffs_and_keeps_the_text_out(box, place):
    box.git("remote", "add", "origin", "/nowhere")
    for days, word in (50, "harmless"), (40, "hunter2"):
        box.hand_off(ago(days=days), trigger="scheduled", summary=word)
    box.run("artifact-cleanup")
    box.work_tree(place / "tree", "side").hand_off(trigger="scheduled", summary="hunter2")
    box.save(next=["Rotate hunter2"])
    box.place_session([("user", "use xhunter2x")])
    box.run("snapshot")
    box.run("search", "hunter2")
    assert box.out("forget", "hunter2", "--dry-run").count("Would erase") == 3
    assert "--yes" in box.refusal("forget", "hunter2")
    assert "hunter2" in all_we_store(box)
    assert "still in the ledger" in box.out("forget", "--yes", stdin="hunter2\n")
    assert [hit["summary"] for hit in box.json("log")] == ["harmless"]
    shutil.rmtree(box.root / "conductor/.cache")
    box.run("snapshot")
    assert "use x[REDACTED]x" in box.out("load")
    assert "hunter2" not in all_we_store(box)
    assert box.git("fsck", "--no-dangling") == ""
    assert box.json("status")["healthy"]


def test_forget_says_which_branches_still_hold_it(box):
    box.run("handoff", "--summary", "hunter2")
    box.git("branch", "old")
    assert "history of main, old" in box.out("forget", "hunter2", "--yes")
    assert not box.on_branch()
    assert box.git("status", "--porcelain") == ""
    box.git("switch", "-q", "old")
    box.run("snapshot")
    assert not box.in_ref()
    assert box.git("fsck", "--no-dangling") == ""


def test_patterns_cannot_multiply_each_other(box):
    box.write(SETTINGS, f"redact = {['.'] * 8}")
    assert box.project().redact("ab\ncd") == "[REDACTED]\n[REDACTED]"


def test_a_pattern_that_runs_away_is_stopped_in_any_thread(box):
    box.write(SETTINGS, "redact = ['(\\w|\\w\\w|\\s)+[=#]']")
    box.write("HANDOFF.md", "## Next\nRefactor the authentication middleware and rerun the tests\n")
    assert "runs away" in box.refusal("snapshot")
    assert not box.handoffs()
    assert "runs away" in box.out("status", code=3)
    seen = []

    def work():
        seen.append(box.project().redact("a=b"))
        with pytest.raises(ContinuityError, match="runs away") as failure:
            box.hand_off()
        seen.append(failure.type)

    (thread := threading.Thread(target=work)).start()
    thread.join()
    assert seen == ["[REDACTED]b", ContinuityError]


def test_a_pattern_that_would_fill_the_memory_is_refused(box):
    box.write(SETTINGS, "redact = ['((a{999}){999}){999}']")
    assert "runs away" in box.refusal("handoff", "--next", "Ship")


@pytest.mark.parametrize(
    ("pattern", "text", "redacted"),
    [
        (r"\$\{\w+}|#{id}", "use ${key} or #{id}", "use [REDACTED] or [REDACTED]"),
        ("x{e}", "none, but x{e}", "none, but [REDACTED]"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}", "id 01234567-89ab-cdef-0123.", "id [REDACTED]."),
        (r"(?i)acme-\d{2,}\N{EM DASH}", "Acme-123— acme-1—", "[REDACTED] acme-1—"),
    ],
)
def test_a_pattern_means_what_it_does_to_re(box, pattern, text, redacted):
    box.write(SETTINGS, f"redact = ['{pattern}']")
    assert box.project().redact(text) == redacted


def test_forget_looks_in_the_history_of_a_ledger_with_any_name(box):
    box.commit("docs/PLAN.md", "## Next\n- Use hunter2\n")
    box.run("init", "--ledger", "docs/PLAN.md", "--share", "none")
    box.commit("docs/PLAN.md", "## Next\n- Use the vault\n")
    assert "history of main" in box.out("forget", "hunter2", "--yes")
