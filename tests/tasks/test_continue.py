"""`continue`, with stand-ins for the clients that note how they were started."""

import shutil
from datetime import timedelta

import pytest
from manual import on_terminal
from sandbox import Sandbox, files_in, section
from story import Story

from handoff_tools.sessions.words import first_prompt

STAND_IN = '#!/bin/sh\nprintf "%s\\n" "$PWD" "${0##*/}" "$@" > "$HOME/started"\n'


@pytest.fixture
def install(home):
    def install(*clients):
        for client in clients:
            (home / "bin" / client).write_text(STAND_IN)
            (home / "bin" / client).chmod(0o755)

    install("claude", "codex")
    return install


@pytest.fixture
def started(home, install):
    """The folder and the command line of the client that was started; nothing if none was."""
    note = home / "started"
    return lambda: note.read_text().splitlines() if note.exists() else []


def killed(box, minutes_ago=60, prompt="Add CSV export", path="csv.py"):
    return Story(box, minutes_ago).user(prompt).edit(path).call("Bash", command="./slow").kill()


def left_on(box, branch):
    story = Story(box).user("Add CSV export").git("switch", "-c", branch)
    story.edit("csv.py").commit("csv.py").call("Bash", command="./slow").kill()
    box.git_at(story.time + timedelta(minutes=1), "switch", "main")
    return story


def test_its_own_client_resumes_it_in_its_folder(box, started):
    story = Story(box)
    story.folder = "api"
    story.user("Mend it").edit("api/main.py").kill()
    box.run("continue", "--", "--model", "opus")
    assert started() == [f"{box.root}/api", "claude", "--resume", story.id, "--model", "opus"]


@pytest.mark.parametrize(
    "command", ["codex", "gemini -i", "opencode --prompt", "copilot -i"], ids=str
)
def test_another_client_gets_a_prompt_with_no_conversation(box, install, started, command):
    install(client := command.split()[0])
    story = killed(box)
    box.run("continue", "--in", client.title())
    assert started() == [str(box.root), *command.split(), first_prompt(story.task_id)]


def test_the_new_session_is_briefed_on_that_task_and_joins_it(box, home, started):
    older = killed(box, 90, "Older", "old.py")
    box.snapshot()
    shutil.rmtree(home / ".claude")  # so it cannot be resumed
    killed(box)
    box.run("continue", older.task_id)
    new = Story(box, 0)
    assert "Older" in section(new.hook("SessionStart", source="startup"), "Next action")
    unrelated = Story(box, 0).hook("SessionStart", source="startup")
    assert "Add CSV export" in section(unrelated, "Next action")
    new.user(started()[-1]).edit("new.py").stay_alive()
    tasks = {task["id"]: (task["title"], task["state"]) for task in box.json("tasks")}
    assert (len(tasks), tasks[older.task_id]) == (2, ("Older", "running"))


def test_two_clients_that_start_at_once_each_get_their_own_task(box, started):
    stories = killed(box, 90, "Older", "old.py"), killed(box)
    for story in stories:
        box.run("continue", story.task_id, "--in", "codex")
    for number, story in enumerate(stories):
        start = {"hook_event_name": "SessionStart", "session_id": f"new{number}"}
        briefing = box.hook("codex", start, env={"CONTINUITY_TASK": story.task_id})
        assert f"id is `{story.task_id}`" in briefing


def test_it_switches_no_branch_under_an_agent_that_may_be_at_work(box, started):
    left_on(box, "csv")
    other = Story(box, 1).user("Profile it").call("Bash", command="./profile")
    assert f"may be at work on {other.task_id}" in box.refusal("continue", "csv", "--yes")
    assert "running or was killed" in box.run("continue", other.task_id).stderr


def test_a_limited_client_is_passed_over_and_told_once_when_it_wakes(box, started):
    story = Story(box).user("Add CSV export").edit("csv.py").hit_limit().stay_alive()
    box.run("continue")
    assert started()[1] == "codex"
    tool = {"tool_name": "Read", "tool_input": {}, "tool_response": "", "tool_use_id": "t"}
    assert "moved this task to another session, in Codex" in story.hook("PostToolUse", **tool)
    assert story.hook("PostToolUse", **tool) == ""


