"""What leaves the machine, and what does not."""

import os
import shutil

import pytest
from machines import all_published, published, run_cron, sync_status
from sandbox import REF, Sandbox


def moved(box, place):
    """As to another disk, where it gets a new id."""
    shutil.copytree(box.root, place / "backup", symlinks=True)
    shutil.rmtree(box.root)
    (place / "backup").rename(box.root)


def packed_bytes(origin):
    return sum(path.stat().st_size for path in origin.root.glob("objects/pack/*.pack"))


def test_no_auto_only_turns_off(laptop, origin):
    laptop.write("draft.py", "x\n")
    laptop.run("sync", "--yes", "--auto", "--work")
    before = published(origin)
    laptop.place_session([("user", "my salary")])
    assert "takes off" in laptop.out("sync", "--no-auto", "--no-work")
    assert not laptop.handoffs()
    laptop.run("snapshot", "--scheduled")
    assert published(origin) == before


def test_uninstall_ends_auto_and_a_new_schedule_tells_of_it(laptop, origin):
    laptop.run("sync", "--yes", "--auto")
    assert "publishes on origin" in laptop.out("init", "--cron")
    assert "Would end automatic sync" in laptop.out("uninstall", "--dry-run")
    assert "Ended automatic sync" in laptop.out("uninstall")
    assert "publishes" not in laptop.out("init", "--cron")
    laptop.place_session([("user", "egret")])
    run_cron(laptop)
    assert laptop.handoffs()
    assert not published(origin)


def test_fetch_only_needs_no_yes_and_gives_none(laptop, clone, origin):
    laptop.run("handoff", "--next", "Ship")
    laptop.run("sync", "--yes")
    server = clone("server")
    server.run("handoff", "ours", "--share", "none")
    assert "Fetched 1 handoff" in server.out("sync", "--fetch-only", "--yes")
    assert len(published(origin)) == 1
    assert "needs your yes" in server.refusal("sync")
    server.run("sync", "--fetch-only", "--work", code=2)


def test_an_earlier_yes_to_work_does_not_cover_commits(laptop, origin, older):
    laptop.commit("unpushed.py", "walrus\n")
    laptop.write("draft.py", "otter\n")
    older(laptop, "work", "save")
    older(laptop, "sync", "--work", "--yes")
    laptop.run("sync", "--yes")
    assert "Unpushed commits stay here" in laptop.run("sync", "--work").stderr
    assert "otter" in all_published(origin)
    assert "walrus" not in all_published(origin)
    assert "unpushed commits" in laptop.out("sync", "--work", "--yes")
    assert "walrus" in all_published(origin)
    assert "walrus" not in origin.git("log", "-p", *published(origin))
    laptop.run("sync", "--no-work")
    assert not {"walrus", "otter"} & set(all_published(origin).split())


def test_only_the_branches_of_open_work_go(laptop, origin):
    laptop.git("switch", "-qc", "experiment")
    laptop.commit("idea.py", "walrus\n")
    laptop.run("sync", "--work", "--yes")
    laptop.git("switch", "-q", "main")
    laptop.run("sync")
    assert "walrus" not in all_published(origin)


def test_only_the_latest_copy_is_published(laptop, origin):
    path = laptop.write("scratch.txt", "walrus\n")
    laptop.run("sync", "--work", "--yes")
    laptop.write("draft.py", "otter\n")
    path.unlink()
    laptop.run("sync")
    assert "walrus" not in all_published(origin)
    (laptop.root / "draft.py").unlink()
    laptop.run("sync")
    assert "otter" not in all_published(origin)


def ignored_later(box):
    box.run("sync", "--work", "--yes")
    box.commit(".gitignore", ".env\n")


def rule_removed(box):
    box.commit(".gitignore", ".env\n")
    box.write(".gitignore", "")


def older_rules_restored(box):
    secret = (box.root / ".env").rename(box.root.parent / ".env")
    box.write(".gitignore", "*.log\n")
    box.run("work", "save")
    box.write(".gitignore", ".env\n")
    secret.rename(box.root / ".env")
    box.run("work", "restore", box.json("work", "list")[0]["name"], ".gitignore")


def older_branch(box):
    box.commit(".gitignore", ".env\n")
    box.run("work", "save")
    box.git("switch", "-qc", "old", "HEAD~")


def older_branch_with_no_copy_before(box):
    box.commit(".gitignore", ".env\n")
    box.git("switch", "-qc", "old", "HEAD~")


def ignored_only_at_a_plain_sync(box):
    rules = box.write(".gitignore", ".env\n")
    box.run("sync", "--yes")
    rules.unlink()


def committed_there(box):
    older_branch(box)
    box.commit(".env", "walrus\n")


