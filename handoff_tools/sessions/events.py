"""What can happen in a session, in terms that no client owns."""

from typing import Literal, NamedTuple

# `returned`: the call came back, and says nothing of how its commands went.
Outcome = Literal["ok", "failed", "timeout", "cancelled", "lost", "running", "returned"]


class Start(NamedTuple):
    """Which session this is."""

    id: str
    folder: str
    depth: int = 0  # of delegation; 0 is a session that a person started


class Message(NamedTuple):
    """Words from the user, from the model, or from the API in the place of a reply."""

    author: Literal["user", "model", "api-error"]
    text: str


class Call(NamedTuple):
    """A tool call. `command` is set for a shell, and `brief` for a subagent."""

    id: str
    tool: str
    input: str
    command: str = ""
    brief: str = ""


class Result(NamedTuple):
    """The answer to a call. With `command`, it is a report on a command that needs no call."""

    id: str
    outcome: Outcome
    text: str
    command: str = ""


class Edit(NamedTuple):
    """A file that the agent wrote."""

    path: str
    is_new: bool


class Todos(NamedTuple):
    """The agent's whole todo list, as (text, status)."""

    items: list[tuple[str, str]]


class Usage(NamedTuple):
    """The tokens in context after a successful response."""

    tokens: int
    window: int


class Link(NamedTuple):
    """A record's place in a transcript that is a tree."""

    id: str
    parent: str
    is_turn: bool
    is_root: bool


class Mark(NamedTuple):
    """Something with no content of its own. A `gap` is history that we cannot follow."""

    kind: Literal[
        "turn-end", "stopped", "cut-off", "compaction", "unsigned-thinking",
        "gap", "damaged-line", "unfinished-line",
    ]  # fmt: skip


Event = Start | Message | Call | Result | Edit | Todos | Usage | Link | Mark


class Entry(NamedTuple):
    """The events of one record. `end` is how far into its session's storage that reaches."""

    line: int
    end: int
    time: str
    events: list[Event]
