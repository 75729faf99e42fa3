"""The command `init`."""

from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.hooks import say_installs, steps_left
from handoff_tools.cli.output import say, shown
from handoff_tools.cli.schedule import install_schedule
from handoff_tools.clients import title_of
from handoff_tools.install.settings_file import clients_here, settings_files
from handoff_tools.jobs.hooks import install
from handoff_tools.jobs.init import set_up
from handoff_tools.project.places import SETTINGS
from handoff_tools.project.project import Project
from handoff_tools.project.settings import SHARES, setting_in_words
from handoff_tools.schedule import crontab, health
from handoff_tools.system.errors import ContinuityError

_SHARING = {
    "all": "every handoff is also committed on the current branch",
    "no-conversation": "handoffs with no conversation are also committed on the current branch",
    "manual": "handoffs made by hand are also committed on the current branch",
    "none": "nothing is committed on your branches",
}


def init(
    share: opt.Share = None,
    ledger: opt.LedgerFile = None,
    cron: Annotated[bool | None, Option(help="Install the cron jobs.", show_default=False)] = None,
    hooks: Annotated[
        bool | None, Option(help="Install hooks for the clients found.", show_default=False)
    ] = None,
    keep_work: Annotated[
        bool | None, Option(help="Keep copies of uncommitted files.", show_default=False)
    ] = None,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Make the folders, settings and a ledger. On a terminal, ask what the flags left open."""
    project, now = opt.here(share=share, ledger=ledger, keep_work=keep_work)
    accept, pending = True, [setting_in_words(*each) for each in project.in_force.pending.items()]
    if pending:
        say(f"{SETTINGS} came with the repository, and asks for {' and '.join(pending)}.")
    if output.can_ask():
        accept = not pending or typer.confirm("Accept that in this clone?")
        if (
            project.git
            and not (project.settings.share or pending)
            and (chosen := _ask_share(project.share))
        ):
            project, now = opt.here(share=chosen, ledger=ledger, keep_work=keep_work)
        if cron is None and crontab.is_available():
            cron = typer.confirm("Snapshot every 30 minutes from cron?", default=True)
        if hooks is None and (clients := clients_here()):
            hooks = typer.confirm(f"Install hooks for {', '.join(clients)}?", default=True)
    setup = set_up(project, now, accept, dry_run)
    if pending and accept and not dry_run:
        say("Accepted for this clone.")
    for path in setup.written:
        say(f"{'Would write' if dry_run else 'Wrote'} {shown(path)}")
    if setup.ledger not in setup.written:
        say(f"Using the ledger {shown(setup.ledger)}")
    if not project.git:
        say("This folder is not in a git repository, so handoffs will not be committed.")
    else:
        say(f"Sharing: {_SHARING[setup.share]}. --share changes that.")
    if project.git and setup.share != "none":
        after = "a handoff" if setup.share == "manual" else "a snapshot"
        say(f"After {after}, `git commit --amend` would amend our commit, not yours.")
    if keep_work:
        say("Uncommitted files are kept in git, unredacted. `continuity work list` shows them.")
    if cron:
        install_schedule("", dry_run)
    # Hooks that are there already follow the setting.
    names = [] if hooks or keep_work is None else _clients_with_hooks(project, user=False)
    changes = install(project, names, False, dry_run) if hooks or names else []
    has_failed = say_installs(changes, dry_run)
    if not dry_run:
        _say_protection(opt.here()[0], steps_left(changes))
    raise typer.Exit(output.FAILED if has_failed else 0)


def _clients_with_hooks(project: Project, user: bool) -> list[str]:
    with suppress(ContinuityError):  # `status` reports a folder that we may not follow
        return [file.client.name for file in settings_files(project, [], user) if file.mentions_us]
    return []


def _say_protection(project: Project, steps: list[str]) -> None:
    names = dict.fromkeys(_clients_with_hooks(project, False) + _clients_with_hooks(project, True))
    has_cron = False
    with suppress(ContinuityError):
        has_cron = bool(health.installed(project))
    protections = [
        (
            bool(names),
            f"sessions of {', '.join(map(title_of, names))} are briefed, and saved as they end.",
            "`continuity hooks install` briefs each new session of your agent.",
        ),
        (
            has_cron,
            "cron saves the ledger and killed sessions.",
            "`continuity schedule install` saves the work of killed sessions.",
        ),
        (
            project.settings.keep_work,
            "uncommitted files can be restored.",
            "`continuity init --keep-work` also keeps uncommitted files.",
        ),
    ]
    say("")
    for line in [f"Protected: {what}" for is_on, what, _ in protections if is_on]:
        say(line)
    for step in steps + [how for is_on, _, how in protections if not is_on]:
        say(f"Left to you: {step}")


def _ask_share(default: str) -> str | None:
    """The answer, unless it is the default, which then goes on following the remote."""
    question = f"Which handoffs should be committed on your branch ({', '.join(SHARES)})?"
    while (answer := str(typer.prompt(question, default)).strip().lower()) not in (
        *SHARES,
        default,
    ):
        pass
    return None if answer == default else answer
