"""`work undo` takes back one turn, and nothing else."""

import time

import pytest
from agent import WIPE, Agent, causes, keeping, texts_of, tree_of
from sandbox import Sandbox
from story import Story

AS_COMMITTED = {"app.py": "print(1)\n"}
LARGE = "x" * (5 * 2**20 + 1)


@pytest.fixture
def agent(box):
    return Agent(keeping(box)).start()


def reverse(box, said):
    box.run(*said.partition("To reverse this: continuity ")[2].split())


@pytest.mark.parametrize("has_turn_hooks", [True, False])
def test_an_overwritten_edit_and_a_cleaned_tree_come_back(box, has_turn_hooks):
    agent = Agent(keeping(box), has_turn_hooks).start()
    box.write("app.py", "the user's edit\n")
    box.write("notes.txt", "the user's notes\n").chmod(0o600)
    before = tree_of(box)
    with agent.turn():
        agent.write("app.py", "rewritten\n").run_script(WIPE).write("junk.py", "1")
    with agent.turn():
        agent.run("git status")
    after, known = tree_of(box), causes(box)
    assert "Would undo the turn that Claude Code began" in box.out("work", "undo", "--dry-run")
    assert (tree_of(box), causes(box)) == (after, known)
    said = box.out("work", "undo")
    assert tree_of(box) == before
    assert "work restore" not in box.out("load")
    reverse(box, said)
    assert tree_of(box) == after
    box.run("work", "undo")
    assert tree_of(box) == before


@pytest.mark.parametrize("has_turn_hooks", [True, False])
def test_each_undo_goes_one_turn_further_back(box, has_turn_hooks):
    agent = Agent(keeping(box), has_turn_hooks)
    for text in "first", "second":
        with agent.turn():
            agent.write("app.py", text).write(f"src/{text}.py", text)
    box.run("work", "undo")
    assert texts_of(box) == {"app.py": "first", "src/first.py": "first"}
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED
    assert not (box.root / "src").exists()
    assert "Nothing to undo" in box.out("work", "undo")
    assert "Nothing to restore" in box.out("work", "restore")


def test_a_turn_is_undone_once_though_the_one_before_began_as_it_ended(box, agent):
    with agent.turn():
        agent.write("new.py", "1")
    with agent.turn():
        agent.run("rm new.py")
    assert "written new.py" in box.out("work", "undo")
    assert "deleted new.py" in box.out("work", "undo")
    assert "Nothing to undo" in box.out("work", "undo")


def test_the_next_session_hears_of_an_undo_and_not_of_a_loss(box, agent):
    with agent.turn():
        Story(box, minutes_ago=0).user("Rewrite the app").edit("app.py")
    box.run("work", "undo")
    briefing = box.out("load")
    assert "taken back on purpose, with `continuity work undo`: `app.py`." in briefing[:2000]
    assert "gone without a commit" not in briefing
    with agent.turn():
        agent.write("other.py", "1")
    assert "continuity work" not in box.out("load")


def test_what_the_user_did_before_or_since_stays(box, agent):
    box.write("before.py", "the user's")
    with agent.turn():
        agent.write("app.py", "the agent's").write("both.py", "the agent's")
    box.write("both.py", "the user's")
    box.write("since.py", "the user's")
    assert "Not taken back: both.py, since it was edited after the turn." in box.out("work", "undo")
    users = dict.fromkeys(["before.py", "both.py", "since.py"], "the user's")
    assert texts_of(box) == AS_COMMITTED | users


@pytest.mark.parametrize("is_followed", [True, False])
def test_also_after_a_turn_that_was_interrupted(box, agent, is_followed):
    agent.prompt().write("app.py", "the agent's")
    time.sleep(0.02)
    box.write("since.py", "the user's")
    if is_followed:
        Agent(box).start().prompt().stop()
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED | {"since.py": "the user's"}


def test_a_turn_that_was_killed_in_a_command(box, agent):
    agent.prompt().write("new.py", "1")
    agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": "./generate"})
    box.write("app.py", "half generated")
    assert "That turn has no recorded end" in box.out("work", "undo")
    assert texts_of(box) == AS_COMMITTED


