"""Agent clients: their transcripts, their hooks and their settings files.

The hooks import this package around tool calls, so it keeps to light imports.
"""

import os
import re
from importlib import import_module

from handoff_tools.clients.base.caller import Caller
from handoff_tools.clients.base.client import Client
from handoff_tools.system.files import Json
from handoff_tools.system.text import one_line

NAMES = ("claude", "codex", "gemini", "opencode", "copilot")
# Who else runs a client's hooks, each with a key that its payloads have.
# Looking for that first spares most hooks an import.
_ALSO_RUN_BY = {
    "claude": {"cursor": "cursor_version", "copilot": "timestamp", "vscode": "timestamp"},
    "copilot": {"vscode": "timestamp"},
}


def client_named(name: str) -> Client:
    """The client that the package of this name defines."""
    client: Client = import_module(f"{__name__}.{name}").CLIENT
    return client


def caller_of(owner: Caller, payload: Json) -> Caller:
    """Who is running one of `owner`'s hooks."""
    for name, key in _ALSO_RUN_BY.get(owner.name, {}).items():
        if key in payload:
            caller: Caller = import_module(f"{__name__}.{name}").CLIENT
            if caller.sent(payload):
                return caller
    return owner


def all_clients() -> list[Client]:
    """Every client that we know."""
    return [client_named(name) for name in NAMES]


def title_of(name: str) -> str:
    """What a client is called, whether we know it or not."""
    return client_named(name).title if name in NAMES else one_line(name, 30)


def resume_command_for(name: str, session_id: str) -> list[str]:
    """A client's own command to take a session up again; empty unless it could have given that id.

    Both may have come with a clone, and the id must never pass for an option.
    """
    is_plain = name in NAMES and re.fullmatch(r"\w[\w-]*", session_id, re.ASCII)
    return client_named(name).resume_command(session_id) if is_plain else []


def session_id_in_environment() -> str:
    """The session of the agent that runs this process, if its client says."""
    names = (name for client in all_clients() for name in client.session_variables)
    return next(filter(None, map(os.environ.get, names)), "")