def test_a_missing_client_is_named_with_those_that_are_there(box, home, started):
    killed(box)
    refusal = box.refusal("continue", "--in", "gemini")
    assert "Gemini CLI is not installed. Installed: claude, codex." in refusal
    assert "Installed: claude, codex." in box.refusal("continue", "--in", "vim")
    assert started() == []
    (home / "bin/claude").unlink()
    box.run("continue")
    assert started()[1] == "codex"


def test_a_dry_run_tells_all_and_changes_nothing(box, started):
    story = left_on(box, "csv")
    box.run("tasks", "close", story.task_id)
    before = files_in(box.root / ".git")
    output = box.out("continue", story.task_id, "--in", "codex", "--dry-run")
    assert "to the branch csv" in output
    assert f"Command: codex 'Continue task {story.task_id}" in output
    assert (started(), files_in(box.root / ".git")) == ([], before)


def test_it_reopens_a_closed_task(box, started):
    story = killed(box)
    box.run("tasks", "close", story.task_id)
    assert "No task is open" in box.refusal("continue")
    box.run("continue", story.task_id)
    assert [task["id"] for task in box.json("tasks")] == [story.task_id]


def test_it_asks_before_it_takes_a_live_agents_task(box, started):
    Story(box, 1).user("Rename it").edit("d.py").call("Bash", command="make").stay_alive()
    assert "--yes" in box.refusal("continue")
    assert "still has this task open" in on_terminal(box, "continuity continue", typed="n\n")
    assert started() == []
    on_terminal(box, "continuity continue", typed="y\n")
    assert started()


def test_on_a_terminal_it_offers_a_choice_and_elsewhere_takes_the_lead(box, started):
    older, newer = killed(box, 90, "Older", "old.py"), killed(box)
    assert "Type a number" in on_terminal(box, "continuity continue", typed="7\n2\n")
    assert started()[-1] == older.id
    box.run("continue")
    assert started()[-1] == newer.id


def test_it_switches_a_branch_only_when_told_and_with_nothing_in_the_way(box, started):
    left_on(box, "csv")
    assert "--yes" in box.refusal("continue", "csv")
    box.write("app.py", "the user's own edit")
    assert "uncommitted work is in the way" in box.refusal("continue", "csv", "--yes")
    assert (started(), box.git("branch", "--show-current")) == ([], "main")
    box.git("restore", "app.py")
    box.write("notes.txt", "untracked, and in nobody's way")
    box.run("continue", "csv", "--yes")
    assert (started()[1], box.git("branch", "--show-current")) == ("claude", "csv")


def test_it_goes_to_the_work_tree_that_has_the_branch(box, place, started):
    story = left_on(box, "csv")
    box.git("worktree", "add", place / "tree", "csv")
    box.snapshot()
    box.run("continue", "csv")
    assert started() == [str(place / "tree"), "claude", first_prompt(story.task_id)]
    briefing = Story(Sandbox(place / "tree"), 0).hook("SessionStart", source="startup")
    assert "Add CSV export" in section(briefing, "Next action")


def test_an_id_that_looks_like_an_option_is_never_passed_on(box, started):
    story = Story(box)
    story.id = "--dangerously-skip-permissions"
    story.user("Add CSV export").edit("csv.py").kill()
    box.run("continue")
    assert started()[1:] == ["claude", first_prompt(story.task_id)]


@pytest.mark.parametrize("branch", ["--orphan=x", "-f", "../x", "@{-1}"])
def test_a_branch_that_came_with_a_sync_is_never_passed_on(
    box, origin, home, place, started, branch
):
    box.git("remote", "add", "origin", origin.root)
    story = Story(box).user("Add CSV export", gitBranch=branch).edit("csv.py")
    story.row("system", subtype="informational", gitBranch=branch).kill()
    box.run("sync", "--yes")
    shutil.rmtree(home / ".claude")
    server = origin.clone(place / "server")
    server.run("sync", "--yes")
    assert server.json("tasks")[0]["branch"] == branch
    assert "this clone lacks" in server.refusal("continue", story.task_id, "--yes")
    assert (started(), server.git("branch", "--show-current")) == ([], "main")
