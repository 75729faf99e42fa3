"""The commands `save` and `resume`."""

from typing import Annotated

from typer import Argument

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.edits import with_edits
from handoff_tools.cli.output import say, shown
from handoff_tools.cli.reports import ledger_lines
from handoff_tools.jobs import resume as resuming
from handoff_tools.jobs import save as saving
from handoff_tools.jobs.save import Edits


@with_edits
def save(
    edits: Edits | None,
    ledger: opt.LedgerFile = None,
    redact: opt.Redact = None,
    quiet: opt.Quiet = False,
    _: opt.Directory = None,
) -> None:
    """Edit the ledger, in its own style. Flags that add or move an item can be repeated."""
    project, now = opt.here(ledger=ledger, redact=redact)
    opt.confirm_new_project(project)
    saved = saving.save(project, edits or Edits(), now)
    if not quiet:
        say("\n".join([*ledger_lines(saved.rewritten), f"Saved {shown(saved.path)}"]))
        output.warn(saved.warnings)


def resume(
    name: Annotated[
        str | None,
        Argument(help="A handoff or a branch; by default this branch's newest from elsewhere."),
    ] = None,
    _: opt.Directory = None,
) -> None:
    """Make a handoff's plan the ledger. The present ledger is archived first."""
    project, now = opt.here()
    rewritten = resuming.resume(project, name, now)
    say("\n".join([*ledger_lines(rewritten), f"Saved {shown(project.ledger)}"]))
