"""The command `restore`."""

from typing import Annotated

from typer import Argument

from handoff_tools.archive.ref_names import REF
from handoff_tools.cli import options as opt
from handoff_tools.cli.output import say, shown
from handoff_tools.jobs import restore as job


def restore(
    name: Annotated[str, Argument(help="A handoff's name, or the start of it.")],
    _: opt.Directory = None,
) -> None:
    """Put a pruned handoff's file back. For lost code, use `work restore`.

    It comes out of git byte for byte. `resume` makes its plan the ledger.
    """
    project, now = opt.here()
    path, was_there = job.restore(project, name, now)
    say(f"{shown(path)} is there already." if was_there else f"Wrote {shown(path)} from {REF}")
