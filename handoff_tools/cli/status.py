"""The command `status`."""

import typer

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say_json
from handoff_tools.jobs import status as job

_COLOURS = {"ok": "green", "note": "yellow", "problem": "bold red"}


def status(
    ledger: opt.LedgerFile = None,
    stale_after_hours: opt.StaleAfter = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Check the ledger, archive, commits, schedule, hooks and the rest. Exit 3 on a problem."""
    checks = job.status(*opt.here(ledger=ledger, stale_after_hours=stale_after_hours))
    is_healthy = all(check.level != "problem" for check in checks)
    if as_json:
        say_json(
            {
                "healthy": is_healthy,
                "checks": [
                    {"topic": c.topic, "level": c.level, "message": c.message} for c in checks
                ],
            }
        )
    else:
        output.say_table(checks, [["bold", _COLOURS[check.level], ""] for check in checks])
    raise typer.Exit(0 if is_healthy else output.NEEDS_ATTENTION)
