"""What counts as lost, what a restore brings back, and what the briefing says of it."""

import pytest
from agent import WIPE, Agent, keeping, texts_of, tree_of
from sandbox import ago
from story import Story

from handoff_tools import ContinuityError
from handoff_tools.jobs import work
from handoff_tools.kept_work import copies, replaced

AS_COMMITTED = {"app.py": "print(1)\n"}
LINES = "1\n2\n3\n4\n5\n"


@pytest.fixture
def agent(box):
    return Agent(keeping(box))


def save(box, **time):
    return work.save(box.project(), ago(**time)).name


def assert_nothing_is_lost(box):
    before = tree_of(box)
    assert "work restore" not in box.out("load")
    assert box.out("work", "restore").startswith("Nothing to restore")
    assert tree_of(box) == before


def test_the_briefing_says_how_to_get_lost_work_back(box, agent):
    Story(box).user("Write the exporter").edit("export.py")
    before = tree_of(box)
    agent.run(WIPE)
    (copy,) = box.json("work", "list")
    briefing = box.out("load")
    assert f"`export.py`. `continuity work restore {copy['name']}` brings" in briefing[:2000]
    assert briefing.count("work restore") == 1
    assert "+version" in box.out("work", "diff")
    assert "Would restore" in box.out("work", "restore", "--dry-run")
    assert texts_of(box) == AS_COMMITTED
    box.run("work", "restore")
    assert tree_of(box) == before
    assert_nothing_is_lost(box)


def test_a_damaged_copy_costs_the_briefing_only_the_losses(box, agent):
    Story(box).user("Write the exporter").edit("export.py")
    agent.run(WIPE)
    (copy,) = box.json("work", "list")
    tree = box.git("rev-parse", f"refs/continuity/work:{copy['name']}/after").strip()
    (box.root / ".git/objects" / tree[:2] / tree[2:]).unlink()
    briefing = box.out("load")
    assert "Write the exporter" in briefing
    assert "Whether any work is lost is unknown" in briefing


def test_a_deletion_is_no_loss(box, agent):
    for name in "src/a.py", "src/b.py":
        box.commit(name, "1\n")
    box.write("src/a.py", "an hour of work\n")
    before = tree_of(box)
    agent.run("rm -rf src").run("git checkout -- src")
    box.run("work", "restore")
    assert tree_of(box) == before


def test_a_file_that_was_edited_further_is_left_alone(box, agent):
    box.write("lost.py", "1")
    box.write("app.py", "draft")
    agent.run("rm lost.py")
    (copy,) = box.json("work", "list")
    assert f"`continuity work restore {copy['name']} ./lost.py`" in box.briefing()
    box.write("app.py", "better")
    assert "Also lost" not in box.out("work", "restore")
    assert texts_of(box) == {"lost.py": "1", "app.py": "better"}


def test_a_loss_that_has_been_written_over_is_only_named(box, agent):
    box.write("app.py", "mine")
    agent.run("git checkout app.py").write("app.py", "the agent's")
    assert "work restore" not in box.out("load")
    assert "app.py (edited since)" in box.out("work", "restore")
    assert texts_of(box) == {"app.py": "the agent's"}
    assert "What was there is kept" in box.out("work", "restore", "app.py")
    assert texts_of(box) == {"app.py": "mine"}


def test_the_latest_loss_comes_first_and_the_earlier_is_named(box, agent):
    for name in "first.py", "0002_second.py":
        box.write(name, name)
        agent.run(f"rm {name}")
    said = box.out("work", "restore")
    assert "written 0002_second.py\nAlso lost:" in said
    assert "main: first.py" in said
    assert "written first.py" in box.out("work", "restore")
    (box.root / "0002_second.py").unlink()
    assert "written 0002_second.py" in box.out("work", "restore", "0002_second.py")


@pytest.mark.parametrize("is_undone", [True, False])
def test_the_text_of_another_commit_is_not_the_work(box, agent, is_undone):
    box.git("checkout", "-qb", "topic")
    box.commit("app.py", "theirs\n")
    box.git("checkout", "-q", "main")
    box.write("app.py", "precious\n")
    agent.run("git checkout topic -- .").run("git checkout HEAD -- ." if is_undone else "rm -f x")
    box.run("work", "restore")
    assert texts_of(box) == {"app.py": "precious\n"}


