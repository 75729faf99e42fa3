"""The command `recover`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, say_json, shown
from handoff_tools.jobs import recover as job
from handoff_tools.sessions.findings import Finding
from handoff_tools.system.text import count


def recover(
    transcript: Annotated[
        str | None,
        Argument(help="A session's id, a transcript or a message array; by default the latest."),
    ] = None,
    repair: Annotated[
        str | None, Option(metavar="OUT", help="Write a repaired copy to this new file.")
    ] = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Diagnose a broken transcript. It brings back no code and no plan.

    The original is never changed. After a session that was only killed, use `continue`.
    """
    project, now = opt.here()
    result = job.recover(project, transcript, Path(repair) if repair else None, now)
    if as_json:
        remaining = None if result.remaining is None else list(map(_finding, result.remaining))
        found = {"findings": list(map(_finding, result.findings)), "remaining": remaining}
        repaired = {"repaired": result.repaired, "advice": result.advice}
        say_json({"path": result.path, "format": result.format} | found | repaired)
    else:
        say(f"{shown(result.path)} ({result.format}): {count(len(result.findings), 'finding')}")
        place = "message" if result.format == "messages" else "line"
        for each in result.findings:
            say(f"{place} {each.line}: {each.kind} ({each.grade})")
            say(f"  {each.meaning}\n  {each.next_step}")
        if result.repaired:
            say(f"Wrote {shown(result.repaired)}")
        if result.advice:
            say(result.advice)
    left = result.findings if result.remaining is None else result.remaining
    raise typer.Exit(output.NEEDS_ATTENTION if any(each.matters for each in left) else 0)


def _finding(finding: Finding) -> dict[str, Any]:
    keys = "kind", "grade", "line", "meaning", "next_step"  # public attributes, too
    return {key: getattr(finding, key) for key in keys}
