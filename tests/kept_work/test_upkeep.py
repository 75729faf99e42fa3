"""How long copies last, and which of them leave the machine."""

from datetime import timedelta

import pytest
from agent import Agent, keeping
from sandbox import Sandbox, ago

from handoff_tools.jobs import work

SETTINGS = "conductor/continuity.toml"


def names(box):
    return [copy["name"] for copy in reversed(box.json("work", "list"))]


def snapshot_of(box, text, at, path="app.py"):
    box.write(path, text)
    return box.snapshot(at).kept.name


def test_cleanup_keeps_the_last_copy(box):
    for days in 50, 40:
        box.write("new.py", str(days))
        last = work.save(box.project(), ago(days=days)).name
    box.shell("artifact-cleanup")
    assert names(box) == [last]


def test_old_copies_are_thinned_but_for_those_that_matter(box):
    keeping(box)

    def at(days, hour, minute):
        return ago(days=days).replace(hour=hour, minute=minute)

    snapshot_of(box, "1", at(10, 9, 0))
    lost = snapshot_of(box, "precious", at(10, 10, 0), "lost.py")
    (box.root / "lost.py").unlink()
    shows_it_gone = snapshot_of(box, "1", at(10, 10, 30))
    box.write("app.py", "2")
    by_hand = work.save(box.project(), at(10, 11, 0)).name
    of_the_day = snapshot_of(box, "3", at(10, 12, 0))
    snapshot_of(box, "4", at(3, 9, 0))
    of_the_hours = [snapshot_of(box, "5", at(3, 9, 30)), snapshot_of(box, "6", at(3, 10, 0))]
    recent = [snapshot_of(box, str(n), ago() - timedelta(seconds=n)) for n in (30, 20, 10)]
    assert "Dropped 2 of the copies" in box.shell("artifact-cleanup").stdout
    assert names(box) == [lost, shows_it_gone, by_hand, of_the_day, *of_the_hours, *recent]
    box.run("work", "restore")
    assert (box.root / "lost.py").read_text() == "precious"


def test_thinning_never_makes_a_loss_look_like_a_draft(box):
    keeping(box)
    start = ago(days=3).replace(minute=0)
    lost = snapshot_of(box, "precious", start)
    for minute, text in enumerate(["print(1)\n", "another", "a third"], 1):
        snapshot_of(box, text, start + timedelta(minutes=minute))
    for _ in range(2):
        box.shell("artifact-cleanup")
    assert lost in names(box)


@pytest.mark.parametrize("is_own_edit", [True, False])
def test_only_the_users_own_edit_shortens_their_life(box, is_own_edit):
    keeping(box)
    kept = [snapshot_of(box, str(days), ago(days=days)) for days in (5, 3)]
    box.write(SETTINGS, "keep_work = true\nmax_age_days = 1\n")
    if not is_own_edit:
        box.git("commit", "-qm", "as a colleague might", SETTINGS)
    box.shell("artifact-cleanup", "--scheduled")
    assert names(box) == (kept[1:] if is_own_edit else kept)
    assert ("not in force for kept work" in box.out("status")) != is_own_edit


def test_sync_publishes_no_passing_draft_and_nothing_local(box, place):
    keeping(box).commit("local.ini", "password = none\n")
    box.commit(".gitignore", "ignored-name\n")
    box.git("clone", "-q", "--bare", ".", str(place / "origin.git"))
    origin = Sandbox(place / "origin.git")
    box.git("update-index", "--assume-unchanged", "local.ini")
    box.write("local.ini", "password = hidden setting\n")
    box.write("hidden-name.bin", "x" * (5 * 2**20 + 1))
    agent = Agent(box)
    with agent.turn():
        agent.write("app.py", "shown\n")
    with agent.turn():
        agent.write("draft.py", "hidden draft\n")
    box.run("work", "undo")
    box.run("sync", origin.root, "--work", "--yes")
    everything = origin.git("cat-file", "--batch-all-objects", "--batch")
    assert "shown" in everything
    assert "hidden" not in everything
    (ref,) = origin.git("for-each-ref", "--format=%(refname)", "refs/continuity/clones").split()
    box.write("app.py", "shown again\n")
    box.run("sync")
    assert len(origin.git("ls-tree", f"{ref}:work").splitlines()) == 1
