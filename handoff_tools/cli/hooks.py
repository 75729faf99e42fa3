"""The command `hooks`."""

from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli.output import say, say_json, shown
from handoff_tools.clients import NAMES
from handoff_tools.clients.installation import settings_files
from handoff_tools.jobs import hooks

Clients = Annotated[list[str] | None, Argument(help="claude, codex or gemini.")]


User = Annotated[bool, Option("--user", help="In your own settings, for every project.")]


def install_hooks(
    clients: Clients = None,
    user: User = False,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Add our hooks, by default for the clients that are installed."""
    project = opt.here()[0]
    for change in hooks.install(project, _names(clients), user, dry_run):
        client, path, _is_user = change.file
        verb = "would write" if dry_run else "wrote"
        verb = "hooks are already in" if change.before == change.after else verb
        say(f"{client.title}: {verb} {shown(path)}")
        if client.step_left:
            say(f"  Left to you: {client.step_left}.")
    if user and not project.has_opted_in:
        say("They act only in projects where you have run `continuity init`.")


def show_hooks(
    clients: Clients = None,
    user: User = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Print where our hooks are installed."""
    project, names = opt.here()[0], _names(clients)
    files = settings_files(project, names, True)
    files = files if user else settings_files(project, names, False) + files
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
    """Take our hooks out, by default for every client."""
    changes = hooks.remove(opt.here()[0], _names(clients), user, dry_run)
    verb = "would remove" if dry_run else "removed"
    lines = [
        f"{change.file.client.title}: {verb} our hooks from {shown(change.file.path)}"
        for change in changes
        if change.before != change.after
    ]
    say("\n".join(lines) or f"Nothing to remove in {'your' if user else 'the project'} settings.")


def _names(clients: list[str] | None) -> list[str]:
    names = [name.lower() for name in clients or []]
    if unknown := set(names) - set(NAMES):
        raise typer.BadParameter(f"{min(unknown)!r} is not one of {', '.join(NAMES)}")
    return names


GROUP = opt.Group(
    "Hooks in Claude Code, Codex and Gemini CLI.",
    {"install": install_hooks, "show": show_hooks, "remove": remove_hooks},
)
