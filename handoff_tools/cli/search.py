"""The commands `log`, `search` and `artifact-index`."""

import re
import sys
from datetime import datetime, timedelta
from itertools import cycle
from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.archive.index import Filters, Hit
from handoff_tools.archive.searching import END, START
from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, say_json, shown
from handoff_tools.jobs import search as job
from handoff_tools.jobs.search import Answer, timeline, update_index
from handoff_tools.project.dates import period
from handoff_tools.project.places import INDEX
from handoff_tools.project.text import count, printable

_PLACES = {"folder": "", "pruned": "pruned", "elsewhere": "in git"}
_AGES = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def log(
    limit: opt.Limit = 0,
    since: opt.Since = None,
    trigger: opt.Trigger = None,
    branch: opt.Branch = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """List handoffs, the newest first, pruned ones included."""
    project, now = opt.here()
    filters = Filters(limit, _start(since, now), trigger, branch)
    answer = timeline(project, filters, output.progress, now)
    if _is_told(answer, as_json, "No handoffs match." if any(filters[1:]) else "No handoffs yet."):
        return
    rows = [[hit.name, hit.branch, _about(hit)] for hit in answer.hits]
    output.say_table(
        rows, [["cyan" if hit.place == "folder" else "dim", "green", ""] for hit in answer.hits]
    )


def _place(hit: Hit) -> str:
    return f"from {hit.whose}" if hit.whose else _PLACES[hit.place]


def _about(hit: Hit) -> str:
    marks = [_place(hit), "interrupted" if hit.status == "interrupted" else ""]
    return " ".join([*(f"({mark})" for mark in marks if mark), hit.summary])


def search(
    words: Annotated[list[str], Argument(help="All must occur. Quote a phrase.")],
    limit: opt.Limit = 10,
    since: opt.Since = None,
    trigger: opt.Trigger = None,
    branch: opt.Branch = None,
    unfolded: Annotated[
        bool, Option("--all", help="List near-identical snapshots one by one.")
    ] = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Search the text of every handoff, pruned ones included."""
    project, now = opt.here()
    filters = Filters(limit, _start(since, now), trigger, branch)
    answer = job.search(project, words, filters, not unfolded, output.progress, now)
    if _is_told(answer, as_json, "No handoff matches."):
        return
    for hit in answer.hits:
        remarks = [
            hit.branch,
            _place(hit),
            f"{hit.similar:,} similar" if hit.similar else "",
        ]
        remark = f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
        if sys.stdout.isatty():
            from rich.text import Text

            pieces = zip(map(printable, _pieces(hit)), cycle(["", "bold yellow"]), strict=False)
            title = (printable(hit.name), "cyan"), (printable(remark), "dim")
            output.console().print(Text.assemble(*title, "\n  ", *pieces))
        else:
            say(f"{hit.name}{remark}\n  {'**'.join(_pieces(hit))}")


def _pieces(hit: Hit) -> list[str]:
    """A snippet, cut so that every second piece is a match."""
    return re.split(f"[{START}{END}]", hit.snippet)


def _is_told(answer: Answer, as_json: bool, nothing: str) -> bool:
    """Print the warnings, and the whole answer if it is JSON or empty."""
    output.warn(answer.warnings)
    if as_json:
        say_json(list(map(_json_of, answer.hits)))
    elif not answer.hits:
        say(nothing)
    return as_json or not answer.hits


def _json_of(hit: Hit) -> dict[str, object]:
    return {
        "name": hit.name,
        "date": hit.date,
        "trigger": hit.trigger,
        "status": hit.status,
        "session_id": hit.session_id,
        "branch": hit.branch,
        "summary": hit.summary,
        "snippet": "**".join(_pieces(hit)),
        "similar": hit.similar,
        "pruned": hit.place == "pruned",
    } | ({"from": hit.whose} if hit.whose else {})


def _start(since: str | None, now: datetime) -> datetime | None:
    if since is None:
        return None
    typed = since.strip().lower()
    if age := re.fullmatch(r"(\d{1,4}) ?(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?", typed):
        return now - int(age[1]) * _AGES[age[2][0]]
    if typed in ("today", "yesterday"):
        since = f"{now.astimezone() - timedelta(days=typed == 'yesterday'):%Y-%m-%d}"
    try:
        return period(since, near=now - timedelta(days=182)).start
    except ValueError as error:
        raise typer.BadParameter(f"--since {since!r} {error}; write it like 2026-01-15") from error


def index(
    verify: Annotated[
        bool, Option("--verify", help="Compare it with every handoff; rebuild it if they differ.")
    ] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Start from nothing.")] = False,
    quiet: opt.Quiet = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Bring the search index up to date. Every search does that too."""
    project, now = opt.here()
    answer = update_index(project, verify, rebuild, output.progress, now)
    refresh = answer.refresh
    output.warn(answer.warnings)
    if as_json:
        say_json(
            {
                "total": refresh.total,
                "added": refresh.added,
                "removed": refresh.removed,
                "skipped": refresh.skipped,
            }
        )
    elif not quiet:
        changes = f"{refresh.added:,} added, {refresh.removed:,} removed"
        changes += ", verified" if verify else ""
        say(f"{shown(project.path(INDEX))}: {count(refresh.total, 'handoff')} ({changes}).")
