"""Fields that a note keeps in its frontmatter."""

import re
from typing import Any

from handoff_tools.ledger import front
from handoff_tools.ledger.labels import read_as, tidy
from handoff_tools.ledger.state import Item, Shape, State
from handoff_tools.ledger.vocabulary import OPEN, Field, field_named, is_placeholder

_ONLY_BOOKKEEPING = r"(?:(?:updated|began|session_id|platform): \w[\w:.+-]*\w\n){0,9}"


def items_in(yaml: str, body: State) -> list[Item]:
    """We edit only the body, so the body has the last word. Raises ValueError for broken YAML."""
    if re.fullmatch(_ONLY_BOOKKEEPING, yaml):  # as in our own ledgers; importing YAML is slow
        return []
    said = {item.whole for item in body.items}
    items = []
    for key, value in front.load(yaml).items():
        field = field_named(str(key))
        if field not in (Field.GOAL, Field.DONE, *OPEN, Field.DECISIONS):
            continue
        if field is Field.GOAL and body.goal:
            continue
        entries = value if isinstance(value, list) else [value]
        for text in map(tidy, dict.fromkeys(map(_text, entries))):
            if text not in said and text not in ("", "null", "~") and not is_placeholder(text):
                said.add(text)
                items.append(Item(field, *read_as(field, text), shape=Shape.YAML))
    return items


def _text(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = next(iter(entry.values()), "")
    return entry if isinstance(entry, str) else ""
