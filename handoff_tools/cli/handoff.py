"""The command `handoff`."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.capture.plan import Cause, Request
from handoff_tools.cli import options as opt
from handoff_tools.cli.edits import with_edits
from handoff_tools.cli.outcomes import say_reports
from handoff_tools.cli.output import can_ask, say
from handoff_tools.clients import session_id_in_environment
from handoff_tools.handoffs.header import Status, checked_trigger
from handoff_tools.jobs.handoff import hand_off
from handoff_tools.jobs.save import Edits, save
from handoff_tools.system.errors import ContinuityError

_SOUND_LIKE_COMMANDS = "list ls log help show status load latest search resume restore".split()


@with_edits
def handoff(
    edits: Edits | None,
    trigger: Annotated[str, Argument(help="Why it is written.")] = "manual",
    summary: Annotated[
        str, Option(metavar="TEXT", help="Where the work stands; - reads stdin.")
    ] = "",
    status: Annotated[
        Status | None, Option(case_sensitive=False, help="Overrides the trigger's status.")
    ] = None,
    session_id: Annotated[
        str, Option(metavar="ID", help="By default the agent's own, or the ledger's.")
    ] = "",
    reset: Annotated[bool, Option("--reset", help="Afterwards, empty the ledger's Done.")] = False,
    from_session: Annotated[
        bool,
        Option(
            "--from-session", help="Add the current task's conversation, which is then shared too."
        ),
    ] = False,
    ledger: opt.LedgerFile = None,
    share: opt.Sharing = None,
    redact: opt.Redact = None,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Write a handoff now, and commit it. The flags of `save` edit the ledger first."""
    try:
        checked_trigger(trigger)
    except ContinuityError as error:
        raise typer.BadParameter(str(error)) from error
    project, time = opt.here(ledger=ledger, share=share, redact=redact)
    opt.confirm_new_project(project)
    if trigger.lower() in _SOUND_LIKE_COMMANDS and can_ask():
        say("`continuity log` lists handoffs, and `continuity handoff --help` explains this.")
        typer.confirm(f"Write and commit a handoff with the trigger {trigger!r}?", abort=True)
    summary = sys.stdin.read().strip() if summary == "-" else summary
    saved = save(project, edits, time) if edits else None
    session_id = session_id or session_id_in_environment()
    request = Request(Cause.PERSON, trigger, status, session_id, summary, from_session)
    report = hand_off(project, request, time, reset)
    if saved:
        report.written.insert(0, saved.path)
        report.rewritten = saved.rewritten
        report.warnings = list(dict.fromkeys(saved.warnings + report.warnings))
    raise typer.Exit(say_reports([report], quiet, as_json))
