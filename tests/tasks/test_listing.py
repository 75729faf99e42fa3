"""`tasks`, `tasks close` and `load TASK`, over real branches, work trees and clones."""

import json
import os
import re
import shutil
from datetime import timedelta

import pytest
from manual import on_terminal
from sandbox import ALL_CLIENTS, Sandbox, ago, files_in, section
from story import Story

FAILS = "FAILED tests/test_csv.py::test_quotes - assert 1 == 2\n1 failed"
HOSTILE = 'Fix [bold]it[/bold] \x1b[2J\x1b]0;owned\x07 now\nand "then" $(that)'


def killed(box, minutes_ago=60, prompt="Add CSV export", path="csv.py"):
    return Story(box, minutes_ago).user(prompt).edit(path).call("Bash", command="./slow").kill()


def on_branch(box, branch="feat/csv", minutes_ago=60):
    """A task that has committed on a branch of its own, and was killed with a test failing."""
    story = Story(box, minutes_ago).user("Add CSV export").git("switch", "-c", branch)
    story.edit("csv.py").commit("csv.py").run("pytest", FAILS, 1)
    story.call("Bash", command="./slow").kill()
    box.git_at(story.time + timedelta(minutes=1), "switch", "main")
    return story


def states(box, *flags):
    return {task["title"]: task["state"] for task in box.json("tasks", *flags)}


def test_what_needs_the_user_comes_first(box):
    done = Story(box, 90).user("Fix the typo").edit("a.py").commit("a.py").reply("Fixed.").kill()
    died = killed(box, 80)
    Story(box, 70).user("Page the results").edit("b.py").call(
        "AskUserQuestion", questions=[{"question": "Cursors?"}]
    )
    Story(box, 50).user("What does app.py do?").reply("It prints.").kill()
    Story(box, 40, "sdk-cli").user("Lint it").edit("c.py").reply("Linted.").kill()
    Story(box, 30).user("Rename it").edit("d.py").call("Bash", command="make").stay_alive()
    Story(box, 20).user("Translate").edit("e.py").hit_limit().stay_alive()
    tasks = box.json("tasks")
    assert [task["state"] for task in tasks] == ["died", "limited", "waiting", "running"]
    assert tasks[0] == {
        "id": died.task_id,
        "title": "Add CSV export",
        "state": "died",
        "branch": "main",
        "path": str(box.root),
        "client": "claude",
        "active": died.time.replace(microsecond=0).isoformat(),
        "next_action": "Add CSV export",
    }
    assert [task["id"] for task in box.json("tasks", "--all")[4:]] == [done.task_id]
    assert "Cursors?" in on_terminal(box, "continuity tasks")


def test_a_limit_is_shown_with_its_end(box):
    resets = ago(minutes=-30)
    story = Story(box).user("Translate").edit("e.py")
    story.hit_limit(quotaLimits={"status": "rejected", "resetsAt": resets.timestamp()}).kill()
    for command in "tasks", "board":
        assert f"{resets:%H:%M}" in box.out(command).partition("limited until ")[2]
    assert "usage limit" in section(box.briefing(), "How it stopped")
    (row,) = box.json("board")
    assert (row["state"], row["tasks"]) == ("waiting for you", box.json("tasks"))


@pytest.mark.parametrize(
    "words",
    ["Take over from Claude", "pick up where the last agent stopped", "finish the export please"],
)
def test_whatever_the_words_shared_work_keeps_the_rule_and_the_failure(box, words):
    first = Story(box).user("Add CSV export. Never touch the schema.").edit("csv.py")
    first.run("pytest", FAILS, 1).kill()
    second = killed(box, 30, words)
    assert [task["id"] for task in box.json("tasks")] == [first.task_id]
    for story in first, second:
        briefing = box.out("load", story.task_id)
        assert "Never touch the schema" in briefing
        assert "test_quotes" in section(briefing, "Failing")