@pytest.mark.parametrize(
    "script",
    [
        "git add new.py; git commit -qm final",
        "git add new.py; git commit -qm final; git rm -q new.py; git commit -qm gone",
        "git add new.py; git commit -qm final; git commit -q --amend -m other",
        "git checkout -qb side; git add new.py; git commit -qm final; git checkout -q main",
        "git stash -qu",
    ],
)
def test_a_draft_is_not_lost_once_its_file_is_committed_or_stashed(box, agent, script):
    box.write("new.py", "draft")
    save(box, minutes=1)
    box.write("new.py", "final")
    box.shell("sh", "-ec", script)
    assert_nothing_is_lost(box)


@pytest.mark.parametrize("script", ["git stash -q", "git commit -qam final"])
def test_nor_if_git_has_changed_its_line_ends(box, agent, script):
    box.git("config", "core.autocrlf", "true")
    box.write("app.py", "one\r\ntwo\r\n")
    save(box)
    box.shell("sh", "-ec", script)
    assert_nothing_is_lost(box)


def test_a_commit_of_another_work_tree_hides_no_loss(box, agent, place):
    other = box.work_tree(place / "other", "other")
    box.write("app.py", "mine\n")
    save(box, minutes=1)
    box.git("reset", "--hard")
    other.commit("app.py", "theirs\n")
    box.run("work", "restore")
    assert texts_of(box) == {"app.py": "mine\n"}


def test_a_reset_past_the_commit_that_added_a_file(box, agent):
    box.commit("new.py", "v1\n")
    box.write("new.py", "an hour of work\n")
    agent.run("git reset -q --hard HEAD~")
    box.run("work", "restore")
    assert texts_of(box)["new.py"] == "an hour of work\n"


def test_a_loss_is_merged_with_what_a_reset_has_brought(box, agent):
    box.commit("app.py", LINES)
    box.git("checkout", "-qb", "upstream")
    box.write("app.py", LINES.replace("5", "five"))
    box.git_at(ago(minutes=1), "commit", "-qam", "theirs")
    box.git("checkout", "-q", "main")
    box.write("app.py", LINES.replace("1", "one"))
    agent.run("git reset -q --hard upstream")
    assert "merged  app.py" in box.out("work", "restore")
    assert texts_of(box) == {"app.py": "one\n2\n3\n4\nfive\n"}


def test_a_conflict_is_refused_until_its_file_is_named(box):
    box.commit("app.py", LINES)
    box.write("app.py", kept := LINES.replace("1", "one"))
    name = save(box)
    box.commit("app.py", LINES.replace("1", "uno"))
    before = tree_of(box)
    assert "conflicts" in box.refusal("work", "restore", name)
    assert tree_of(box) == before
    box.run("work", "restore", name, "app.py")
    assert texts_of(box) == {"app.py": kept}


def test_the_losses_of_other_branches_and_work_trees_are_named(box, agent, place):
    box.git("checkout", "-qb", "side")
    box.write("side.py", "1")
    agent.run("rm side.py; git checkout -q main")
    for name in "live", "removed":
        box.work_tree(box.root / f".trees/{name}", name).write(f"{name}.py", "1")
    agent.run("git -C .trees/live clean -fq").run("git worktree remove --force removed")
    said = box.out("work", "restore")
    assert "side: side.py" in said
    assert "live in another work tree: live.py" in said
    assert "removed in a removed work tree: removed.py" in said
    assert not list(box.root.glob("*e*.py"))
    name = next(line.split()[0] for line in said.splitlines() if "removed.py" in line)
    box.run("work", "restore", name)
    assert texts_of(box)["removed.py"] == "1"


@pytest.mark.parametrize("command", ["git stash drop", "git stash clear", f"git stash pop; {WIPE}"])
def test_a_stash_is_kept_before_it_goes(box, agent, command):
    box.write("app.py", "stashed\n")
    box.write("new.py", "too\n")
    before = tree_of(box)
    box.git("stash", "-u")
    agent.run(command)
    box.run("work", "restore")
    assert tree_of(box) == before


