import json
import os
import signal
import subprocess
import time
from pathlib import Path
from random import Random

import pytest
from sandbox import BIN, ROOT, Sandbox, ago

from handoff_tools.jobs.status import status
from handoff_tools.schedule import lines as crontab
from handoff_tools.schedule.expression import Schedule
from handoff_tools.system.errors import ContinuityError

THEIRS = b'FOO = "a b"\r\n# caf\xe9\n\n0 0 1-31 * 1  echo 100\\% # continuity\n@reboot x'


def fire(box, line, home):
    """Run a line as cron would."""
    command = line.split(" ", 5)[5]
    assert "%" not in command.replace("\\%", "")
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env=bare, cwd=home, check=True)


def test_installed_lines_run_from_awkward_paths(place, home):
    box = Sandbox.repository(place / 'it\'s 100% "$odd" #1')
    box.hand_off(ago(days=40))
    box.save(next=["go"])
    box.run("schedule", "install")
    for line in (home / "crontab").read_text().splitlines():
        fire(box, line, home)
    assert box.handoffs() == box.handoffs("scheduled") != []
    assert "Next run" in box.out("status")
    assert "Last run: never" not in box.out("status")


def test_install_twice_then_remove(box, place, home):
    table = box.write(home / "crontab", THEIRS)
    box.run("schedule", "install", "--dry-run")
    assert table.read_bytes() == THEIRS
    box.run("schedule", "install")
    once = table.read_bytes()
    assert "Already" in box.work_tree(place / "linked", "side").out("schedule", "install")
    other = Sandbox.repository(place / "other")
    other.run("schedule", "install", "--cron", "0 9-17 * * mon-fri")
    other.run("schedule", "remove")
    assert table.read_bytes() == once
    assert len(box.json("schedule", "show")) == 2
    box.run("schedule", "remove")
    assert table.read_bytes() == THEIRS


def test_any_crontab_survives_our_lines():
    project = Path("/p")
    ours = [crontab.line("* * * * *", {}, ["x"], project)]
    for seed in range(300):
        random = Random(seed)
        text = "".join(random.choices(["\n", "\r", "# continuity:", "a=b", "\x0c", " ", "*"], k=20))
        installed = crontab.with_lines(text, [project], ours)
        assert crontab.with_lines(installed, [project], ours) == installed
        assert crontab.with_lines(installed, [project], []) == text


def test_a_crontab_that_cannot_be_read_is_not_replaced(box, home):
    box.write(home / "bin/crontab", '#!/bin/sh\n[ "$1" = - ] && touch ~/replaced\nexit 1\n')
    assert "crontab failed" in box.refusal("schedule", "install")
    assert not (home / "replaced").exists()


def test_which_cleanup_is_scheduled(box, place):
    box.git("remote", "add", "origin", "/nowhere")
    assert "--keep-tracked" in box.out("schedule", "install")
    assert "artifact-cleanup" not in Sandbox(place / "plain").out("schedule", "install")
    assert "backslash" in Sandbox(place / "a\\b").refusal("schedule", "install")


@pytest.mark.parametrize(
    "expression",
    [
        *("* * * * * *", "@reboot", "0 0 L * *", "0 0 15W * *", "0 0 ? * *", "5/15 * * * *"),
        *("0 0 * * 1#2", "0 22-2 * * *", "5-5 * * * *", "*/45 * * * *", "*/90 * * * *"),
        *("0 0 31 2 *", "* * * *\n*", "*/0 * * * *", "60 * * * *", "", "0 0 1-31 * 1", "R * * * *"),
    ],
)
def test_expressions_that_are_refused(expression):
    with pytest.raises(ContinuityError, match="cron expression"):
        Schedule.parse(expression, ago())


def test_a_day_step_with_a_weekday_needs_both_as_in_cron():
    time = ago()
    for _ in range(5):
        time = Schedule.parse("0 0 */2 * mon", time).next_after(time)
        assert time.weekday() == 0
        assert time.day % 2 == 1


@pytest.mark.parametrize(("awake", "code"), [(5 * 3600, 3), (600, 0)])
def test_a_silent_job_is_an_alarm_only_if_the_machine_was_awake(box, monkeypatch, awake, code):
    box.run("schedule", "install")
    box.run("snapshot")  # by hand, which proves nothing about cron
    then = json.loads((box.root / "conductor/.cache/runs/watched.json").read_text())["awake"]
    monkeypatch.setattr("time.monotonic", lambda: then + awake)
    later = ago(hours=-5)
    problems = [check for check in status(box.project(), later) if check.level == "problem"]
    assert bool(problems) == bool(code)
    assert ("not running" in box.briefing(later)) == bool(code)


def test_a_job_whose_program_is_gone(box, home):
    box.run("schedule", "install")
    table = home / "crontab"
    table.write_text(table.read_text().replace(str(BIN), "/gone"))
    assert "cannot start" in box.out("status", code=3)


def test_watch_runs_at_start_and_ends_on_interrupt(box):
    box.save(next=["go"])
    command = [BIN / "continuity", "watch"]
    with subprocess.Popen(command, cwd=box.root, stdout=subprocess.PIPE, text=True) as watch:
        assert any("No handoff is old enough" in line for line in watch.stdout)
        watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
    assert box.in_ref()


def test_the_example_crontab_is_valid():
    lines = (ROOT / "crontab.example").read_text().splitlines()
    jobs = [line for line in lines if line and line[0] in "*0123456789"]
    assert len([Schedule.parse(crontab.CronJob.parse(job).schedule, ago()) for job in jobs]) == 2


def test_cron_sees_the_users_git_configuration_and_filters(box, home, place):
    box.write(place / "tools/big", "#!/bin/sh\nexec cat\n").chmod(0o755)
    box.run("init", "--cron")
    box.git("config", "filter.big.clean", "big")
    mine = {"XDG_CONFIG_HOME": f"{home}/dotfiles", "PATH": f"{os.environ['PATH']}:{place}/tools"}
    assert "lacks your XDG_CONFIG_HOME and PATH" in box.out("status", env=mine, code=3)
    line = box.out("schedule", "install", env=mine)
    assert f"XDG_CONFIG_HOME={home}/dotfiles" in line
    assert f"{place}/tools" in line
    box.run("status", env=mine)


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
