"""What an edit has done to a ledger's items."""

from typing import NamedTuple

from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import plain

_LONGEST_BARE_PLACEHOLDER = 12  # characters


class Change(NamedTuple):
    """An item that has come or gone. One that was moved or reworded `was` another before."""

    item: Item
    was: Item | None = None
    is_gone: bool = False


def changes_between(before: State, after: State) -> list[Change]:
    """Each item that has come, moved or got another reason, and then each that has gone."""
    gone = _lacking(before, after)
    changes = []
    for new in _lacking(after, before):
        old = next((item for item in gone if _is_same(item, new)), None)
        if old:
            gone.remove(old)
        changes.append(Change(new, was=old))
    return changes + [Change(old, is_gone=True) for old in gone]


def replaced_sentences(before: State, after: State) -> list[str]:
    """The placeholders that have made way for an item, and said more than "none"."""
    kept = {item.text for item in after.placeholders}
    texts = (item.text for item in before.placeholders if item.text not in kept)
    return [text for text in texts if len(text) > _LONGEST_BARE_PLACEHOLDER]


def _lacking(state: State, other: State) -> list[Item]:
    """The items of one state that the other does not have in the same field."""
    known = {(item.field, item.whole) for item in other.items}
    items = {(item.field, item.whole): item for item in state.items}
    return [item for key, item in items.items() if key not in known]


def _is_same(old: Item, new: Item) -> bool:
    return plain(new.text) in (plain(old.text), plain(old.whole))
