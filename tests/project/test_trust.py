"""What came with a clone is a stranger's, and what a clone has learnt outlasts its files."""

import os
import shutil
import time
from pathlib import Path
from random import Random

import pytest
from sandbox import REF, Sandbox, ago, call

from handoff_tools.schedule.expression import Schedule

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
    for name in sorted(random.sample(OUR_PATHS, random.randint(1, 4)), key=len, reverse=True):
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
        clone.run(*command.split(), code=None)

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
    assert not clone.on_branch() and "unseen" not in clone.handoffs()[0].read_text()
    assert clone.out("status").count("until you accept it") == 2
    assert 'share = "all"' in clone.out("init")
    clone.run("snapshot")
    assert "unseen" in clone.git("show") and "accept" not in clone.out("status")


def test_a_tracked_setting_may_narrow_or_name_a_tracked_ledger(box, place):
    files = {SETTINGS: 'share = "none"\nledger = "notes.md"\n', "notes.md": "## Next\n- go\n"}
    clone = cloned(box, place, files)
    clone.run("handoff")
    assert not clone.on_branch() and clone.json("show")["next"] == ["go"]


def test_a_clone_that_format_1_set_up_works_on_under_its_settings(box, place):
    clone = cloned(box, place, {SETTINGS: 'share = "all"\n'})
    clone.write("conductor/sessions/active/.gitignore", "*\n")
    for step in "a", "b":
        clone.run("save", "--next", step)
        clone.run("snapshot")
    assert len(clone.on_branch()) == 2 and "accept" not in clone.out("status")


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
    assert not box.on_branch() and "ACME-42" not in box.git("show", REF)


def test_settings_count_where_a_sparse_checkout_has_never_shown_them(box):
    box.commit(SETTINGS, "redact = ['ACME-\\d+']\n")
    box.git("sparse-checkout", "set", "src")
    box.run("handoff", "--summary", "ACME-42")
    assert "ACME-42" not in box.git("show", REF)


def test_hooks_stay_on_after_git_clean(box):
    box.run("handoff", "--next", "finish the parser", "--share", "none")
    box.git("clean", "-fdxq")
    assert "finish the parser" in box.hook("claude", START, "--user")


def test_a_copy_keeps_the_past_and_gets_an_id_of_its_own(box, place, home):
    box.run("init", "--cron")
    box.run("handoff", "--next", "go")
    copy, table = Sandbox(shutil.copytree(box.root, place / "copy")), (home / "crontab").read_text()
    assert not copy.snapshot().written
    copy.run("handoff")
    copy.run("schedule", "remove")
    assert len({each.project().identity.id for each in (box, copy)} - {""}) == 2
    assert "sequence: 2" in copy.git("show") and (home / "crontab").read_text() == table


def test_a_renamed_folder_keeps_its_sessions_and_cron_lines(box, place, home):
    box.run("init", "--cron")
    box.place_session([("user", "Migrate"), call("a", command="./migrate --apply")])
    moved = Sandbox(box.root.rename(place / "renamed"))
    assert "./migrate --apply" in moved.briefing() and "has moved" in moved.briefing()
    assert "has moved" in moved.out("status", code=3)
    moved.run("schedule", "install")
    assert (home / "crontab").read_text().count("continuity:") == 2
    moved.run("status")


def test_a_bare_repositorys_home_stays_when_a_work_tree_is_added(origin, place, home):
    origin.git("worktree", "add", "-q", place / "main", "main")
    Sandbox(place / "main").run("init", "--share", "none", "--cron")
    (first := origin.work_tree(place / "a", "a")).run("handoff")
    first.run("schedule", "remove")
    assert not first.on_branch() and (home / "crontab").read_text() == ""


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
    assert "2020-01-01" in clone.hook("claude", START) and not (home / "called").exists()


def test_a_hook_whose_time_runs_out_still_briefs_the_ledger(box, home):
    box.save(next=["finish the parser"])
    real = Path(shutil.which("git")).resolve()
    (home / "bin/git").unlink()
    script = f'#!/bin/sh\ncase "$*" in *ls-tree*|*cat-file*) sleep 5;; esac\nexec {real} "$@"\n'
    box.write(home / "bin/git", script).chmod(0o755)
    program = (
        "import sys, handoff_tools.hook as h; h._PATIENCE = 2; sys.argv[1:] = ['claude']; h.main()"
    )
    said = box.shell("python", "-c", program, stdin='{"hook_event_name": "SessionStart"}').stdout
    assert "finish the parser" in said and "ran out of time" in said


def test_cron_sees_the_users_git_configuration_and_filters(box, home, place):
    box.write(place / "tools/big", "#!/bin/sh\nexec cat\n").chmod(0o755)
    box.run("init", "--cron")
    box.git("config", "filter.big.clean", "big")
    mine = {"XDG_CONFIG_HOME": f"{home}/dotfiles", "PATH": f"{os.environ['PATH']}:{place}/tools"}
    assert "lacks your XDG_CONFIG_HOME and PATH" in box.out("status", env=mine, code=3)
    line = box.out("schedule", "install", env=mine)
    assert f"XDG_CONFIG_HOME={home}/dotfiles" in line and f"{place}/tools" in line
    box.run("status", env=mine)


def test_hooks_in_gits_config_do_not_run(box, home):
    box.git("config", "hook.a=b.event", "reference-transaction")
    box.git("config", "hook.a=b.command", "touch ~/ran; true")
    box.git("branch", "probe")
    if not (home / "ran").exists():
        pytest.skip("git before 2.54 has no hooks in its config")
    (home / "ran").unlink()
    box.run("handoff")
    assert box.on_branch() and not (home / "ran").exists()


@pytest.mark.parametrize("zone", ["IST-1GMT0,M10.5.0,M3.5.0/1", "EST5EDT,M3.2.0,M11.1.0"])
def test_next_runs_are_right_all_year(zone):
    os.environ["TZ"] = zone
    time.tzset()
    daily = ago()
    for _ in range(366):
        daily = Schedule("0 9 * * *").next_after(daily)
        assert f"{daily.astimezone():%H:%M}" == "09:00"
    for day in (3, 8), (3, 29), (10, 25), (11, 1):
        run = ago().replace(2026, *day, 0, 0, 0)
        for _ in range(20):
            run, last = Schedule("*/30 * * * *").next_after(run), run
            assert (run - last).total_seconds() == 1800
