"""The board, reports, setting up and taking out, and commands as people type them."""

import json
import os
import shutil

import pytest
from manual import on_terminal
from sandbox import CLIENTS, Sandbox, ago
from story import Story, monday


def files_in(*folders):
    return {p: p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file()}


def test_the_board_puts_what_needs_the_user_first(place):
    boxes, anywhere = monday(place), Sandbox(place / "anywhere")
    before = files_in(*(box.root for box in boxes.values()))
    rows = anywhere.json("board")
    assert [(os.path.basename(row["path"]), row["state"]) for row in rows] == [
        ("shop-refunds", "died"),
        ("api", "waiting for you"),
        ("blog", "blocked"),
        ("shop", "idle"),
        ("spike", "gone"),
    ]
    assert (rows[0]["branch"], rows[0]["next_action"]) == ("refunds", "Add partial refunds")
    assert "Cursors or offsets?" in anywhere.out("board")
    assert files_in(*(box.root for box in boxes.values())) == before


def test_a_bad_or_slow_project_costs_its_own_row(box, place):
    box.save(next=["[red]plain[/red] \x1b[2J"])
    bad, slow = (Sandbox.repository(place / name) for name in ("bad", "slow"))
    for each in bad, slow:
        each.run("init")
    bad.ledger.write_bytes(b"\xff")
    slow.commit(".gitattributes", "app.py filter=slow\n")
    slow.git("config", "filter.slow.clean", "sleep 8; cat")
    slow.write("app.py", "print(2)\n")
    assert [row["state"] for row in box.json("board")] == ["idle", "unreadable", "unreadable"]
    shutil.rmtree(slow.root)
    screen = on_terminal(box, "continuity board", 80)
    assert "[red]plain[/red]" in screen and "\x1b[2J" not in screen


def test_a_report_tells_each_item_once_and_no_conversation(box):
    box.save(ago(days=9), done=["Old work"], next=["Ship <b>it</b>", "Write docs"])
    box.snapshot(ago(days=9))
    Story(box).user("a private aside").todos(secret_todo="completed").reply("Done.")
    for hours, edits in (5, {"done": ["Write docs"]}), (4, {"decisions": [("Use TOML", "plain")]}):
        box.save(ago(hours=hours), **edits)
        box.snapshot(ago(hours=hours))
    box.run("save", "--blocked", "No key")
    assert box.out("report", "--since", "1d").split("\n\n") == [
        *("## Done", "- Write docs", "## Decided", "- Use TOML — plain"),
        *("## Open", r"- Ship \<b>it\</b>", "## Blocked", "- No key\n"),
    ]
    earlier = box.out("report", "--until", "2d", "--everywhere")
    assert "Old work" in earlier and "TOML" not in earlier and "secret" not in box.out("report")


def test_search_finds_beginnings_sections_the_ledger_and_other_projects(box, place):
    box.run("handoff", "--next", "Move jwtVerify.ts to Kubernetes")
    assert "in Next Steps" in box.out("search", "kube") and "ledger matches" in box.out(
        "search", "jwt"
    )
    (hit,) = Sandbox(place / "anywhere").json("search", "jwt", "--everywhere")
    assert hit["project"] == str(box.root)


@pytest.mark.parametrize(
    "settings",
    ["", "{}", '{ "hooks": {} }\n', '// ours\r\n{\r\n\t"hooks": {"SessionStart": []} /* x */\r\n}'],
)
def test_uninstall_leaves_the_crontab_and_settings_as_they_were(box, home, place, settings):
    box.write(home / "crontab", "MAILTO=me\n5 4 * * * backup\n")
    box.commit(".gemini/settings.json", settings)
    tree, folders = box.work_tree(place / "tree", "topic"), (home / ".claude", box.root / ".gemini")
    before = files_in(*folders), (home / "crontab").read_bytes()
    assert "Protected: cron" in box.out("init", "--cron", "--keep-work")
    box.run("hooks", "install", *CLIENTS)
    box.run("hooks", "install", "claude", "--user")
    assert (tree.root / ".codex/hooks.json").exists() and tree.git("status", "-s") == ""
    box.run("handoff", "--next", "Stay")
    box.run("uninstall", "--everywhere")
    assert (files_in(*folders), (home / "crontab").read_bytes()) == before
    assert sorted(os.listdir(tree.root)) == [".gemini", ".git", "app.py"]
    assert box.handoffs() and box.ledger.exists() and not (box.root / "conductor/.cache").exists()


def test_a_deleted_project_can_be_taken_out(box, home, place):
    box.run("init", "--cron")
    shutil.rmtree(box.root)
    Sandbox(place).run("-C", box.root, "schedule", "remove")
    Sandbox(place).run("uninstall", "-C", box.root)
    assert (home / "crontab").read_text() == "" and Sandbox(place).json("board") == []


def test_one_bad_settings_file_does_not_stop_the_others(box):
    box.write(".codex/hooks.json", "{oops")
    assert "hooks.json" in box.refusal("hooks", "install", "codex", "gemini")
    assert json.loads((box.root / ".gemini/settings.json").read_text())["hooks"]


def test_status_names_a_work_tree_without_hooks(box, place):
    box.run("hooks", "install", "claude")
    assert str(box.work_tree(place / "later", "topic").root) in box.out("status")


def test_commands_as_people_type_them(box, home):
    box.run("schedule", "install", "--cron", "*/5 * * * *")
    box.run("init", "--cron")
    assert "*/5 * * * *" in (home / "crontab").read_text()
    box.run("handoff", "--next", "Write the parser", "--summary", "-", stdin="From a pipe\n")
    assert "From a pipe" in box.out("show", "latest")
    box.run("handoff", "--done", "Write the parser")
    assert "Done: Write the parser" in box.out("log", "--since", "monday").split("\n")[0]
    assert "No handoff is old enough" in box.out("cleanup", "--max-age", "7d")
    assert "'banana'" in box.run("save", "--due", "Pay", "--by", "banana").stderr
    assert "0 findings" in box.out("recover", Story(box).user("Hello").reply("Hi").id)
