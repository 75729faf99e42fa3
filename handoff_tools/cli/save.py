"""The command `save`."""

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.edits import with_edits
from handoff_tools.cli.outcomes import ledger_lines
from handoff_tools.cli.output import say, shown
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
        lines = ledger_lines(saved.rewritten, project)
        lines += [f"Removed from the rules of all work trees: {rule}" for rule in saved.ended_rules]
        say("\n".join([*lines, f"Saved {shown(saved.path)}"]))
        output.warn(saved.warnings)
