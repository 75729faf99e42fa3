"""A handoff in any state of a repository leaves the user's work exactly as it was."""

import os
import subprocess
import time

import pytest
from git_states import DIVERGED, RESOLVE, STATES, hook
from sandbox import BIN, REF, Sandbox, ago

from handoff_tools.git import checkout
from handoff_tools.git.repository import Git


def users_work(box):
    """Everything of the user's: index, files, status, and the operation under way."""
    entries = box.git("ls-files", "--stage", "-t").splitlines()
    git_dir = box.root / box.git("rev-parse", "--git-dir")
    ours = {"continuity", "continuity-id", "info", "logs"}
    return {
        "index": [entry for entry in entries if "conductor/" not in entry],
        "files": {p.name: p.read_bytes() for p in box.root.iterdir() if p.is_file()},
        "status": box.git("--no-optional-locks", "status", "--porcelain"),
        "git": {p.name for p in git_dir.iterdir() if "sharedindex" not in p.name} - ours,
    }


def check(box, command, may_commit, excuse="waits", **options):
    box.save(next=["go"])
    before, head = users_work(box), box.git("rev-parse", "-q", "--verify", "HEAD", code=None)
    said = box.out(command, **options)
    (name,) = [path.name for path in box.handoffs()]
    assert box.in_ref() == [name]
    assert users_work(box) == before
    if may_commit:
        assert box.git("show", "--format=", "--name-only").endswith(f"archive/{name}")
        assert len(box.git("show", "--format=", "--name-only").splitlines()) == 1
    else:
        assert excuse in said
        assert box.git("rev-parse", "-q", "--verify", "HEAD", code=None) == head


@pytest.mark.parametrize("command", ["handoff", "snapshot"])
@pytest.mark.parametrize("state", STATES)
def test_states(box, state, command):
    script, who = STATES[state]
    box.shell("sh", "-c", script, code=None)
    may_commit = who == "both" or (who == "manual" and command == "handoff")
    check(box, command, may_commit, "Not committed on the branch" if who == "never" else "waits")


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_repository_formats(place, option):
    if Sandbox(place / "probe").shell("git", "init", option, code=None).returncode:
        pytest.skip(f"this git has no {option}")
    box = Sandbox.repository(place / "project", option)
    check(box, "handoff", True)
    assert not box.snapshot().ref_commit
    box.run("artifact-cleanup", "--max-age", "0")
    assert not box.handoffs()
    assert len(box.json("search", "go")) == 1


def test_a_linked_work_tree(box, place):
    check(box.work_tree(place / "linked", "side"), "snapshot", True)


def test_a_submodule(box, place):
    library = Sandbox.repository(place / "library")
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    check(Sandbox(box.root / "lib"), "handoff", True)
    assert box.in_ref() == []


def test_a_project_in_a_subfolder_with_an_awkward_name(box):
    inner = Sandbox(box.root / 'a "b" [c] $HOME é')
    inner.archive.mkdir(parents=True)
    inner.run("handoff", "--next", "go", "--share", "none")
    inner.run("handoff")
    assert box.git("status", "--porcelain") == ""
    assert len(inner.json("log")) == 2
    assert box.git("ls-tree", "-z", "--name-only", REF) == inner.root.name + "\0"


def test_git_variables_of_another_repository_are_not_followed(box, place):
    other = Sandbox.repository(place / "other")
    variables = {"GIT_DIR": f"{other.root}/.git", "GIT_INDEX_FILE": f"{other.root}/.git/index"}
    check(box, "handoff", True, env=variables)
    assert other.in_ref() == other.on_branch() == []


@pytest.mark.parametrize("options", ["", "-a", "--amend"])
def test_while_the_users_commit_is_open(box, options):
    box.save(next=["go"])
    box.shell("sh", "-c", RESOLVE)
    editor = f"{BIN}/continuity handoff > ~/said; echo mine >"
    box.git("commit", *options.split(), env={"GIT_EDITOR": editor})
    assert "waits" in (box.root.parent / "home/said").read_text()
    assert box.git("log", "-1", "--format=%s") == "mine"
    assert box.on_branch() == []
    box.run("snapshot")
    assert box.on_branch() == box.in_ref() != []


