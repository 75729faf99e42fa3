"""Clones that sync through one remote, and what can be seen there."""

import os
import shutil
from pathlib import Path

CLONES = "refs/continuity/clones/"
CLIENT = '#!/bin/sh\nprintf "%s" "$*" > "$HOME/started"\n'


def published(origin):
    """The tip of each clone's ref."""
    return origin.git("for-each-ref", "--format=%(objectname)", CLONES).split()


def all_published(origin):
    """Every object that a ref of ours leads to and no branch does, names and messages too."""
    ours = "--glob=refs/continuity/*", "--not", "--branches"
    ids = origin.git("rev-list", "--objects", "--no-object-names", *ours)
    objects = origin.git("cat-file", "--batch", stdin=ids + "\n") if ids else ""
    return objects + origin.git("for-each-ref", "refs/continuity")


def install(name, script):
    """Put a program on the test's PATH."""
    path = Path.home() / "bin" / name
    path.unlink(missing_ok=True)
    path.write_text(script)
    path.chmod(0o755)
    return path


def started():
    """The arguments with which `CLIENT` was last started; empty if it was not."""
    note = Path.home() / "started"
    return note.read_text() if note.exists() else ""


def leave_machine():
    """Transcripts stay on the machine that wrote them."""
    shutil.rmtree(Path.home() / ".claude", ignore_errors=True)


def run_cron(box):
    """Run a project's snapshot line as cron would."""
    lines = (Path.home() / "crontab").read_text().splitlines()
    (line,) = (line for line in lines if f"snapshot -C {box.root} " in line)
    box.shell("env", "-i", f"HOME={os.environ['HOME']}", "/bin/sh", "-c", line.split(None, 5)[5])


def sync_status(box):
    """The level and the message of each line on sync."""
    checks = box.json("status", code=None)["checks"]
    return [(check["level"], check["message"]) for check in checks if check["topic"] == "sync"]