def test_codexs_import_changes_nothing_until_the_user_goes_on_in_it(box, home):
    story = Story(box).user("Add CSV export").run("pytest", FAILS, 1).call("Bash", command="./slow")
    story.kill()
    before = box.json("tasks")
    record = {"source_path": str(story.path), "imported_thread_id": "copy"}
    box.write(
        home / ".codex/external_agent_session_imports.json", json.dumps({"records": [record]})
    )
    rows = [("session_meta", {"id": "copy", "cwd": str(box.root)})]

    def turn(id, prompt):
        rows.append(("event_msg", {"type": "task_started", "turn_id": id}))
        rows.append(("event_msg", {"type": "user_message", "message": prompt}))
        rows.append(("event_msg", {"type": "task_complete", "turn_id": id}))
        lines = ({"timestamp": ago().isoformat(), "type": t, "payload": p} for t, p in rows)
        text = "".join(json.dumps(line) + "\n" for line in lines)
        box.write(home / ".codex/sessions/2026/01/01/rollout-copy.jsonl", text)

    turn("external-import-turn-1", "Add CSV export")
    assert box.json("tasks") == before
    turn("own", "Use semicolons")
    assert [(task["id"], task["client"]) for task in box.json("tasks")] == [
        (story.task_id, "codex")
    ]
    facts = box.json("load")
    assert facts["said"] == ["Add CSV export", "Use semicolons"]
    assert facts["failing"] == [f"pytest\n{FAILS}"]


def test_in_doubt_the_second_task_keeps_its_rule_and_its_failure(box):
    first = Story(box).user("Add CSV export").edit("csv.py").user("Never touch the schema")
    first.run("pytest", FAILS, 1).kill()
    killed(box, 30, "Take over from Claude", "other.py")
    second = section(box.briefing(), "Another open task")
    assert all(text in second for text in ("Never touch the schema", "test_quotes", first.task_id))


def test_a_task_that_another_session_finished_does_not_come_back(box):
    Story(box).user("Add CSV export").edit("csv.py").run("pytest", FAILS, 1).reply("Hm.").kill()
    later = Story(box, 30).user("Get the suite green").edit("other.py").run("pytest", "3 passed")
    later.commit("csv.py", "other.py").reply("Green.").kill()
    assert box.json("tasks") == []
    assert box.json("load")["next_action"] is None


@pytest.mark.parametrize("command", ["sed -i s/1/2/ app.py", "echo 2 > app.py", "python fix.py"])
def test_an_edit_through_the_shell_keeps_a_task_open_until_it_is_committed(box, command):
    story = Story(box).user("Bump it").call("Bash", command=command)
    os.utime(box.write("app.py", "print(2)\n"), (story.time.timestamp(),) * 2)
    story.result().reply("Bumped.").kill()
    assert states(box) == {"Bump it": "open"}
    box.git("commit", "-qam", "Bump")
    assert states(box) == {}


def test_each_branch_is_briefed_on_its_own_task(box):
    on_branch(box)
    Story(box, 30).user("Upgrade it").git("switch", "-c", "deps").edit("d.txt").commit("d.txt")
    box.git("switch", "feat/csv")
    assert box.json("load")["next_action"] == "Add CSV export"
    box.git("switch", "main")
    assert box.json("load")["next_action"] is None
    assert "this record is from" not in box.briefing()
    assert box.json("load", "deps")["next_action"] == "Upgrade it"
    assert {task["branch"] for task in box.json("tasks")} == {"feat/csv", "deps"}


