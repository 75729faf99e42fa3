"""What a package has to say to add a client. Nothing else knows how a client stores anything."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.hook_event import (
    EventKind,
    HookEvent,
)
from handoff_tools.sessions.events import Entry, Process, Start
from handoff_tools.system.files import Json
from handoff_tools.system.record import Record

if TYPE_CHECKING:
    from handoff_tools.clients.base.hook_settings import HookFile


class Cursor(Record):
    """How far a transcript has been read."""

    end: int = 0  # as in `Entry`
    line: int = 0
    memory: Json = {}  # the reader's own, which nothing else looks into
    is_tail: bool = False  # only the last rows are being read


class Flaw(NamedTuple):
    """What is wrong with hooks that an earlier release has installed."""

    why: str
    is_fatal: bool  # the client will not load them


class Client(Caller, ABC):
    """One agent client. Paths are strings: `pathlib` is too slow to import after each tool call."""

    name: str  # of its program too
    home_variable: str
    session_variables: tuple[str, ...]  # in the agent's own shell
    prompt_flag: tuple[str, ...] = ()  # that a first prompt follows on its command line

    project_settings: str
    user_settings: str  # within `home()`
    skills_folder = ".agents"  # which most clients share
    kinds_for_kept_work: tuple[EventKind, ...] = ("prompt", "command", "stop")  # and nothing else
    step_left = ""  # what the user must still do before hooks run

    id_keys: tuple[str, ...] = ()  # of `Cursor.memory`: they hold only ids, so none is redacted

    def home(self) -> str:
        """Its configuration folder."""
        return os.environ.get(self.home_variable) or os.path.expanduser(f"~/.{self.name}")

    def file_that_disables_hooks(self, root: str) -> str:
        """The settings by which it runs no hook at all in a project; empty if there are none."""
        return ""

    # Its sessions

    def data_home(self) -> str:
        """The folder that it keeps them in."""
        return self.home()

    def stores(self, home: str) -> list[str]:
        """The folders or databases that one such folder stands for."""
        return [home]

    @abstractmethod
    def transcripts(self, roots: list[str], store: str) -> Iterator["Transcript"]:
        """Those in a store that may have begun at, below or above one of `roots`.

        A store that cannot be read raises OSError, and never passes for an empty one.
        """

    def is_filed_under(self, transcript: "Transcript", root: str) -> bool:
        """Whether its place in the store says that it began in this folder, whatever it holds."""
        return False

    def why_absent(self, session_id: str) -> str:
        """Why a session that it has is not among its `transcripts`; empty if it has none such."""
        return ""

    def version_in(self, transcript: "Transcript") -> str:
        """That of the client that wrote it, even if little else is understood; empty if unknown."""
        return ""

    @abstractmethod
    def mentions(self, transcript: "Transcript", texts: list[str]) -> bool:
        """Whether a transcript holds any of these texts, without parsing it."""

    @abstractmethod
    def home_of(self, path: str) -> str:
        """The `home` under which a transcript would be found; empty if there is none."""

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

    def flaw_in(self, settings: str, version: Callable[[], str]) -> Flaw | None:
        """Why hooks must be installed again, although they answer. `version` is the client's."""
        return None

    def timeout(self, kind: EventKind) -> int:
        """The `timeout` of a hook entry, in the client's own unit."""
        return 30

    def transcript_of(self, event: HookEvent) -> "Transcript | None":
        return self.transcript_at(event.transcript_path)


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
