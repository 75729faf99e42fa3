"""The command `init`."""

from typing import Annotated

import typer
from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.hooks import say_installs
from handoff_tools.cli.outcomes import kept_lines
from handoff_tools.cli.output import say, shown
from handoff_tools.cli.protection import say_protection
from handoff_tools.cli.schedule import start_schedule
from handoff_tools.install.settings_file import clients_here, files_with_hooks
from handoff_tools.jobs.hooks import clients_to_set_up, install
from handoff_tools.jobs.init import Setup, set_up
from handoff_tools.project.places import SETTINGS
from handoff_tools.project.project import Project
from handoff_tools.project.settings import SHARES_TO_CHOOSE, Share, setting_in_words

_SHARING = {
    Share.ALL: "every handoff is also committed on the current branch",
    Share.NO_CONVERSATION: "handoffs with no conversation are also committed on the current branch",
    Share.MANUAL: "handoffs made by hand are also committed on the current branch",
    Share.NONE: "nothing is committed on your branches",
}


def init(
    share: opt.Sharing = None,
    ledger: opt.LedgerFile = None,
    cron: Annotated[
        bool | None, Option(help="Start the schedule, or leave it as it is.", show_default=False)
    ] = None,
    hooks: Annotated[
        bool | None, Option(help="Install hooks for the clients found, or not.", show_default=False)
    ] = None,
    keep_work: Annotated[
        bool | None, Option(help="Keep copies of uncommitted files.", show_default=False)
    ] = None,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Make the folders, settings and a ledger. On a terminal, ask what the flags left open."""
    project, now = opt.here(share=share, ledger=ledger, keep_work=keep_work)
    has_pending = bool(project.in_force.pending)
    accept = _ask_to_accept(project)
    if output.can_ask():
        if project.git and not (project.settings.share or has_pending):
            share = _ask_share(project.share)
            project, now = opt.here(share=share, ledger=ledger, keep_work=keep_work)
        if cron is None:
            cron = typer.confirm("Take a snapshot every 30 minutes?", default=True)
        hooks = _ask_hooks() if hooks is None else hooks
    setup = set_up(project, now, accept, dry_run)
    if has_pending and accept and not dry_run:
        say("Accepted for this clone.")
    project, now = opt.here(keep_work=keep_work)  # afresh, since its settings have changed
    _say_setup(project, setup, dry_run)
    if keep_work and project.git:
        say("Uncommitted files are kept in git, unredacted. `continuity work list` shows them.")
    elif keep_work:
        say("Work can be kept only in a git repository, so none is until you run `git init`.")
    if setup.kept:
        for line in kept_lines(setup.kept):
            say(line)
    if cron:
        start_schedule(project, now, dry_run)
    edits = []
    if hooks:
        edits = install(project, clients_to_set_up(), user=False, dry_run=dry_run)
    elif keep_work is not None:  # hooks that are there already follow the setting
        clients = [file.client for file in files_with_hooks(project) if not file.is_user]
        edits = install(project, clients, user=False, dry_run=dry_run)
    has_failed = say_installs(edits, dry_run)
    if not dry_run:
        say_protection(project, now)
    raise typer.Exit(output.FAILED if has_failed else 0)


def _ask_to_accept(project: Project) -> bool:
    """Show the tracked settings that wait. Running `init` accepts them, unless a person says no."""
    pending = [setting_in_words(*each) for each in project.in_force.pending.items()]
    if not pending:
        return True
    say(f"{SETTINGS} came with the repository, and asks for {' and '.join(pending)}.")
    return not output.can_ask() or typer.confirm("Accept that in this clone?")


def _ask_hooks() -> bool:
    names = ", ".join(client.name for client in clients_here())
    return bool(names) and typer.confirm(f"Install hooks for {names}?", default=True)


def _say_setup(project: Project, setup: Setup, dry_run: bool) -> None:
    for path in setup.written:
        say(f"{'Would write' if dry_run else 'Wrote'} {shown(path)}")
    if setup.ledger not in setup.written:
        say(f"Using the ledger {shown(setup.ledger)}")
    if not project.git:
        say("This folder is not in a git repository, so handoffs will not be committed.")
        return
    say(f"Sharing: {_SHARING[setup.share]}. --share changes that.")
    if setup.share is not Share.NONE:
        after = "a handoff" if setup.share is Share.MANUAL else "a snapshot"
        say(f"After {after}, `git commit --amend` would amend our commit, not yours.")


def _ask_share(default: Share) -> Share | None:
    """The answer, unless it is the default, which then goes on following the remote."""
    question = f"Which handoffs should be committed on your branch ({', '.join(SHARES_TO_CHOOSE)})?"
    while True:
        answer = str(typer.prompt(question, default.value)).strip().lower()
        if answer == default:
            return None
        if answer in SHARES_TO_CHOOSE:
            return Share(answer)
