"""A task, as data."""

from typing import NamedTuple

from handoff_tools.sessions.session import Session


class Task(NamedTuple):
    """What the user wants done. `facts` are those of all its sessions, under the latest's name."""

    facts: Session
    sessions: int
    is_own: bool  # the reader is one of them
    is_aside: bool
    is_settled: bool
    uncommitted: list[str]
    undone: list[str]  # files that it edited, and whose changes are gone without a commit