def test_a_question_in_another_session_does_not_split_a_turn(box, agent):
    with agent.turn():
        agent.write("first.py", "1")
        Agent(box).start().prompt().stop()
        agent.write("second.py", "2")
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED


def test_the_agent_can_undo_when_it_is_asked_to(box, agent):
    for name in "first.py", "second.py":
        with agent.turn():
            agent.write(name, "1")
    with agent.turn():
        agent.run("continuity work undo")
        assert set(texts_of(box)) == {"app.py", "first.py"}
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED


@pytest.mark.parametrize("line_ends", ["false", "true"])
def test_commits_of_the_turn_stay_and_their_files_go_back(box, agent, line_ends):
    box.git("config", "core.autocrlf", line_ends)
    box.commit("old/gone.py", "a\n")
    box.shell("sh", "-c", "rm -r app.py old; git checkout .")
    box.write("notes.txt", "the user's\r\n")
    before = tree_of(box)
    with agent.turn():
        agent.write("app.py", "new\r\n").run("git rm -rq old; git add -A; git commit -qm all")
    after, head = tree_of(box), box.git("rev-parse", "HEAD")
    index = (box.root / ".git/index").read_bytes()
    said = box.out("work", "undo")
    assert "notes.txt" not in said
    assert "moves no branch" in said
    assert tree_of(box) == before
    assert (box.git("rev-parse", "HEAD"), (box.root / ".git/index").read_bytes()) == (head, index)
    reverse(box, said)
    assert tree_of(box) == after


def test_a_turn_that_only_committed_is_passed_over(box, agent):
    with agent.turn():
        agent.write("app.py", "new\n")
    with agent.turn():
        agent.run("git commit -qam new")
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED
    assert "taken back on purpose" in box.out("load")


def test_a_turn_that_the_user_has_reverted_is_not(box, agent):
    for name in "good.py", "app.py":
        with agent.turn():
            agent.write(name, "2")
    box.git("checkout", "app.py")
    assert "Already as before that turn: app.py." in box.out("work", "undo")
    assert "deleted good.py" in box.out("work", "undo")


@pytest.mark.parametrize("command", ["git checkout -qb new", "git branch -m new"])
def test_a_new_branch_stays_and_its_files_go_back(box, agent, command):
    with agent.turn():
        agent.write("app.py", "2").run("git commit -qam two").run(command).write("new.py", "1")
    assert "That turn switched to new" in box.out("work", "undo")
    assert texts_of(box) == AS_COMMITTED


def add_side_branch(box):
    box.git("checkout", "-qb", "side")
    box.commit("app.py", "the side's")
    box.git("checkout", "-q", "main")


@pytest.mark.parametrize("edits", [True, False])
def test_what_a_checkout_changed_is_left_to_a_checkout(box, agent, edits):
    add_side_branch(box)
    with agent.turn():
        agent.write("earlier.py", "1")
    with agent.turn():
        agent.run("git checkout -q side").run("echo more >> app.py" if edits else "true")
    assert "`git checkout main` goes back" in box.out("work", "undo")
    assert texts_of(box) == {"app.py": "the side's", "earlier.py": "1"}


def test_also_between_detached_heads(box, agent):
    add_side_branch(box)
    box.git("checkout", "-q", "--detach")
    with agent.turn():
        agent.run("git checkout -q --detach side").write("new.py", "1")
    box.run("work", "undo")
    assert texts_of(box) == {"app.py": "the side's"}


def test_a_visit_to_another_branch_is_no_switch(box, agent):
    add_side_branch(box)
    with agent.turn():
        agent.run("git checkout -q side")
        Agent(box).start()
        agent.run("git checkout -q main").write("new.py", "1")
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED


def test_edits_that_stayed_on_their_branch_are_not_written_over_another(box, agent):
    add_side_branch(box)
    for name in "app.py", "committed.py", "carried.py":
        box.write(name, "mine")
    with agent.turn():
        agent.run("git add app.py committed.py; git commit -qm wip; git checkout -q side")
        agent.write("carried.py", "the agent's").write("app.py", "the agent's")
    box.run("work", "undo")
    assert texts_of(box) == {"app.py": "the side's", "carried.py": "mine"}


