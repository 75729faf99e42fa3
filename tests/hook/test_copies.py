"""When the hook copies uncommitted work, and that it never holds the agent up for long."""

import fcntl
import os
import time

import pytest
from agent import Agent, causes, keeping, texts_of
from sandbox import ALL_CLIENTS

from handoff_tools.clients import client_named
from handoff_tools.sessions.destruction import can_destroy, may_edit, stashes_at_risk_in


@pytest.fixture
def agent(box):
    return Agent(keeping(box))


def test_each_occasion_makes_a_copy_if_anything_has_changed(box, agent):
    box.write("app.py", "1")
    agent.start()
    box.write("app.py", "2")
    with agent.turn():
        agent.write("new.py", "3").write("new.py", "4").run("make")
        agent.run("echo 5 > new.py").run("make")
        box.write("app.py", "6")
        agent.run("make").write("app.py", "7")
        agent.run("rm new.py")
    with agent.turn():
        agent.run("git checkout -q main")
    kinds = "session-start turn-start edits edits overwrite command turn-end"
    assert causes(box) == kinds.split()


def test_a_harmless_command_starts_no_git(box, agent, home):
    agent.prompt().write("app.py", "1").run("make")
    (home / "bin/git").unlink()
    box.write(home / "bin/git", '#!/bin/sh\ntouch "$HOME/called"\n').chmod(0o755)
    assert not agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": "make 2>&1"})
    assert not (home / "called").exists()


def test_a_subagents_calls_begin_no_turn(box, agent):
    with agent.turn():
        agent.write("first.py", "1")
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
        agent.hook("PreToolUse", agent_id="helper", prompt_id="its-own", **call)
        agent.write("second.py", "2")
    box.run("work", "undo")
    assert list(texts_of(box)) == ["app.py"]


@pytest.mark.parametrize("client", ALL_CLIENTS)
def test_every_client_marks_its_turns_in_silence(box, agent, client):
    names = {kind: name for name, kind in client_named(client).event_kinds.items()}
    box.hook(client, {"hook_event_name": names["prompt"]})
    box.write("new.py", "1")
    assert not box.hook_lines(client, {"hook_event_name": names["stop"]})
    assert "deleted new.py" in box.out("work", "undo")


def test_without_keep_work_nothing_is_kept(box):
    box.run("init")
    with Agent(box).start().turn() as agent:
        agent.write("new.py", "1").run("rm new.py")
    assert not causes(box)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf .trees",
        "rm -r .trees/*",
        "cd .trees && rm -r f?x",
        "cd $PWD/.trees/fix; git clean -f",
        "git clean -ffd",
        "git worktree list | cut -d' ' -f1 | xargs -n1 git worktree remove --force",
    ],
)
def test_a_work_tree_that_a_command_names_is_kept_too(box, agent, command):
    box.work_tree(box.root / ".trees/fix", "fix").write("new.py", "precious")
    agent.run("rm -f unrelated")
    assert not causes(box)
    agent.run(command)
    assert [copy["branch"] for copy in box.json("work", "list")] == ["fix"]


def test_a_slow_copy_lets_the_agent_go_on_and_is_seen(box, agent):
    box.write("new.py", "1")
    lock = os.open(box.root / ".git", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    (reply,) = agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git clean -n"})
    os.close(lock)
    assert list(reply) == ["systemMessage"]
    assert "took over 5 seconds" in reply["systemMessage"]
    assert "took over 5 seconds" in box.out("status", code=3)
    deadline = time.monotonic() + 30
    while not causes(box) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert causes(box) == ["command"]
    agent.stop()
    box.run("status")


def test_a_copy_that_fails_is_seen_and_tried_again(box, agent):
    box.write("app.py", "the user's")
    lock = box.write(".git/refs/continuity/work.lock", "")
    (reply,) = agent.hook("UserPromptSubmit")
    assert "Uncommitted work was not kept: git failed" in reply["systemMessage"]
    assert "keep-work failed" in box.out("load")
    lock.unlink()
    agent.write("app.py", "the agent's").stop()
    box.run("work", "undo")
    assert texts_of(box) == {"app.py": "the user's"}


@pytest.mark.parametrize(
    "line",
    [
        *("git reset --hard", "cd x && git -C y checkout -- a", "make || git clean -fd"),
        *("sudo rm -fr src", "rm a", "/bin/rm a", "mv a b", "echo $(git stash drop)"),
        *("bash -c 'git worktree remove w'", "find . -name '*.py' -delete", "git rm a"),
        *("find . -type f -name '*.a' -o -name '*.b' -o -name '*.c' -exec rm {} +", "git apply -R"),
        *("rtk git reset --hard", "mise exec -- git restore .", "flock x sh -c 'git clean -f'"),
    ],
)
def test_a_command_that_looks_destructive(line):
    assert can_destroy(line)


@pytest.mark.parametrize(
    "line",
    [
        *("git status", "echo 'git reset --hard'", "git checkout -b x", "git reset HEAD a"),
        *("npm run format 2>&1 | tail", "find . -name x", "git stash list", "ls >/dev/null"),
        *("git commit -m 'rm the thing'", "sed -n 1,5p a"),
    ],
)
def test_a_harmless_one(line):
    assert not can_destroy(line)
    assert not may_edit(line)


@pytest.mark.parametrize("line", ["echo x >> a", "sed -i s/a/b/ c", "python - <<E\nx\nE", "cp a b"])
def test_one_that_edits(line):
    assert may_edit(line)


def test_the_entries_of_the_stash_move_up_as_a_line_drops_them():
    assert stashes_at_risk_in("git stash drop; git stash pop; git stash drop stash@{1}") == [
        0,
        1,
        3,
    ]
    assert stashes_at_risk_in("for s in a b; do git stash drop; done") is None
