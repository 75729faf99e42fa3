"""The trail: what happened in a session, in order of time."""

import re
from typing import Literal, NamedTuple, get_args

from handoff_tools.sessions import reads
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.retries import retry_of
from handoff_tools.sessions.words import sounds_like_a_finding

CallKind = Literal["command", "read", "edit", "subagent", "tool"]
CALL_KINDS = get_args(CallKind)
# `report`: another agent's words. `user` and `plan` only mark where those fell, since the session
# holds their text. `gap` stands for what is not kept, and `session` begins a task's next one.
# `rewind` stands before the commands of a turn that was taken back. `scheduled`: a timer's prompt.
Kind = Literal[
    CallKind, "agent", "report", "scheduled", "summary", "user", "plan", "rewind", "gap", "session",
]  # fmt: skip
# `open`: no result is known. `ended`: there is one, but it does not show how the call went.
Status = Literal[
    "ok", "passed", "failed", "passed-later", "timeout", "ended",
    "open", "running", "stopped", "refused", "not-run",
]  # fmt: skip

_MOST_CALLS = 10**9  # a handoff may be a stranger's
# By the names that tools commonly have, in lower case and without `_`.
_READING = (
    r"(?:read|view|list|search|find|grep)(?:many)?(?:files?|image|directory|dir|code|search)?"
    r"|glob|rg|ls|(?:google)?web(?:fetch|search)|notebookread"
)
_EDITING = r"(?:multi|notebook)?edit|write(?:file)?|create|replace|(?:apply)?patch"
_DELEGATING = r"task|(?:sub)?agent|workflow|.*(?:spawn|invoke)agent"
# The upkeep of a todo list, and polls, whose news belongs to the call that they ask about.
_UPKEEP = (
    r"todo(?:write|read)|writetodos|updateplan|task(?:create|update|list|get|output|stop|complete)"
    r"|reportintent|toolsearch|bashoutput|killshell|writestdin|wait"
    r"|(?:read|write|stop|list)(?:bash|powershell)"
)


class TrailEntry(NamedTuple):
    """One thing that happened. `text` is the words, or what a call ran or worked on."""

    kind: Kind
    text: str = ""
    tool: str = ""  # of a call that is no shell's
    status: Status = "ok"
    output: str = ""  # the lines that tell a command's outcome, or a subagent's report
    number: int = 0  # of the user's words
    calls: int = 0  # that a `gap` stands for; 0 if it is unknown, or stands for words too
    client: str = ""  # of a `session`
    line: int = 0
    retried: tuple[int, ...] = ()  # the `Retry.runs` so far, of a command that failed


def kind_of(call: OpenCall) -> CallKind | None:
    """What a call is; None for one that only keeps the agent's own books."""
    if call.command:
        return "read" if reads.only_reads(call.command) else "command"
    name = call.tool.lower().replace("_", "")
    kinds: dict[str, CallKind | None] = {
        _UPKEEP: None,
        _READING: "read",
        _EDITING: "edit",
        _DELEGATING: "subagent",
    }
    return next((kind for names, kind in kinds.items() if re.fullmatch(names, name)), "tool")


def is_worth_keeping(entry: TrailEntry, following: TrailEntry) -> bool:
    """Whether an entry still tells much once it is old. A call seldom does, nor "Let me look"."""
    if entry.kind == "agent":
        return following.kind == "user" or sounds_like_a_finding(entry.text)
    return entry.kind in ("user", "session", "plan", "rewind", "report", "subagent", "summary")


def gap_for(entries: list[TrailEntry]) -> TrailEntry:
    """The one entry that stands for those that are left out."""
    counts = [1 if entry.kind in CALL_KINDS else entry.calls for entry in entries]
    is_counted = all(0 < count < _MOST_CALLS for count in counts)
    return TrailEntry("gap", calls=sum(counts) if is_counted else 0, line=entries[-1].line)


def after_pass(entry: TrailEntry, passed: str, *, ran_tests: bool = False) -> TrailEntry:
    """An entry, once a later command has passed."""
    if entry.kind != "command" or entry.status not in ("failed", "timeout"):
        return entry
    retry = retry_of(passed, entry.text, entry.output, ran_tests=ran_tests, retried=entry.retried)
    if retry.is_complete:
        return entry._replace(status="passed-later", output="", retried=())
    return entry._replace(retried=retry.runs)


def last_words(trail: list[TrailEntry]) -> str:
    """The agent's latest message, unless the user has spoken since."""
    spoken = (entry for entry in reversed(trail) if entry.kind in ("agent", "user", "session"))
    last = next(spoken, None)
    return last.text if last and last.kind == "agent" else ""


def since_words(trail: list[TrailEntry], number: int) -> list[TrailEntry]:
    """A trail from the user's words of this number on. All of it, if it begins after them."""
    for position, entry in enumerate(trail):
        if entry.kind == "user" and entry.number == number:
            return trail[position:]
    return trail
