"""Agent clients: their transcripts, their hooks and their settings files.

The hook after every tool call imports this package, so it keeps to light imports.
"""

import os
from importlib import import_module

from handoff_tools.clients.client import Client

NAMES = ("claude", "codex", "gemini")


def client_named(name: str) -> Client:
    """The client that the module of this name defines."""
    client: Client = import_module(f"{__name__}.{name}").CLIENT
    return client


def all_clients() -> list[Client]:
    """Every client that we know."""
    return [client_named(name) for name in NAMES]


def title_of(name: str) -> str:
    """What a client is called, whether we know it or not."""
    return client_named(name).title if name in NAMES else name[:30]


def session_id_in_environment() -> str:
    """The session of the agent that runs this process, if its client says."""
    names = (name for client in all_clients() for name in client.session_variables)
    return next(filter(None, map(os.environ.get, names)), "")
