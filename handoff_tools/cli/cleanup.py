"""The command `cleanup`, which is also `artifact-cleanup`."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

import typer
from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.outcomes import json_of, say_reports
from handoff_tools.cli.output import say_json
from handoff_tools.jobs.cleanup import Cleanup, Policy, Verdict, clean_all
from handoff_tools.system.dates import length_of
from handoff_tools.system.text import count


def cleanup(
    max_age: Annotated[
        str | None, Option(metavar="AGE", help="Prune what is older: 7, 7d, 2w (default 30 days).")
    ] = None,
    keep_tracked: Annotated[
        bool, Option("--keep-tracked", help="Leave handoffs that are on the branch.")
    ] = False,
    scheduled: Annotated[
        bool,
        Option("--scheduled", help="Cover every work tree; never sign or commit past staged work."),
    ] = False,
    dry_run: opt.DryRun = False,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Prune old handoffs from the folder. Git keeps them, and search still finds them."""
    project, now = opt.here(max_age_days=None if max_age is None else _days(max_age))
    policy = Policy(dry_run, keep_tracked, scheduled)
    with output.working("Cleaning up", quiet):
        results = clean_all(project.work_trees if scheduled else [project], policy, now)
    raise typer.Exit(say_cleanups(results, dry_run, quiet, as_json))


def _days(age: str) -> float:
    if (length := length_of(age)) is not None:
        return length / timedelta(days=1)
    with suppress(ValueError):
        if float(age) >= 0:
            return float(age)
    raise typer.BadParameter(f"--max-age {age!r} is not an age; write it like 7 or 7d")


def say_cleanups(results: list[Cleanup], dry_run: bool, quiet: bool, as_json: bool) -> int:
    if not (as_json or quiet):
        for result in results:
            result.notes.append(_in_words(result, dry_run))
    if as_json:
        say_json([json_of(each) | {"plan": list(map(_verdict, each.plan))} for each in results])
    return say_reports(results, quiet or as_json)


def _verdict(verdict: Verdict) -> dict[str, object]:
    return {"name": verdict.name, "remove": verdict.remove, "reason": verdict.reason}


def _in_words(result: Cleanup, dry_run: bool) -> str:
    verb = "Would remove" if dry_run else "Removed"
    lines = [
        f"{verb if verdict.remove else 'Kept'} {verdict.name}: {verdict.reason}."
        for verdict in result.plan
        if verdict.is_old
    ]
    totals = Counter(verdict.remove for verdict in result.plan)
    total = f"{verb} {count(totals[True], 'handoff')}; {totals[False]:,} kept."
    return "\n".join([*lines, total if lines else "No handoff is old enough."])
