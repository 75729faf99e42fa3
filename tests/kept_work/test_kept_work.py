"""Copies of uncommitted work: kept without a trace, and brought back exactly."""

import os
from random import Random

import pytest
from git_states import STATES
from sandbox import ago
from story import Story

from handoff_tools.jobs import work
from handoff_tools.kept_work import copies
from handoff_tools.sessions.destruction import can_destroy

DESTROY = "git reset -q --hard && git clean -fdq"
NAMES = ["a", "a/b", "dir/c.py", "-x", 'é "q"\n', "*", ":(top)", "dir", os.fsdecode(b"\xff")]


def tree_of(box):
    paths = (p for p in box.root.rglob("*") if not {".git", "conductor"} & {*p.parts})
    return {
        path: os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def scramble(box, random):
    for name in random.sample(NAMES, 5):
        box.shell("rm", "-rf", "--", name)
        path, kind = box.root / name, random.choice(["gone", "link", "file", "file"])
        if path.parent.is_symlink() or path.parent.is_file():
            path.parent.unlink()
        path.parent.mkdir(exist_ok=True)
        if kind == "link":
            path.symlink_to(random.choice(["app.py", "nowhere"]))
        elif kind == "file":
            path.write_bytes(random.randbytes(20) + b"\r\n")
            path.chmod(random.choice([0o644, 0o755]))


def test_keep_destroy_restore_gives_the_same_tree(box):
    for seed in range(12):
        scramble(box, random := Random(seed))
        box.shell("sh", "-c", "git add -A && git commit -qm base --allow-empty")
        scramble(box, random)
        before, name = tree_of(box), work.save(box.project(), ago()).name
        box.shell("sh", "-c", DESTROY)
        work.restore(box.project(), [name], ago(), dry_run=False)
        assert tree_of(box) == before, seed


@pytest.mark.parametrize("state", STATES)
def test_keeping_changes_nothing_of_the_users(box, state):
    box.shell("sh", "-c", f"({STATES[state][0]}) >/dev/null 2>&1; echo new > fresh.py")

    def seen():
        index, stash = box.root / ".git/index", box.root / ".git/logs/refs/stash"
        return tree_of(box), [path.read_bytes() for path in (index, stash) if path.exists()]

    before = seen()
    assert "fresh.py" in work.save(box.project(), ago()).paths
    assert seen() == before


def test_the_hook_keeps_work_and_the_briefing_says_how_to_get_it_back(box):
    box.run("init", "--keep-work")
    story = Story(box).user("Write the exporter").edit("export.py")
    before = tree_of(box)
    assert story.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git status"}) == ""
    assert box.json("work", "list") == []
    assert story.hook("PreToolUse", tool_name="Bash", tool_input={"command": DESTROY}) == ""
    box.shell("sh", "-c", DESTROY)
    assert "`export.py`. `continuity work restore 2" in box.out("load")[:2000]
    assert "+version" in box.out("work", "diff")
    box.run("work", "restore")
    assert tree_of(box) == before
    assert "work restore" not in box.out("load")
    assert "Nothing to restore" in box.out("work", "restore")


def test_a_stash_is_kept_before_it_is_dropped(box):
    box.run("init", "--keep-work")
    box.write("app.py", "stashed\n")
    box.write("new.py", "too\n")
    before = tree_of(box)
    box.git("stash", "-u")
    Story(box).hook("PreToolUse", tool_name="Bash", tool_input={"command": "git stash drop"})
    box.git("stash", "drop")
    box.run("work", "restore")
    assert tree_of(box) == before


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_restore_does_not_overwrite_an_edit_that_git_is_told_to_overlook(box, flag):
    box.write("app.py", "kept\n")
    name = work.save(box.project(), ago()).name
    box.git("checkout", "app.py")
    box.git("update-index", flag, "app.py")
    path = box.write("app.py", "a local setting\n")
    assert "Nothing was restored" in box.refusal("work", "restore", name)
    assert path.read_text() == "a local setting\n"


def test_what_is_never_kept(box):
    box.commit(".gitattributes", "*.key filter=crypt\n")
    box.commit(".gitignore", ".env\n")
    for name in ".env", "a.key", "ok.py":
        box.write(name, "text")
    box.write("big", "x" * (5 * 2**20 + 1))
    box.git("init", "-q", "nested")
    result = work.save(box.project(), ago())
    assert result.paths == ["ok.py"]
    assert sorted(result.skipped) == ["a.key", "big", "nested/"]


def test_a_tracked_setting_does_not_turn_it_on(box, place):
    box.commit("conductor/continuity.toml", "keep_work = true\n")
    other = box.clone(place / "other")
    other.write("new.py", "x")
    other.run("handoff", "--summary", "Begun")
    assert other.json("work", "list") == []
    other.run("init", "--keep-work")
    other.run("snapshot")
    other.run("snapshot")
    assert len(other.json("work", "list")) == 1


def test_a_restore_merges_and_refuses_a_conflict(box):
    box.commit("app.py", "1\n2\n3\n4\n5\n")
    box.write("app.py", "one\n2\n3\n4\n5\n")
    name = work.save(box.project(), ago()).name
    box.commit("app.py", "1\n2\n3\n4\nfive\n")
    box.write("app.py", "something else\n")
    assert "What was there is kept" in box.out("work", "restore")
    assert (box.root / "app.py").read_text() == "one\n2\n3\n4\nfive\n"
    box.commit("app.py", "uno\n2\n3\n4\nfive\n")
    before = tree_of(box)
    assert "conflicts" in box.refusal("work", "restore", name)
    assert tree_of(box) == before


def test_a_restore_writes_only_in_the_work_tree(box, place):
    box.write("out/file", "x")
    name = work.save(box.project(), ago()).name
    (place / "outside").mkdir()
    box.shell("sh", "-c", f"rm -r out; ln -s '{place}/outside' out")
    assert "out is not a folder" in box.refusal("work", "restore", name)
    (change,) = copies.changes_in(copies.of(project := box.project())[0], project)
    copies.add(project, [change._replace(path="conductor/continuity.toml")], "main", "asked", ago())
    assert "no file of this project" in box.refusal("work", "restore")
    assert not list((place / "outside").iterdir())


def test_cleanup_keeps_the_last_copy(box):
    for days in 50, 40:
        box.write("new.py", str(days))
        last = work.save(box.project(), ago(days=days)).name
    box.shell("artifact-cleanup")
    assert [copy["name"] for copy in box.json("work", "list")] == [last]


def test_which_commands_can_destroy_work():
    dangerous = """git reset --hard; cd x && git -C y checkout -- a; make || git clean -fd
        ; git restore .; sudo rm -fr src; echo $(git stash drop); bash -c 'git worktree remove w'"""
    harmless = "git status; echo 'git reset --hard'; rm a; git checkout -b x; git reset HEAD a"
    assert all(map(can_destroy, dangerous.split(";")))
    assert not can_destroy(harmless)


def test_forget_reaches_the_copies(box):
    box.write("keys.py", "the marmoset key")
    box.write("ok.py", "fine")
    work.save(box.project(), ago())
    box.run("forget", "marmoset", "--yes")
    assert "marmoset" not in box.shell("git", "cat-file", "--batch-all-objects", "--batch").stdout
    assert "+fine" in box.out("work", "diff")
    assert "keys.py" in work.save(box.project(), ago()).skipped


def test_the_briefing_does_not_advise_undoing_later_work(box):
    box.write("lost.py", "1")
    box.write("app.py", "1")
    name = work.save(box.project(), ago()).name
    (box.root / "lost.py").unlink()
    box.write("app.py", "2")
    box.save(next=["Go on"])
    assert f"`continuity work restore {name} ./lost.py`" in box.briefing()
