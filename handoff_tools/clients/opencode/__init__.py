"""opencode 1 and 2. They have no command hooks, so a plugin of ours calls `continuity-hook`."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import ClassVar

from handoff_tools.clients.base import background
from handoff_tools.clients.base.client import Client, Cursor, Flaw, Transcript
from handoff_tools.clients.base.hook_event import BriefingMemory, EventKind, HookEvent, Source
from handoff_tools.clients.base.hook_settings import HookFile
from handoff_tools.clients.opencode import calls, store
from handoff_tools.clients.opencode.schema import LAST_TIME
from handoff_tools.sessions.events import Entry, Event, Start, ToolUse, Usage
from handoff_tools.system.files import Json


class Opencode(Client):
    """One database holds every session, so a transcript's path is `FILE#SESSION`."""

    name = "opencode"
    title = "opencode"
    home_variable = "XDG_CONFIG_HOME"
    turn_key = "turn_id"
    session_variables = ("OPENCODE_SESSION_ID",)  # in version 1, our plugin sets it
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
    id_keys = background.ID_KEYS

    def home(self) -> str:
        return _folder(self.home_variable, "~/.config")

    def data_home(self) -> str:
        return _folder("XDG_DATA_HOME", "~/.local/share")

    def stores(self, home: str) -> list[str]:
        """A build of another channel has a database of its own, and OPENCODE_DB names any."""
        from handoff_tools.clients.base.jsonl import literally, matching  # as most hooks need none

        if os.path.isfile(home):
            return [home]
        named = os.path.join(home, os.environ.get("OPENCODE_DB") or store.USUAL_FILE)
        return list(dict.fromkeys([named, *matching(f"{literally(home)}/opencode*.db")]))

    def transcripts(self, roots: list[str], file: str) -> Iterator[Transcript]:
        os.stat(file)  # most machines have none, and need not load the readers to learn that
        for root in roots:
            yield from self._found(file, store.AROUND, f"{root.rstrip('/')}/")
        store.check(file)

    def version_in(self, transcript: Transcript) -> str:
        with store.opened(transcript.path) as (_, _, session):
            return str(session.get("version") or "")

    def mentions(self, transcript: Transcript, texts: list[str]) -> bool:
        with store.opened(transcript.path) as (schema, tables, session):
            query = f"SELECT 1 FROM {schema.text_table} WHERE session_id = ? AND instr(data, ?)"
            return any(tables.execute(query, [session["id"], text]).fetchone() for text in texts)

    def home_of(self, path: str) -> str:
        """A database that only OPENCODE_DB leads to is a home by itself."""
        file = store.file_of(path)
        folder, name = os.path.split(file)
        return folder if name.startswith("opencode") and name.endswith(".db") else file

    def subagents(self, transcript: Transcript, cursor: Cursor) -> list[Transcript]:
        path = transcript.path
        return self._found(store.file_of(path), store.CHILDREN, store.id_in(path))

    def transcript_at(self, path: str) -> Transcript | None:
        """The database's own path stands for its latest session."""
        with suppress(OSError):  # a briefing and `status` tell of a store that cannot be read
            if os.path.isfile(path):
                found = self._found(path, store.LATEST)
            else:
                found = self._found(store.file_of(path), store.NAMED, store.id_in(path))
            return next(iter(found), None)
        return None

    def transcript_of(self, event: HookEvent) -> Transcript | None:
        paths = (f"{file}#{event.session_id}" for file in self.stores(self.data_home()))
        return next(filter(None, map(self.transcript_at, paths)), None)

    def _found(self, file: str, which: str, *values: str) -> list[Transcript]:
        return [Transcript(self, *each) for each in store.sessions(file, which, *values)]

    def recognises_file(self, path: str) -> bool:
        with open(path, "rb") as file:
            is_database = file.read(16) == b"SQLite format 3\0"
        return is_database and bool(self._found(path, store.LATEST))

    def start_of(self, transcript: Transcript) -> Start | None:
        with store.opened(transcript.path) as (schema, tables, session):
            return schema.start_of(tables, session)

    def entries(
        self, transcript: Transcript, cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        with store.opened(transcript.path) as (schema, tables, session):
            if not cursor.memory:
                yield Entry(0, 0, "", [schema.start_of(tables, session)])
            yield from schema.entries(tables, session, cursor)

    def position(self, transcript: Transcript, end: int) -> str:
        """A time, and the number of messages until then: an undo takes some away."""
        with store.opened(transcript.path) as (schema, tables, session):
            return f"{end}@{schema.messages_until(tables, session, end)}"

    def seal(self, transcript: Transcript, end: int) -> str:
        with store.opened(transcript.path) as (schema, tables, session):
            messages = schema.messages_until(tables, session, end)
            return f"{messages} {schema.unsettled(tables, session)}"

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

    def flaw_in(self, settings: str, version: Callable[[], str]) -> Flaw | None:
        if "export default" in settings:
            return None
        if version().startswith(("0.", "1.")) or not version():
            why = "the plugin is outdated. It fails with Qwen's models, and in opencode 2."
            return Flaw(why, is_fatal=False)
        return Flaw(f"opencode {version()} does not load this outdated plugin.", is_fatal=True)

    def tool_use(self, payload: Json) -> ToolUse:
        call = calls.call_of(
            payload.get("tool_use_id"), payload["tool_name"], payload.get("tool_input")
        )
        call = call._replace(edits=calls.files_named_by(call, payload.get("tool_input")))
        result = calls.result_of(call, payload.get("tool_response") or {})
        return ToolUse(call, result, str(payload.get("agent_id") or ""))

    def briefing_due(self, event: HookEvent, memory: BriefingMemory) -> Source | None:
        """No event marks a resume, but a session that has messages already is one."""
        due = super().briefing_due(event, memory)
        if due == "startup" and (transcript := self.transcript_of(event)):
            with suppress(OSError), store.opened(transcript.path) as (schema, tables, session):
                return "resume" if schema.messages_until(tables, session, LAST_TIME) > 1 else due
        return due


def _folder(variable: str, default: str) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "opencode")


CLIENT = Opencode()
