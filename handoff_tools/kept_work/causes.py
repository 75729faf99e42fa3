"""Why a copy is made. It is apart from `copies.py`, which is too slow to import for every hook."""

from typing import Literal

CopyCause = Literal[
    "asked",
    "init",
    "handoff",
    "sync",
    "session-start",
    "turn-start",
    "turn-end",
    "edits",  # a command was about to run after some
    "overwrite",  # a tool was about to write over what someone else had changed
    "command",  # that looked destructive
    "stash",  # it holds an entry of the stash, as git stores files
    "restore",  # it holds only what a restore or an undo has replaced
    "restored",  # just after one
]
