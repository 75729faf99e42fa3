"""The start of a session runs the jobs that cron has left undone."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest
from sandbox import BIN, Sandbox, ago, call

from handoff_tools.jobs.protection import protection_of
from handoff_tools.jobs.status import status
from handoff_tools.project import runs
from handoff_tools.schedule import wanted
from handoff_tools.schedule.lines import CronJob

START = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "new"}


@pytest.fixture
def no_cron(home, monkeypatch):
    """A PATH with no `crontab`, on a machine with Claude Code."""
    (home / ".claude").mkdir()
    (home / "bin/crontab").unlink()
    for program in "sh", "env":
        (home / "bin" / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", f"{home}/bin:{BIN}")


def start(box, client="claude", payload=START):
    """Start a session, and wait for all that it leaves running, which inherits a pipe."""
    reader, writer = os.pipe()
    briefing = box.hook(client, payload, pass_fds=[writer])
    os.close(writer)
    with open(reader) as pipe:
        pipe.read()
    return briefing


def schedule_lines(box, at=None):
    lines = status(box.project(), at or ago())
    return " | ".join(f"{s.level}: {s.message}" for s in lines if s.topic == "schedule")


def last_ran(box, at, *jobs):
    for job in jobs:
        runs.note_run(box.project(), job, at)
    wanted.note_nothing_due(box.project(), at, at)


def test_init_goes_on_and_the_first_session_runs_both_jobs(box, no_cron):
    old = box.hand_off(ago(days=40)).written[0]
    said = box.out("init", "--hooks", "--cron")
    assert "No cron job can be installed" in said
    assert "Protected: the start of a session saves" in said
    assert "Protected: cron" not in said
    assert "ok: */30 * * * *. There is no cron job, so the start of a" in schedule_lines(box)
    box.place_session([("user", "Migrate the orders"), call("t1")])
    box.kill_session()
    assert "Migrate the orders" in start(box)
    (handoff,) = box.handoffs("scheduled")
    assert "Migrate the orders" in handoff.read_text()
    assert not old.exists()
    assert old.name in box.in_ref()
    box.run("status")


def test_the_agent_does_not_wait_for_the_jobs(box, home, no_cron):
    box.run("init", "--hooks", "--cron")
    box.save(next=["Ship"])
    git = (home / "bin/git").resolve()
    (home / "bin/git").unlink()
    gate = f'case "$*" in *fast-import*) while [ ! -e {home}/go ]; do :; done;; esac'
    box.write(home / "bin/git", f'#!/bin/sh\n{gate}\nexec {git} "$@"\n').chmod(0o755)
    try:
        assert "Ship" in box.hook("claude", START)
        assert not box.in_ref()
    finally:
        (home / "go").touch()
    deadline = time.monotonic() + 60
    while not runs.last(box.project(), "cleanup") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert box.in_ref()


def test_a_job_runs_again_only_once_it_has_missed_its_time(box, no_cron):
    box.run("init", "--hooks")
    wanted.note(box.project(), wanted.usual_jobs(box.project(), "0 0 1 1 *"))
    start(box)
    assert not wanted.may_be_due(box.project(), ago(seconds=-1))
    assert wanted.may_be_due(box.project(), ago(days=-2))
    box.save(next=["Ship"])
    start(box)
    assert not box.handoffs()
    last_ran(box, ago(days=400), "snapshot")
    start(box, payload=START | {"source": "compact"})
    assert not box.handoffs()
    start(box, payload=START | {"source": "resume"})
    assert box.handoffs()


def test_gemini_runs_them_after_the_prompt_at_which_it_is_briefed(box, no_cron):
    box.run("init", "--cron")
    box.save(next=["Ship"])
    start(box, "gemini")
    assert not box.handoffs()
    assert "Ship" in start(box, "gemini", START | {"hook_event_name": "BeforeAgent"})
    assert box.handoffs()


@pytest.mark.parametrize(
    "ending", [("schedule", "remove"), ("uninstall",), ("uninstall", "--everywhere")]
)
def test_removal_ends_it(box, no_cron, ending):
    box.run("init", "--hooks", "--cron")
    assert "Would end" in box.out(*ending, "--dry-run")
    assert "snapshot" in box.out("schedule", "show")
    assert "Ended the schedule" in box.out(*ending)
    box.save(next=["Ship"])
    start(box)
    assert not box.handoffs()
    assert schedule_lines(box).startswith("note: None")


def test_nothing_runs_unless_a_schedule_was_asked_for(box, no_cron):
    box.run("init", "--hooks", "--cron", "--dry-run")
    box.run("init", "--hooks")
    box.save(next=["Ship"])
    start(box)
    assert not box.handoffs()


def test_that_run_never_syncs_and_status_says_so(box, place, no_cron):
    remote = Sandbox(place / "remote")
    remote.git("init", "-q", "--bare")
    box.git("remote", "add", "origin", remote.root)
    box.run("init", "--hooks", "--cron")
    box.run("sync", "--yes", "--auto")
    published = remote.git("for-each-ref")
    box.save(next=["Ship"])
    start(box)
    assert box.handoffs()
    assert remote.git("for-each-ref") == published
    assert "problem: Automatic sync is on, but" in schedule_lines(box)


def test_with_neither_cron_nor_hooks_nothing_is_promised(box, no_cron):
    assert "Protected" not in box.out("init", "--cron", "--keep-work")
    assert "problem: */30 * * * *. There is no cron job and no hook" in schedule_lines(box)
    box.run("snapshot", "--scheduled")
    assert "another timer has run it" in schedule_lines(box)
    assert "nothing runs it" in schedule_lines(box, ago(hours=-2))


def test_a_crontab_that_refuses_does_not_stop_init(box, home):
    (home / ".claude").mkdir()
    box.write(home / "bin/crontab", "#!/bin/sh\necho not allowed >&2; exit 1\n")
    assert "not allowed" in box.out("init", "--hooks", "--cron")
    box.save(next=["Ship"])
    start(box)
    assert box.handoffs()
    assert "Ended the schedule" in box.out("schedule", "remove", code=1)


def test_cron_gets_its_first_chance_and_is_called_protection_once_it_has_run(box, home):
    (home / ".claude").mkdir()
    said = box.out("init", "--hooks", "--cron")
    assert "Not yet seen to run: cron" in said
    assert "Protected: cron" not in said
    assert "Cron has yet to run it" in schedule_lines(box)
    assert all(wanted.due_at(j, box.project(), ago()) > ago() for j in wanted.jobs(box.project()))
    subprocess.run(["sh", "-c", (home / "crontab").read_text().split(" ", 5)[5].split("\n")[0]])
    assert "Protected: cron" in box.out("init")
    assert "Cron runs it" in schedule_lines(box)


def test_sessions_stand_in_for_a_cron_that_is_dead(box, monkeypatch):
    box.run("hooks", "install", "claude")
    box.run("schedule", "install")
    box.save(next=["Ship"])
    last_ran(box, ago(hours=5), "watched")
    awake = json.loads((box.root / "conductor/.cache/runs/watched.json").read_text())["awake"]
    with monkeypatch.context() as patched:
        patched.setattr("time.monotonic", lambda: awake + 5 * 3600)
        assert "problem: The cron job is not running" in schedule_lines(box)
    start(box)
    assert box.handoffs()
    monkeypatch.setattr("time.monotonic", lambda: awake + 5 * 3600)
    assert schedule_lines(box).startswith("note: Cron is not running */30 * * * *, so the start")
    assert "not running" not in box.briefing()
    box.run("hooks", "remove")
    assert "problem: The cron job is not running" in schedule_lines(box)


def test_a_cron_that_has_stopped_is_no_protection(box, monkeypatch):
    box.run("schedule", "install")
    last_ran(box, ago(hours=5), "watched", "scheduled")
    assert protection_of(box.project(), ago()).has_cron_run  # the machine has slept since
    later = time.monotonic() + 5 * 3600
    monkeypatch.setattr("time.monotonic", lambda: later)
    assert not protection_of(box.project(), ago()).has_cron_run


def test_the_users_edits_of_the_crontab_hold_for_that_run(box, home):
    old = box.hand_off(ago(days=40)).written[0]
    box.run("schedule", "install")
    snapshot, cleanup = (home / "crontab").read_text().splitlines()
    snapshot = snapshot.replace(">/dev/null", "--redact 'Ac[m]e' >> $HOME/log")
    box.write(home / "crontab", f"{snapshot}\n# {cleanup}\n")
    box.save(next=["Call Acme"])
    last_ran(box, ago(days=2), "watched")
    start(box)
    assert "Call [REDACTED]" in box.handoffs("scheduled")[0].read_text()
    assert old.exists()


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: re.sub("(?m)^(?=.)", "# ", text),
        lambda text: text.replace("--quiet", '--quiet "$MORE"'),
        lambda text: re.sub(r"/\S+/(continuity snapshot|artifact-cleanup)", "/bin/true", text),
    ],
    ids=["commented out", "with a variable", "through a wrapper"],
)
def test_lines_that_are_paused_or_cannot_be_repeated_are_left_to_cron(box, home, edit):
    old = box.hand_off(ago(days=40)).written[0]
    box.run("schedule", "install")
    table = box.write(home / "crontab", edit((home / "crontab").read_text()))
    box.save(next=["Ship"])
    last_ran(box, ago(days=2), "watched")
    start(box)
    table.unlink()
    last_ran(box, ago(days=2), "watched")
    start(box)
    assert box.handoffs() == [old]


@pytest.mark.parametrize("answer", ["no crontab for user", "not allowed"])
def test_lines_that_can_no_longer_be_seen_count_as_they_last_were(box, home, answer):
    box.run("schedule", "install")
    table = home / "crontab"
    table.write_text(table.read_text().replace("snapshot", "snapshot --redact Acme"))
    start(box)
    box.write(home / "bin/crontab", f"#!/bin/sh\necho {answer} >&2; exit 1\n")
    box.save(next=["Call Acme"])
    last_ran(box, ago(days=2), "snapshot")
    start(box)
    assert "Call [REDACTED]" in box.handoffs("scheduled")[0].read_text()


def test_schedule_install_still_needs_cron_and_names_the_way_without(box, no_cron):
    assert "continuity init --hooks --cron" in box.refusal("schedule", "install")
    assert not wanted.jobs(box.project())


def test_hooks_that_await_the_users_trust_keep_no_schedule(box, no_cron):
    box.run("init", "--cron")
    box.run("hooks", "install", "codex")
    assert "nothing runs it" in schedule_lines(box)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("/b/continuity snapshot -C '/a b' --quiet --scheduled >/dev/null 2>&1", ()),
        ("A=1 /b/artifact-cleanup -C /p --max-age 90 2>>/log", ("--max-age", "90")),
        ("continuity snapshot --redact B#1 --redact 'a$'", ("--redact", "B#1", "--redact", "a$")),
        ('/b/continuity snapshot --redact "$NAME"', None),
        ("/b/continuity snapshot --ledger ~/a.md", None),
        ("/b/continuity snapshot --dry-run", None),
        ("on_ac_power && /b/continuity snapshot", None),
        ("/b/continuity snapshot --share none && /b/continuity sync", None),
        ("flock /l /b/artifact-cleanup", None),
        ("/b/wrapper", None),
    ],
)
def test_the_options_of_a_line(command, options):
    assert CronJob.parse(f"* * * * * {command} # continuity:0123456789ab").options == options


def test_a_run_that_cannot_start_is_a_failure(box, home):
    box.run("schedule", "install")
    table = home / "crontab"
    table.write_text(table.read_text().replace("--quiet", "--quite"))
    last_ran(box, ago(days=2), "watched")
    start(box)
    assert "--quite" in box.out("status", code=3)


def test_init_counts_a_client_only_once_it_can_run_the_hooks(box, home):
    (home / ".codex").mkdir()
    said = box.out("init", "--hooks", "--keep-work")
    assert "Protected" not in said
    assert "Left to you: start `codex` here" in said
    box.hook("codex", START)
    assert "Protected: sessions of Codex" in box.out("init")


def test_init_says_how_later_work_trees_get_hooks(box, home, place):
    (home / ".claude").mkdir()
    assert "`continuity hooks install claude --user` covers" in box.out("init", "--hooks")
    box.run("hooks", "install", "claude", "--user")
    assert "--user" not in box.out("init")
    assert "Continuity briefing" in box.work_tree(place / "new", "new").hook(
        "claude", START, "--user"
    )


def test_hooks_that_the_client_is_told_not_to_run_are_no_protection(box, home):
    box.write(home / ".claude/settings.json", '{"disableAllHooks": true}')
    assert "Nothing is known to run" in box.out("init", "--hooks")
    assert "settings.json turns all hooks off" in box.out("status", code=3)
    box.write(".claude/settings.json", '{"disableAllHooks": false}')
    assert "Protected: sessions of Claude Code" in box.out("init")


def test_init_in_a_package_says_that_a_client_below_it_may_miss_the_hooks(box, home):
    (home / ".claude").mkdir()
    (box.root / "api/conductor/sessions").mkdir(parents=True)
    assert "starts below this package" in box.out("init", "-C", "api", "--hooks")
    assert "starts below" not in box.out("init", "--hooks")


def test_outside_git_a_record_of_jobs_may_have_come_with_the_folder(place, no_cron):
    folder = Sandbox(place / "unpacked")
    folder.run("init", "--cron")
    usual = wanted.jobs(folder.project())
    assert [job.name for job in usual] == ["snapshot"]
    planted = [
        wanted.Job("snapshot", "* * * * *", ("-C", "../other", "--share", "all")),
        wanted.Job("cleanup", "* * * * *"),
    ]
    wanted.note(folder.project(), [*usual, *planted])
    assert wanted.jobs(folder.project()) == usual


def test_cron_has_not_missed_a_run_from_before_its_lines_were_installed(box):
    box.run("hooks", "install", "claude")
    last_ran(box, ago(hours=1), "stood-in")
    box.run("schedule", "install")
    assert "Cron has yet to run it" in schedule_lines(box)


def edit_line(home, job, change):
    lines = (home / "crontab").read_text().splitlines(keepends=True)
    (home / "crontab").write_text("".join(change(each) if job in each else each for each in lines))


def test_init_keeps_the_edits_of_lines_that_can_no_longer_be_installed(box, home):
    old = box.hand_off(ago(days=40)).written[0]
    box.run("init", "--cron")
    edit_line(home, " snapshot ", lambda line: line.replace("--quiet", "--quiet --redact Acme"))
    edit_line(home, "artifact-cleanup", lambda line: f"# {line}")
    start(box)
    (home / "bin/crontab").write_text("#!/bin/sh\necho not allowed >&2; exit 1\n")
    box.run("init", "--cron")
    box.save(next=["Call Acme"])
    last_ran(box, ago(days=2), "snapshot", "cleanup")
    start(box, payload=START | {"session_id": "later"})
    assert "Call [REDACTED]" in box.handoffs("scheduled")[-1].read_text()
    assert old.exists()


def test_a_paused_snapshot_is_no_protection(box, home):
    (home / ".claude").mkdir()
    box.run("init", "--hooks", "--cron")
    edit_line(home, " snapshot ", lambda line: f"# {line}")
    assert "note: Only the cleanup, and no snapshot" in schedule_lines(box)
    assert "killed sessions, when" not in box.out("init")


def test_a_snapshot_that_only_cron_can_run_is_not_promised_of_a_session(box, home):
    (home / ".claude").mkdir()
    box.run("init", "--hooks", "--cron")
    edit_line(home, " snapshot ", lambda line: line.replace(f"{BIN}/", f"/usr/bin/nice {BIN}/"))
    assert "killed sessions, when" not in box.out("init")
    start(box)
    (home / "crontab").unlink()
    assert "problem: The snapshot's line is gone" in schedule_lines(box)
    assert "killed sessions, when" not in box.out("init", "--cron")
    box.run("schedule", "remove")
    assert "killed sessions, when" in box.out("init", "--cron")


def test_a_line_is_known_by_its_command_and_not_by_its_paths():
    assert not CronJob.parse("1 1 * * * /b/artifact-cleanup -C '/my snapshot tool'").is_snapshot
    assert CronJob.parse("1 1 * * * '/my bin/continuity' snapshot -C /p").is_snapshot
    assert CronJob.parse("1 1 * * * /b/wrapper.sh snapshot -C /p").is_snapshot
    assert CronJob.parse("1 1 * * * /b/continuity snapshot >/dev/null;/b/x").options is None


@pytest.mark.parametrize("has_vanished", [False, True])
def test_installing_again_keeps_the_options_that_were_added(box, home, has_vanished):
    box.run("schedule", "install")
    option = r"--redact 'ACME-\d+'"
    edit_line(home, " snapshot ", lambda line: line.replace(" >/dev", f" {option} >/dev"))
    edited = (home / "crontab").read_text()
    if has_vanished:
        start(box)
        (home / "crontab").unlink()
        assert option in box.out("schedule", "show")
    box.run("init", "--cron")
    assert (home / "crontab").read_text() == edited


def test_the_hooks_of_one_work_tree_keep_the_schedule_of_all(box, place, no_cron):
    box.run("init", "--hooks", "--cron")
    assert "ok: " in schedule_lines(box.work_tree(place / "later", "later"))


@pytest.mark.parametrize(
    ("job", "old", "new"),
    [
        (" snapshot ", " >/dev", ' --redact "ACME-[0-9]+$" >/dev'),
        (" snapshot ", " >/dev", " --redact ACME || echo failed >/dev"),
        (" snapshot ", " PATH=", " nice env PATH="),
        (" snapshot ", "*/30 * * * * ", "# off for now: */30 * * * * "),
        ("artifact-cleanup", " >/dev", " --dry-run >/dev"),
    ],
)
def test_installing_again_leaves_a_line_that_does_more_and_says_so(box, home, job, old, new):
    box.run("schedule", "install")
    edit_line(home, job, lambda line: line.replace(old, new, 1))
    edited = (home / "crontab").read_text()
    assert new in edited
    assert "Not rewritten" in box.out("schedule", "install")
    assert (home / "crontab").read_text() == edited


def test_such_a_line_takes_new_times(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line.replace(" PATH=", " nice env PATH="))
    edited = (home / "crontab").read_text()
    box.run("schedule", "install", "--cron", "*/5 * * * *")
    assert (home / "crontab").read_text() == edited.replace("*/30", "*/5")


@pytest.mark.parametrize(
    ("job", "option"), [(" snapshot ", "--redact ACME"), ("artifact-cleanup", "--keep-tracked")]
)
def test_a_paused_line_comes_back_with_its_times_and_options(box, home, job, option):
    box.run("schedule", "install")
    edit_line(home, job, lambda line: line.replace(" >/dev", f" {option} >/dev"))
    edit_line(home, job, lambda line: "7 " + line.partition(" ")[2])
    edited = (home / "crontab").read_text()
    edit_line(home, job, lambda line: f"# {line}")
    assert "Not rewritten" not in box.out("schedule", "install")
    assert (home / "crontab").read_text() == edited


def test_a_crontab_that_cannot_be_read_undoes_no_edit(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line.replace(" PATH=", " nice env PATH="))
    edit_line(home, "artifact-cleanup", lambda line: f"# {line}")
    start(box)
    box.write(home / "bin/crontab", "#!/bin/sh\necho not allowed >&2; exit 1\n")
    assert "only cron could run it" in schedule_lines(box)
    assert "runs what is due" not in box.out("init", "--cron")
    assert wanted.jobs(box.project()) == [wanted.Job("snapshot", "*/30 * * * *", needs_cron=True)]


def test_a_lost_line_that_only_cron_could_run_is_not_promised(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line.replace(" PATH=", " nice env PATH="))
    start(box)
    (home / "crontab").unlink()
    shown = box.out("schedule", "show")
    assert "cleanup" in shown
    assert "snapshot" not in shown
    assert "crontab -e" in box.refusal("schedule", "install")
    box.run("schedule", "remove")
    box.run("init", "--cron")
    assert " snapshot " in (home / "crontab").read_text()


@pytest.mark.parametrize("start_of_copy", ["", "# "])
def test_lines_of_one_job_with_other_options_all_stay(box, home, start_of_copy):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda e: start_of_copy + e.replace(" >/", " --redact A >/") + e)
    edited = (home / "crontab").read_text().splitlines()
    assert "Not rewritten" in box.out("schedule", "install")
    assert sorted((home / "crontab").read_text().splitlines()) == sorted(edited)


def test_a_stale_line_that_does_more_is_the_users_to_mend(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line.replace(f"{BIN}/", "nice /gone/"))
    assert "is gone. Mend your line with `crontab -e`" in schedule_lines(box)


def test_times_that_cannot_be_kept_are_named(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line.replace("*/30 * * * *", "# @reboot"))
    assert "cannot keep its times" in box.refusal("schedule", "install")
    assert "*/5" in box.out("schedule", "install", "--cron", "*/5 * * * *")


def test_lines_of_one_job_with_other_times_all_stay(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line + line.replace("*/30 * * * *", "0 * * * 0"))
    edited = (home / "crontab").read_text()
    assert "Not rewritten" in box.out("schedule", "install")
    assert (home / "crontab").read_text() == edited


def test_lost_lines_of_one_job_do_not_come_back_as_the_first_alone(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: line + line.replace(" >/", " --redact A >/"))
    start(box)
    (home / "crontab").unlink()
    assert "crontab -e" in box.refusal("schedule", "install")


def test_a_paused_line_that_is_removed_is_shown(box, home):
    box.run("schedule", "install")
    edit_line(home, " snapshot ", lambda line: f"# {line}")
    assert "# */30" in box.out("schedule", "remove")