def test_nor_is_one_that_a_checkout_has_destroyed(box, agent):
    add_side_branch(box)
    box.write("app.py", "mine")
    with agent.turn():
        agent.run("git checkout -qf side")
    assert "Not taken back: app.py, since it had an edit" in box.out("work", "undo")
    assert texts_of(box) == {"app.py": "the side's"}


def test_a_commit_after_the_turn_is_not_taken_for_one_of_its_own(box, agent):
    add_side_branch(box)
    box.write("notes.md", "mine")
    with agent.turn():
        agent.run("git checkout -q side").write("junk.py", "1")
    box.git("checkout", "-q", "main")
    box.commit("notes.md", "mine")
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED | {"notes.md": "mine"}


def test_a_reversal_opens_the_turns_that_the_undo_passed_over(box, agent):
    for name in "earlier.py", "app.py":
        with agent.turn():
            agent.write(name, "the agent's")
    reverse(box, box.out("work", "undo"))
    box.write("app.py", "mine")
    assert "No file can be taken back" in box.out("work", "undo")
    said = box.out("work", "undo")
    assert "`continuity work undo`: `earlier.py`." in box.out("load")
    reverse(box, said)
    box.write("app.py", "the agent's")
    assert "written app.py" in box.out("work", "undo")


def test_a_rename_goes_back_though_git_converts_line_ends(box, agent):
    box.git("config", "core.autocrlf", "true")
    box.shell("sh", "-c", "rm app.py; git checkout .")
    before = tree_of(box)
    with agent.turn():
        agent.run("mv app.py main.py")
    box.run("work", "undo")
    assert tree_of(box) == before


def test_an_undo_on_the_wrong_branch_does_not_use_the_turn_up(box, agent):
    add_side_branch(box)
    for name in "good.py", "app.py":
        with agent.turn():
            agent.write(name, "2").run("git add -A; git commit -qm step")
    box.git("checkout", "-q", "side")
    assert "No file can be taken back" in box.out("work", "undo")
    box.git("checkout", "-q", "main")
    assert "would revert what that turn committed" in box.out("work", "undo")
    assert texts_of(box) == AS_COMMITTED | {"good.py": "2"}


def test_hard_links_go_together(box, agent):
    with agent.turn():
        agent.write("a.txt", "1").run("ln a.txt b.txt")
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED


@pytest.mark.parametrize("path", ["a\0b/c", "a\ud800/b"], ids=["nul", "surrogate"])
def test_a_write_to_an_impossible_path_costs_no_turn(box, agent, path):
    with agent.turn():
        agent.write("new.py", "1")
        agent.hook("PostToolUse", tool_name="Write", tool_input={"file_path": path})
    box.run("work", "undo")
    assert texts_of(box) == AS_COMMITTED


def test_a_committed_swap_of_a_file_and_a_folder_can_be_reversed(box, agent):
    with agent.turn():
        agent.run("rm app.py; mkdir app.py; echo 1 > app.py/m; git add -A; git commit -qm swap")
    after = tree_of(box)
    said = box.out("work", "undo")
    assert texts_of(box) == AS_COMMITTED
    reverse(box, said)
    assert tree_of(box) == after


def test_permissions_come_back_or_stay(box, agent):
    box.write("key.pem", "1").chmod(0o600)
    (box.root / "app.py").chmod(0o600)
    before = tree_of(box)
    with agent.turn():
        agent.run("chmod 644 key.pem").write("app.py", "2")
    box.run("work", "undo")
    assert tree_of(box) == before


def test_a_file_that_was_made_private_since_stays_so(box, agent):
    key = box.write("key.pem", "1")
    with agent.turn():
        agent.write("key.pem", "2")
    key.chmod(0o600)
    box.run("work", "undo")
    assert tree_of(box)["key.pem"] == (b"1", 0o100600)


@pytest.mark.parametrize("path", [".env", "nested/file"])
def test_a_turn_that_wrote_only_what_no_copy_has_is_not_passed_over(box, agent, path):
    box.commit(".gitignore", ".env\n")
    box.git("init", "-q", "nested")
    with agent.turn():
        agent.write("good.py", "1")
    with agent.turn():
        agent.write(path, "1")
    assert f"Not taken back: {path}, since" in box.out("work", "undo")
    assert "1 turn before the latest:\n  deleted good.py" in box.out("work", "undo")