def test_a_stash_that_was_dropped_unapplied_is_told_though_its_file_is_edited(box, agent):
    box.write("app.py", "stashed\n")
    box.git("stash")
    box.write("app.py", "another agent's\n")
    agent.run("git stash pop").run("git stash drop")
    assert "An entry of the stash was dropped" in box.out("load")
    assert "from the stash: app.py (edited since)" in box.out("work", "restore")
    assert texts_of(box) == {"app.py": "another agent's\n"}


def test_a_stash_that_was_applied_is_no_loss(box, agent):
    box.write("app.py", "stashed\n")
    box.git_at(ago(minutes=1), "stash")
    agent.run("git stash apply").write("app.py", "rewritten\n").run("git stash drop")
    assert_nothing_is_lost(box)


@pytest.mark.parametrize("command", ["rm probe.py", "rm -f pro*.py", "cd src; rm ../probe.py"])
def test_the_briefing_passes_over_what_an_agent_made_and_removed(box, agent, command):
    (box.root / "src").mkdir()
    with agent.turn():
        agent.run_script("echo 1 > probe.py")
    with agent.turn():
        agent.run(command)
    assert "work restore" not in box.out("load")
    assert "written probe.py" in box.out("work", "restore")


def test_and_over_what_only_its_transcript_shows_so(box, agent):
    story = Story(box).user("Find the bug")
    path = box.write("probe.py", "1")
    story.call("Write", file_path=str(path)).result(
        "File created successfully", type="create", filePath=str(path)
    )
    box.snapshot()
    path.unlink()
    story.run("rm probe.py").edit("app.py")
    assert "work restore" not in box.out("load")


def test_and_over_an_edit_that_it_took_back_itself(box, agent):
    with agent.turn():
        agent.write("app.py", "print('debug')\n").run("true").write("app.py", "print(1)\n")
    assert "work restore" not in box.out("load")


@pytest.mark.parametrize("path", ["users.py", "src"])
def test_but_not_over_the_users_file_or_a_whole_folder(box, agent, path):
    box.write("users.py", "mine")
    with agent.turn():
        agent.write("users.py", "mine, and more").write("src/new.py", "1").run(f"rm -r {path}")
    assert f"without a commit: `{path}" in box.out("load")


def test_a_file_that_was_moved_is_not_lost(box, agent):
    box.write("src/mine.py", "the user's")
    box.write("app.py", "the user's too")
    with agent.turn():
        agent.run("mv src lib; mv app.py main.py").run("echo more >> lib/mine.py")
        agent.run("git add lib; git commit -qm moved")
    assert_nothing_is_lost(box)


def test_but_one_that_was_copied_and_then_reset_is(box, agent):
    box.write("app.py", "mine")
    with agent.turn():
        agent.run("cp app.py backup; git checkout app.py")
    assert "written app.py" in box.out("work", "restore")


def diverge(box):
    box.commit("both.py", LINES)
    box.git("checkout", "-qb", "side")
    box.commit("app.py", "side\n")
    box.commit("both.py", LINES.replace("1", "one"))
    box.git("checkout", "-q", "main")
    box.commit("app.py", "main\n")
    box.commit("both.py", LINES.replace("5", "five"))


def test_an_aborted_merge_is_no_loss_but_its_resolution_is(box, agent):
    diverge(box)
    agent.run("git merge side").run("git merge --abort")
    assert_nothing_is_lost(box)
    agent.run("git merge side").write("app.py", "resolved\n").run("git add app.py")
    agent.run("git merge --abort")
    assert box.out("work", "restore").endswith(":\n  written app.py\n")


def test_what_was_staged_before_is_not_the_merges(box, agent):
    box.commit("other.py", "1")
    box.write("app.py", "an hour of work")
    box.git("add", "app.py")
    with agent.turn():
        agent.run("git revert -n HEAD").run("git revert --abort")
    assert box.out("work", "restore").endswith(":\n  written app.py\n")


