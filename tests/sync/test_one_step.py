"""`continue` on a machine that has synced."""

import shutil

import pytest
from agent import texts_of
from machines import all_published, leave_machine, started
from manual import on_terminal
from sandbox import ago, files_in
from story import Story

from handoff_tools.sessions.words import first_prompt


def send(source, target):
    source.run("sync", "--work", "--yes")
    leave_machine()
    target.run("sync", "--fetch-only")


def begun(laptop, *switch):
    """A task with an unpushed commit, an edit, a new file and a deletion."""
    laptop.commit("old.py", "old\n")
    story = Story(laptop, 50).user("Add masked input. Do not touch the Windows code.")
    if switch:
        story.git("switch", *switch)
    story.edit("core.py").commit("core.py").edit("app.py").edit("mask.py")
    (laptop.root / "old.py").unlink()
    return story.call("Bash", command="make slow").kill()


def carried_on(server):
    server.run("continue", "--yes")
    return Story(server, 20).user(started())


def state_of(box):
    return box.git("rev-parse", "HEAD"), box.git("branch", "--show-current"), texts_of(box)


@pytest.mark.parametrize("switch", [(), ("-c", "feat/mäsk"), ("--detach",)], ids=str)
def test_it_brings_the_branch_the_commits_and_the_files(pair, switch):
    laptop, server = pair
    story = begun(laptop, *switch)
    send(laptop, server)
    assert [task["id"] for task in server.json("tasks")] == [story.task_id]
    (row,) = (row for row in laptop.json("board") if row["path"] == str(server.root))
    assert [task["id"] for task in row["tasks"]] == [story.task_id]
    server.git("remote", "set-url", "origin", "/nowhere")
    said = server.out("continue", "--yes")
    assert "2 new commits" in said
    assert "deleted: old.py" in said
    assert state_of(server) == state_of(laptop)
    assert "Windows code" in server.out("load", story.task_id)
    assert "come:" not in server.out("continue")


def test_nothing_comes_without_a_yes(pair):
    laptop, server = pair
    begun(laptop, "-c", "mask")
    send(laptop, server)
    before = files_in(server.root)
    assert "mask.py" in server.out("continue", "--dry-run", "--yes")
    assert "--yes" in server.refusal("continue")
    assert "Bring that" in on_terminal(server, "continuity continue", typed="n\n")
    assert (files_in(server.root), started()) == (before, "")


@pytest.mark.parametrize("path", ["mask.py", "core.py", "app.py"])
@pytest.mark.parametrize("is_ignored", [False, True])
def test_other_work_is_never_overwritten(pair, path, is_ignored):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    server.write(path, "the server's own\n")
    if is_ignored:
        server.write(".git/info/exclude", path)
    before = state_of(server)
    assert f"in the way (1 file: {path})" in server.refusal("continue", "--yes")
    assert (state_of(server), started()) == (before, "")


@pytest.mark.parametrize(
    "how", ["edits", "commits", "commits on a new branch", "commits as it was"]
)
def test_back_again(pair, how):
    laptop, server = pair
    first = begun(laptop)
    send(laptop, server)
    published = texts_of(laptop)
    story = carried_on(server)
    if "branch" in how:
        story.git("switch", "-c", "mask")
    if "as it was" not in how:
        story.edit("mask.py")
    if "commits" in how:
        story.commit("mask.py", "app.py", "old.py")
    story.edit("paste.py").kill()
    send(server, laptop)
    said = laptop.out("continue", "--yes")
    assert state_of(laptop) == state_of(server)
    assert laptop.git("status", "--porcelain", "*.py") == server.git(
        "status", "--porcelain", "*.py"
    )
    assert first.task_id in started()
    if "as it was" not in how:
        kept = said.split("kept as ")[1][:24]
        assert published["mask.py"] in laptop.out("work", "diff", kept)


def test_a_bare_restore_takes_the_newer_file_only_over_one_that_is_as_published(pair):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    carried_on(server).edit("mask.py").edit("app.py").kill()
    send(server, laptop)
    laptop.write("app.py", "edited since\n")
    assert "work restore" in laptop.out("load")
    assert "app.py (edited since)" in laptop.out("work", "restore")
    assert texts_of(laptop) == texts_of(server) | {"app.py": "edited since\n"}


def test_a_version_that_was_left_behind_does_not_come_back(pair):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    story = carried_on(server)
    for number in range(12):
        laptop.write("mask.py", f"draft {number}\n" if number < 11 else "later\n")
        laptop.run("sync")
    story.edit("paste.py").kill()
    send(server, laptop)
    assert "mask.py, since it has had later changes here" in laptop.run("continue", "--yes").stderr
    laptop.run("work", "restore")
    assert texts_of(laptop) == texts_of(server) | {"mask.py": "later\n"}