@pytest.mark.parametrize(
    ("commands", "branch", "state"),
    [
        ("git branch -m feat/csv feat/export", "feat/export", "died"),
        ("git merge feat/csv", "feat/csv", "settled (merged)"),
        ("git merge --no-ff -m Merge feat/csv", "feat/csv", "settled (merged)"),
        ("git merge --squash feat/csv && git commit -m Squash", "feat/csv", "settled (merged)"),
        ("git cherry-pick -x feat/csv", "feat/csv", "settled (merged)"),
        ("git branch -D feat/csv", "feat/csv", "settled (deleted)"),
        ("git branch -D feat/csv && git branch feat/csv", "feat/csv", "settled (deleted)"),
        ("git switch -c other && git merge feat/csv", "feat/csv", "died"),
        ("git commit --allow-empty -m On && git rebase main feat/csv", "feat/csv", "died"),
    ],
)
def test_what_becomes_of_a_task_with_its_branch(box, commands, branch, state):
    story = on_branch(box, minutes_ago=200)
    box.shell("sh", "-c", commands)
    (row,) = box.out("tasks", "--all").splitlines()[1:]
    assert " ".join(row.split()) == f"{story.task_id} {state} 3h claude {branch} Add CSV export"


def test_a_deleted_branch_does_not_settle_uncommitted_work(box):
    Story(box).user("Add CSV export").git("switch", "-c", "csv").edit("csv.py").reply("Done.")
    box.shell("sh", "-c", "git switch main && git branch -D csv")
    assert box.json("load")["next_action"] == "Add CSV export"


def test_each_folder_of_a_monorepo_is_briefed_on_its_own_task(box):
    for minutes, folder in (60, "api"), (30, "web"):
        story = Story(box, minutes)
        story.folder = folder
        story.user(f"Mend the {folder}").edit(f"{folder}/main.py").kill()
    assert Sandbox(box.root / "api").json("load")["next_action"] == "Mend the api"
    assert [task["path"] for task in box.json("tasks")] == [f"{box.root}/web", f"{box.root}/api"]


def test_a_live_agents_task_is_nobody_elses_next_action(box):
    story = Story(box, 1).user("Rename it").edit("d.py").call("Bash", command="make").stay_alive()
    facts = box.json("load")
    assert facts["next_action"] is None
    assert "Another agent has the following task open" in facts["briefing"]
    assert "Rename it" in section(story.hook("SessionStart", source="compact"), "Next action")


def test_an_old_ledger_does_not_outrank_a_killed_task_but_its_blocker_shows(box):
    box.save(ago(hours=5), goal="Ship", next=["Tag it"], blocked=["No signing key"])
    killed(box)
    facts = box.json("load")
    assert facts["next_action"] == "Add CSV export"
    assert "No signing key" in facts["briefing"]
    assert box.json("load", box.json("tasks")[1]["id"])["next_action"] == "Tag it"


def test_two_agents_in_one_checkout_each_keep_their_goal(box):
    first, second = Story(box, 10).user("Speed it up"), Story(box, 10).user("Translate")
    first.edit("a.py").save(goal="Faster parser", next="Cache the lookup")
    second.time += timedelta(minutes=1)
    second.edit("b.py").save(goal="German docs", next="Check the spelling")
    assert {task["title"]: task["next_action"] for task in box.json("tasks")} == {
        "Faster parser": "Cache the lookup",
        "German docs": "Check the spelling",
    }
    second.call("Bash", command="aspell check").stay_alive()
    briefing = first.hook("SessionStart", source="compact")
    assert section(briefing, "Next action").splitlines()[1] == "- Cache the lookup"
    assert "spelling" not in briefing.partition("## Goal")[0]


def test_a_plans_id_outlives_a_new_wording_of_its_goal(box):
    box.run("save", "--goal", "Ship", "--next", "Tag it")
    (task,) = box.json("tasks")
    box.run("save", "--goal", "Ship version 2")
    assert box.json("load", task["id"])["task"] == box.json("tasks")[0]["id"]


def test_a_session_from_above_belongs_to_the_repository_that_it_edits(box, place):
    other = Sandbox.repository(place / "other")
    killed(Sandbox(place), path="project/csv.py")
    assert states(box) == {"Add CSV export": "died"}
    assert states(other) == {}


