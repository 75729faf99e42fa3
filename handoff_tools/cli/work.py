"""The commands of a working session: save, handoff, load and recover."""

from enum import StrEnum
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, say_json, shown
from handoff_tools.errors import ContinuityError
from handoff_tools.notes.text import count

if TYPE_CHECKING:
    from handoff_tools.actions.save import Edits
    from handoff_tools.recovery.findings import Finding


class Status(StrEnum):
    """How a session stands at its handoff."""

    COMPLETE = "complete"
    INTERRUPTED = "interrupted"
    HANDOFF = "handoff"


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
    from handoff_tools.actions.save import Edits, save

    project, time = opt.here(ledger=ledger, redact=redact)
    saved = save(project, _edits(context.params) or Edits(), time)
    if not quiet:
        say(f"Saved {shown(saved.path)}")
        output.warn(saved.warnings)


def handoff(
    context: typer.Context,
    trigger: Annotated[str, Argument(help="Why it is written.")] = "manual",
    summary: Annotated[str, Option(metavar="TEXT", help="One line on where the work stands.")] = "",
    status: Annotated[
        Status | None, Option(case_sensitive=False, help="Overrides the trigger's status.")
    ] = None,
    session_id: Annotated[
        str, Option(metavar="ID", help="By default the agent's own, or the ledger's.")
    ] = "",
    reset: Annotated[bool, Option("--reset", help="Afterwards, empty the ledger's Done.")] = False,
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
    share: opt.Share = None,
    redact: opt.Redact = None,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Write a handoff now, and commit it. The flags of `save` edit the ledger first."""
    from handoff_tools.actions.handoff import Request, hand_off
    from handoff_tools.actions.save import save
    from handoff_tools.actions.scribe import checked_trigger
    from handoff_tools.agents import session_id_in_environment

    try:
        checked_trigger(trigger)
    except ContinuityError as error:
        raise typer.BadParameter(str(error)) from error
    project, time = opt.here(ledger=ledger, share=share, redact=redact)
    saved = save(project, edits, time) if (edits := _edits(context.params)) else None
    session_id = session_id or session_id_in_environment()
    report = hand_off(
        project, Request(trigger, str(status or ""), session_id, summary, reset), time
    )
    if saved:
        report.written.insert(0, saved.path)
        report.warnings = list(dict.fromkeys(saved.warnings + report.warnings))
    raise typer.Exit(output.say_reports([report], quiet, as_json))


def _edits(flags: dict[str, Any]) -> "Edits | None":
    """The edits among a command's flags, if there are any."""
    from handoff_tools.actions.save import Edits

    for flag, needs in ("by", "due"), ("because", "decision"):
        if flags[flag] and len(flags[flag]) != len(flags[needs] or []):
            raise typer.BadParameter(f"give one --{flag} for each --{needs}, or none")
    flags = flags | {
        "deadlines": list(zip_longest(flags["due"] or [], flags["by"] or [])),
        "decisions": list(zip_longest(flags["decision"] or [], flags["because"] or [])),
    }
    given = {name: flags[name] for name in vars(Edits()) if flags.get(name) not in (None, (), [])}
    return Edits(**given) if given else None


def load(
    name: Annotated[str | None, Argument(help="A handoff's name, or the start of it.")] = None,
    ledger: opt.LedgerFile = None,
    share: opt.Share = None,
    stale_after_hours: opt.StaleAfter = None,
    redact: opt.Redact = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Print the briefing for a new session. A stale ledger is archived on the way."""
    from handoff_tools.actions.briefing import brief, brief_from
    from handoff_tools.actions.record import Recipient
    from handoff_tools.actions.report import Report
    from handoff_tools.agents import session_id_in_environment

    project, now = opt.here(
        ledger=ledger, share=share, stale_after_hours=stale_after_hours, redact=redact
    )
    if name:
        text, report = brief_from(project, name, now), Report(project)
    else:
        text, report = brief(project, Recipient(session_id_in_environment()), now)
    if as_json:
        say_json({"briefing": text})
    else:
        output.say_markdown(text)
    for line in output.lines_of(report):
        output.complain(line, "note")
    raise typer.Exit(output.say_reports([report], quiet=True))


def recover(
    transcript: Annotated[
        str | None,
        Argument(help="A transcript or a JSON message array; by default the latest session."),
    ] = None,
    repair: Annotated[
        str | None, Option(metavar="OUT", help="Write a repaired copy to this new file.")
    ] = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Diagnose a broken session. The original is never changed."""
    from handoff_tools.actions.recover import latest_transcript, recover

    project, now = opt.here()
    path = Path(transcript) if transcript else latest_transcript(project, now)
    result = recover(path, Path(repair) if repair else None, now)
    if as_json:
        remaining = None if result.remaining is None else list(map(_finding, result.remaining))
        findings = list(map(_finding, result.findings))
        say_json(vars(result) | {"findings": findings, "remaining": remaining})
    else:
        say(f"{shown(path)} ({result.format}): {count(len(result.findings), 'finding')}")
        place = "message" if result.format == "messages" else "line"
        for each in result.findings:
            say(f"{place} {each.line}: {each.kind} ({each.grade})")
            say(f"  {each.meaning}\n  {each.next_step}")
        if result.repaired:
            say(f"Wrote {shown(result.repaired)}")
        if result.advice:
            say(result.advice)
    standing = result.findings if result.remaining is None else result.remaining
    raise typer.Exit(output.NEEDS_ATTENTION if any(each.matters for each in standing) else 0)


def _finding(finding: "Finding") -> dict[str, Any]:
    return vars(finding) | {"next_step": finding.next_step}
