"""The flags that edit the ledger, which `save` and `handoff` share."""

import inspect
from collections.abc import Callable
from functools import wraps
from itertools import pairwise, zip_longest
from typing import Annotated, Any

import typer

from handoff_tools.cli.options import FLAG_ORDER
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
        metavar = {"new": None, "by": "WHEN"}.get(name, "TEXT")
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
    def run(context: typer.Context, **given: Any) -> None:
        values = {each.name: given.pop(each.name) for each in flags}
        command(_edits(values, context.meta[FLAG_ORDER]), **given)

    own = list(inspect.signature(command).parameters.values())[1:]
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    parameters = [context, *flags] + [each.replace(kind=each.KEYWORD_ONLY) for each in own]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _edits(given: dict[str, Any], order: list[str]) -> Edits | None:
    lists = {name: given[name] or [] for name in _REPEATABLE}
    if lists["by"] and len(lists["by"]) != len(lists["due"]):
        raise typer.BadParameter("give one --by for each --due, or none")
    reasons = _reasons(lists["because"], order)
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


def _reasons(because: list[str], order: list[str]) -> dict[tuple[str, int], str]:
    """The reason for each flag that has one, by its name and how many of that name precede it.

    Each --because goes with the flag before it. Where reasons stand in a row, or come first, they
    go in order: to all the flags that take one, or else to the decisions.
    """
    typed = [name for name in order if name in (*_TAKE_A_REASON, "because")]
    flags = [(name, typed[:position].count(name)) for position, name in enumerate(typed)]
    takers = [flag for flag in flags if flag[0] != "because"]
    just_before = [one for one, other in pairwise(flags) if one in takers and other not in takers]
    decisions = [flag for flag in takers if flag[0] == "decision"]
    for owners in just_before, takers, decisions:
        if len(owners) == len(because):
            return dict(zip(owners, because, strict=True))
    raise typer.BadParameter("give one --because for each --decision, --tried, --drop or --resolve")
