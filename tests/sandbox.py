"""A throw-away project with real git, and the installed commands run against it."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
import tomllib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from handoff_tools.briefing.model import Recipient
from handoff_tools.briefing.render import render
from handoff_tools.capture.plan import SNAPSHOT, Request
from handoff_tools.capture.run import capture
from handoff_tools.jobs.handoff import hand_off
from handoff_tools.jobs.load import load
from handoff_tools.jobs.save import Edits, save
from handoff_tools.project.project import Project

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests/samples"
RELEASE = "05267f9"  # the last of format 2
REF = "refs/continuity/handoffs"
CLIENTS = ["claude", "codex", "gemini"]  # with samples of every scenario
MORE_CLIENTS = ["opencode", "copilot"]  # with those of three
ALL_CLIENTS = CLIENTS + MORE_CLIENTS
PROGRAMS = [*ALL_CLIENTS, "opencode2"]  # which is another program under the same name
# Stands in for the machine's own, which no test may touch.
CRONTAB = """#!/bin/sh
case $1 in
  -l) [ -f "$HOME/crontab" ] || { echo "no crontab for user" >&2; exit 1; }; cat "$HOME/crontab" ;;
  -) cat > "$HOME/crontab" ;;
esac
"""


def environment_in(home):
    """Make a throw-away HOME, and return variables that lead nowhere else."""
    (home / "bin").mkdir(parents=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n"
        "[maintenance]\nauto = false\n[gc]\nauto = 0\n"
    )
    (home / "bin/crontab").write_text(CRONTAB)
    (home / "bin/crontab").chmod(0o755)
    for tool in "git", "node":
        if found := shutil.which(tool):
            (home / "bin" / tool).symlink_to(found)
    dropped = "GIT_", "CLAUDE", "CODEX", "GEMINI", "COPILOT", "OPENCODE", "XDG_", "PYTHONDONTWRITE"
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    path = f"{home}/bin:{BIN}:/usr/bin:/bin"
    return kept | {"HOME": str(home), "PATH": path, "GIT_CONFIG_NOSYSTEM": "1", "TZ": "UTC"}


def released_programs(place):
    """A folder with the programs of `RELEASE`; None if this clone lacks that commit."""
    source = Sandbox(place)
    if Sandbox(ROOT).shell("git", "cat-file", "-e", RELEASE, code=None).returncode:
        return None
    source.shell("sh", "-ec", f'git -C "$0" archive {RELEASE} | tar x', ROOT)
    settings = tomllib.loads((source.root / "pyproject.toml").read_text())
    for name, entry in settings["project"]["scripts"].items():
        module, function = entry.split(":")
        lines = [
            f"#!{sys.executable}",
            f"import re, sys; sys.path.insert(0, {str(source.root)!r})",
            f"import {module} as entry; assert entry.__file__.startswith(sys.path[0])",
            f"entry.{function}()",
        ]
        source.write(f"bin/{name}", "\n".join(lines)).chmod(0o755)
    return source.root / "bin"


def name_of(program):
    return program.removesuffix("2")


def ago(**length):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(**length)


def ending_an_hour_ago(dump):
    """Move the times in a dump of opencode's tables, so that its session never grows old.

    A transcript file is as recent as the test that writes it. A database row carries its own date.
    """
    milliseconds = re.compile(r"\b\d{13}\b")
    last = max(map(int, milliseconds.findall(dump)))
    shift = int(ago(hours=1).timestamp()) * 1000 - last
    return milliseconds.sub(lambda found: str(int(found[0]) + shift), dump)


def make_database(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {script}")
    return path


def files_in(*folders):
    return {p: p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file()}


def fake_token():
    """Built here so that no scanner finds a secret in this repository."""
    return "gh" + "p_" + "a1B2" * 9


class Sandbox:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.ledger = self.root / "conductor/sessions/active/LEDGER.md"
        self.archive = self.root / "conductor/sessions/archive"

    @classmethod
    def repository(cls, root, *options):
        box = cls(root)
        box.git("init", "-q", "-b", "main", *options)
        box.commit("app.py", "print(1)\n")
        return box

    def clone(self, root):
        self.git("clone", "-q", ".", str(root))
        return Sandbox(root)

    def work_tree(self, root, branch):
        self.git("worktree", "add", "-q", "-b", branch, str(root))
        return Sandbox(root)

    def shell(self, *command, code=0, stdin="", env=None, **options):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=120,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert "Unexpected" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def git(self, *args, **options):
        return self.shell("git", *args, **options).stdout.strip()

    def git_at(self, time, *args, **options):
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], time.isoformat())
        return self.git(*args, env=dates, **options)

    def run(self, *args, **options):
        """`continuity ...`, or another of our commands when it is named first."""
        is_alone = str(args[0]).startswith("artifact-")
        command = [BIN / args[0], *args[1:]] if is_alone else [BIN / "continuity", *args]
        return self.shell(*command, **options)

    def out(self, *args, **options):
        return self.run(*args, **options).stdout

    def json(self, *args, **options):
        return json.loads(self.out(*args, "--json", **options))

    def refusal(self, *args, code=1, **options):
        """The one line with which a command fails."""
        (line,) = self.run(*args, code=code, **options).stderr.splitlines()
        return line

    def write(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def commit(self, path, text):
        self.write(path, text)
        self.git("add", "-f", path)
        self.git("commit", "-qm", f"change {path}")

    def wait_for_git(self):
        """Git outlives a command that is killed, so that it can finish and drop its locks."""
        time.sleep(0.1)
        deadline = time.monotonic() + 10
        while any(self.root.glob(".git/**/*.lock")) and time.monotonic() < deadline:
            time.sleep(0.05)

    def handoffs(self, trigger=""):
        return sorted(path for path in self.archive.glob("*.md") if trigger in path.name)

    def in_ref(self):
        paths = self.git("ls-tree", "-r", "--name-only", REF, code=None).splitlines()
        return sorted(map(os.path.basename, paths))

    def on_branch(self):
        paths = self.git("ls-tree", "-r", "--name-only", "HEAD", "conductor", code=None)
        return sorted(os.path.basename(path) for path in paths.splitlines() if "archive" in path)

    # The actions themselves, for tests that need to say what time it is.

    def project(self, **flags):
        return Project.find(self.root, **flags)

    def save(self, at=None, **edits):
        at = at or ago()
        path = save(self.project(), Edits(**edits), at).path
        os.utime(path, (at.timestamp(), at.timestamp()))

    def hand_off(self, at=None, **request):
        return hand_off(self.project(), Request(**request), at or ago())

    def snapshot(self, at=None):
        return capture(self.project(), SNAPSHOT, at or ago())

    def briefing(self, at=None):
        return render(load(self.project(), Recipient(), at or ago())[0])

    # Agent clients, as their samples show them.

    def sample(self, client, scenario, name="transcript.jsonl"):
        text = (SAMPLES / client / scenario / name).read_text()
        if name == "opencode.sql":
            text = ending_an_hour_ago(text)
        text = text.replace("/home/user/project", str(self.root))
        text = text.replace("-home-user-project", slug(self.root))
        return text.replace("/home/user", os.environ["HOME"])

    def payloads(self, client, scenario):
        lines = self.sample(client, scenario, "hooks.jsonl").splitlines()
        return list(map(json.loads, lines))

    def place_transcript(self, client, scenario, edit=str):
        if name_of(client) == "opencode":
            path = Path.home() / ".local/share/opencode/opencode.db"
            return make_database(path, edit(self.sample(client, scenario, "opencode.sql")))
        first = self.payloads(client, scenario)[0]
        copilots = Path.home() / f".copilot/session-state/{first['session_id']}/events.jsonl"
        path = Path(first.get("transcript_path", copilots))
        self.write(path, edit(self.sample(client, scenario)))
        if client == "gemini":
            self.write(path.parent.parent / ".project_root", str(self.root))
        return path

    def claude_rows(self, turns):
        """A transcript of (type, content[, more of the message[, more of the row]])."""
        lines = []
        for n, turn in enumerate(turns):
            kind, content, message, more = (*turn, {}, {})[:4]
            row = {"type": kind, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None}
            row |= {"sessionId": "s1", "cwd": str(self.root), "timestamp": ago().isoformat()}
            row |= {"message": {"role": kind, "content": content, **message}, **more}
            lines.append(json.dumps(row, ensure_ascii=False) + "\n")
        return "".join(lines)

    def place_session(self, turns, id="s1"):
        path = Path.home() / f".claude/projects/{slug(self.root)}/{id}.jsonl"
        return self.write(path, self.claude_rows(turns).replace('"s1"', f'"{id}"'))

    def kill_session(self, id="s1"):
        """Leave what Claude Code leaves of a process that is gone."""
        record = json.dumps({"sessionId": id, "pid": 2**22 + 1})
        self.write(Path.home() / f".claude/sessions/{id}.json", record)

    def hook_lines(self, client, payload, *flags, **options):
        """All that the hook prints, which is a JSON object on each line."""
        stdin = json.dumps({"cwd": str(self.root), "session_id": "s1"} | payload)
        done = self.shell(BIN / "continuity-hook", client, *flags, stdin=stdin, **options)
        return list(map(json.loads, done.stdout.splitlines()))

    def hook(self, client, payload, *flags, **options):
        """The context that the hook gives the model."""
        if not (lines := self.hook_lines(client, payload, *flags, **options)):
            return ""
        reply = lines[-1]
        reply.pop("systemMessage", "")
        ((key, output),) = reply.items()
        if key == "additionalContext":
            assert client == "copilot" or "COPILOT_PROJECT_DIR" in options["env"]
            return output
        assert output["hookEventName"] == payload["hook_event_name"]
        return output["additionalContext"]


def call(id, tool="Bash", **arguments):
    """A turn for `claude_rows`, as is `result`."""
    arguments = arguments or {"command": "make"}
    return "assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}]


def result(id, text="ok", **more):
    return "user", [{"type": "tool_result", "tool_use_id": id, "content": text, **more}]


def slug(path):
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in str(path))


def section(briefing, title):
    """The text under one heading; empty if there is none."""
    parts = (part.split("\n\n")[0] for part in briefing.split("\n## "))
    return "".join(part for part in parts if part.startswith(title))
