import os
import shutil

from manual import on_terminal
from sandbox import Sandbox, ago, files_in
from story import monday

from handoff_tools.jobs import board as job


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


def test_a_bad_or_slow_project_costs_its_own_row(box, place, monkeypatch):
    box.save(next=["[red]plain[/red] \x1b[2J"])
    bad, slow = (Sandbox.repository(place / name) for name in ("bad", "slow"))
    for each in bad, slow:
        each.run("init")
    bad.ledger.write_bytes(b"\xff")
    slow.commit(".gitattributes", "app.py filter=slow\n")
    slow.git("config", "filter.slow.clean", "sleep 8; cat")
    slow.write("app.py", "print(2)\n")
    monkeypatch.setattr(job, "_TIMEOUT", 2)
    monkeypatch.chdir(box.root)
    rows = job.board(ago())
    assert [row.state for row in rows] == ["idle", "unreadable", "unreadable"]
    assert "did not answer in time" in rows[2].detail
    shutil.rmtree(slow.root)
    screen = on_terminal(box, "continuity board", 80)
    assert "[red]plain[/red]" in screen
    assert "\x1b[2J" not in screen