def test_a_file_that_was_moved_out_of_hiding_is_not_deleted(box, agent):
    box.commit(".gitignore", ".env\n")
    box.write(".env", "mine")
    with agent.turn():
        agent.run("mv .env env.local; mv app.py main.py")
    assert "Not taken back: env.local" in box.out("work", "undo")
    assert texts_of(box) == AS_COMMITTED | {".gitignore": ".env\n", "env.local": "mine"}


def test_nor_one_from_an_ignored_folder_or_from_outside(box, agent):
    box.commit(".gitignore", "drafts/\n")
    for name in "drafts/thesis.md", "drafts/other.md", "../letter.md":
        box.write(name, name)
    with agent.turn():
        agent.run("mv drafts/thesis.md ../letter.md .")
    assert "Not taken back: letter.md, thesis.md, since each may" in box.out("work", "undo")
    assert {"letter.md", "thesis.md"} < texts_of(box).keys()


def test_but_an_edit_comes_back_from_under_an_older_file(box, agent):
    box.write("../template", "old")
    box.write("app.py", "mine")
    with agent.turn():
        agent.run("cp -p ../template app.py")
    box.run("work", "undo")
    assert texts_of(box) == {"app.py": "mine"}


def test_an_ignored_file_that_moved_with_its_folder_is_named(box, agent):
    box.commit(".gitignore", ".env\n")
    box.commit("src/a.py", "1")
    box.write("src/.env", "mine")
    with agent.turn():
        agent.run("git mv src lib")
    said = box.out("work", "undo")
    assert "Not taken back: lib/.env, since git ignored it." in said
    assert "Still staged in another version: lib/a.py, src/a.py." in said


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (".gitignore", "", ".env"),
        (".gitignore", "", "config/"),
        (".gitignore", "*.env\n!config/.env", "*.env"),
        ("config/.gitignore", "", "/.env"),
        (".gitattributes", "", ".env filter=crypt"),
        (".gitattributes", "[attr]safe filter=crypt", "[attr]safe filter=crypt\n.env safe"),
    ],
)
@pytest.mark.parametrize("had_sample", [True, False])
def test_an_undo_uncovers_no_secret(box, agent, name, before, after, had_sample):
    if before:
        box.commit(name, f"{before}\n")
    if had_sample:
        box.write("config/.env", "change me")
    with agent.turn():
        agent.write(name, f"{after}\n").write("new.py", "1")
    box.write("config/.env", "marmoset")
    said = box.out("work", "undo")
    assert "deleted new.py" in said
    assert f"Not taken back: {name}, since git would no longer" in said
    assert "marmoset" not in box.git("cat-file", "--batch-all-objects", "--batch")


def test_only_the_rule_file_that_hides_something_stays(box, agent):
    box.commit(".gitignore", ".env\n")
    with agent.turn():
        agent.write(".gitignore", "").write("web/.gitignore", "lib/\n").write("web/lib/a.js", "1")
    assert "Not taken back: web/.gitignore, since git would" in box.out("work", "undo")
    assert texts_of(box)[".gitignore"] == ".env\n"


def test_a_rule_that_has_moved_goes_back(box, agent):
    box.commit("web/.gitignore", ".env\n")
    box.write("web/.env", "mine")
    before = tree_of(box)
    with agent.turn():
        agent.run("mv web/.gitignore .")
    box.run("work", "undo")
    assert tree_of(box) == before


@pytest.mark.parametrize("folder", ["archive", "active"])
def test_the_filter_over_handoffs_or_the_ledger_stays(box, agent, folder):
    box.git("rm", "-rq", "--cached", "--ignore-unmatch", "conductor/sessions")
    box.git("commit", "-qm", "untrack", "--allow-empty")
    with agent.turn():
        agent.write(".gitattributes", f"conductor/sessions/{folder}/*.md filter=crypt\n")
    assert "Not taken back: .gitattributes, since git would" in box.out("work", "undo")


