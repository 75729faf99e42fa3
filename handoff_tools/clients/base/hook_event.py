"""A hook's input and output, in terms that no client owns."""

from typing import Literal

from handoff_tools.sessions.events import ADVICE_PREFIX, ToolUse, Usage
from handoff_tools.system.record import Record

# `command`: a tool is about to run. `tool`: one has run. `stop`: the turn is over.
EventKind = Literal["start", "prompt", "command", "tool", "stop", "compact", "end"]
# Why a session needs a briefing.
Source = Literal["startup", "clear", "resume", "fork", "compact"]
PING = "ContinuityPing"  # an event of our own, which `status` sends to see that a hook answers


class HookEvent(Record):
    """What a client has told a hook."""

    name: str = ""  # the client's own
    kind: EventKind | None = None  # unless it is one that we have no use for
    fingerprint: int = 0  # the same for each hook that gets this very event
    session_id: str = ""
    folder: str = "."  # where the agent is now
    transcript_path: str = ""
    turn: str = ""  # changes with each prompt
    source: Source = "startup"  # at a start
    is_manual: bool = False  # the user has asked for this compaction
    command: str = ""  # the shell line that is about to run
    edits: tuple[str, ...] = ()  # the files that a tool is about to write, or has written
    is_subagents: bool = False
    tool_use: ToolUse | None = None  # after a tool
    usage: Usage | None = None  # from a client that counts the tokens for us


class HookReply(Record):
    """What a hook has to say."""

    context: list[str] = []  # for the model
    notice: str = ""  # one line for the person, which the model does not get
    is_first_briefing: bool = False  # it briefs a session that is starting

    @property
    def shown(self) -> str:
        """The notice with our name, which no client adds; empty if there is none."""
        return self.notice and ADVICE_PREFIX + self.notice


class BriefingMemory(Record):
    """A briefing that is owed, for a client that takes none at the event that calls for it."""

    due: Source | None = "startup"  # the briefing that waits for the next prompt
    compaction_attempts: int = 0
    compacting_from: int | None = None  # the transcript's size when a compaction began
