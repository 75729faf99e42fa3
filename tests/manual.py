"""Makes the parts of the manual that are real output. Run it to rewrite them."""

import json
import os
import pty
import re
import shlex
import subprocess
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from unittest.mock import patch

from agent import Agent, keeping
from rich.console import Console
from rich.text import Text
from sandbox import BIN, ROOT, Sandbox, ago, environment_in
from story import Story, monday

ALONE = ["artifact-cleanup", "artifact-index", "artifact-query"]
INTRODUCTION = """\
# Commands

This page is generated from `--help`. [The reference](reference.md#output-for-programs) has the exit
codes and the JSON keys. Every command takes `-h`, and `-C DIR` to run as if started in DIR.

`artifact-cleanup` and `artifact-query` are `cleanup` and `search` as programs of their own, and
`hooks uninstall` is `hooks remove`. From a clone, `uv run scripts/artifact-cleanup.py` and its two
siblings need no install. `continuity-hook` is for [clients](setup.md#hooks) only.
"""
SAID_ONCE = r"(?m)^  (?:-h, --help|-C DIR +Run as if) .*\n"


def help_of(box, *words):
    """A section for this command, and for each command below it."""
    text = box.shell(BIN / words[0], *words[1:], "--help", env={"COLUMNS": "80"}).stdout
    shown = re.sub(r"\nOptions:\n(?=\n|\Z)", "", re.sub(SAID_ONCE, "", text))
    yield f"\n## {' '.join(words)}\n\n```text\n{shown}```\n"
    for name in re.findall(r"(?m)^  (\w+)  ", re.sub(r"Arguments:\n(.+\n)+", "", text)):
        if (words[-1], name) != ("hooks", "uninstall"):
            yield from help_of(box, *words, name)


def commands_page(box):
    return INTRODUCTION + "".join([*help_of(box, "continuity"), *help_of(box, "artifact-index")])


def example_handoff(box):
    box.write(box.ledger, (ROOT / "conductor/example-ledger.md").read_bytes())
    return box.hand_off(datetime(2026, 1, 15, 10, 45, tzinfo=UTC)).written[0].read_text()


