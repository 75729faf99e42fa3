"""The commands that set up and check: init, status, schedule and hooks."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, say_json, shown
from handoff_tools.cron.schedule import SNAPSHOTS
from handoff_tools.notes.dates import utc_minute

Clients = Annotated[list[str] | None, Argument(help="claude, codex or gemini.")]
User = Annotated[bool, Option("--user", help="In your own settings, for every project.")]

_SHARING = {
    "all": "every handoff is also committed on the current branch",
    "manual": "handoffs made by hand are also committed on the current branch",
    "none": "nothing is committed on your branches",
}
_COLOURS = {"ok": "green", "note": "yellow", "problem": "bold red"}


def init(
    share: opt.Share = None,
    ledger: opt.LedgerFile = None,
    cron: Annotated[bool | None, Option(help="Install the cron jobs.", show_default=False)] = None,
    hooks: Annotated[
        bool | None, Option(help="Install hooks for the clients found.", show_default=False)
    ] = None,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Make the folders, settings and a ledger. On a terminal, ask what the flags left open."""
    from handoff_tools.actions.hooks import clients_here
    from handoff_tools.actions.setup import set_up
    from handoff_tools.store import crontab

    project, now = opt.here(share=share, ledger=ledger)
    if sys.stdin.isatty() and sys.stdout.isatty():
        if project.git and not project.settings.share and (chosen := _ask_share(project.share)):
            project, now = opt.here(share=chosen, ledger=ledger)
        if cron is None and crontab.is_available():
            cron = typer.confirm("Snapshot every 30 minutes from cron?", default=True)
        if hooks is None and (clients := clients_here()):
            hooks = typer.confirm(f"Install hooks for {', '.join(clients)}?", default=True)
    setup = set_up(project, now, dry_run)
    for path in setup.written:
        say(f"{'Would write' if dry_run else 'Wrote'} {shown(path)}")
    if setup.ledger not in setup.written:
        say(f"Using the ledger {shown(setup.ledger)}")
    if not project.git:
        say("This folder is not in a git repository, so handoffs will not be committed.")
    else:
        say(f"Share is {setup.share}: {_SHARING[setup.share]}. --share changes that.")
    if project.git and setup.share != "none":
        after = "a snapshot" if setup.share == "all" else "a handoff"
        say(f"After {after}, `git commit --amend` would amend our commit, not yours.")
    if cron:
        install_schedule(SNAPSHOTS, dry_run)
    if hooks:
        install_hooks(None, False, dry_run)


def _ask_share(default: str) -> str | None:
    """The answer, unless it is the default, which then goes on following the remote."""
    question = f"Which handoffs should be committed on your branch ({', '.join(_SHARING)})?"
    while (answer := str(typer.prompt(question, default)).strip().lower()) not in _SHARING:
        pass
    return None if answer == default else answer


def status(
    ledger: opt.LedgerFile = None,
    stale_after_hours: opt.StaleAfter = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Check the ledger, archive, commits, schedule, hooks and index. Exit 3 on a problem."""
    from handoff_tools.actions.status import status

    checks = status(*opt.here(ledger=ledger, stale_after_hours=stale_after_hours))
    is_healthy = all(check.level != "problem" for check in checks)
    if as_json:
        say_json({"healthy": is_healthy, "checks": [check._asdict() for check in checks]})
    else:
        output.say_table(checks, [["bold", _COLOURS[check.level], ""] for check in checks])
    raise typer.Exit(0 if is_healthy else output.NEEDS_ATTENTION)


def install_schedule(
    cron: opt.Cron = SNAPSHOTS, dry_run: opt.DryRun = False, _: opt.Directory = None
) -> None:
    """Add our lines to your crontab. They cover every work tree of the repository."""
    from handoff_tools.actions import schedule

    project, now = opt.here()
    change = schedule.install(project, opt.schedule_in(cron, now), now, dry_run)
    verb = "Would install" if dry_run else "Installed"
    verb = "Already installed" if change.before == change.after else verb
    say("\n".join([f"{verb} in your crontab:", *change.after]))
    if not project.git:
        say("No cleanup is scheduled: outside git, a deletion would be final.")


def show_schedule(as_json: opt.AsJson = False, _: opt.Directory = None) -> None:
    """Print our lines, and when each runs next."""
    from handoff_tools.actions import schedule

    project, now = opt.here()
    lines = schedule.installed(project)
    runs = {line: schedule.schedule_of(line, now).next_after(now) for line in lines}
    if as_json:
        say_json([{"line": line, "next": time.isoformat()} for line, time in runs.items()])
    else:
        shown_lines = (f"{line}\n  Next run: {utc_minute(time)}" for line, time in runs.items())
        say("\n".join(shown_lines) or "No cron job. `continuity schedule install` adds one.")


def remove_schedule(dry_run: opt.DryRun = False, _: opt.Directory = None) -> None:
    """Take our lines out of your crontab."""
    from handoff_tools.actions import schedule

    if lines := schedule.remove(opt.here()[0], dry_run).before:
        say("\n".join([f"{'Would remove' if dry_run else 'Removed'} from your crontab:", *lines]))
    else:
        say("Nothing to remove: your crontab has no job for this project.")


def install_hooks(
    clients: Clients = None,
    user: User = False,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Add our hooks, by default for the clients that are installed."""
    from handoff_tools.actions import hooks

    project = opt.here()[0]
    for change in hooks.install(project, _names(clients), user, dry_run):
        client, path, _is_user = change.site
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
    from handoff_tools.actions import hooks

    project, names = opt.here()[0], _names(clients)
    sites = hooks.sites(project, names, True)
    sites = sites if user else hooks.sites(project, names, False) + sites
    found = {site: events for site in sites if (events := list(hooks.commands_at(site)))}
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
    from handoff_tools.actions import hooks

    changes = hooks.remove(opt.here()[0], _names(clients), user, dry_run)
    verb = "would remove" if dry_run else "removed"
    lines = [
        f"{change.site.client.title}: {verb} our hooks from {shown(change.site.path)}"
        for change in changes
        if change.before != change.after
    ]
    say("\n".join(lines) or f"Nothing to remove in {'your' if user else 'the project'} settings.")


def _names(clients: list[str] | None) -> list[str]:
    from handoff_tools.agents import NAMES

    names = [name.lower() for name in clients or []]
    if unknown := set(names) - set(NAMES):
        raise typer.BadParameter(f"{min(unknown)!r} is not one of {', '.join(NAMES)}")
    return names
