"""The command `snapshot`."""

from typing import Annotated

import typer
from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli.outcomes import say_reports
from handoff_tools.handoffs.header import Trigger
from handoff_tools.jobs.snapshot import snapshot_all

_TRIGGERS = Trigger.SCHEDULED, Trigger.SESSION_END, Trigger.PRE_COMPACT


def _trigger(typed: str) -> Trigger:
    if typed not in _TRIGGERS:
        raise typer.BadParameter(f"{typed!r} is not one of {', '.join(_TRIGGERS)}")
    return Trigger(typed)


def snapshot(
    trigger: Annotated[
        Trigger,
        Option(
            parser=_trigger,
            autocompletion=lambda: list(_TRIGGERS),
            metavar=f"<{'|'.join(_TRIGGERS)}>",
            help="For readers that do not accept `scheduled`.",
        ),
    ] = Trigger.SCHEDULED,
    scheduled: Annotated[
        bool, Option("--scheduled", help="Say that the scheduler is alive; sync if that is on.")
    ] = False,
    dry_run: opt.DryRun = False,
    ledger: opt.LedgerFile = None,
    share: opt.Sharing = None,
    stale_after_hours: opt.StaleAfter = None,
    redact: opt.Redact = None,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Archive what is new in every work tree. With nothing new, write nothing."""
    project, now = opt.here(
        ledger=ledger, share=share, stale_after_hours=stale_after_hours, redact=redact
    )
    reports = snapshot_all(project, trigger, now, scheduled, dry_run)
    raise typer.Exit(say_reports(reports, quiet, as_json))
