"""What a module has to say to add a client. Nothing else knows how a client stores anything."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, get_args

from handoff_tools.clients.base.hook_event import (
    BriefingMemory,
    EventKind,
    HookEvent,
    HookReply,
    Source,
)
from handoff_tools.sessions.events import Entry, Event, Process, Start, ToolUse
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum
from handoff_tools.system.typed_json import Record

if TYPE_CHECKING:
    from handoff_tools.clients.base.hook_settings import HookFile


class Cursor(Record):
    """How far a transcript has been read."""

    end: int = 0  # as in `Entry`
    line: int = 0
    memory: Json = {}  # the reader's own, which nothing else looks into
    is_tail: bool = False  # only the last rows are being read


class Client(ABC):
    """One agent client. Paths are strings: `pathlib` is too slow to import after each tool call."""

    name: str  # of its module and its program
    title: str
    home_variable: str
    folder_variable = ""  # names the session's first folder, where a hook's `cwd` does not
    session_variables: tuple[str, ...]  # in the agent's own shell
    prompt_flag: tuple[str, ...] = ()  # that a first prompt follows on its command line

    project_settings: str
    user_settings: str  # within `home()`
    skills_folder = ".agents"  # which most clients share
    event_kinds: ClassVar[dict[str, EventKind]]  # by hook event
    kinds_for_kept_work: tuple[EventKind, ...] = ("prompt", "command", "stop")  # and nothing else
    step_left = ""  # what the user must still do before hooks run
    turn_key = ""  # of a payload: it changes with each prompt
    briefs_at: EventKind = "start"  # the first kind at which context reaches the model
    has_short_exit_timeout = False  # it allows too little time to write a handoff

    id_keys: tuple[str, ...] = ()  # of `Cursor.memory`: they hold only ids, so none is redacted

    def home(self) -> str:
        """Its configuration folder."""
        return os.environ.get(self.home_variable) or os.path.expanduser(f"~/.{self.name}")

    # Its sessions

    def data_home(self) -> str:
        """The folder that it keeps them in."""
        return self.home()

    @abstractmethod
    def transcripts(self, roots: list[str], home: str) -> Iterator["Transcript"]:
        """Those in one of its folders that may have begun at, below or above one of `roots`."""

    @abstractmethod
    def mentions(self, transcript: "Transcript", texts: list[str]) -> bool:
        """Whether a transcript holds any of these texts, without parsing it."""

    @abstractmethod
    def home_of(self, path: str) -> str:
        """The folder of its own that a transcript is in; empty if it is in none."""

    def subagents(self, transcript: "Transcript", cursor: Cursor) -> list["Transcript"]:
        """The transcripts of a session's subagents."""
        return []

    @abstractmethod
    def transcript_at(self, path: str) -> "Transcript | None":
        """The transcript at a path that a hook or a person gives, if there is one."""

    @abstractmethod
    def recognises_file(self, path: str) -> bool:
        """Whether a file could only come from this client."""

    @abstractmethod
    def start_of(self, transcript: "Transcript") -> Start | None:
        """Which session a transcript holds, without reading it all."""

    @abstractmethod
    def entries(
        self, transcript: "Transcript", cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        """What has happened since `cursor`, which starts empty and is moved along.

        With `skim`, it may pass over the calls of the far past in a very long session.
        """

    @abstractmethod
    def position(self, transcript: "Transcript", end: int) -> str:
        """`END@CHECK`, for a handoff's header. The check changes if that part is rewritten."""

    def end_of(self, transcript: "Transcript", position: str) -> int:
        """The last `Entry.end` that a position covers; -1 if that part has been rewritten."""
        digits = position.partition("@")[0][:18]
        end = int(digits) if digits.isdecimal() else 0
        return end if self.position(transcript, end) == position else -1

    def seal(self, transcript: "Transcript", end: int) -> str:
        """What must be unchanged for reading to be taken up at `end`. Else it starts again."""
        return self.position(transcript, end)

    @abstractmethod
    def recent_events(self, event: HookEvent, thorough: bool = False) -> list[Event]:
        """The latest events of a hook's session, at a cost that does not grow with it."""

    def processes(self, sessions: dict[str, "Transcript"]) -> dict[str, Process]:
        """What the client's own records show of these sessions' processes, by session id."""
        return {}

    def start_command(self, prompt: str) -> list[str]:
        """The command that opens its terminal UI, and sends a first prompt."""
        return [self.name, *self.prompt_flag, prompt]

    @abstractmethod
    def resume_command(self, session_id: str) -> list[str]:
        """The client's own command to take a session up again."""

    def repaired(self, transcript: "Transcript") -> Iterator[bytes] | None:
        """A copy without broken links and lines, for a client that does not repair those itself."""
        return None

    def resume_advice(self, copy: str) -> str:
        """How to go on from a repaired copy."""
        return ""

    # Its hooks

    def events(self, keeps_work: bool) -> dict[str, int]:
        """The timeout of each hook to install."""
        needless = () if keeps_work else self.kinds_for_kept_work
        kinds = self.event_kinds.items()
        return {name: self.timeout(kind) for name, kind in kinds if kind not in needless}

    def hook_file(self, keeps_work: bool = False) -> "HookFile":
        """How our hooks are written into its settings."""
        from handoff_tools.clients.base.hook_settings import HookFile  # no hook needs it

        return HookFile(self.name, self.events(keeps_work))

    def timeout(self, kind: EventKind) -> int:
        """The `timeout` of a hook entry, in the client's own unit."""
        return 30

    def parse(self, payload: Json) -> HookEvent:
        """A hook's payload, in the shape that most clients share. Only clients read a payload."""
        name = str(payload.get("hook_event_name"))
        event = HookEvent(
            name=name,
            kind=self.event_kinds.get(name),
            fingerprint=checksum(json.dumps(payload)),
            session_id=str(payload.get("session_id") or ""),
            folder=str(payload.get("cwd") or "."),
            transcript_path=str(payload.get("transcript_path") or ""),
            turn=str(payload.get(self.turn_key) or ""),
            is_manual=payload.get("trigger") == "manual",
            is_subagents=bool(payload.get("agent_id")),
        )
        if payload.get("source") in get_args(Source):
            event.source = payload["source"]
        if event.kind in ("command", "tool") and "tool_name" in payload:
            tool_use = self.tool_use(payload)
            event.edits = tool_use.call.edits
            event.tool_use = tool_use if event.kind == "tool" else None
        if event.kind == "command" and not event.edits:
            event.command = _command_in(payload.get("tool_input"))
        return event

    @abstractmethod
    def tool_use(self, payload: Json) -> ToolUse:
        """The call that a hook reports."""

    def sent(self, payload: Json) -> bool:
        """Whether a payload that reached another client's hook is in fact from this one."""
        return False

    def transcript_of(self, event: HookEvent) -> "Transcript | None":
        """The transcript of a hook's session, once the client has written it."""
        return self.transcript_at(event.transcript_path)

    def compacts(self, event: HookEvent, memory: BriefingMemory, tokens: Callable[[], int]) -> bool:
        """Whether its `compact` event means a compaction this time."""
        return True

    def briefing_due(self, event: HookEvent, memory: BriefingMemory) -> Source | None:
        """Why a briefing is due at this event, if one is."""
        return event.source if event.kind == "start" else None

    def render(self, event: HookEvent, reply: HookReply) -> str:
        """A hook's output. Codex refuses any other key."""
        context = {"hookEventName": event.name, "additionalContext": "\n".join(reply.context)}
        output: Json = {"hookSpecificOutput": context} if reply.context else {}
        if reply.notice:
            output["systemMessage"] = reply.shown
        return json.dumps(output)


# It stands after `Client`, since a quoted type in a NamedTuple costs each hook a compiler start.
class Transcript(NamedTuple):
    """Where one session is stored."""

    client: Client
    path: str
    modified: float
    version: str  # changes whenever the session does


def _command_in(arguments: Any) -> str:
    """The shell line that a tool is about to run; empty for any other tool."""
    if not isinstance(arguments, dict):
        return ""
    line = arguments.get("command") or arguments.get("cmd") or ""
    if isinstance(line, list):  # either a program's words, or a shell and its script
        return f"{' '.join(map(str, line))}\n{line[-1]}"
    return str(line)


def is_alive(pid: Any) -> bool:
    """Whether a process may have this number."""
    try:
        os.kill(pid, 0)
    except (OSError, TypeError, OverflowError) as error:
        return not isinstance(error, ProcessLookupError)
    return True