def on_terminal(box, command, columns=100, typed=""):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    terminal = os.environ | {"COLUMNS": str(columns), "TERM": "xterm-256color"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(shlex.split(command), cwd=box.root, env=terminal, **streams):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux reports a terminal's end
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def killed(box):
    """The session of the README: an edit, a failing test, a finding, and death in mid-command."""
    box.run("init")
    story = Story(box, minutes_ago=20)
    story.id = "917ff3e0-5c1d-4b7a-9e42-6d0a8c3f21b5"
    story.path = story.path.with_stem(story.id)
    story.user("Add partial refunds. Do not change the v1 API.")
    story.call("Read", file_path=f"{box.root}/payments.py").result().edit("refunds.py")
    story.run("pytest", "FAILED test_refunds.py::test_rounding - assert 12 == 10\n1 failed", 1)
    story.model("The rounding fails since `amount` is a float. I will move the column to cents.")
    story.run("make migration name=cents", "Created migrations/0007_cents.sql")
    return story.call("Bash", command="make migrate").kill()


def with_tasks(box):
    """A plan, and sessions that have died, asked a question and hit a limit."""
    box.run("init")
    box.save(ago(hours=20), goal="Release 2.0", next=["Write the changelog"])
    requests = "Add partial refunds", "Page the search results", "Translate the manual"
    died, asking, limited = stories = [Story(box, minutes) for minutes in (200, 40, 2)]
    for number, (story, request) in enumerate(zip(stories, requests, strict=True)):
        story.id = f"example-{number}"
        story.user(request).edit(f"{number}.py")
    died.call("Bash", command="make migrate").kill()
    asking.call("AskUserQuestion", questions=[{"question": "Cursors or offsets?"}])
    limited.hit_limit(quotaLimits={"status": "rejected", "resetsAt": ago(minutes=-45).timestamp()})
    with_clients(box)


def with_clients(box):
    for client in "claude", "codex":
        box.write(Path.home() / "bin" / client, "#!/bin/sh\n").chmod(0o755)


def killed_in_a_turn(box):
    """The same session as in `killed`, in a project with hooks that have seen its turn."""
    box.run("init", "--keep-work")
    set_up(box)
    with_clients(box)
    agent = Agent(box).prompt()
    killed(box)
    agent.write("refunds.py", "pass\n")


def set_up(box):
    box.run("init", "--cron")
    box.run("hooks", "install", "claude")


def with_history(box):
    box.run("init")
    box.run("handoff", "--goal", "Add login", "--done", "Hash passwords", "--next", "Write /login")
    box.run("save", "--done", "Write /login", "--next", "Add rate limiting")
    box.run("snapshot")


def with_lost_work(box):
    agent = Agent(keeping(box))
    box.write("notes.md", "An hour of notes\n")
    with agent.turn():
        agent.run("git clean -f")
    box.write("app.py", "print('an edit of yours')\n")
    with agent.turn():
        agent.write("app.py", "print('rewritten')\n").write("refunds.py", "pass\n")


def with_a_leak(box):
    box.run("init", "--share", "none")
    box.run("handoff", "--next", "Open the staging vault with plum-otter-42")
    box.write("leaked.txt", "plum-otter-42\n")


def with_a_broken_array(box):
    use = {"type": "tool_use", "id": "a", "name": "sh", "input": {}}
    turns = [{"role": "user", "content": "Run the tests"}, {"role": "assistant", "content": [use]}]
    box.write("messages.json", json.dumps(turns))


def with_a_server(box):
    box.git("clone", "-q", "--bare", ".", "../shop.git")
    box.git("remote", "add", "origin", "../shop.git")
    box.git("clone", "-q", "../shop.git", "../server")
    story = Story(box, 5)
    story.id = "example"
    story.user("Add partial refunds").git("switch", "-c", "refunds")
    story.edit("schema.sql").commit("schema.sql").edit("refunds.py").kill()
    box.run("init")
    box.write(Path.home() / "bin/claude", "#!/bin/sh\n").chmod(0o755)


# What has happened in the project before each page's `console` blocks run.
SCENES = {
    "README.md": killed_in_a_turn,
    "docs/briefing.md": killed,
    "docs/getting-started.md": killed_in_a_turn,
    "docs/handoffs.md": with_history,
    "docs/ledger.md": set_up,
    "docs/other-machines.md": with_a_server,
    "docs/privacy.md": with_a_leak,
    "docs/troubleshooting.md": with_a_broken_array,
    "docs/setup.md": set_up,
    "docs/tasks.md": with_tasks,
    "docs/uncommitted-work.md": with_lost_work,
}


def replayed(page, box):
    """The page, with what each command in its `console` blocks prints now."""
    SCENES[page](box)

    def replay(block):
        fence, shown = block[1], ""
        for machine, command in re.findall(r"(?m)^(\w*)\$ (.*)", block[2]):
            where = Sandbox(box.root.parent / machine) if machine == "server" else box
            output = where.shell("sh", "-c", f"exec 2>&1; {command}").stdout
            shown += f"{machine}$ {command}\n{output.replace(str(box.root.parent), '/srv/git')}"
        return f"{fence}console\n{shown}{fence}"

    return re.sub(r"(?ms)^(`{3,})console\n(.*?)^\1$", replay, (ROOT / page).read_text())


def picture(box):
    killed(box)
    return picture_of(box, "continuity load", 100)


def tasks_picture(box):
    with_tasks(box)
    return picture_of(box, "continuity tasks", 80)


def board_picture(box):
    with patch.dict(os.environ, XDG_STATE_HOME=str(box.root / "state")):
        return picture_of(monday(box.root)["shop"], "continuity board", 80)


def picture_of(box, command, columns):
    console = Console(record=True, width=columns, force_terminal=True)
    console.print(Text(f"$ {command}", "bold green"))
    # What a spinner has drawn is gone once it has erased its line.
    console.print(Text.from_ansi(on_terminal(box, command, columns).rpartition("\x1b[2K")[2]))
    # The picture fetches no font.
    return re.sub(r"(?s)@font-face \{.*?\}\s*", "", console.export_svg(title="continuity"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(environment_in(Path(folder, "home")))
        for path, make in {
            "docs/commands.md": commands_page,
            "conductor/example-handoff.md": example_handoff,
            "docs/briefing.svg": picture,
            "docs/tasks.svg": tasks_picture,
            "docs/board.svg": board_picture,
            **{page: partial(replayed, page) for page in SCENES},
        }.items():
            box = Sandbox.repository(Path(folder, path, "shop").resolve())
            (ROOT / path).write_text(make(box))
