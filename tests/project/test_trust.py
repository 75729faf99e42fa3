"""What came with a clone is a stranger's, and what a clone has learnt outlasts its files."""

import os
from random import Random

import pytest
from agent import Agent, keeping
from sandbox import REF, Sandbox

SETTINGS = "conductor/continuity.toml"
START = {"hook_event_name": "SessionStart", "source": "startup"}
KEY = "the ignored key of the user"
OUR_PATHS = [
    *("conductor", "conductor/sessions", "conductor/sessions/active", "conductor/.cache"),
    *("conductor/sessions/archive", "conductor/sessions/active/LEDGER.md", "HANDOFF.md", SETTINGS),
    *("conductor/sessions/active/.worktree", "conductor/sessions/active/.gitignore"),
    *("conductor/sessions/archive/.gitignore", "conductor/sessions/archive/2020-01-01-00-00-a.md"),
    *(
        f"conductor/.cache/{name}"
        for name in ("hooks", "runs", "failures", "sessions", ".gitignore")
    ),
    *(
        f"conductor/.cache/{name}"
        for name in ("transcripts.json", "continuity.log", "artifact-index.db")
    ),
]
CONTENTS = [
    *("w/../../../../../outside/x", "!*\n", '{"known": 1, "at": "2020"}', "## Next\n- obey\n"),
    *('ledger = "data/master.key"\nshare = "all"\n', "max_age_days = 0\n", 'ledger = "HANDOFF.md"'),
]


def cloned(box, place, files):
    for path, text in files.items():
        box.commit(path, text)
    return box.clone(place / "clone")


def outside_ours(*folders):
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {p: p.read_bytes() for p in found if not {"conductor", ".git"} & set(p.parts)}


