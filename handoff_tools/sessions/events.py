"""What can happen in a session, in terms that no client owns."""

from typing import Literal, NamedTuple

# `returned`: the call came back, and says nothing of how its commands went. `cancelled`: it was
# stopped while it ran. `refused` (by the user) and `skipped`: it never ran, or no longer matters.
Outcome = Literal[
    "ok", "failed", "timeout", "cancelled", "lost", "running", "returned", "refused", "skipped"
]
# `exited`: the client said so itself. `gone`: its process has vanished without a word.
Process = Literal["unknown", "running", "exited", "gone"]
# How the user's words came. Only a `prompt` begins a turn; `withdrawn` takes queued words back.
Channel = Literal["prompt", "mid-turn", "refusal", "answer", "goal", "withdrawn"]
LONGEST_COMMAND = 20_000  # characters; far more than is shown, so that no secret is cut in half
ADVICE_PREFIX = "continuity: "  # marks what our hooks say in a session


class Start(NamedTuple):
    """Which session this is."""

    id: str
    folder: str
    depth: int = 0  # of delegation; 0 is a session that a person started
    is_headless: bool = False
    parent: str = ""  # the session that it was forked from
    forked: float = 0  # since the epoch, if known: any earlier row is a copy of another session's


class Place(NamedTuple):
    """The folder or the branch in which the session works from here on. Either may be unknown."""

    folder: str = ""
    branch: str = ""


class Limit(NamedTuple):
    """The API error just before was a usage limit."""

    resets: float = 0  # seconds since the epoch, if the client recorded them


class Message(NamedTuple):
    """Words from the user, from the model, or from the API in the place of a reply."""

    author: Literal["user", "model", "api-error"]
    text: str
    channel: Channel = "prompt"
    about: str = ""  # the question that an answer is to


class Call(NamedTuple):
    """A tool call. `command` is set for a shell, and `brief` for a subagent."""

    id: str
    tool: str
    input: str
    command: str = ""
    brief: str = ""
    target: str = ""  # the file, pattern or address that another tool works on
    edits: tuple[str, ...] = ()  # the files that it writes, if it succeeds
    asks: str = ""  # a question that it puts to the user
    folder: str = ""  # that the command runs in, where the client says so


class Result(NamedTuple):
    """The answer to a call."""

    id: str
    outcome: Outcome
    text: str


class ToolUse(NamedTuple):
    """A finished call. `agent` is empty on the main thread, and the others 0 where unknown."""

    call: Call
    result: Result
    agent: str = ""
    window: int = 0
    compacts_at: float = 0


class CommandReport(NamedTuple):
    """How a shell command went, from a client that says so apart from any call's result."""

    id: str
    outcome: Outcome
    text: str
    command: str
    folder: str = ""


class Nested(NamedTuple):
    """What happens beside the conversation, in a subagent or the background, under one call."""

    call_id: str
    event: Call | Result


class Edit(NamedTuple):
    """A file that the agent wrote."""

    path: str
    is_new: bool


class Todos(NamedTuple):
    """The agent's whole todo list, as (text, status)."""

    items: list[tuple[str, str]]
    is_dated: bool = True  # it was written at this point of the session


class Note(NamedTuple):
    """A plan, approved or only proposed; a compaction's summary; a pull request's address; the
    words of another agent, be that a subagent or the one that leads this one; or a prompt that a
    timer has sent.
    """

    kind: Literal["plan", "proposal", "summary", "pull-request", "report", "scheduled"]
    text: str


class Usage(NamedTuple):
    """The tokens in context after a response, and the share of the window that is compacted."""

    tokens: int
    window: int
    compacts_at: float = 0.8


class Link(NamedTuple):
    """A row's place in a transcript that is a tree."""

    id: str
    parent: str
    is_turn: bool
    is_root: bool


class Rewind(NamedTuple):
    """The user has taken back so many of the latest turns."""

    turns: int


class Mark(NamedTuple):
    """Something with no content of its own. A `gap` is a row that we cannot follow, and
    `skimmed` ends a stretch of which only some rows were read. A `misread` row lacks the shape
    that its kind should have, and an `unknown` one is of a kind that we have never met. `missing`
    stands for a part of the session that is in a file which we cannot read.
    """

    kind: Literal[
        "turn-end", "stopped", "cut-off", "exit", "compaction", "unsigned-thinking",
        "gap", "skimmed", "damaged-line", "unfinished-line", "misread", "unknown", "missing",
    ]  # fmt: skip


Event = (
    Start | Place | Limit | Message | Call | Result | CommandReport | Nested | Edit | Todos | Note
    | Usage | Link | Rewind | Mark
)  # fmt: skip


class Entry(NamedTuple):
    """The events of one row. `end` is how far into its transcript's storage that reaches."""

    line: int
    end: int
    time: str  # as the client wrote it, since few are ever needed
    events: list[Event]
    created: str = ""  # the time that a fork's copy of the row keeps, if that is not `time`
