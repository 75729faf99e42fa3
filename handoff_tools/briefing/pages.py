"""A whole task in the trail's form, in pages of a briefing's size."""

from collections.abc import Iterator

from handoff_tools.briefing.layout import BUDGET, size_of
from handoff_tools.briefing.said_parts import said_text
from handoff_tools.briefing.trail_lines import Run, line_for, runs_in
from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.trail import TrailEntry
from handoff_tools.system.dates import utc_minute

_PAGE = BUDGET - 800  # bytes of entries, which leaves room for the lines around them
_WHOLE = 10**9
_LONGEST_RUN = 20  # entries of one line
_LONGEST_PIECE = _PAGE // 4 - 20  # characters, of at most four bytes each


def pages_of(task: Session, find: str = "") -> list[list[str]]:
    """The lines of each page, in order of time. The latest page comes first."""
    entries = _with_their_words(task)
    runs = [[entry] for entry in entries if _holds(entry, find)] if find else _short_runs(entries)
    lines = []
    for run in runs:
        pieces = list(_pieces(line_for(run, _WHOLE)))
        found = [piece for piece in pieces if _folded(find) in _folded(piece)]
        if found and found[0] != pieces[0]:
            lines.append(line_for(run, 100))  # whose words they are
        lines += found or pieces
    pages: list[list[str]] = []
    room = 0
    for line in reversed(lines):
        if size_of(line) > room:
            pages.append([])
            room = _PAGE
        pages[-1].append(line)
        room -= size_of(line)
    return [page[::-1] for page in pages]


def _with_their_words(task: Session) -> list[TrailEntry]:
    """The trail, with what its marks stand for. Words whose mark is gone keep their order."""
    unplaced = [said for said in reversed(task.said) if said.text]
    assignment = TrailEntry("scheduled" if task.is_scheduled else "report", task.assignment)
    entries = [assignment] if task.assignment else []

    def place_words_up_to(number: int) -> None:
        while unplaced and unplaced[-1].number <= number:
            said = unplaced.pop()
            entries.append(TrailEntry("user", _dated(said)))
            if said.brings_plan and said is bringer:
                entries.append(TrailEntry("plan", task.plan))

    plans = [entry for entry in task.trail if entry.kind == "plan"]
    bringer = None if plans else next((said for said in unplaced if said.brings_plan), None)
    marks = (entry.number for entry in task.trail if entry.kind == "user")
    place_words_up_to(next(marks, _WHOLE) - 1)
    for entry in task.trail:
        if entry.kind == "user":
            place_words_up_to(entry.number)
        elif plans and entry is plans[-1]:
            entries.append(entry._replace(text=task.plan))
        else:
            entries.append(entry)
    place_words_up_to(_WHOLE)
    if task.proposal:
        entries.append(TrailEntry("agent", f"(a plan, not approved) {task.proposal}"))
    return entries


def _dated(said: Said) -> str:
    when = f", {utc_minute(said.time)}" if said.time else ""
    return f"(#{said.number}{when}) {said_text(said)}"


def _holds(entry: TrailEntry, text: str) -> bool:
    """Letter case and line breaks do not count."""
    return _folded(text) in _folded(f"{entry.tool} {entry.text} {entry.output}")


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _short_runs(entries: list[TrailEntry]) -> list[Run]:
    return [
        run[start : start + _LONGEST_RUN]
        for run in runs_in(entries)
        for start in range(0, len(run), _LONGEST_RUN)
    ]


def _pieces(line: str) -> Iterator[str]:
    """A line that is longer than a page, in pieces that each stay quoted."""
    if size_of(line) <= _PAGE:
        yield line
        return
    margin = ""
    while line:
        end = len(line)
        if end > _LONGEST_PIECE:
            breaks = line.rfind("\n", 1, _LONGEST_PIECE), line.rfind(" ", 9, _LONGEST_PIECE)
            end = next((place for place in breaks if place > 0), _LONGEST_PIECE)
        yield margin + line[:end]
        line = line[end:]
        margin = "" if line.startswith("\n") else "\n  > "