def test_a_moved_rule_stays_if_it_cannot_go_back(box, agent):
    box.commit("web/.gitignore", ".env\n")
    box.write("web/.env", "marmoset")
    with agent.turn():
        agent.run("mv web/.gitignore .")
    box.write("web/.gitignore/in-the-way", "1")
    assert ".gitignore, since git would no longer ignore" in box.out("work", "undo")
    assert "marmoset" not in box.git("cat-file", "--batch-all-objects", "--batch")


def test_a_refused_ledger_does_not_stop_an_undo(box, agent, home):
    with agent.turn():
        agent.write(".gitattributes", "*.png binary\n")
    (box.root / "HANDOFF.md").symlink_to(box.write(home / "notes.md", "# Notes\n"))
    assert "deleted .gitattributes" in box.out("work", "undo")


def test_a_rule_that_hides_nothing_goes_back(box, agent):
    box.commit(".gitignore", "build/\n")
    box.write(".git/info/exclude", ".env\n")
    for name in "build/out", ".env", "run.log":
        box.write(name, "1")
    before = tree_of(box)
    with agent.turn():
        agent.write(".gitignore", "/build\n.env\n*.log\n").write(".gitattributes", "a filter=b\n")
    box.run("work", "undo")
    assert tree_of(box) == before


def test_before_the_first_commit(place):
    box = Sandbox(place / "new")
    box.git("init", "-q")
    box.write("mine.py", "1")
    box.run("init", "--keep-work", "--share", "none")
    with Agent(box).turn() as agent:
        agent.write("mine.py", "2").write("new.py", "2").run("git add -A; git commit -qm first")
    box.run("work", "undo")
    assert texts_of(box) == {"mine.py": "1"}


@pytest.mark.parametrize(
    ("before", "after"),
    [(LARGE, "small"), ("small", LARGE), (LARGE, f"{LARGE}y")],
    ids=["shrunk", "grown", "both"],
)
def test_a_file_that_a_copy_left_out_is_left_alone(box, agent, before, after):
    with agent.turn():
        agent.write("earlier.py", "1")
    box.write("data", before)
    box.write("untouched", LARGE)
    with agent.turn():
        agent.write("data", after)
    assert "Not taken back: data, since it is over 5 MiB." in box.out("work", "undo")
    assert {"earlier.py": "1", "data": after}.items() < texts_of(box).items()


def test_a_file_that_was_ignored_is_not_taken_for_new(box, agent):
    box.commit(".gitignore", ".env\nbuild/\n")
    for name in ".env", "build/out":
        box.write(name, "mine")
    before = tree_of(box)
    with agent.turn():
        Agent(box).start()
        agent.write(".gitignore", "")
    assert "Not taken back: .env, build/out, since git ignored each" in box.out("work", "undo")
    assert tree_of(box) == before


def test_nor_is_one_that_forget_has_erased(box, agent):
    box.write("keys.py", "marmoset\nan hour of work\n")
    with agent.turn():
        agent.write("keys.py", "an hour of work\n")
    box.run("forget", "marmoset", "--yes")
    assert "Not taken back: keys.py" in box.out("work", "undo")
    assert texts_of(box)["keys.py"] == "an hour of work\n"


def test_an_encrypted_file_is_never_kept_in_clear(box, agent):
    box.git("config", "filter.crypt.clean", "tr a-z b-za")
    box.git("config", "filter.crypt.smudge", "tr b-za a-z")
    box.commit(".gitattributes", "*.key filter=crypt\n")
    box.commit("a.key", "first marmoset")
    with agent.turn():
        agent.write("a.key", "second marmoset").run("git commit -qam key").write("new.py", "1")
    assert "Not taken back: a.key" in box.out("work", "undo")
    assert "marmoset" not in box.git("cat-file", "--batch-all-objects", "--batch")


def test_a_project_in_a_folder_undoes_only_its_own_files(box):
    inner = Sandbox(box.root / "services/api")
    (inner.root / "conductor/sessions").mkdir(parents=True)
    inner.commit("api.py", "1")
    with Agent(keeping(inner)).turn() as agent:
        agent.write("api.py", "2").write("../../app.py", "outside")
    inner.run("work", "undo")
    assert texts_of(box) == {"services/api/api.py": "1", "app.py": "outside"}
