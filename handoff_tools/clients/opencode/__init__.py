"""opencode. It has no command hooks, so a plugin of ours calls `continuity-hook` for it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from handoff_tools.clients.base.client import Client, Cursor, Transcript
from handoff_tools.clients.base.hook_event import BriefingMemory, EventKind, HookEvent, Source
from handoff_tools.clients.base.hook_settings import HookFile
from handoff_tools.clients.opencode import reader, store
from handoff_tools.sessions.events import Entry, Event, Start, ToolUse, Usage
from handoff_tools.system.files import Json

_FILE = "opencode.db"


class Opencode(Client):
    """One database holds every session, so a transcript's path is `FILE#SESSION`."""

    name = "opencode"
    title = "opencode"
    home_variable = "XDG_CONFIG_HOME"
    turn_key = "turn_id"
    session_variables = ("OPENCODE_SESSION_ID",)  # which our plugin sets
    prompt_flag = ("--prompt",)
    project_settings = ".opencode/plugins/continuity.js"
    user_settings = "plugins/continuity.js"
    event_kinds: ClassVar[dict[str, EventKind]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "command",
        "PostToolUse": "tool",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    has_short_exit_timeout = True

    def home(self) -> str:
        return _folder(self.home_variable, "~/.config")

    def data_home(self) -> str:
        return _folder("XDG_DATA_HOME", "~/.local/share")

    def transcripts(self, roots: list[str], home: str) -> Iterator[Transcript]:
        for root in roots:
            yield from self._found(f"{home}/{_FILE}", store.AROUND, f"{root.rstrip('/')}/")

    def mentions(self, transcript: Transcript, texts: list[str]) -> bool:
        return any(store.mentions(*_split(transcript.path), text) for text in texts)

    def home_of(self, path: str) -> str:
        return path.rpartition(f"/{_FILE}#")[0]

    def subagents(self, transcript: Transcript, cursor: Cursor) -> list[Transcript]:
        file, id = _split(transcript.path)
        return self._found(file, store.CHILDREN, id)

    def transcript_at(self, path: str) -> Transcript | None:
        """The database's own path stands for its latest session."""
        file, id = _split(path)
        found = self._found(path, store.LATEST) or self._found(file, store.NAMED, id)
        return found[0] if found else None

    def transcript_of(self, event: HookEvent) -> Transcript | None:
        return self.transcript_at(f"{self.data_home()}/{_FILE}#{event.session_id}")

    def _found(self, file: str, which: str, *values: str) -> list[Transcript]:
        if os.path.isfile(file):
            with suppress(OSError):  # a database that we cannot read must not stop the others
                found = store.sessions(file, which, values)
                return [Transcript(self, f"{file}#{id}", *state) for id, state in found.items()]
        return []

    def recognises_file(self, path: str) -> bool:
        with open(path, "rb") as file:
            is_database = file.read(16) == b"SQLite format 3\0"
        return is_database and bool(self.transcript_at(path))

    def start_of(self, transcript: Transcript) -> Start | None:
        return store.start_of(*_split(transcript.path))

    def entries(
        self, transcript: Transcript, cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        if not cursor.memory and (start := self.start_of(transcript)):
            yield Entry(0, 0, "", [start])
        yield from store.entries(*_split(transcript.path), cursor)

    def position(self, transcript: Transcript, end: int) -> str:
        """A time, and the number of messages until then: an undo deletes some."""
        return f"{end}@{store.messages_until(*_split(transcript.path), end)}"

    def recent_events(self, event: HookEvent, thorough: bool = False) -> list[Event]:
        """The plugin counts the tokens, which spares each tool call the database."""
        return [event.usage] if event.usage else []

    def parse(self, payload: Json) -> HookEvent:
        event = super().parse(payload)
        event.usage = Usage(int(payload.get("tokens") or 0), int(payload.get("window") or 0))
        return event

    def resume_command(self, session_id: str) -> list[str]:
        return ["opencode", "--session", session_id]

    def hook_file(self, keeps_work: bool = False) -> HookFile:
        from handoff_tools.clients.opencode.plugin import Plugin  # no hook needs it

        return Plugin(self.name, self.events(keeps_work))

    def tool_use(self, payload: Json) -> ToolUse:
        call = reader.call_of(
            payload.get("tool_use_id"), payload["tool_name"], payload.get("tool_input")
        )
        call = call._replace(edits=reader.files_named_by(call, payload.get("tool_input")))
        result = reader.result_of(call, payload.get("tool_response") or {})
        return ToolUse(call, result, str(payload.get("agent_id") or ""))

    def briefing_due(self, event: HookEvent, memory: BriefingMemory) -> Source | None:
        """No event marks a resume, but a session that has messages already is one."""
        due = super().briefing_due(event, memory)
        if due == "startup" and (transcript := self.transcript_of(event)):
            return "resume" if store.messages_until(*_split(transcript.path), 2**62) > 1 else due
        return due


def _folder(variable: str, default: str) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "opencode")


def _split(path: str) -> tuple[str, str]:
    file, _, id = path.rpartition("#")
    return file, id


CLIENT = Opencode()
