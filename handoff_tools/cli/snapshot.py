"""The command `snapshot`."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli.outcomes import say_reports
from handoff_tools.jobs.snapshot import snapshot_all


class SnapshotTrigger(StrEnum):
    """What a snapshot may be called."""

    SCHEDULED = "scheduled"
    SESSION_END = "session-end"
    PRE_COMPACT = "pre-compact"


def snapshot(
    trigger: Annotated[
        SnapshotTrigger, Option(help="For readers that do not accept `scheduled`.")
    ] = SnapshotTrigger.SCHEDULED,
    scheduled: Annotated[
        bool, Option("--scheduled", help="Tell `status` that the scheduler is alive.")
    ] = False,
    dry_run: opt.DryRun = False,
    ledger: opt.LedgerFile = None,
    share: opt.Share = None,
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
    reports = snapshot_all(project, str(trigger), now, scheduled, dry_run)
    raise typer.Exit(say_reports(reports, quiet, as_json))
