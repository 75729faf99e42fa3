"""The two ledgers that we start ourselves."""

from datetime import datetime

from handoff_tools.ledger.labels import escape, item_lines, table_row
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.state import CELL_JOINER, State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.system.dates import utc_stamp

_LEDGER = """\
---
updated: {stamp}
session_id: unknown
platform: unknown
---

# Session Ledger

## Goal
(not set)

## State

### Done

### Now

### Next

## Blocked

## Time-Sensitive

## Key Decisions
| Decision | Reasoning | When |
|---|---|---|

## Working Set
**Branch:**

**Modified:**

**Read:**

## Open Questions
"""

_FOUR_FIELDS = """\
# Session Handoff
Last updated: {stamp}

## Blocked On
- (none)

## Already Did
- (none)

## Next Action
(not set)

## Time-Sensitive
- (none)
"""


def new_ledger(now: datetime) -> str:
    """An empty `LEDGER.md`."""
    return _LEDGER.format(stamp=utc_stamp(now))


def new_four_fields(now: datetime) -> str:
    """An empty four-field `HANDOFF.md`."""
    return _FOUR_FIELDS.format(stamp=utc_stamp(now))


def ledger_of(state: State, now: datetime, is_new_task: bool = False) -> str:
    """A `LEDGER.md` that holds a record's items and notes."""
    text, lists = new_ledger(now), {field: state.texts(field) for field in Field}
    if is_new_task:
        text = text.replace(
            "\nsession_id:", f"\nbegan: {now.isoformat(timespec='milliseconds')}\nsession_id:"
        )
    places = {field: f"# {field}\n" for field in lists if f"# {field}\n" in text}
    places |= {
        Field.BRANCH: "**Branch:**\n",
        Field.MODIFIED: "**Modified:**\n",
        Field.FILES: "**Read:**\n",
    }
    places[Field.DECISIONS] = "|---|---|---|\n"
    if lists[Field.GOAL]:
        text = text.replace("(not set)\n", "")
    # From the last place to the first, so that no item's own text can be taken for a place.
    starts = {field: text.index(place) + len(place) for field, place in places.items()}
    for field in sorted(lists, key=lambda field: -starts.get(field, 0)):
        lines = "".join(f"{line}\n" for item in lists[field] for line in _lines(field, item))
        if field in starts:
            text = text[: starts[field]] + lines + text[starts[field] :]
        elif lines and field is not Field.TRANSCRIPT:
            text += f"\n## {'Files Created' if field is Field.CREATED else field}\n{lines}"
    if not state.rest:
        return text
    noted = f"{text}\n## Notes\n{state.rest}\n"
    if read(noted).as_dict() == read(text).as_dict():
        return noted
    return f"{text}\n## Notes\n> " + state.rest.replace("\n", "\n> ") + "\n"  # or old steps revive


def _lines(field: Field, item: str) -> list[str]:
    if field is not Field.DECISIONS:
        return item_lines("- ", item)
    return [table_row([*escape(item).split(CELL_JOINER, 2), "", ""][:3])]