def test_what_a_rebase_has_stashed_is_no_loss(box, agent):
    box.commit("mine.py", "1\n")
    diverge(box)
    box.write("mine.py", "2\n")
    with agent.turn():
        agent.run("git rebase --autostash side")
    assert texts_of(box)["mine.py"] == "1\n"
    assert_nothing_is_lost(box)


def test_a_change_of_mode_is_an_edit(box, agent):
    box.write("app.py", "mine")
    agent.run("git checkout app.py")
    (box.root / "app.py").chmod(0o755)
    before = tree_of(box)
    box.run("work", "restore")
    assert tree_of(box) == before


def test_every_loss_of_a_file_is_named(box, agent):
    for number in range(5):
        box.write("app.py", str(number))
        with agent.turn():
            agent.run("git checkout app.py")
    assert box.out("work", "restore").count("app.py") == 5


def test_a_file_that_changes_during_a_restore_is_not_replaced(box, monkeypatch):
    box.write("app.py", "kept")
    name = save(box)
    box.git("checkout", "app.py")
    real = replaced.keep

    def keep_and_autosave(view, files):
        name = real(view, files)
        box.write("app.py", "just typed")
        return name

    monkeypatch.setattr(replaced, "keep", keep_and_autosave)
    with pytest.raises(ContinuityError, match="has just changed"):
        work.restore(box.project(), [name], ago(), dry_run=False)
    assert texts_of(box) == {"app.py": "just typed"}


def test_a_path_alone_gives_the_version_before_and_no_earlier_one(box, agent):
    box.write("app.py", "first")
    first = save(box, minutes=1)
    box.write("app.py", "mine")
    with agent.turn():
        agent.write("app.py", "the agent's")
    box.run("work", "restore", "app.py")
    assert f"{first}. Give one of these names" in box.refusal("work", "restore", "app.py")
    assert texts_of(box) == {"app.py": "mine"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_overlooks_is_an_edit(box, flag):
    box.write("app.py", "kept\n")
    name = save(box)
    box.git("checkout", "app.py")
    box.git("update-index", flag, "app.py")
    box.write("app.py", "a local setting\n")
    box.run("work", "restore")
    assert texts_of(box) == {"app.py": "a local setting\n"}
    former = box.out("work", "restore", name).split()[6].rstrip(".")
    assert texts_of(box) == {"app.py": "kept\n"}
    box.run("work", "restore", former)
    assert texts_of(box) == {"app.py": "a local setting\n"}


def test_what_cannot_be_kept_is_not_replaced(box):
    box.write("data", "small")
    name = save(box)
    box.write("data", "x" * (5 * 2**20 + 1))
    assert "cannot be kept first: it is over 5 MiB" in box.refusal("work", "restore", name)


def test_a_restore_writes_only_in_the_work_tree(box, place):
    box.write("out/file", "x")
    name = save(box)
    (place / "outside").mkdir()
    box.shell("sh", "-c", f"rm -r out; ln -s '{place}/outside' out")
    assert "out is not a folder" in box.refusal("work", "restore", name)
    assert "Nothing was restored" in box.out("work", "restore")
    (change,) = copies.changes_in(copies.of(project := box.project())[0], project)
    contents = copies.Contents([change._replace(path="conductor/continuity.toml")])
    name = copies.add(
        project.git, copies.describe(project, contents, "main", "asked", ago()), contents
    )
    assert "no file of this project" in box.refusal("work", "restore", name)
    assert not list((place / "outside").iterdir())


def test_a_destroyed_ignored_file_is_named_until_it_is_back(box, agent):
    box.commit(".gitignore", "local.cfg\n")
    box.write("local.cfg", "tuned")
    agent.run("git clean -fdxq")
    for command in ["work", "restore"], ["work", "undo"], ["status"]:
        assert "Gone, and not kept: local.cfg, since git ignored it." in box.out(*command)
    box.write("local.cfg", "again")
    assert "local.cfg" not in box.out("status")


def test_only_a_project_that_keeps_nothing_is_told_to_turn_it_on(box):
    for verb in "restore", "diff", "undo":
        assert "--keep-work" in box.refusal("work", verb)
    keeping(box)
    for verb in "restore", "diff", "undo", "list":
        done = box.run("work", verb, code=None)
        assert "--keep-work" not in done.stdout + done.stderr
