"""Claude Code, from version 2.0."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

from handoff_tools.clients.base import background
from handoff_tools.clients.base.client import Transcript, is_alive
from handoff_tools.clients.base.hook_event import EventKind
from handoff_tools.clients.base.jsonl import JsonlClient, Topic, literally, matching
from handoff_tools.clients.claude import reader
from handoff_tools.sessions.content import text_of
from handoff_tools.sessions.events import Call, Event, Process, Result, Start, ToolUse
from handoff_tools.system.files import Json, read_json
from handoff_tools.system.text import strings_in

_LIVELIEST_FIRST = "running", "unknown", "gone"


class Claude(JsonlClient):
    """Its transcript is a tree of rows, one for each block of a message."""

    name = "claude"
    title = "Claude Code"
    home_variable = "CLAUDE_CONFIG_DIR"
    folder_variable = "CLAUDE_PROJECT_DIR"
    turn_key = "prompt_id"
    session_variables = ("CLAUDE_CODE_SESSION_ID",)
    # Unlike settings.json, this one is also loaded from the repository's top in a subfolder.
    project_settings = ".claude/settings.local.json"
    user_settings = "settings.json"
    version_key = "version"
    id_keys = background.ID_KEYS
    skills_folder = ".claude"
    event_kinds: ClassVar[dict[str, EventKind]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "command",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }

    def file_that_disables_hooks(self, root: str) -> str:
        """The first of its settings to name that switch decides."""
        projects = f"{root}/{self.project_settings}", f"{root}/.claude/settings.json"
        for path in *projects, f"{self.home()}/{self.user_settings}":
            if os.path.isfile(path) and "disableAllHooks" in (settings := read_json(path)):
                return path if settings["disableAllHooks"] else ""
        return ""

    def patterns(self, roots: list[str], store: str) -> list[str]:
        """A folder is named after its project, unless CLAUDE_CODE_PROJECT_DIR_NAME has named it."""
        slugs = tuple(map(_slug, roots))
        names = [entry.name for entry in os.scandir(f"{store}/projects") if entry.is_dir()]
        return [
            f"projects/{literally(name)}/*.jsonl"
            for name in names
            if name.startswith(slugs)
            or any(slug.startswith(name) for slug in slugs)
            or not name.startswith(_slug("/"))
        ]

    def is_filed_under(self, transcript: Transcript, root: str) -> bool:
        return _place_of(transcript) == _slug(root)

    def home_of(self, path: str) -> str:
        return path.rpartition("/projects/")[0]

    def subagent_patterns(self, transcript: Transcript, memory: Json) -> list[str]:
        folder = f"{literally(transcript.path.removesuffix('.jsonl'))}/subagents"
        return [f"{folder}/*.jsonl", f"{folder}/workflows/*/agent-*.jsonl"]

    def start_of(self, transcript: Transcript) -> Start | None:
        """A session that enters a work tree takes its file along, and keeps its first rows."""
        start = super().start_of(transcript)
        place = _place_of(transcript)
        if not start or _slug(start.folder) == place:
            return start
        for row in self.last_records(transcript):
            folder = text_of(row.get("relocatedCwd") or row.get("cwd"))
            if _slug(folder) == place:
                return start._replace(folder=folder)
        return start

    def topic_of(self, line: bytes) -> Topic | None:
        head = line[:1000].decode("latin-1")  # `in` is much faster on a string
        if '"tool_result"' in head:
            if (
                "he user doesn" in head
                or "User has a" in head
                or line.find(b'},{"type":"text"') > 0
            ):
                return "words"  # a refusal, an answer, or words typed beside the result
            return "progress" if "ask #" in head else None
        if '"tool_use"' in head:
            is_progress = '"Task' in head or 'Write"' in head or 'Edit"' in head
            return "progress" if is_progress else None
        is_users = '"role":"user"' in head or '"role": "user"' in head or '"queue' in head
        if is_users and '"api-request' not in head and '"progress"' not in head:
            return "words"
        return None

    def recognises(self, record: Json) -> bool:
        return "parentUuid" in record or ("sessionId" in record and "type" in record)

    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        return reader.read(record, memory)

    def processes(self, sessions: dict[str, Transcript]) -> dict[str, Process]:
        seen: dict[str, list[Process]] = {}
        for home in {self.home_of(transcript.path) for transcript in sessions.values()}:
            for record in map(read_json, matching(f"{literally(home)}/sessions/*.json")):
                if (id := text_of(record.get("sessionId"))) in sessions:
                    seen.setdefault(id, []).append(_process(record))
        return {id: min(states, key=_LIVELIEST_FIRST.index) for id, states in seen.items()}

    def resume_command(self, session_id: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def repaired(self, transcript: Transcript) -> Iterator[bytes]:
        from handoff_tools.clients.claude.relink import repaired_lines  # no hook needs it

        return repaired_lines(self, transcript.path)

    def resume_advice(self, copy: str) -> str:
        import shlex

        command = shlex.join(["claude", "--resume", copy, "--fork-session"])
        rename = "" if copy.endswith(".jsonl") else " (first rename it to end in .jsonl)"
        return f"Resume from it, in the project's folder: {command}{rename}"

    def tool_use(self, payload: Json) -> ToolUse:
        id = payload.get("tool_use_id")
        response = payload.get("tool_response")
        call = reader.call_of(id, payload["tool_name"], payload.get("tool_input"))
        if payload.get("is_interrupt"):
            result = Result(call.id, "cancelled", "")
        elif response is None and "error" not in payload:
            result = Result(call.id, "lost", "")
        else:
            text = text_of(payload["error"]) if "error" in payload else _shown(call, response)
            result = Result(call.id, reader.outcome_of(text, "error" in payload), text)
        window = int((payload.get("context_window") or {}).get("context_window_size") or 0)
        return ToolUse(call, result, str(payload.get("agent_id") or ""), window)


def _place_of(transcript: Transcript) -> str:
    return os.path.basename(os.path.dirname(transcript.path))[:200]


def _slug(folder: str) -> str:
    # The client counts UTF-16 units, so a character beyond them becomes two dashes.
    return re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", folder)[:200]


def _process(record: Json) -> Process:
    """What its note of a running process shows. The note outlives `kill -9`."""
    if _ran_in_another_container(record):
        return "unknown"
    if not is_alive(record.get("pid")):
        return "gone"
    # The number may since have gone to another process.
    with suppress(OSError, KeyError), open(f"/proc/{record['pid']}/stat") as file:
        started = file.read().rpartition(")")[2].split()[19]
        return "running" if started == str(record["procStart"]) else "gone"
    return "running" if _is_as_ps_says(record) else "unknown"


def _is_as_ps_says(record: Json) -> bool:
    """Without /proc, as on macOS, it notes the start that `ps` gives. Only a match counts."""
    import subprocess  # which the hook after a tool call does without

    if started := text_of(record.get("procStart")).split():
        with suppress(OSError, subprocess.TimeoutExpired):
            command = "ps", "-o", "lstart=", "-p", str(record.get("pid"))
            env = os.environ | {"LC_ALL": "C", "TZ": "UTC"}
            run = subprocess.run(command, env=env, capture_output=True, timeout=2, check=False)
            return run.stdout.decode(errors="replace").split() == started
    return False


def _ran_in_another_container(record: Json) -> bool:
    domain = str(record.get("pidDomain"))
    with suppress(OSError):
        return "pid:[" in domain and not domain.endswith(os.readlink("/proc/self/ns/pid"))
    return False


def _shown(call: Call, response: Any) -> str:
    """What the model gets of a response. Pictures, an edit's original and saved output are not."""
    if isinstance(response, dict):
        is_media = response.get("type") in ("image", "pdf") or response.get("isImage")
        if is_media or call.tool in reader.EDITORS or response.get("persistedOutputPath"):
            return ""
        if call.brief:
            return text_of(response.get("content"))
    return text_of(response) if isinstance(response, list) else strings_in(response)


CLIENT = Claude()
