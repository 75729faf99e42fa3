"""The flags that edit the ledger, which `save` and `handoff` share."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from itertools import pairwise, zip_longest
from typing import Annotated, Any

import typer

from handoff_tools.jobs.save import Edits

_REPEATABLE = {
    "done": "Add to Done, closing the open item named.",
    "now": "Add to Now, moving the open item named.",
    "next": "Put a step first in Next.",
    "later": "Put a step last in Next.",
    "blocked": "Add a blocker.",
    "question": "Add an open question.",
    "resolve": "Close a blocker or a question.",
    "drop": "Give up an open item or a decision, and record that.",
    "remove": "Take out any item, with no record.",
    "rule": "Add a rule that every session must keep.",
    "tried": "Record a dead end.",
    "decision": "Record a decision.",
    "because": "The reason for --decision, --tried, --drop or --resolve.",
    "due": "Add a time-sensitive item.",
    "by": "The deadline of --due.",
}
_TAKE_A_REASON = "decision", "tried", "drop", "resolve"


def with_edits(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these flags. It gets them as `edits`, which is None if there are none."""

    def flag(name: str, kind: Any, help: str, default: Any = None) -> inspect.Parameter:
        metavar = None if kind is bool else "WHEN" if name == "by" else "TEXT"
        option = typer.Option(f"--{name}", help=help, metavar=metavar, show_default=False)
        return inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=Annotated[kind, option],
        )

    flags = [
        flag("new", bool, "Archive the ledger, and start one with only its rules.", False),
        flag("goal", str | None, "Set the goal."),
        *(flag(name, list[str] | None, help) for name, help in _REPEATABLE.items()),
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        command(_edits({each.name: given.pop(each.name) for each in flags}), **given)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = flags + [each.replace(kind=each.KEYWORD_ONLY) for each in own]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _edits(given: dict[str, Any]) -> Edits | None:
    lists = {name: given[name] or [] for name in _REPEATABLE}
    if lists["by"] and len(lists["by"]) != len(lists["due"]):
        raise typer.BadParameter("give one --by for each --due, or none")
    reasons = _reasons(lists)
    reasoned = {
        name: [(text, reasons.get((name, n))) for n, text in enumerate(lists[name])]
        for name in _TAKE_A_REASON
    }
    edits = Edits(
        goal=given["goal"],
        new=given["new"],
        deadlines=list(zip_longest(lists["due"], lists["by"])),
        decisions=reasoned["decision"],
        tried=reasoned["tried"],
        drop=reasoned["drop"],
        resolve=reasoned["resolve"],
        questions=lists["question"],
        rules=lists["rule"],
        done=lists["done"],
        now=lists["now"],
        next=lists["next"],
        later=lists["later"],
        blocked=lists["blocked"],
        remove=lists["remove"],
    )
    return None if edits == Edits() else edits


def _reasons(lists: dict[str, list[str]]) -> dict[tuple[str, int], str]:
    """Each --because goes with the flag just before it, or they all go in order."""
    because = lists["because"]
    if len(because) == len(lists["decision"]) and not (lists["tried"] or lists["resolve"]):
        return {("decision", n): reason for n, reason in enumerate(because)}
    # Typer keeps the order of one flag's values, but not that of different flags.
    names = (word[2:].partition("=")[0] for word in sys.argv if word.startswith("--"))
    order = [name for name in names if name in (*_TAKE_A_REASON, "because")]
    places = [(name, order[:n].count(name)) for n, name in enumerate(order)]
    before = [one for one, other in pairwise(places) if other[0] == "because" != one[0]]
    for owners in before, [place for place in places if place[0] != "because"]:
        if len(owners) == len(because):
            return dict(zip(owners, because, strict=True))
    raise typer.BadParameter("give one --because for each --decision, --tried, --drop or --resolve")
