"""What cannot succeed is seen, and loses nothing."""

import shutil

import pytest
from sandbox import REF, ago


def test_two_handoffs_with_one_name_are_both_reachable(box, place):
    mine, now = box.clone(place / "mine"), ago()
    box.hand_off(now, summary="their plan")
    mine.write("conductor/continuity.toml", 'share = "none"')
    mine.hand_off(now, summary="zebra plan")
    mine.git("pull", "-q")
    for step in "log", "snapshot", "artifact-index --verify", "artifact-cleanup --max-age 0":
        mine.run(*step.split())
        hits = {hit["summary"]: hit["name"] for hit in mine.json("log")}
        assert len(mine.json("log")) == len(hits) == 2
        assert all(summary in mine.out("show", name) for summary, name in hits.items())


@pytest.mark.parametrize("undo", ["--soft", "--mixed", "--hard"])
def test_a_commit_that_the_user_undid_is_not_made_again(box, undo):
    box.run("handoff", "--next", "go")
    box.git("reset", "-q", undo, "HEAD~")
    box.run("snapshot")
    assert not box.on_branch()


def test_a_redacted_branch_name_does_not_stop_its_commit(box):
    box.write("conductor/continuity.toml", "redact = ['acme']")
    box.git("switch", "-qc", "acme-login")
    box.run("handoff", "--next", "go")
    assert box.on_branch()
    assert "Another branch" not in box.briefing()


def test_a_commit_that_cannot_succeed_is_a_problem_until_it_does(box):
    box.shell("sh", "-c", "git config core.autocrlf true; git config core.safecrlf true")
    assert "waits" not in box.out("handoff")
    assert "CRLF" in box.out("status", code=3)
    assert "CRLF" in box.briefing()
    box.git("config", "core.safecrlf", "false")
    box.run("snapshot")
    assert box.on_branch()
    assert box.json("status")["healthy"]


@pytest.mark.parametrize("mend", ["git update-ref {REF} {tip}", "continuity init"])
def test_a_ref_that_has_vanished_is_a_problem(box, mend):
    box.run("handoff")
    tip = box.git("rev-parse", REF)
    box.git("update-ref", "-d", REF)
    box.run("handoff")
    assert tip in box.out("status", code=3)
    assert "has vanished" in box.briefing()
    box.shell(*mend.format(REF=REF, tip=tip).split())
    box.run("status")


def test_a_failed_git_status_is_not_taken_for_no_changes(box):
    box.shell("sh", "-c", "git config filter.big.clean absent; git config filter.big.required true")
    box.write(".git/info/attributes", "*.py filter=big\n")
    box.write("app.py", "print(2)\n")
    box.run("handoff")
    assert "`git status` failed" in box.handoffs()[0].read_text()
    assert "not listed" in box.out("status", code=3)


def test_an_encrypted_archive(box, place):
    box.shell(
        "sh", "-c", "git config filter.c.clean base64; git config filter.c.smudge 'base64 -d'"
    )
    box.commit(".gitattributes", "conductor/sessions/** filter=c\n")
    box.run("handoff", "--next", "acquire Initech")
    assert "in clear" in box.out("status")
    assert "Initech" not in box.git("log", "-p")
    locked = box.clone(place / "locked")
    assert "not set up here" in locked.out("handoff", "milestone")
    assert [name[17:] for name in locked.in_ref()] == ["milestone.md"]


def test_only_text_goes_into_the_ref_however_long(box):
    text = ("# Long\n" + "🎯" * 50_000).encode()
    files = {"whole": text, "torn": text[:-1], "damaged": text + b"\xff" + text, "empty": b""}
    for name, content in files.items():
        box.write(box.archive / f"2020-01-01-00-00-{name}.md", content)
    box.run("snapshot")
    assert box.in_ref() == ["2020-01-01-00-00-whole.md"]


def test_an_lfs_pointer_is_no_handoff(box):
    pointer = box.write(
        box.archive / "2020-01-01-00-00-a.md", "version https://git-lfs.github.com/"
    )
    box.run("snapshot")
    box.run("artifact-cleanup")
    assert pointer.exists()
    assert not box.in_ref()


def test_a_handoff_over_the_limit_is_refused(box):
    box.write(box.archive / "2020-01-01-00-00-a.md", "- a\n" * 2**21 + "x")
    assert "8 MiB" in box.refusal("load", "2020")
    assert "Nothing is recorded" in box.out("load")


def test_a_ledger_of_very_many_lines_is_archived_whole(box):
    box.write("HANDOFF.md", "## Next\n- go\n" + "\n" * 70_000 + "- the last line\n")
    assert "50,000 lines" in box.run("handoff", "--done", "x").stderr
    assert "the last line" in box.handoffs()[0].read_text()


def test_a_cache_that_leads_outside_gives_no_traceback(box, place):
    box.run("save", "--next", "Ship")
    shutil.rmtree(box.root / "conductor/.cache", ignore_errors=True)
    (box.root / "conductor/.cache").symlink_to(place)
    assert "leads outside the project's own files" in box.refusal("load")