@pytest.mark.parametrize(
    "story",
    [
        *(ignored_later, rule_removed, older_rules_restored, older_branch, committed_there),
        *(older_branch_with_no_copy_before, ignored_only_at_a_plain_sync),
    ],
)
def test_a_file_that_git_ignores_or_ignored_stays(laptop, origin, story):
    laptop.write("draft.py", "otter\n")
    laptop.write(".env", "walrus\n")
    story(laptop)
    warnings = laptop.run("sync", "--work", "--yes").stderr
    assert (".env" in warnings) == (story is not ignored_later)
    assert "otter" in all_published(origin)
    assert "walrus" not in all_published(origin)


def test_an_older_copy_is_held_against_todays_rules(laptop, origin, older):
    laptop.write(".env", "walrus\n")
    laptop.write("draft.py", "otter\n")
    older(laptop, "work", "save")
    older(laptop, "sync", "--work", "--yes")
    laptop.write(".git/info/exclude", ".env\n")
    laptop.run("sync")
    assert "otter" in all_published(origin)
    assert "walrus" not in all_published(origin)
    assert ".env" not in all_published(origin)


@pytest.mark.parametrize("ledger", ["HANDOFF.md", "docs/plan.txt"])
def test_a_ledger_travels_only_in_handoffs(laptop, origin, ledger):
    laptop.write(ledger, "## Next\n- Ship <private>walrus</private>\n")
    for name in "notes.md", "notes.md~", "notes.MD.bak":
        laptop.write(name, "<private>otter</private>\n")
    laptop.run("init", "--ledger", ledger)
    assert "notes.md" in laptop.run("sync", "--work", "--yes").stderr
    laptop.git("add", ledger)
    laptop.git("commit", "-qm", "plan")
    assert "an unpushed commit has" in laptop.run("sync").stderr
    assert "an unpushed commit has" in laptop.out("status")
    everything = all_published(origin)
    assert "Ship" in everything
    assert "walrus" not in everything
    assert "otter" not in everything


@pytest.mark.parametrize("where", ["file", "message", "name", "branch"])
def test_forget_takes_commits_off(laptop, origin, where):
    laptop.git("switch", "-qc", "walrus" if where == "branch" else "topic")
    laptop.write("walrus" if where == "name" else "a", "walrus" if where == "file" else "x")
    laptop.git("add", "-A")
    laptop.git("commit", "-qm", "walrus" if where == "message" else "work")
    laptop.run("sync", "--work", "--yes")
    assert "walrus" in all_published(origin)
    laptop.run("forget", "walrus", "--yes")
    assert "walrus" not in laptop.run("sync").stderr
    assert "walrus" not in all_published(origin)


def test_a_handoff_that_came_by_another_way_is_screened(laptop, origin):
    laptop.write(
        laptop.archive / "2026-01-01-00-00-manual.md", "# Handoff\n<private>otter</private>"
    )
    laptop.run("handoff", "--summary", "walrus")
    tip = laptop.git("rev-parse", REF)
    laptop.git("tag", "backup", tip)
    laptop.run("forget", "walrus", "--yes")
    laptop.git("update-ref", REF, tip)
    assert laptop.run("sync", "--yes").stderr.count("Not published") == 2
    assert "walrus" not in all_published(origin)
    assert "otter" not in all_published(origin)


def test_each_project_has_its_own_yes_to_work(clone, origin):
    top = clone("laptop")
    api, web = Sandbox(top.root / "api"), Sandbox(top.root / "web")
    for box in api, web:
        box.archive.mkdir(parents=True)
        box.run("init", "--keep-work")
        box.write("draft.py", f"{box.root.name}-draft\n")
        box.run("work", "save")
    api.run("sync", "--work", "--yes")
    web.run("sync", "--yes")
    api.commit("draft.py", "api-later\n")
    api.write("draft.py", "api-later, and more\n")
    assert "api stays" in web.run("sync", "--no-work").stderr
    everything = all_published(origin)
    assert "api-draft" in everything
    assert "api-later" not in everything
    assert "web-draft" not in everything


@pytest.mark.parametrize("how", ["moved", "cloned anew", "renamed and cloned anew", "older backup"])
def test_a_clone_answers_for_its_former_ref(laptop, origin, place, how):
    laptop.run("handoff", "--summary", "harmless")
    laptop.run("sync", "--yes", "--work")
    shutil.copytree(laptop.root, place / "older")
    laptop.run("handoff", "--summary", "the walrus")
    laptop.write("notes.txt", "a walrus\n")
    laptop.write("draft.py", "otter\n")
    laptop.run("sync")
    if how == "moved":
        moved(laptop, place)
    elif "cloned anew" in how:
        if "renamed" in how:
            laptop = Sandbox(laptop.root.rename(place / "renamed"))
            laptop.run("snapshot")
        shutil.rmtree(laptop.root)
        origin.clone(laptop.root)
    else:
        shutil.rmtree(laptop.root)
        (place / "older").rename(laptop.root)
    laptop.run("forget", "walrus", "--yes")
    assert "former ref" in laptop.out("sync", "--yes")
    everything = all_published(origin)
    assert "walrus" not in everything
    assert "harmless" in everything
    assert "otter" in everything
    assert "former ref" not in laptop.out("sync")
    laptop.run("sync", "--no-work")
    assert "otter" not in all_published(origin)


