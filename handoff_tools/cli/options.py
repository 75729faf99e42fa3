"""Options that several commands share, and the project that they lead to."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer import Option

from handoff_tools.cli.output import can_ask
from handoff_tools.clients import session_id_in_environment
from handoff_tools.project import opt_out, places
from handoff_tools.project.project import Project
from handoff_tools.project.settings import SHARES_TO_CHOOSE, Share
from handoff_tools.system.dates import Period, past_period

FLAG_ORDER = "flag order"  # in a context's `meta`: the name of each flag, as often as it was typed


class Group(NamedTuple):
    """A command that holds others. With none of them named, it runs `default`."""

    help: str
    commands: dict[str, Callable[..., None]]
    default: Callable[..., None] | None = None


def _enter(folder: str | None) -> None:
    if folder is not None:
        if not os.path.isdir(folder):
            raise typer.BadParameter(f"{folder} is not a folder")
        os.chdir(folder)


def _share(typed: str) -> Share:
    if typed.lower() not in SHARES_TO_CHOOSE:
        raise typer.BadParameter(f"{typed!r} is not one of {', '.join(SHARES_TO_CHOOSE)}")
    return Share(typed.lower())


def _text(flag: str, help: str, metavar: str = "TEXT") -> Any:
    return Option(flag, help=help, metavar=metavar, show_default=False)


Directory = Annotated[
    str | None,
    Option("-C", metavar="DIR", help="Run as if started in DIR.", callback=_enter, is_eager=True),
]
AnyDirectory = Annotated[
    str, Option("-C", metavar="DIR", help="The project, even one that is gone.", show_default=False)
]
Everywhere = Annotated[bool, Option("--everywhere", help="In all of your projects.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on stdout.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print failures only.")]
Cron = Annotated[str, Option("--cron", metavar="EXPR", help="When to snapshot, in local time.")]

LedgerFile = Annotated[str | None, _text("--ledger", "The ledger to use.", "FILE")]
Sharing = Annotated[
    Share | None,
    Option(
        "--share",
        parser=_share,
        autocompletion=lambda: list(SHARES_TO_CHOOSE),
        metavar=f"<{'|'.join(SHARES_TO_CHOOSE)}>",
        help="Which handoffs are committed on the branch.",
    ),
]
StaleAfter = Annotated[
    float | None,
    Option("--stale-after-hours", min=0, metavar="N", help="When a ledger is stale (default 24)."),
]
Redact = Annotated[list[str] | None, _text("--redact", "Also redact this pattern.", "REGEX")]

Limit = Annotated[int, Option("--limit", "-n", min=0, metavar="N", help="At most N; 0 for all.")]
Since = Annotated[str | None, _text("--since", "From a date, a weekday, or an age: 7d.", "DATE")]
Trigger = Annotated[str | None, _text("--trigger", "Only this trigger.", "NAME")]
Branch = Annotated[str | None, _text("--branch", "Only this branch.", "NAME")]


def here(**flags: Any) -> tuple[Project, datetime]:
    """The project around the current folder, under these settings, and the time."""
    project = Project.find(**flags)
    note_if_off()  # again, since -C may have led to another clone
    return project, datetime.now(UTC)


def note_if_off() -> None:
    """A session with no hooks can still ask to be left out, by running any command."""
    if opt_out.is_asked() and (session_id := session_id_in_environment()):
        try:
            root, tree = places.find_project(".")
        except FileNotFoundError:  # the current folder has been deleted
            root, tree = "/", None
        opt_out.note(root, tree, opt_out.key_of(session_id))


def start_of(typed: str | None, now: datetime) -> datetime | None:
    """The value of --since."""
    return None if typed is None else _past("--since", typed, now).start


def end_of(typed: str | None, now: datetime) -> datetime | None:
    """The value of --until."""
    return None if typed is None else _past("--until", typed, now).end


def _past(flag: str, typed: str, now: datetime) -> Period:
    try:
        return past_period(typed, now)
    except ValueError as error:
        raise typer.BadParameter(f"{flag} {typed!r} {error}; write it like 2026-01-15") from error


def confirm_new_project(project: Project) -> None:
    """A command typed in the home folder was most likely meant for another."""
    if can_ask() and project.root == Path.home().resolve() and not project.has_opted_in:
        typer.confirm("This is your home folder. Make it a project?", abort=True)
