"""A work tree stays itself when it is moved, and a copy of it becomes another."""

import shutil

from sandbox import Sandbox, call


def test_a_copy_keeps_the_past_and_gets_an_id_of_its_own(box, place, home):
    box.run("init", "--cron")
    box.run("handoff", "--next", "go")
    copy, table = Sandbox(shutil.copytree(box.root, place / "copy")), (home / "crontab").read_text()
    assert not copy.snapshot().written
    copy.run("handoff")
    copy.run("schedule", "remove")
    assert len({each.project().identity.id for each in (box, copy)} - {""}) == 2
    assert "sequence: 2" in copy.git("show")
    assert (home / "crontab").read_text() == table


def test_a_renamed_folder_keeps_its_sessions_and_cron_lines(box, place, home):
    box.run("init", "--cron")
    box.place_session([("user", "Migrate"), call("a", command="./migrate --apply")])
    moved = Sandbox(box.root.rename(place / "renamed"))
    assert "./migrate --apply" in moved.briefing()
    assert "has moved" in moved.briefing()
    assert "has moved" in moved.out("status", code=3)
    moved.run("schedule", "install")
    assert (home / "crontab").read_text().count("continuity:") == 2
    moved.run("status")


def test_a_bare_repositorys_home_stays_when_a_work_tree_is_added(origin, place, home):
    origin.git("worktree", "add", "-q", place / "main", "main")
    Sandbox(place / "main").run("init", "--share", "none", "--cron")
    (first := origin.work_tree(place / "a", "a")).run("handoff")
    first.run("schedule", "remove")
    assert not first.on_branch()
    assert (home / "crontab").read_text() == ""