def test_commits_on_both_sides_must_be_joined_first(pair):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    server.commit("own.py", "own\n")
    before = state_of(server)
    refusal = server.refusal("continue", "--yes")
    assert state_of(server) == before
    server.git(*refusal.split("`")[1].split()[1:])
    server.run("continue", "--yes")
    assert texts_of(server) == texts_of(laptop) | {"own.py": "own\n"}


def test_settings_that_both_machines_have_made_are_not_in_the_way(pair):
    laptop, server = pair
    laptop.git("add", "-A")
    begun(laptop, "-c", "mask")
    server.run("init", "--keep-work")
    send(laptop, server)
    server.run("continue", "--yes")
    assert server.git("status", "--porcelain") == laptop.git("status", "--porcelain")


def test_it_goes_to_the_work_tree_that_has_the_branch(pair, place):
    laptop, server = pair
    begun(laptop, "-c", "mask")
    tree = server.work_tree(place / "tree", "mask")
    send(laptop, server)
    server.run("continue", "--yes")
    assert state_of(tree) == state_of(laptop)
    assert server.git("status", "-sb") == "## main...origin/main"


def test_without_work_it_says_what_has_not_come(pair):
    laptop, server = pair
    begun(laptop, "-c", "mask")
    laptop.run("sync", "--yes")
    leave_machine()
    server.run("sync", "--fetch-only")
    assert "`continuity sync --work` there" in server.refusal("continue", "--yes")
    laptop.git("push", "-q", "origin", "mask")
    server.git("fetch", "-q")
    assert "mask.py) have not come" in server.run("continue", "--yes").stderr
    assert server.git("status", "-sb") == "## mask...origin/mask"


@pytest.mark.parametrize("is_changed_here", [False, True])
def test_the_plan_comes_back_too(pair, is_changed_here):
    laptop, server = pair
    laptop.save(ago(hours=2), goal="Masked input", next=["Backspace"], rules=["No new deps"])
    send(laptop, server)
    if is_changed_here:
        laptop.save(ago(hours=1), next=["Arrow keys"])
    server.run("continue", "--yes")
    server.run("save", "--done", "Backspace", "--next", "Paste")
    send(server, laptop)
    # Unasked, the other plan leads only if it has all that this one has.
    assert laptop.json("load")["next_action"] == ("Arrow keys" if is_changed_here else "Paste")
    assert ("its plan" in laptop.run("continue", code=None).stdout) != is_changed_here
    assert "Paste" not in laptop.ledger.read_text()
    laptop.run("continue", "--yes")
    assert laptop.json("load")["next_action"] == ("Arrow keys" if is_changed_here else "Paste")
    assert ("Arrow keys" if is_changed_here else "Paste") in laptop.ledger.read_text()
    assert "No new deps" in laptop.out("load")


def test_busy_teammates_hide_nothing(pair, clone):
    laptop, server = pair
    story = begun(laptop, "-c", "mask")
    laptop.save(story.time, goal="Masked input", next=["Backspace"])
    laptop.run("sync", "--work", "--yes")
    leave_machine()
    mate = clone("mate")
    mate.run("init", "--share", "none")
    Story(mate, 1).user("Something else").edit("else.py").kill()
    mate.run("snapshot")
    (one,) = mate.handoffs()
    for number in range(2_100):
        shutil.copy(one, one.with_stem(f"{one.stem}-z{number}"))
    send(mate, server)
    assert story.task_id in server.out("board")
    server.run("continue", "--yes")
    assert story.task_id in started()
    assert server.json("load")["next_action"] == "Backspace"


