"""Commands as people type them."""

from story import Story


def test_init_keeps_the_schedule_that_was_chosen(box, home):
    box.run("schedule", "install", "--cron", "*/5 * * * *")
    box.run("init", "--cron")
    assert "*/5 * * * *" in (home / "crontab").read_text()


def test_a_summary_can_come_from_a_pipe(box):
    box.run("handoff", "--next", "Write the parser", "--summary", "-", stdin="From a pipe\n")
    assert "From a pipe" in box.out("show", "latest")


def test_the_log_since_a_weekday_says_what_each_handoff_added(box):
    box.run("handoff", "--next", "Write the parser")
    box.run("handoff", "--done", "Write the parser")
    assert "Done: Write the parser" in box.out("log", "--since", "monday").split("\n")[0]


def test_an_age_can_have_a_unit(box):
    box.run("handoff", "--next", "Write the parser")
    assert "No handoff is old enough" in box.out("cleanup", "--max-age", "7d")


def test_a_deadline_that_is_no_date_is_named(box):
    assert "'banana'" in box.run("save", "--due", "Pay", "--by", "banana").stderr


def test_recover_takes_a_sessions_id(box):
    assert "0 findings" in box.out("recover", Story(box).user("Hello").reply("Hi").id)
