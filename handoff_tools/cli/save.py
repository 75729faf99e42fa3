"""The command `save`."""

from itertools import zip_longest
from typing import Any

import typer

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, shown
from handoff_tools.jobs import save as job
from handoff_tools.jobs.save import Edits


def save(
    context: typer.Context,
    goal: opt.Goal = None,
    done: opt.Done = None,
    now: opt.Now = None,
    next: opt.Next = None,
    blocked: opt.Blocked = None,
    questions: opt.Question = None,
    drop: opt.Drop = None,
    due: opt.Due = None,
    by: opt.By = None,
    decision: opt.Decision = None,
    because: opt.Because = None,
    ledger: opt.LedgerFile = None,
    redact: opt.Redact = None,
    quiet: opt.Quiet = False,
    _: opt.Directory = None,
) -> None:
    """Edit the ledger, in its own style. Flags that add or move an item can be repeated."""
    project, time = opt.here(ledger=ledger, redact=redact)
    saved = job.save(project, edits_in(context.params) or Edits(), time)
    if not quiet:
        say(f"Saved {shown(saved.path)}")
        output.warn(saved.warnings)


def edits_in(flags: dict[str, Any]) -> Edits | None:
    """The edits among a command's flags, if there are any."""
    for flag, needs in ("by", "due"), ("because", "decision"):
        if flags[flag] and len(flags[flag]) != len(flags[needs] or []):
            raise typer.BadParameter(f"give one --{flag} for each --{needs}, or none")
    flags = flags | {
        "deadlines": list(zip_longest(flags["due"] or [], flags["by"] or [])),
        "decisions": list(zip_longest(flags["decision"] or [], flags["because"] or [])),
    }
    given = {name: flags[name] for name in vars(Edits()) if flags.get(name) not in (None, (), [])}
    return Edits(**given) if given else None