@pytest.mark.parametrize("first", ["laptop", "server"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_edits_that_were_made_side_by_side_stop_it(pair, first, is_committed):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    story = carried_on(server).edit("mask.py")
    if is_committed:
        story.commit("mask.py")
    laptop.write("mask.py", "meanwhile\n")
    for box in pair if first == "laptop" else pair[::-1]:
        box.run("sync", "--work", "--yes")
    send(server, laptop)
    assert "in the way (1 file: mask.py)" in laptop.refusal("continue", "--yes")
    laptop.run("work", "restore")
    assert texts_of(laptop)["mask.py"] == "meanwhile\n"


def test_what_was_undone_there_is_undone_here(pair):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    story = carried_on(server)
    server.git("checkout", "app.py", "old.py")
    (server.root / "mask.py").rename(server.root / "masks.py")
    story.edit("paste.py").kill()
    laptop.write("own.py", "never taken\n")
    laptop.run("sync")
    send(server, laptop)
    assert "as there: app.py, mask.py, old.py" in laptop.out("continue", "--yes")
    assert texts_of(laptop) == texts_of(server) | {"own.py": "never taken\n"}


def test_twice_round_three_machines(pair, clone):
    boxes = [*pair, clone("desk", "Tester")]
    begun(boxes[0])
    for hop in range(6):
        source, target = boxes[hop % 3], boxes[(hop + 1) % 3]
        send(source, target)
        target.run("continue", "--yes")
        assert state_of(target) == state_of(source)
        Story(target, 30 - hop).user(started()).edit("mask.py").kill()


def test_a_teammates_work_never_takes_the_place_of_the_users(pair, clone):
    laptop, mate = pair[0], clone("mate")
    own = Story(laptop, 30).user("Add refunds").edit("app.py").kill()
    laptop.run("sync", "--work", "--yes")
    before = texts_of(laptop)
    theirs = Story(mate, 5).user("Fix logging").edit("app.py").kill()
    mate.run("sync", "--work", "--yes")
    laptop.run("sync")
    assert laptop.json("load")["task"] == own.task_id
    assert "synced from" not in laptop.out("load")
    laptop.run("work", "restore")
    assert "in the way" in laptop.refusal("continue", theirs.task_id, "--yes")
    assert texts_of(laptop) == before


def test_a_task_that_was_touched_here_before_the_sync_still_gets_its_code(pair):
    laptop, server = pair
    first = begun(laptop)
    send(laptop, server)
    carried_on(server).edit("mask.py").commit("mask.py").edit("paste.py").kill()
    send(server, laptop)
    Story(laptop, 5).user(first_prompt(first.task_id)).call("Bash", command="ls").kill()
    assert "lacks 1 commit" in laptop.out("load")
    laptop.run("continue", "--yes")
    assert state_of(laptop) == state_of(server)
    (laptop.root / "paste.py").unlink()
    assert not laptop.run("continue").stderr
    assert "paste.py" not in texts_of(laptop)


def carry_on_a_plan(laptop, server):
    laptop.save(ago(hours=2), goal="Mask the input", next=["Write mask.py"])
    laptop.write("mask.py", "first\n")
    send(laptop, server)
    server.run("continue", "--yes")
    server.write("mask.py", "second\n")
    server.save(ago(hours=1), next=["Test it"])


def test_a_plan_does_not_bring_the_files_of_a_task_that_followed_it_there(pair):
    laptop, server = pair
    carry_on_a_plan(laptop, server)
    (task,) = server.json("tasks")
    server.run("sync", "--work", "--yes")
    (server.root / "mask.py").unlink()
    Story(server, 20).user("Spike billing").edit("billing.py").kill()
    server.run("sync")
    leave_machine()
    laptop.save(next=["Write the changelog"])
    laptop.run("sync")
    before = texts_of(laptop)
    laptop.run("continue", task["id"], "--yes")
    assert texts_of(laptop) == before


def test_a_plan_that_was_carried_on_there_without_a_session_gets_its_code(pair):
    laptop, server = pair
    carry_on_a_plan(laptop, server)
    server.run("sync", "--work", "--yes")
    laptop.save(next=["Write the changelog"])
    laptop.run("sync")
    laptop.run("continue", "--yes")
    assert texts_of(laptop)["mask.py"] == "second\n"
    assert "Write the changelog" in laptop.ledger.read_text()
    assert "come:" not in laptop.out("continue")


def test_a_commit_that_has_not_come_is_no_rewritten_history(pair):
    laptop, server = pair
    begun(laptop)
    laptop.run("sync", "--yes")
    leave_machine()
    server.run("sync", "--fetch-only")
    briefing = server.out("load")
    assert "a commit that this clone lacks" in briefing
    assert "history rewritten" not in briefing


def test_a_commit_by_hand_there_is_told_of(pair):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    server.run("continue", "--yes")
    server.commit("by_hand.py", "x\n")
    server.run("sync", "--work", "--yes")
    laptop.run("sync")
    assert "lacks 1 commit" in laptop.run("continue").stderr


def test_what_a_host_or_the_screen_has_held_back_is_named(pair, origin):
    laptop, server = pair
    story = begun(laptop)
    laptop.run("sync", "--work", "--yes")
    origin.write("hooks/pre-receive", "#!/bin/sh\n! grep -q /commits/\n").chmod(0o755)
    story.commit("mask.py").edit("app.py")
    assert "not the commits" in laptop.refusal("sync")
    leave_machine()
    server.run("sync", "--fetch-only")
    assert "latest commits" in server.run("continue", "--dry-run").stderr

    (origin.root / "hooks/pre-receive").unlink()
    Story(laptop, 5).user(first_prompt(story.task_id)).edit("notes.md").kill()
    laptop.write("notes.md", "<private>x</private>")
    send(laptop, server)
    assert "files (notes.md) have not come" in server.run("continue", "--yes").stderr


def test_a_checkout_that_fails_half_way_is_taken_back(pair):
    laptop, server = pair
    laptop.commit("z.bin", "x\n")
    begun(laptop, "-c", "mask")
    send(laptop, server)
    server.write(".git/info/attributes", "*.bin filter=broken\n")
    for name, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        server.git("config", f"filter.broken.{name}", value)
    before = state_of(server)
    assert "Nothing has come" in server.refusal("continue", "--yes")
    assert (state_of(server), server.git("status", "--porcelain")) == (before, "")


def test_a_branch_without_a_rule_does_not_uncover_a_secret(pair, origin):
    laptop, server = pair
    begun(laptop, "-c", "mask")
    send(laptop, server)
    server.git("switch", "-qc", "other")
    server.commit(".gitignore", ".env\n")
    server.write(".env", "walrus\n")
    server.run("continue", "--yes")
    server.run("sync", "--work", "--yes")
    assert "walrus" not in all_published(origin)


def test_a_committed_ledger_gives_way_to_the_tasks_plan(pair, origin, clone):
    laptop = pair[0]
    laptop.ledger.unlink()
    laptop.commit("HANDOFF.md", "## Goal\nOld\n\n## Next\n- Old step\n")
    laptop.git("push", "-q")
    story = begun(laptop, "-c", "mask")
    story.save(goal="Masked input", next="Backspace")
    send(laptop, desk := clone("desk", "Tester"))
    desk.run("continue", "--yes")
    assert story.task_id in started()
    assert "Masked input" in (desk.root / "HANDOFF.md").read_text()


@pytest.mark.parametrize(
    "there",
    [
        "echo mask.py > .gitignore",
        "truncate -s 6M mask.py",
        "git stash -uq",
        "git switch -qc other",
    ],
)
def test_a_file_that_only_cannot_travel_stays(pair, there):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    before = texts_of(laptop)["mask.py"]
    carried_on(server).edit("paste.py").commit("paste.py").kill()
    server.run("snapshot")
    server.shell("sh", "-c", there)
    send(server, laptop)
    laptop.run("continue", "--yes")
    assert texts_of(laptop)["mask.py"] == before
    assert "paste.py" in texts_of(laptop)


def test_the_edit_of_a_task_on_another_branch_is_in_the_way(pair):
    laptop, server = pair
    Story(laptop, 50).user("Add refunds").git("switch", "-c", "refunds").edit("app.py").kill()
    laptop.run("sync", "--work", "--yes")
    other = Story(server, 20).user("Fix logging").git("switch", "-c", "logging")
    other.edit("app.py").commit("app.py").call("Bash", command="make").kill()
    server.run("sync", "--work", "--yes")
    laptop.run("sync")
    assert len(laptop.json("tasks")) == 2
    assert "in the way (1 file: app.py)" in laptop.refusal("continue", other.task_id, "--yes")


@pytest.mark.parametrize(
    "command", ["reset -q --keep HEAD~", "commit -q --amend --allow-empty -am x"]
)
def test_a_commit_that_was_dropped_here_does_not_come_again(pair, command):
    laptop, server = pair
    begun(laptop)
    send(laptop, server)
    carried_on(server).edit("bad.py").commit("bad.py").kill()
    send(server, laptop)
    laptop.run("continue", "--yes")
    Story(laptop, 5).user(started()).edit("good.py").kill()
    laptop.git(*command.split())
    before = state_of(laptop)
    assert "has not come" not in laptop.run("continue", "--yes").stderr
    assert state_of(laptop) == before
    assert "lacks" not in laptop.out("load")


def test_going_back_to_an_earlier_version_travels(pair):
    laptop, server = pair
    begun(laptop)
    laptop.git("add", "mask.py")
    first = texts_of(laptop)["mask.py"]
    send(laptop, server)
    carried_on(server).edit("mask.py").kill()
    send(server, laptop)
    laptop.run("continue", "--yes")
    assert laptop.git("status", "--porcelain", "mask.py") == "?? mask.py"
    Story(laptop, 10).user(started()).edit("mask.py").kill()
    laptop.write("mask.py", first)
    send(laptop, server)
    laptop.run("work", "restore")
    server.run("continue", "--yes")
    assert texts_of(server)["mask.py"] == texts_of(laptop)["mask.py"] == first


def test_one_machines_edit_does_not_replace_anothers(pair, clone):
    laptop, server, desk = *pair, clone("desk", "Tester")
    begun(laptop)
    for minutes, box in (30, server), (20, desk):
        send(laptop, box)
        box.run("continue", "--yes")
        Story(box, minutes).user(started()).edit("mask.py").kill()
        box.run("snapshot")
    send(server, laptop)
    laptop.run("continue", "--yes")
    send(desk, laptop)
    assert "in the way (1 file: mask.py)" in laptop.refusal("continue", "--yes")