@pytest.mark.parametrize("why", ["is off", "only tried", "only looked"])
def test_a_session_from_above_is_not_taken_in_if_it(box, place, why):
    above = Sandbox(place)
    story = Story(above).user("A private matter").edit("elsewhere/list.md")
    if why == "is off":
        start = {"hook_event_name": "SessionStart", "session_id": story.id}
        above.hook("claude", start, env={"CONTINUITY_OFF": "1"})
        story.edit("project/csv.py")
    elif why == "only tried":
        story.run("rm project/absent.tmp", "No such file", 1)
    else:
        story.cd("project").run("git log")
    story.call("Bash", command="./slow").kill()
    box.run("snapshot")
    assert states(box, "--all") == {}
    assert not any(b"private matter" in data for data in files_in(box.root).values())


def test_a_session_from_above_is_on_the_repositorys_branch_and_not_its_own_folders(box, place):
    story = Story(Sandbox(place)).user("Add CSV export", gitBranch="outer").edit("project/csv.py")
    story.kill()
    assert [task["branch"] for task in box.json("tasks")] == ["main"]


def test_a_task_is_listed_though_its_folder_is_only_on_its_branch(box):
    story = Story(box)
    story.folder = "api"
    story.user("Mend it").git("switch", "-c", "api").edit("api/main.py").commit("api/main.py")
    story.call("Bash", command="./slow").kill()
    box.git("switch", "main")
    assert states(box) == {"Mend it": "died"}


def test_work_after_a_fast_forward_on_the_remote_stays_open(box, origin):
    box.git("remote", "add", "origin", origin.root)
    story = Story(box).user("Add CSV export").git("switch", "-c", "dev").edit("csv.py")
    story.commit("csv.py").git("push", "origin", "dev:main").call("Bash", command="./slow").kill()
    assert states(box) == {}
    story.time += timedelta(minutes=5)
    story.user("Now the import").hit_limit()
    assert states(box) == {"Add CSV export": "limited"}


@pytest.mark.parametrize("command", ["git merge csv", "git merge csv && git branch -d csv"])
@pytest.mark.parametrize("calls", ["none", "finished", "open"])
def test_a_merge_does_not_hide_a_later_request_that_died(box, command, calls):
    story = Story(box).user("Add CSV export").git("switch", "-c", "csv").edit("csv.py")
    story.commit("csv.py").reply("Done.").user("Now run the backfill")
    if calls != "none":
        story.call("Bash", command="./backfill --prod")
    if calls == "finished":
        story.result("1 of 3 tables")
    story.kill()
    box.shell("sh", "-c", f"git switch main && {command}")
    assert states(box) == {"Add CSV export": "died"}


@pytest.mark.parametrize("last", ["Great, thanks!", "Commit it"])
def test_a_merge_settles_a_task_that_died_with_its_last_request_met(box, last):
    story = Story(box).user("Add CSV export").git("switch", "-c", "csv").edit("csv.py")
    if last != "Commit it":
        story.commit("csv.py")
    story.reply("Done.").user(last)
    if last == "Commit it":
        story.commit("csv.py")
    story.kill()
    box.shell("sh", "-c", "git switch main && git merge csv")
    assert box.json("tasks") == []


@pytest.mark.parametrize("last", ["Looks good", "Commit that and go ahead", "Commit, then add PDF"])
def test_a_merge_does_not_hide_a_request_that_may_ask_for_more(box, last):
    story = Story(box).user("Add CSV export").git("switch", "-c", "csv").edit("csv.py")
    story.reply("Done. Shall I go on with PDF export?").user(last).commit("csv.py").kill()
    box.shell("sh", "-c", "git switch main && git merge csv")
    assert states(box) == {"Add CSV export": "died"}


def test_a_merged_task_still_names_its_call_in_flight(box):
    story = Story(box).user("Add CSV export").git("switch", "-c", "csv").edit("csv.py")
    story.commit("csv.py").call("Bash", command="make migrate").kill()
    box.shell("sh", "-c", "git switch main && git merge csv")
    assert box.json("tasks") == []
    assert "make migrate" in box.out("load")


