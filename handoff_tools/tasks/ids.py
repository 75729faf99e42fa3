"""The ids of tasks. Each is worked out and never stored, so that every clone has the same."""

from functools import cache
from hashlib import sha256

# Without the characters that are easily taken for one another.
_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_CHARACTERS = _LETTERS + "23456789"
_LENGTH = 6


@cache
def id_of_session(session_id: str) -> str:
    """An id of the task that a session belongs to."""
    return _id(f"session {session_id}")


def id_of_plan(goal: str, branch: str, whose: str = "") -> str:
    """An id of the task that a plan belongs to. One with no goal goes by its branch."""
    if goal:
        return _id(f"goal {' '.join(goal.lower().split())[:150]}")
    return _id(f"branch {branch} {whose}")


def key_of_plan(goal: str, steps: tuple[str, ...]) -> str:
    """What a plan is closed under: its words, since unrelated plans can share an id."""
    return _id("\n".join(["plan", goal, *sorted(steps)]))


def _id(key: str) -> str:
    first, *rest = sha256(key.encode(errors="replace")).digest()[:_LENGTH]
    characters = (_CHARACTERS[byte % len(_CHARACTERS)] for byte in rest)
    return _LETTERS[first % len(_LETTERS)] + "".join(characters)
