"""The command `hooks`."""

from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli.output import FAILED, complain, say, say_json, shown
from handoff_tools.clients import NAMES, all_clients, client_named
from handoff_tools.clients.base.client import Client
from handoff_tools.install.settings_file import settings_file
from handoff_tools.jobs import hooks

Clients = Annotated[list[str] | None, Argument(help=f"Any of {', '.join(NAMES)}.")]


User = Annotated[bool, Option("--user", help="In your own settings, for every project.")]


def install_hooks(
    clients: Clients = None,
    user: User = False,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Add our hooks and the handoff skill. By default, for the clients that are installed."""
    project = opt.here()[0]
    changes = hooks.install(
        project, _named(clients) or hooks.clients_to_set_up(), user=user, dry_run=dry_run
    )
    has_failed = say_installs(changes, dry_run)
    for step in _steps_left(changes):
        say(f"Left to you: {step}")
    if user and not project.has_opted_in:
        say("They act only in projects where you have run `continuity init`.")
    raise typer.Exit(FAILED if has_failed else 0)


def say_installs(changes: list[hooks.HookEdit], dry_run: bool) -> bool:
    """Print each change, and return whether any failed."""
    has_failed = _say(changes, "would write" if dry_run else "wrote")
    if not all(change.error for change in changes):
        say("The `handoff` skill comes with them: ask your agent for a handoff before you stop.")
    return has_failed


def say_removals(changes: list[hooks.HookEdit], dry_run: bool) -> bool:
    """Print each removal, and return whether any failed."""
    return _say(changes, f"{'would remove' if dry_run else 'removed'} our hooks from")


def _steps_left(changes: list[hooks.HookEdit]) -> list[str]:
    """What the user must still do before the hooks run."""
    clients = {change.client: None for change in changes if not change.error}
    return [f"{client.step_left}." for client in clients if client.step_left]


def _say(changes: list[hooks.HookEdit], verb: str) -> bool:
    for client, path, is_changed, error in changes:
        if error:
            complain(error)
        else:
            say(f"{client.title}: {verb if is_changed else 'hooks are already in'} {shown(path)}")
    return any(change.error for change in changes)


def show_hooks(
    clients: Clients = None,
    user: User = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Print where our hooks are installed."""
    project = opt.here()[0]
    chosen = _named(clients) or all_clients()
    files = [settings_file(project, client, user=True) for client in chosen]
    if not user:
        files = [settings_file(project, client, user=False) for client in chosen] + files
    found = {file: events for file in files if (events := list(file.commands()))}
    if as_json:
        say_json([{"client": s.client.name, "file": s.path, "events": e} for s, e in found.items()])
    else:
        lines = (f"{s.client.name}: {shown(s.path)} ({', '.join(e)})" for s, e in found.items())
        say("\n".join(lines) or "No hooks. `continuity hooks install` adds them.")


def remove_hooks(
    clients: Clients = None,
    user: User = False,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Take our hooks and the skill out. By default, for every client."""
    changes = hooks.remove(
        opt.here()[0], _named(clients) or all_clients(), user=user, dry_run=dry_run
    )
    if not changes:
        say(f"Nothing to remove in {'your' if user else 'the project'} settings.")
    raise typer.Exit(FAILED if say_removals(changes, dry_run) else 0)


def _named(clients: list[str] | None) -> list[Client]:
    names = [name.lower() for name in clients or []]
    if unknown := set(names) - set(NAMES):
        raise typer.BadParameter(f"{min(unknown)!r} is not one of {', '.join(NAMES)}")
    return [client_named(name) for name in dict.fromkeys(names)]


GROUP = opt.Group(
    "Hooks in Claude Code, Codex, Gemini CLI, opencode and Copilot CLI.",
    {
        "install": install_hooks,
        "show": show_hooks,
        "remove": remove_hooks,
        "uninstall": remove_hooks,
    },
)
