"""What a module has to say to add a client."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Literal

from handoff_tools.agents.events import Call, Event, Result

Json = dict[str, Any]
Reader = Callable[[Json], Iterator[Event]]
Moment = Literal["start", "prompt", "tool", "compact", "end"]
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
    moments: ClassVar[dict[str, Moment]]  # by hook event
    step_left = ""  # what the user must still do before hooks run
    turn_key = ""  # of a payload: it changes with each prompt
    briefs_at: Moment = "start"  # the first moment at which context reaches the model
    hurries_exit = False  # it allows too little time to write a handoff

    def home(self) -> str:
        """Its configuration folder."""
        return os.environ.get(self.home_variable) or os.path.expanduser(f"~/.{self.name}")

    @abstractmethod
    def transcripts(self, root: str) -> Iterator[str]:
        """Files that may be sessions started at or below `root`."""

    def folder_of(self, transcript: str) -> str:
        """Where a session was started, if its transcript does not say."""
        return ""

    @abstractmethod
    def recognises(self, record: Json) -> bool:
        """Whether this record could only come from this client."""

    @abstractmethod
    def reader(self) -> Reader:
        """A function that turns the records of one transcript, in order, into events."""

    @abstractmethod
    def tool_use(self, payload: Json) -> tuple[Call, Result]:
        """The call that a hook reports."""

    def window(self, payload: Json) -> int:
        """The size of the context window, where a hook's payload gives it."""
        return 0

    def is_gone(self, session_id: str) -> bool:
        """Whether the session's process is known to have ended."""
        return False

    def compacts(self, payload: Json, memory: Json, tokens: Callable[[], int]) -> bool:
        """Whether its `compact` event means one this time. `memory` lasts for the session."""
        return True

    def briefing_due(self, moment: Moment, payload: Json, memory: Json) -> str:
        """Why a briefing is due now: startup, resume, clear or compact. Empty if none is."""
        return str(payload.get("source") or "startup") if moment == "start" else ""

    def timeout(self, moment: Moment) -> int:
        """The `timeout` of a hook entry, in the client's own unit."""
        return 30

    def reply(self, payload: Json, context: str) -> str:
        """A hook's output that puts `context` before the model. Codex refuses any other key."""
        output = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
        return json.dumps({"hookSpecificOutput": output})


def text_of(content: Any) -> str:
    """The visible words in a string, a block or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return "" if content.get("thought") else text_of(content.get("text"))
    return content if isinstance(content, str) else ""


def strings_in(value: Any) -> str:
    """All the text in a tool's structured answer, without the keys."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, map(strings_in, parts)))
    return value if isinstance(value, str) else ""


def canonical(arguments: Any) -> str:
    """A call's arguments, comparable with another's. A description changes nothing it does."""
    if isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if key != "description"}
    return json.dumps(arguments, sort_keys=True, default=str)


def load_json(path: str) -> Json:
    """The object in one of a client's small files; empty if there is none."""
    try:
        with open(path, "rb") as file:
            data = json.load(file)
    except (OSError, ValueError):
        return {}
    return data if isinstance(data, dict) else {}