@pytest.mark.parametrize("change", ["nothing", "expiry", "edit", "gc"])
def test_a_sync_sends_only_what_the_remote_lacks(laptop, origin, change):
    origin.git("config", "receive.unpackLimit", "1")
    laptop.write("old.txt", "old\n")
    laptop.run("work", "save")
    laptop.write("model.bin", os.urandom(1_000_000))
    laptop.write(laptop.archive / "2026-01-01-00-00-manual.md", f"# {os.urandom(500_000).hex()}")
    laptop.run("sync", "--work", "--yes")
    before = packed_bytes(origin)
    if change == "expiry":
        assert "Dropped 1" in laptop.out("cleanup", "--max-age", "0")
    if change == "gc":
        laptop.git("gc", "-q", "--prune=now")
    if change != "nothing":
        laptop.write("old.txt", "new\n")
    laptop.run("sync")
    assert packed_bytes(origin) - before < (1 if change == "nothing" else 5_000)
    origin.git("fsck")


def test_a_new_copy_does_not_make_others_fetch_the_handoffs_again(laptop, clone):
    laptop.write(laptop.archive / "2026-01-01-00-00-manual.md", f"# {os.urandom(500_000).hex()}")
    server = clone("server")
    server.git("config", "fetch.unpackLimit", "1")
    sizes = []
    for text in "one", "two":
        laptop.write("draft.py", text)
        laptop.run("handoff", text)
        laptop.run("sync", "--work", "--yes")
        server.run("sync", "--fetch-only")
        sizes.append(packed_bytes(Sandbox(server.root / ".git")))
    assert 0 < sizes[1] - sizes[0] < 10_000


def test_private_text_in_a_commits_message_stays(laptop, origin):
    laptop.git("commit", "--allow-empty", "-qm", "For <private>walrus</private>")
    assert "a message" in laptop.run("sync", "--work", "--yes").stderr
    assert "walrus" not in all_published(origin)


def test_a_copy_leaves_the_work_of_its_living_original(laptop, origin, place):
    laptop.write("draft.py", "otter\n")
    laptop.run("sync", "--work", "--yes")
    Sandbox(shutil.copytree(laptop.root, place / "copy")).run("sync", "--no-work")
    assert "otter" in all_published(origin)
    assert "Nothing new" in laptop.out("sync")


def test_where_forgotten_text_stays_published_is_told(laptop, clone, place):
    laptop.git("init", "-q", "--bare", place / "second.git")
    server = clone("server")
    for box in server, laptop:
        box.run("handoff", "--summary", "walrus", "--share", "none")
    server.run("sync", "--yes")
    laptop.run("sync", place / "second.git", "--yes")
    laptop.run("forget", "walrus", "--yes")
    assert "still publishes forgotten text" in laptop.run("sync", "origin", "--yes").stderr
    assert "second.git`" in laptop.out("status")
    laptop.run("sync", place / "second.git")
    assert "second.git`" not in laptop.out("status")


def test_the_first_sync_takes_a_session_along_without_init(clone, origin):
    box = clone("fresh")
    box.place_session([("user", "Count the ocelots")])
    box.run("sync", "--yes")
    assert "ocelots" in all_published(origin)


def test_fetch_only_chooses_the_remote_for_the_way_back(laptop, origin, place):
    laptop.git("init", "-q", "--bare", place / "private.git")
    laptop.run("sync", place / "private.git", "--fetch-only")
    laptop.run("handoff", "one")
    assert "private.git" in laptop.out("sync", "--yes")
    assert not published(origin)


def test_forget_between_syncs_leaves_the_repository_whole(laptop):
    for summary in "one", "two":
        laptop.run("handoff", "--summary", summary)
        laptop.run("sync", "--yes")
    laptop.run("handoff", "--summary", "walrus")
    laptop.run("forget", "walrus", "--yes")
    laptop.run("handoff", "--summary", "three")
    laptop.run("sync")
    laptop.git("fsck")
    laptop.git("gc", "-q")


def test_status_gives_the_whole_reason_why_a_private_file_has_stayed(laptop):
    laptop.write("notes.md", "<private>otter</private>\n")
    laptop.run("sync", "--work", "--yes")
    assert "notes.md, since it holds text that is marked as private" in str(sync_status(laptop))
