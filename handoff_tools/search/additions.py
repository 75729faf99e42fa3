"""What each handoff says that the one before it did not."""

from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.state import Item
from handoff_tools.ledger.vocabulary import OPEN, Field
from handoff_tools.view import WorkTreeView

_MOST = 100  # handoffs
_LARGEST = 100_000  # characters
_FIELDS = (
    Field.DONE,
    *OPEN,
    Field.DECISIONS,
    Field.DROPPED,
    Field.TRIED,
    Field.RULES,
    Field.RESOLVED,
)


class Additions(NamedTuple):
    """A handoff's new items, and the summary that somebody gave it, if any."""

    summary: str
    items: list[Item]


def recent_additions(view: WorkTreeView) -> dict[str, Additions]:
    """By name, for the latest handoffs that have an earlier one of their work tree."""
    added = {}
    known: dict[str, set[tuple[Field, str]]] = {}  # the items last seen, by work tree
    for handoff in reversed([*islice(chain.from_iterable(view.archive.newest_first()), _MOST)]):
        header = handoff.header
        if header.ledger and len(handoff.text) < _LARGEST:
            state, summary = read_stored(handoff, view.project)
            if (before := known.get(header.worktree)) is not None:
                new = [i for f in _FIELDS for i in state.of(f) if (i.field, i.whole) not in before]
                added[handoff.name] = Additions(summary, new)
            known[header.worktree] = {(item.field, item.whole) for item in state.items}
    return added
