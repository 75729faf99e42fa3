"""Agent clients: their transcripts, their hooks and their settings files.

The hook after every tool call imports this package, so it keeps to light imports.
"""

import os
import re
from importlib import import_module

from handoff_tools.clients.base.client import Client
from handoff_tools.system.files import Json
from handoff_tools.system.text import one_line

NAMES = ("claude", "codex", "gemini", "opencode", "copilot")
# The other clients that run a client's hooks, each with a variable that it sets.
# Looking at that first spares each hook an import.
_ALSO_RUN_BY = {"claude": {"copilot": "COPILOT_PROJECT_DIR"}}


def client_named(name: str) -> Client:
    """The client that the module of this name defines."""
    client: Client = import_module(f"{__name__}.{name}").CLIENT
    return client


def caller_of(owner: Client, payload: Json) -> Client:
    """The client that is running one of `owner`'s hooks."""
    for name, variable in _ALSO_RUN_BY.get(owner.name, {}).items():
        if variable in os.environ and client_named(name).sent(payload):
            return client_named(name)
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
