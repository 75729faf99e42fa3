"""The user's projects, listed under their state folder. Ordinary use rebuilds the list."""

import os
from contextlib import suppress

from handoff_tools.system.memory import Memory
from handoff_tools.system.text import checksum


def state() -> Memory:
    """What is remembered for the user, beyond any one project."""
    base = os.environ.get("XDG_STATE_HOME", "")
    base = base if os.path.isabs(base) else os.path.expanduser("~/.local/state")
    return Memory(f"{base}/continuity")


def note(root: str) -> None:
    """Add a project. Each has a file of its own, so that no lock is needed."""
    state().note(_name(root), {"root": root})


def drop(root: str) -> None:
    """Take a project off the list."""
    state().drop(_name(root))


def roots() -> list[str]:
    """Every project's folder, whether or not it is still there."""
    names = []
    with suppress(OSError):
        names = os.listdir(f"{state().folder}/projects")
    records = (state().load(f"projects/{name.removesuffix('.json')}") for name in names)
    return sorted({str(record["root"]) for record in records if record.get("root")})


def _name(root: str) -> str:
    return f"projects/{checksum(root):08x}"
