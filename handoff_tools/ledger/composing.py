"""Makes a ledger from items and notes."""

from datetime import datetime

from handoff_tools.ledger.labels import cells_for, item_lines, table_row, written
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.state import State
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.ledger.vocabulary import Field

# The line of a new ledger after which each field's items stand.
_PLACES = {
    "## Goal": Field.GOAL,
    "### Done": Field.DONE,
    "### Now": Field.NOW,
    "### Next": Field.NEXT,
    "## Blocked": Field.BLOCKED,
    "## Time-Sensitive": Field.TIME_SENSITIVE,
    "|---|---|---|": Field.DECISIONS,
    "**Branch:**": Field.BRANCH,
    "**Modified:**": Field.MODIFIED,
    "**Read:**": Field.FILES,
    "## Open Questions": Field.QUESTIONS,
}


def ledger_of(state: State, now: datetime, is_new_task: bool = False) -> str:
    """A `LEDGER.md` that holds these items and notes."""
    text = new_ledger(now)
    if is_new_task:
        began = now.isoformat(timespec="milliseconds")
        text = text.replace("\nsession_id:", f"\nbegan: {began}\nsession_id:")
    if state.goal:
        text = text.replace("(not set)\n", "")
    lines = []
    for line in text.splitlines():
        lines.append(line)
        if line in _PLACES:
            lines += _lines(state, _PLACES[line])
    for field in Field:
        if field not in (*_PLACES.values(), Field.TRANSCRIPT) and state.of(field):
            title = "Files Created" if field is Field.CREATED else field
            lines += ["", f"## {title}", *_lines(state, field)]
    return with_notes("\n".join([*lines, ""]), state.rest)


def _lines(state: State, field: Field) -> list[str]:
    if field is Field.DECISIONS:
        return [table_row(cells_for(item.wording)) for item in state.of(field)]
    texts = (written(field, item.wording) for item in state.of(field))
    return [line for text in texts for line in item_lines("- ", text)]


def with_notes(ledger: str, notes: str) -> str:
    """A ledger that ends in these notes. They are quoted if they would otherwise read as items."""
    if not notes:
        return ledger
    state = read(ledger)
    line_end = "\r\n" if "\r\n" in ledger else "\n"
    start = ledger if ledger.endswith("\n") else ledger + line_end
    ends_in_notes = bool(state.headings) and state.headings[-1].title == "Notes"
    heading = "" if ends_in_notes else "## Notes\n"
    plainly = notes if notes.startswith("## ") else heading + notes
    text = start + f"\n{plainly}\n".replace("\n", line_end)
    if read(text).as_dict() == state.as_dict():
        return text
    quoted = "> " + notes.removeprefix("## Notes\n").replace("\n", "\n> ")
    return start + f"\n{heading}{quoted}\n".replace("\n", line_end)
