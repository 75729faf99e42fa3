"""Makes the parts of the manual that are real output. Run it to rewrite them."""

import os
import pty
import re
import shlex
import subprocess
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from rich.console import Console
from rich.text import Text
from sandbox import BIN, ROOT, Sandbox, ago, environment_in
from story import monday

ALONE = ["artifact-cleanup", "artifact-index", "artifact-query"]
INTRODUCTION = """\
# Commands

This page is generated from `--help`. [Formats](formats.md#output-for-programs) has the exit codes
and the JSON keys. From a clone, `uv run scripts/artifact-cleanup.py` and its two siblings run the
`artifact-` commands without an install. `continuity-hook` is for [agent clients](clients.md) only.
"""


def help_of(box, *words):
    """A section for this command, and for each command below it."""
    text = box.shell(BIN / words[0], *words[1:], "--help", env={"COLUMNS": "80"}).stdout
    yield f"\n## {' '.join(words)}\n\n```text\n{text}```\n"
    for name in re.findall(r"(?m)^  (\w+)  ", text.partition("\nOptions:")[2]):
        yield from help_of(box, *words, name)


def commands_page(box):
    return INTRODUCTION + "".join(s for name in ["continuity", *ALONE] for s in help_of(box, name))


def example_handoff(box):
    box.write(box.ledger, (ROOT / "conductor/example-ledger.md").read_bytes())
    return box.hand_off(datetime(2026, 1, 15, 10, 45, tzinfo=UTC)).written[0].read_text()


def on_terminal(box, command, columns=100):
    ours, theirs = pty.openpty()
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


def picture(box):
    box.save(ago(days=3), goal="Add login to the API", blocked=["Waiting for OAuth keys"])
    box.save(ago(days=3), deadlines=[("Renew the TLS certificate", f"{ago(days=3):%Y-%m-%d}")])
    box.snapshot(ago(days=3))
    console = Console(record=True, width=100, force_terminal=True)
    for command in (
        'continuity handoff --done "Password hashing" --next "Write the /login route"',
        "continuity load",
    ):
        console.print(Text(f"$ {command}", "bold green"))
        console.print(Text.from_ansi(on_terminal(box, command)))
    return svg_of(console)


def board_picture(box):
    with patch.dict(os.environ, XDG_STATE_HOME=str(box.root / "state")):
        shop = monday(box.root)["shop"]
        console = Console(record=True, width=80, force_terminal=True)
        console.print(Text("$ continuity board", "bold green"))
        console.print(Text.from_ansi(on_terminal(shop, "continuity board", 80)))
    return svg_of(console)


def svg_of(console):
    # The picture fetches no font.
    return re.sub(r"(?s)@font-face \{.*?\}\s*", "", console.export_svg(title="continuity"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(environment_in(Path(folder, "home")))
        for path, make in {
            "docs/commands.md": commands_page,
            "conductor/example-handoff.md": example_handoff,
            "docs/briefing.svg": picture,
            "docs/board.svg": board_picture,
        }.items():
            (ROOT / path).write_text(make(Sandbox.repository(Path(folder, path).resolve())))