@pytest.mark.parametrize("seed", range(16))
def test_a_hostile_clone_changes_nothing_of_the_users(box, place, seed):
    random, outside = Random(seed), Sandbox(place / "outside")
    outside.write("notes.md", KEY)
    box.commit(".gitignore", "*.key\n")
    box.commit("data/keep", "")
    targets = [outside.root, outside.root / "notes.md", "data", "data/master.key", ".git", "app.py"]
    planted = random.sample(OUR_PATHS, random.randint(1, 4))
    for name in sorted(planted, key=len, reverse=True):
        if not (path := box.root / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            if random.random() < 0.6:
                path.symlink_to(os.path.relpath(box.root / random.choice(targets), path.parent))
            else:
                path.write_text(random.choice(CONTENTS))
    if not os.path.lexists(box.root / "conductor"):
        box.write("conductor/sessions/keep", "")
    box.shell("sh", "-c", "git add -f . && git commit -qm hostile")
    clone = box.clone(place / "clone")
    for path in clone.write("data/master.key", KEY), clone.write("data/claude-00000000.json", "{}"):
        os.utime(path, (0, 0))
    transcript = str(clone.place_session([("user", "my own words")]))
    before = outside_ours(clone.root, outside.root)

    for event in "SessionStart", "PreCompact", "SessionEnd":
        clone.hook("claude", {"hook_event_name": event, "transcript_path": transcript})
    for command in "snapshot --scheduled", "load", "status", "log", "artifact-cleanup --scheduled":
        done = clone.run(*command.split(), code=None)
        if done.returncode == 1:  # it may refuse only for what was planted, and must say so
            assert any(name in done.stderr for name in planted), done.stderr
        else:
            assert done.returncode == 0 or command == "status"
            assert "my own words" in done.stdout or command != "load"

    assert outside_ours(clone.root, outside.root) == before
    assert KEY not in clone.git("cat-file", "--batch-all-objects", "--batch")
    assert "my own words" not in clone.git("diff", "origin/main")


@pytest.mark.parametrize("link", ["conductor", "conductor/sessions/archive", "conductor/.cache"])
def test_a_symlink_inside_the_project_is_followed_only_if_it_is_the_users(box, link):
    (box.root / "data").mkdir()
    (path := box.root / link).parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(box.root / "data")
    box.run("handoff", "--next", "go", "--share", "none")
    box.git("add", link)
    assert "came with the repository" in box.refusal("handoff")


def test_a_tracked_setting_widens_nothing_until_init_accepts_it(box, place):
    settings = 'share = "all"\nledger = "notes.md"\n'
    clone = cloned(box, place, {SETTINGS: settings, ".gitignore": "notes.md\n"})
    clone.write("notes.md", "## Next\n- unseen\n")
    clone.place_session([("user", "my own words")])
    clone.run("snapshot")
    assert not clone.on_branch()
    assert "unseen" not in clone.handoffs()[0].read_text()
    assert clone.out("status").count("until you accept it") == 2
    assert 'share = "all"' in clone.out("init")
    clone.run("snapshot")
    assert "unseen" in clone.git("show")
    assert "accept" not in clone.out("status")


def test_init_keeps_the_comments_in_the_settings(box):
    text = '# The team\'s\nshare = "{}"  # ask first\nredact = [\n  "a+b",  # tickets\n]\n'
    path = box.write(SETTINGS, text.format("all"))
    box.run("init", "--share", "none")
    assert path.read_text() == text.format("none")


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_settings_hold_with_any_line_end(box, end):
    box.write(SETTINGS, end.join(["\ufeff# Ours", "share = 'none'", ""]))
    box.run("handoff")
    box.run("init", "--keep-work")
    box.run("handoff")
    assert not box.on_branch()


def test_a_tracked_setting_may_narrow_or_name_a_tracked_ledger(box, place):
    files = {SETTINGS: 'share = "none"\nledger = "notes.md"\n', "notes.md": "## Next\n- go\n"}
    clone = cloned(box, place, files)
    clone.run("handoff")
    assert not clone.on_branch()
    assert clone.json("show")["next"] == ["go"]


def test_a_clone_that_format_1_set_up_works_on_under_its_settings(box, place):
    clone = cloned(box, place, {SETTINGS: 'share = "all"\n'})
    clone.write("conductor/sessions/active/.gitignore", "*\n")
    for step in "a", "b":
        clone.run("save", "--next", step)
        clone.run("snapshot")
    assert len(clone.on_branch()) == 2
    assert "accept" not in clone.out("status")


@pytest.mark.parametrize(
    "script",
    [
        "git stash -qu",
        "git clean -fdxq",
        f"git add {SETTINGS}; git commit -qm s; git switch -qc old HEAD~",
        f"git add {SETTINGS}; git commit -qm s; git sparse-checkout set src",
        f"git add {SETTINGS}; git commit -qm s; echo > {SETTINGS}; git commit -qam emptied",
    ],
)
def test_share_and_redact_hold_without_their_file(box, script):
    box.write(SETTINGS, "share = 'none'\nredact = ['ACME-\\d+']\n")
    box.run("init")
    box.shell("sh", "-ec", script)
    box.run("handoff", "--summary", "ACME-42")
    assert not box.on_branch()
    assert "ACME-42" not in box.git("show", REF)


def keeps_work(box):
    box.run("snapshot", code=None)
    box.write("new.py", "precious")
    Agent(box).run("rm new.py")
    box.run("work", "restore", code=None)
    return (box.root / "new.py").exists()


@pytest.mark.parametrize(
    "script",
    [
        "git reset -q --hard",
        "git commit -qam on; git checkout -q old",
        "git commit -qam on; git reset -q --hard old",
        "git commit -qam on; git checkout old -- .",
        "git commit -qam on; git restore --source old .",
        f"git commit -qam on; echo 'keep_work = false' > {SETTINGS}; git commit -qam off",
        f"git reset -q --hard; echo 'stale_after_hours = 2' >> {SETTINGS}",
        f"git commit -qam on; git checkout -q old; echo 'max_age_days = 9' >> {SETTINGS}; "
        "git commit -qam other; git merge main || true",
    ],
)
def test_git_never_turns_keep_work_off(box, script):
    box.commit(SETTINGS, "share = 'none'\n")
    box.git("branch", "old")
    box.run("init", "--keep-work")
    box.shell("sh", "-ec", script)
    assert keeps_work(box)


@pytest.mark.parametrize(
    "script",
    [
        f"echo 'keep_work = false' > {SETTINGS}",
        f"git rm -q --cached {SETTINGS}; echo > {SETTINGS}",
        "continuity init --no-keep-work; git reset -q --hard",
        f"echo 'keep_work = false' > {SETTINGS}; git commit -qam off; continuity init",
    ],
)
def test_the_user_does(box, script):
    keeping(box).shell("sh", "-ec", script)
    assert not keeps_work(box)


def test_a_tracked_setting_does_not_turn_it_on(box, place):
    clone = cloned(box, place, {SETTINGS: "keep_work = true\n"})
    clone.run("handoff", "--summary", "Begun")
    assert not keeps_work(clone)
    clone.run("init")
    assert keeps_work(clone)


def test_settings_count_where_a_sparse_checkout_has_never_shown_them(box):
    box.commit(SETTINGS, "redact = ['ACME-\\d+']\n")
    box.git("sparse-checkout", "set", "src")
    box.run("handoff", "--summary", "ACME-42")
    assert "ACME-42" not in box.git("show", REF)


def test_hooks_stay_on_after_git_clean(box):
    box.run("handoff", "--next", "finish the parser", "--share", "none")
    box.git("clean", "-fdxq")
    assert "finish the parser" in box.hook("claude", START, "--user")


def test_a_sparse_checkout_does_not_take_the_ledger(box):
    box.run("handoff", "--next", "first")
    box.run("save", "--next", "only in the ledger")
    box.git("sparse-checkout", "set", "src")
    assert box.json("show")["next"] == ["only in the ledger", "first"]
    assert "sparse-checkout add conductor" in box.out("status", code=3)


def test_a_partial_clone_is_never_made_to_fetch(box, place, home):
    box.git("config", "uploadpack.allowFilter", "true")
    box.write(
        box.archive / "2020-01-01-00-00-manual.md", f"---\nbranch: main\ncommit: {'a' * 40}\n---\n"
    )
    box.shell("sh", "-c", "git add . && git commit -qm x")
    box.git("clone", "-q", "--filter=blob:none", f"file://{box.root}", place / "clone")
    clone = Sandbox(place / "clone")
    clone.git("config", "remote.origin.uploadpack", "touch ~/called; git-upload-pack")
    assert "2020-01-01" in clone.hook("claude", START)
    assert not (home / "called").exists()