def test_a_task_follows_its_edits_to_the_branch_on_which_the_user_commits_them(box):
    killed(box)
    box.shell("sh", "-c", "git switch -c wip && git add csv.py && git commit -m wip")
    assert box.json("load")["next_action"] == "Add CSV export"
    box.git("switch", "main")
    assert [task["branch"] for task in box.json("tasks")] == ["wip"]


def test_an_answer_in_a_new_session_joins_its_question_and_a_courtesy_needs_none(box):
    Story(box, 90).user("Fix it").edit("a.py").commit("a.py").reply("Fixed. Anything else?").kill()
    Story(box).user("Bump it").edit("b.py").commit("b.py").reply("Should I tag it?").kill()
    assert states(box) == {"Bump it": "waiting"}
    assert "Claude Code was waiting for you" in notice(box)
    Story(box, 30).user("yes, please").git("tag", "v2").reply("Tagged.").kill()
    assert states(box, "--all") == {"Fix it": "settled", "Bump it": "settled"}


def test_a_finished_task_that_wrote_the_ledger_does_not_take_anothers_steps(box):
    first = Story(box).user("Add CSV export").edit("csv.py").save(next="Test it").kill()
    fix = Story(box, 30).user("Fix the crash").edit("app.py").commit("app.py")
    fix.save(done="Fix the crash").reply("Fixed.").kill()
    assert [(t["id"], t["next_action"]) for t in box.json("tasks")] == [(first.task_id, "Test it")]


def test_a_replaced_plan_is_briefed_whole_when_it_is_asked_for(box):
    box.run("save", "--goal", "Plan A", "--next", "Step of A")
    (task,) = box.json("tasks")
    box.run("save", "--new", "--goal", "Plan B", "--next", "Step of B")
    briefing = box.out("load", task["id"])
    assert "Step of A" in section(briefing, "Next action")
    assert "Plan A" in section(briefing, "Goal")
    assert "continuity resume" in section(briefing, "How it stopped")
    assert "session" not in section(briefing, "How it stopped")
    assert "continuity transcript" not in briefing


def test_a_briefing_counts_the_steps_that_a_merged_plan_leaves(box):
    box.git("switch", "-c", "part-1")
    box.save(ago(minutes=5), goal="Export", next=["Part 2", "Part 3"])
    box.commit("csv.py", "part 1")
    box.shell("sh", "-c", "git switch main && git merge part-1")
    assert "It still lists 2 open steps" in box.briefing()


def test_a_briefing_tells_of_a_merge_under_way(box):
    box.git("switch", "-c", "other")
    box.commit("other.py", "")
    box.shell("sh", "-c", "git switch main && git merge --no-ff --no-commit other")
    assert "in the middle of a merge" in section(box.briefing(), "How it stopped")


def test_a_merge_of_another_tasks_commits_settles_nothing(box):
    box.git_at(ago(hours=3), "switch", "-c", "dev")
    Story(box).user("Migrate").call("Bash", command="./migrate --apply").kill()
    Story(box, 30).user("Fix the typo").edit("README").commit("README").reply("Fixed.").kill()
    box.shell("sh", "-c", "git switch main && git merge dev")
    assert states(box) == {"Migrate": "died"}


def test_a_plan_with_no_goal_outlives_the_renaming_of_its_branch(box):
    box.git("switch", "-c", "old")
    box.run("save", "--next", "Tag it")
    (before,) = box.json("tasks")
    box.git("branch", "-m", "new")
    box.run("save", "--later", "Announce it")
    (after,) = box.json("tasks")
    assert (after["branch"], box.json("load", before["id"])["task"]) == ("new", after["id"])


