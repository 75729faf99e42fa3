"""The command `resume`."""

from typing import Annotated

from typer import Argument

from handoff_tools.cli import options as opt
from handoff_tools.cli.outcomes import ledger_lines
from handoff_tools.cli.output import say, shown
from handoff_tools.jobs import resume as resuming


def resume(
    name: Annotated[
        str | None,
        Argument(help="A handoff or a branch; by default this branch's newest from elsewhere."),
    ] = None,
    _: opt.Directory = None,
) -> None:
    """Make a handoff's plan the ledger. No code and no session comes back.

    The present ledger is archived first. To go on with a session, use `continue`.
    """
    project, now = opt.here()
    rewritten = resuming.resume(project, name, now)
    say("\n".join([*ledger_lines(rewritten, project), f"Saved {shown(project.ledger)}"]))
