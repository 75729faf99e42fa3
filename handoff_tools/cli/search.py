"""The commands `log`, `search` and `artifact-index`."""

import re
import sys
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, say_json, shown
from handoff_tools.jobs import search as job
from handoff_tools.jobs.search import Answer, timeline, update_index
from handoff_tools.project.places import INDEX
from handoff_tools.project.project import Project
from handoff_tools.search.index import Filters, Hit
from handoff_tools.search.terms import END, START
from handoff_tools.system.text import count, one_line, printable
from handoff_tools.view import WorkTreeView

if TYPE_CHECKING:
    from handoff_tools.search.additions import Additions

_PLACES = {"folder": "", "pruned": "pruned", "elsewhere": "in git"}
_IN_LEDGER = "The live ledger matches too. `continuity show` prints it."
_TIMEOUT = 60  # seconds for a project


def log(
    limit: opt.Limit = 0,
    since: opt.Since = None,
    trigger: opt.Trigger = None,
    branch: opt.Branch = None,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """List handoffs, the newest first, pruned ones included."""
    from handoff_tools.search.additions import recent_additions  # a search does without it

    project, now = opt.here()
    filters = Filters(limit, opt.start_of(since, now), trigger, branch)
    answer = timeline(project, filters, output.progress, now)
    if _said_all(answer, as_json, "No handoffs match." if any(filters[1:]) else "No handoffs yet."):
        return
    added = recent_additions(WorkTreeView(project, now))
    rows = [[h.name, _local_time(h), h.branch, _about(h, added.get(h.name))] for h in answer.hits]
    styles = [["cyan" if h.place == "folder" else "dim", "", "green", ""] for h in answer.hits]
    output.say_table(rows, styles)


def _local_time(hit: Hit) -> str:
    return f"{datetime.fromisoformat(hit.date).astimezone():%a %H:%M}" if hit.date else ""


def _place(hit: Hit) -> str:
    return f"from {hit.whose}" if hit.whose else _PLACES[hit.place]


def _about(hit: Hit, added: "Additions | None") -> str:
    what = hit.summary
    if added and added.items and not added.summary:
        what = "; ".join(f"{item.field}: {one_line(item.whole, 70)}" for item in added.items[:3])
        if len(added.items) > 3:
            what += f" (+{len(added.items) - 3})"
    marks = [_place(hit), "interrupted" if hit.status == "interrupted" else ""]
    return " ".join([*(f"({mark})" for mark in marks if mark), what])


def search(
    words: Annotated[list[str], Argument(help="All must occur. Quote a phrase.")],
    limit: opt.Limit = 10,
    since: opt.Since = None,
    trigger: opt.Trigger = None,
    branch: opt.Branch = None,
    unfolded: Annotated[
        bool, Option("--all", help="List near-identical snapshots one by one.")
    ] = False,
    everywhere: opt.Everywhere = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """Search the text of every handoff, pruned ones included."""
    project, now = opt.here()
    filters = Filters(limit, opt.start_of(since, now), trigger, branch)
    if everywhere:
        _search_everywhere(partial(_ask, words, filters, not unfolded, now), as_json)
        return
    answer = job.search(project, words, filters, not unfolded, output.progress, now)
    if not _said_all(answer, as_json, "No handoff matches."):
        _say_hits(answer.hits)
    if answer.in_ledger and not as_json:
        say(_IN_LEDGER)


def _ask(
    words: list[str], filters: Filters, fold: bool, now: datetime, project: Project
) -> tuple[Path, Answer]:
    return project.root, job.search(project, words, filters, fold, lambda items, _: items, now)


def _search_everywhere(ask: Callable[[Project], tuple[Path, Answer]], as_json: bool) -> None:
    from handoff_tools.jobs.everywhere import Trouble, in_each_project  # slow to import

    with output.working("Searching"):
        results = in_each_project(ask, _TIMEOUT)
    output.warn(f"{each.root}: {each.message}" for each in results if isinstance(each, Trouble))
    answers = dict(each for each in results if not isinstance(each, Trouble))
    found = {root: each for root, each in answers.items() if each.hits or each.in_ledger}
    if as_json:
        say_json([_json_of(h) | {"project": root} for root, a in found.items() for h in a.hits])
        return
    for root, answer in found.items():
        say(f"{one_line(str(root), 500)}:")
        _say_hits(answer.hits)
        say(f"{_IN_LEDGER}\n" if answer.in_ledger else "")
    if not found:
        say("No handoff matches.")


def _say_hits(hits: list[Hit]) -> None:
    for hit in hits:
        remarks = [
            hit.branch,
            f"in {hit.section}" if hit.section else "",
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


def _said_all(answer: Answer, as_json: bool, nothing: str) -> bool:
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
        "section": hit.section,
        "similar": hit.similar,
        "pruned": hit.place == "pruned",
    } | ({"from": hit.whose} if hit.whose else {})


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
        if verify:
            changes += ", verified"
        say(f"{shown(project.path(INDEX))}: {count(refresh.total, 'handoff')} ({changes}).")