def test_two_clones_plans_with_no_goal_are_listed_and_closed_apart(box, origin, place):
    box.git("remote", "add", "origin", origin.root)
    server = origin.clone(place / "server")
    box.run("save", "--next", "Mend the API")
    server.run("save", "--next", "Rotate the keys")
    for clone in box, server, box:
        clone.run("sync", "--yes")
    ids = {task["title"]: task["id"] for task in box.json("tasks")}
    box.run("tasks", "close", ids["Mend the API"])
    for clone in box, server:
        clone.run("sync")
        assert states(clone) == {"Rotate the keys": "open"}


def test_two_work_trees_tasks_with_one_goal_are_closed_apart(box, place):
    tree = box.work_tree(place / "tree", "second-try")
    first = Story(box).user("Try A").save(goal="Speed it up", next="Cache").edit("a.py").kill()
    second = Story(tree).user("Try B").save(goal="Speed it up", next="Index").edit("b.py").kill()
    box.run("tasks", "close", first.task_id)
    assert [task["id"] for task in box.json("tasks")] == [second.task_id]


@pytest.mark.parametrize(
    ("old", "new"),
    [('"active": "2...', '"active": "9999'), ("csv.py", "x" * 200_000), ("csv.py", "a/../../b")],
    ids=["time", "long path", "path outside"],
)
def test_an_odd_handoff_or_branch_stops_nothing(box, home, old, new):
    killed(box)
    (path,) = box.snapshot().written
    path.write_text(
        re.sub(r"(?<=9999)[^\"]*", "-12-31T23:59:59Z", re.sub(old, new, path.read_text()))
    )
    shutil.rmtree(home / ".claude")
    box.git("branch", "a\u2028b")
    Story(box, 5).user("Fix the typo").edit("README").commit("README").reply("Fixed.").kill()
    assert states(box) == {"Add CSV export": "died"}
    assert "Add CSV export" in box.out("load")


def test_a_later_pattern_reaches_all_that_is_read_from_a_handoff(box):
    story = Story(box).user("x " * 993 + "Bluebird Holdings and more")
    story.run("continuity save --next 'Call Bluebird Holdings'").edit("csv.py").kill()
    (first,) = box.snapshot().written
    story.path.unlink()
    shutil.rmtree(box.root / "conductor/.cache")
    box.write("conductor/continuity.toml", 'redact = ["Bluebird Holdings"]\n')
    assert "Bluebird" not in box.out("tasks", "--json") + box.out("handoff", "--from-session")
    holding = {
        path for path, data in files_in(box.root / "conductor").items() if b"Bluebird" in data
    }
    assert holding == {first, box.root / "conductor/continuity.toml"}


def test_a_session_belongs_to_the_work_tree_that_it_edits(box, place):
    tree = box.work_tree(place / "tree", "csv")
    story = Story(box).user("Add CSV export", gitBranch="main").edit(tree.root / "csv.py").kill()
    for each in box, tree:
        (task,) = each.json("tasks")
        assert (task["id"], task["branch"], task["path"]) == (story.task_id, "csv", str(tree.root))
    assert box.json("load")["next_action"] is None
    assert f"another work tree: `{tree.root}`" in box.out("load", story.task_id)


def test_closing_changes_no_file_and_the_next_task_leads(box):
    killed(box, 60, "Older", "old.py")
    newer = killed(box, 30)
    status = box.git("status", "--porcelain")
    assert box.out("tasks", "close", newer.task_id[:4]).startswith(f"Closed {newer.task_id}")
    assert box.git("status", "--porcelain") == status
    assert states(box, "--all") == {"Older": "died", "Add CSV export": "settled"}
    assert box.json("load")["next_action"] == "Older"
    assert "the user closed it" in box.out("load", newer.task_id)
    assert "already" in box.out("tasks", "close", newer.task_id)


@pytest.mark.parametrize("command", [["load"], ["tasks", "close"], ["continue"]], ids=str)
@pytest.mark.parametrize("name", ["main", "nothing-like-it"])
def test_an_unknown_or_ambiguous_task_lists_the_candidates(box, command, name):
    stories = [killed(box, 60, "Older", "old.py"), killed(box, 30)]
    known = [stories[0].task_id] if "close" in command else []
    refusal = box.refusal(*command, *known, name)
    assert all(story.task_id in refusal for story in stories)
    assert len(box.json("tasks")) == 2