def test_from_the_users_pre_commit_hook(box):
    box.shell("sh", "-c", f"{hook('pre-commit', f'{BIN}/continuity handoff')}; {RESOLVE}")
    box.git("commit", "-m", "mine")
    assert box.git("show", "--format=", "--name-only") == "app.py"
    assert box.in_ref()


def test_without_proc_an_open_message_is_the_sign(box):
    git = box.project().git
    assert not checkout._is_message_open(git, ago())
    time.sleep(0.05)
    box.write(".git/COMMIT_EDITMSG", "being typed")
    assert checkout._is_message_open(git, ago())


def test_a_reading_git_process_does_not_hold_us_up(box):
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=box.root, stdin=subprocess.PIPE):
        check(box, "handoff", True)


def test_a_repository_of_another_user_is_reported(box):
    unsafe = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    assert "safe.directory" in box.refusal("handoff", "--summary", "Saved", code=3, env=unsafe)
    assert len(box.handoffs()) == 1


def test_a_waiting_commit_is_made_later_on_its_own_branch(box):
    box.shell("sh", "-c", f"{DIVERGED}; git rebase side", code=None)
    box.run("handoff")
    box.shell("sh", "-c", "git rebase --abort; git switch side; rm -r conductor/.cache")
    box.run("snapshot")
    assert box.on_branch() == []
    box.git("switch", "main")
    box.run("snapshot")
    assert box.on_branch() == box.in_ref() != []


def test_both_commits_wait_while_git_is_read_only(box, monkeypatch):
    with monkeypatch.context() as patch:  # root may write anywhere, whatever the modes say
        patch.setattr(Git, "is_writable", False)
        report = box.hand_off()
    assert "read-only" in report.notes[0]
    assert not report.commit_failure
    assert box.git("status", "--porcelain") == ""
    assert box.in_ref() == []
    box.run("snapshot")
    assert box.on_branch() == box.in_ref() == [report.written[0].name]


def test_a_handoff_by_hand_signs_as_git_would(box, home):
    script = "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho signature\n"
    box.write(home / "signer", script).chmod(0o755)
    box.shell("sh", "-c", "git config commit.gpgsign true; git config gpg.program ~/signer")
    check(box, "handoff", True)
    assert "gpgsig" in box.git("cat-file", "commit", "HEAD")
    assert "gpgsig" not in box.git("cat-file", "commit", REF)


def test_only_an_abandoned_lock_on_our_ref_is_cleared(box):
    if box.git("config", "extensions.refStorage", code=None):
        pytest.skip("reftable has no lock for one ref")
    lock = box.write(f".git/{REF}.lock", "")
    assert "not committed" in box.refusal("handoff", "--summary", "Saved", code=3)
    assert lock.exists()
    os.utime(lock, (time.time() - 61,) * 2)
    box.run("snapshot")
    assert len(box.in_ref()) == 1


def test_a_handoff_outlives_git_clean_and_gc(box):
    box.run("handoff", "--next", "go", "--share", "none")
    box.shell("sh", "-c", "git clean -fdxq; git gc -q --prune=now")
    assert not box.handoffs()
    assert "- go" in box.out("load")


@pytest.mark.parametrize(
    ("remote", "share", "expected"),
    [(False, "", 2), (True, "", 1), (True, "all", 2), (False, "manual", 1), (False, "none", 0)],
)
def test_sharing(box, remote, share, expected):
    if remote:
        box.git("remote", "add", "origin", "/nowhere")
    flags = ["--share", share] if share else []
    box.save(next=["go"])
    box.run("snapshot", *flags)
    box.run("handoff", *flags)
    assert len(box.on_branch()) == expected
    assert len(box.in_ref()) == 2
    assert bool(box.handoffs("scheduled-")) == (remote and share == "all")
    assert box.git("status", "--porcelain") == ""


def test_hooks_in_gits_config_do_not_run(box, home):
    box.git("config", "hook.a=b.event", "reference-transaction")
    box.git("config", "hook.a=b.command", "touch ~/ran; true")
    box.git("branch", "probe")
    if not (home / "ran").exists():
        pytest.skip("git before 2.54 has no hooks in its config")
    (home / "ran").unlink()
    box.run("handoff")
    assert box.on_branch()
    assert not (home / "ran").exists()
