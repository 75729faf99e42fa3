"""The command `show`."""

from typing import Annotated

from typer import Argument

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, say_json
from handoff_tools.handoffs import session_data
from handoff_tools.jobs.show import read
from handoff_tools.ledger.file import state_of
from handoff_tools.system.text import unix_lines


def show(
    name: Annotated[
        str | None,
        Argument(help="A handoff's name or its start, `latest`, or a file; by default the ledger."),
    ] = None,
    ledger: opt.LedgerFile = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Print the ledger or a handoff. With --json, print the fields that we read in it."""
    project, now = opt.here(ledger=ledger)
    text, whose = read(project, name, now)
    if whose:
        output.complain(f"This handoff was synced from {whose}.", "note")
    if as_json:
        state = state_of(text, project)
        say_json(state.as_dict())
        output.warn(f"{name or 'the ledger'}: {problem}." for problem in state.problems)
    else:
        say(session_data.redacted(unix_lines(text), project.redact).removesuffix("\n"))