def test_a_task_outlives_its_transcript_and_our_cache(box, home):
    killed(box)
    before = box.json("tasks")
    box.snapshot()
    for folder in home / ".claude", box.root / "conductor/.cache":
        shutil.rmtree(folder)
    assert box.json("tasks") == before


def test_closing_reaches_the_users_other_clones_but_not_a_teammates(box, origin, home, place):
    box.git("remote", "add", "origin", origin.root)
    story = killed(box)
    box.run("sync", "--yes")
    shutil.rmtree(home / ".claude")
    server, ana = origin.clone(place / "server"), origin.clone(place / "ana")
    ana.git("config", "user.name", "Ana")

    def open_after_syncing():
        for clone in ana, server, box, ana:
            clone.run("sync", "--yes")
        return [len(clone.json("tasks")) for clone in (box, server, ana)]

    assert open_after_syncing() == [1, 1, 1]
    assert "stays open for Tester" in ana.out("tasks", "close", story.task_id)
    assert open_after_syncing() == [1, 1, 0]
    server.run("tasks", "close", story.task_id)
    assert open_after_syncing() == [0, 0, 0]


@pytest.mark.parametrize("command", ["tasks", "board"])
def test_a_title_stays_text_on_a_terminal(box, command):
    killed(box, prompt=HOSTILE)
    for output in on_terminal(box, f"continuity {command}", 200), box.out(command):
        assert "[bold]it[/bold]" in output
        assert not any(text in output for text in ("\x1b[2J", "\x1b]", "\x07"))


def notice(box, client="claude"):
    event = "BeforeAgent" if client == "gemini" else "SessionStart"
    payload = {"hook_event_name": event, "source": "startup", "session_id": "new"}
    first = box.hook_lines(client, payload)[0]
    return first.get("message" if client == "copilot" else "systemMessage")


@pytest.mark.parametrize("client", ALL_CLIENTS)
def test_the_person_sees_one_line(box, client):
    killed(box, 300, "Older", "old.py")
    story = killed(box, 200)
    assert notice(box, client) == (
        f"continuity: briefed on “Add CSV export” ({story.task_id}). Claude Code died in mid-turn "
        "(3 hours ago). 1 other task open: see `continuity tasks`."
    )


def test_the_line_counts_the_tasks_of_other_work_trees(box, place):
    killed(box.work_tree(place / "tree", "csv"))
    assert "no task to take up here. 1 other task open" in notice(box)


def test_the_line_is_text_tells_of_trouble_and_is_absent_with_nothing_to_tell(box):
    assert notice(box) is None
    killed(box, prompt=HOSTILE)
    assert notice(box).isprintable()
    box.ledger.unlink()
    box.ledger.mkdir()
    assert "Trouble: " in notice(box)


def test_with_no_ledger_a_report_gives_branches_commits_and_states_and_no_words(box):
    merged = on_branch(box, minutes_ago=300)
    box.shell("sh", "-c", "git merge feat/csv && git branch -d feat/csv")
    first = box.git("log", "-1", "--format=%h")
    died = killed(box, 30, "A private aside", "other.py")
    box.commit("csv.py", "by hand, for another reason")
    assert box.out("report").splitlines() == [
        *("## Tasks", ""),
        f"- Task {merged.task_id} on `feat/csv`: settled (deleted)",
        f"  - {first} Write csv.py",
        f"- Task {died.task_id} on `main`: died",
    ]
    for flags in ["--since", "2h"], ["--branch", "main"]:
        assert box.out("report", *flags).splitlines()[2:] == [
            f"- Task {died.task_id} on `main`: died"
        ]
    assert died.task_id not in box.out("report", "--until", "2h")
