"""What a module has to say to add a client. Nothing else knows how a client stores anything."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Literal, NamedTuple

from handoff_tools.clients.base.hook_settings import HookFile
from handoff_tools.sessions.events import Entry, Event, Process, Start
from handoff_tools.sessions.guidance import ToolUse
from handoff_tools.system.files import Json

Moment = Literal["start", "prompt", "command", "tool", "compact", "end"]
PING = "ContinuityPing"  # an event of our own, which `status` sends to see that a hook answers


class Client(ABC):
    """One agent client. Paths are strings: `pathlib` is too slow to import after each tool call."""

    name: str  # of its module and its program
    title: str
    home_variable: str
    folder_variable = ""  # names the session's first folder, where a hook's `cwd` does not
    session_variables: tuple[str, ...]  # in the agent's own shell

    project_settings: str
    user_settings: str  # within `home()`
    skills_folder = ".agents"  # which most clients share
    moments: ClassVar[dict[str, Moment]]  # by hook event
    step_left = ""  # what the user must still do before hooks run
    turn_key = ""  # of a payload: it changes with each prompt
    briefs_at: Moment = "start"  # the first moment at which context reaches the model
    hurries_exit = False  # it allows too little time to write a handoff

    def home(self) -> str:
        """Its configuration folder."""
        return os.environ.get(self.home_variable) or os.path.expanduser(f"~/.{self.name}")

    # Its sessions

    def data_home(self) -> str:
        """The folder that it keeps them in."""
        return self.home()

    @abstractmethod
    def transcripts(self, root: str, home: str) -> Iterator["Transcript"]:
        """Those in one of its folders that may be of sessions at or below `root`."""

    @abstractmethod
    def home_of(self, path: str) -> str:
        """The folder of its own that a transcript is in; empty if it is in none."""

    def helpers(self, transcript: "Transcript", cursor: Json) -> list["Transcript"]:
        """The transcripts of a session's subagents."""
        return []

    @abstractmethod
    def transcript_at(self, path: str) -> "Transcript | None":
        """The transcript at a path that a hook or a person gives, if there is one."""

    @abstractmethod
    def wrote(self, path: str) -> bool:
        """Whether a file could only come from this client."""

    @abstractmethod
    def start_of(self, transcript: "Transcript") -> Start | None:
        """Which session a transcript holds, without reading it all."""

    @abstractmethod
    def entries(
        self, transcript: "Transcript", cursor: Json, skim: bool = False
    ) -> Iterator[Entry]:
        """What has happened since `cursor`, which starts empty and is moved along.

        With `skim`, it may pass over the calls of the far past in a very long session.
        """

    @abstractmethod
    def position(self, transcript: "Transcript", cursor: Json) -> str:
        """A short text for how far `cursor` has come, fit for a handoff's header."""

    @abstractmethod
    def end_of(self, transcript: "Transcript", position: str) -> int:
        """The last `Entry.end` that a position covers; -1 if that part has been rewritten."""

    def can_go_on(self, transcript: "Transcript", position: str) -> bool:
        """Whether reading can be taken up at a position. Else it starts again."""
        return self.end_of(transcript, position) > 0

    @abstractmethod
    def recent_events(self, payload: Json, thorough: bool = False) -> list[Event]:
        """The latest events of a hook's session, at a cost that does not grow with it."""

    def process(self, transcript: "Transcript", session_id: str) -> Process:
        """What the client's own records show of a session's process."""
        return "unknown"

    @abstractmethod
    def resume_command(self, session_id: str) -> list[str]:
        """The client's own command to take a session up again."""

    def repaired(self, transcript: "Transcript") -> Iterator[bytes] | None:
        """A copy without broken links and lines, for a client that does not mend those itself."""
        return None

    def resume_advice(self, copy: str) -> str:
        """How to go on from a repaired copy."""
        return ""

    # Its hooks

    def events(self, keeps_work: bool) -> dict[str, int]:
        """The timeout of each hook to install. Only kept work needs one before a tool call."""
        moments = self.moments.items()
        return {e: self.timeout(m) for e, m in moments if keeps_work or m != "command"}

    def hook_file(self, keeps_work: bool = False) -> HookFile:
        """How our hooks are written into its settings."""
        return HookFile(self.name, self.events(keeps_work))

    def timeout(self, moment: Moment) -> int:
        """The `timeout` of a hook entry, in the client's own unit."""
        return 30

    @abstractmethod
    def tool_use(self, payload: Json) -> ToolUse:
        """The call that a hook reports."""

    def sent(self, payload: Json) -> bool:
        """Whether a payload that reached another client's hook is in fact from this one."""
        return False

    def command_in(self, payload: Json) -> str:
        """The shell line that a tool is about to run; empty for any other tool."""
        arguments = payload.get("tool_input")
        if not isinstance(arguments, dict):
            return ""
        line = arguments.get("command") or arguments.get("cmd") or ""
        if isinstance(line, list):  # either a program's words, or a shell and its script
            return f"{' '.join(map(str, line))}\n{line[-1]}"
        return str(line)

    def transcript_of(self, payload: Json) -> "Transcript | None":
        """The transcript of a hook's session, once the client has written it."""
        return self.transcript_at(str(payload.get("transcript_path") or ""))

    def compacts(self, payload: Json, memory: Json, tokens: Callable[[], int]) -> bool:
        """Whether its `compact` event means one this time. `memory` lasts for the session."""
        return True

    def briefing_due(self, moment: Moment, payload: Json, memory: Json) -> str:
        """Why a briefing is due now: startup, resume, clear or compact. Empty if none is."""
        return str(payload.get("source") or "startup") if moment == "start" else ""

    def reply(self, payload: Json, context: str) -> str:
        """A hook's output that puts `context` before the model. Codex refuses any other key."""
        output = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
        return json.dumps({"hookSpecificOutput": output})


# It stands after `Client`, since a quoted type in a NamedTuple costs each hook a compiler start.
class Transcript(NamedTuple):
    """Where one session is stored."""

    client: Client
    path: str
    modified: float
    version: str  # changes whenever the session does


def is_alive(pid: Any) -> bool:
    """Whether a process may have this number."""
    try:
        os.kill(pid, 0)
    except (OSError, TypeError, OverflowError) as error:
        return not isinstance(error, ProcessLookupError)
    return True
