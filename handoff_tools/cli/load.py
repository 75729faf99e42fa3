"""The command `load`."""

from typing import Annotated

import typer
from typer import Argument

from handoff_tools.briefing.model import Briefing, Recipient
from handoff_tools.briefing.render import render
from handoff_tools.briefing.task_parts import open_calls
from handoff_tools.capture.outcome import Report
from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.outcomes import lines_of, say_reports
from handoff_tools.cli.output import say_json
from handoff_tools.clients import session_id_in_environment
from handoff_tools.jobs import load as job


def load(
    name: Annotated[
        str | None,
        Argument(help="A task's id or branch, or a handoff's name, or the start of one."),
    ] = None,
    ledger: opt.LedgerFile = None,
    share: opt.Sharing = None,
    stale_after_hours: opt.StaleAfter = None,
    redact: opt.Redact = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Print a task's briefing. Unlike `continue`, it starts no client.

    It brings no file and no plan back. A stale ledger is archived on the way.
    """
    project, now = opt.here(
        ledger=ledger, share=share, stale_after_hours=stale_after_hours, redact=redact
    )
    recipient = Recipient(session_id_in_environment(), folder=project.folder_of("."))
    if name:
        briefing = job.load_named(project, name, recipient, now)
        report = Report(project)
    else:
        briefing, report = job.load(project, recipient, now)
    text = render(briefing)
    if as_json:
        say_json({"briefing": text} | _facts(briefing))
    else:
        output.say_markdown(text)
    for line in lines_of(report):
        output.complain(line, "note")
    raise typer.Exit(say_reports([report], quiet=True))


def _facts(briefing: Briefing) -> dict[str, object]:
    task = briefing.task
    lead = briefing.choice.lead
    return {
        "task": lead.id if lead and not lead.is_side_question else None,
        "next_action": briefing.next_action,
        "in_flight": [c.command or f"{c.tool} {c.target}".strip() for c in open_calls(briefing)],
        "failing": [f"{failure.command}\n{failure.output}".strip() for failure in task.failures],
        "said": [said.text for said in task.said if said.text],
        "dropped_promises": briefing.dropped_promises,
    }
