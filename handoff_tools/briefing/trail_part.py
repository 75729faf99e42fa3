"""The part of a briefing that shows what happened last: as much of the trail as fits."""

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from handoff_tools.briefing.layout import BUDGET, size_of
from handoff_tools.briefing.model import Briefing
from handoff_tools.briefing.said_parts import marks
from handoff_tools.briefing.trail_lines import Run, line_for, runs_in
from handoff_tools.sessions.session import Session
from handoff_tools.sessions.trail import Kind, TrailEntry, gap_for, is_worth_keeping, last_words
from handoff_tools.system.text import code, one_line

_SETTLED = 300  # bytes of a settled task's last words
_UNIT = 200  # bytes that a call's line has at least
_IN_FULL = 0.45  # of the room, in which nothing is left out
_WITH_WORDS = 0.85  # of the room, once earlier words are added
_MORE_MESSAGES = 15  # of the latest, that are kept before older calls
_FOR_FILES = 0.08  # of the room, for the names of files whose reading is left out
_CHATTER = 100  # characters, up to which a message seldom holds a finding
_FRESH = 8  # lines from the end, which the agent may not yet have acted on
_MOST_ENTRIES = 500

# How long a line may be, beside a command's. In a list, the first is for the latest of its kind,
# and the last for all that are older.
_MESSAGES = [6, 3, 2.5, 2]
_ANSWERED = [5, 3, 2]  # messages after which the user spoke
_SUMMARIES = [5, 2]  # twice that while fresh
_FRESH_REPORT, _REPORT = 8, 2
_FRESH_RUN, _RUN = 2.5, 1.5  # of reads, edits or other tools
_PINNED = 4  # the weight from which a line is chosen before all others


def what_happened_last(briefing: Briefing, room: int) -> list[str]:
    """The lines, in at most `room` bytes."""
    if briefing.is_in_short:
        words = last_words(briefing.task.trail)
        return [line_for([TrailEntry("agent", words)], _SETTLED)] if words else []
    runs = runs_in(_not_told_above(briefing))
    lines = _Fitting(runs, room).lines()
    if not (files := _files_not_named(briefing.task, lines)):
        return lines
    for_files = sum(map(size_of, _read_earlier(files, int(room * _FOR_FILES))))
    lines = _Fitting(runs, room - for_files).lines()
    files = _files_not_named(briefing.task, lines)
    return _read_earlier(files, room - sum(map(size_of, lines))) + lines


def _files_not_named(task: Session, lines: list[str]) -> list[str]:
    """The files that were read, and that neither these lines nor the edits name."""
    told = "".join(lines)
    paths = (one_line(path, 200) for path in task.files_read[:_MOST_ENTRIES])
    return [path for path in paths if path not in told and path not in task.edits]


def _read_earlier(paths: list[str], room: int) -> list[str]:
    """A line with the first files and, by their names alone, as many of the latest as fit."""
    names = list(dict.fromkeys([*paths[:2], *map(os.path.basename, paths[:1:-1])]))

    def line(count: int) -> str:
        return f"\n- Read earlier: {', '.join(map(code, names[:count]))}"

    count = bisect_right(range(1, len(names) + 1), room, key=lambda count: size_of(line(count)))
    return [line(count)] if count else []


def _not_told_above(briefing: Briefing) -> list[TrailEntry]:
    """The trail without what other parts give: the open question, and why a check still fails."""
    task = briefing.task
    reasons = {failure.output for failure in briefing.failures}
    spoken = marks(briefing)
    trail = [TrailEntry("gap")] if len(task.trail) > _MOST_ENTRIES else []
    for entry in task.trail[-_MOST_ENTRIES:]:
        if entry.kind == "user":
            entry = entry._replace(text=spoken.get(entry.number, f"#{entry.number}"))
        elif entry.kind == "agent":
            entry = entry._replace(text=entry.text.removesuffix(task.question).strip())
        elif entry.status == "failed" and entry.output in reasons:
            entry = entry._replace(output="")
        is_opening = entry.kind == "user" and not trail
        if not (is_opening or (entry.kind == "agent" and not entry.text)):
            trail.append(entry)
    return _with_each_folder_once(trail)


def _with_each_folder_once(trail: list[TrailEntry]) -> list[TrailEntry]:
    """Shorten the long folder of a `cd` to its last name, where a later line spells it out."""
    entries = []
    folder = ""
    for entry in reversed(trail):
        if entry.kind == "command" and (found := re.match(r"cd (\S{25,}) && ", entry.text)):
            if found[1] == folder:
                name = os.path.basename(folder.rstrip("/'\""))
                entry = entry._replace(text=f"cd …/{name} && {entry.text[found.end() :]}")
            folder = found[1]
        entries.append(entry)
    return entries[::-1]


class _Fitting:
    """Chooses lines at their shortest, and then lets them grow into the room that is left."""

    def __init__(self, runs: list[Run], room: int) -> None:
        self._runs = runs
        self._room = room
        self._weights = _weights(runs)
        self._line = cache(self._line_at)
        self._gap = cache(lambda start, end: _gap_line(runs[start:end]))

    def lines(self) -> list[str]:
        chosen = self._chosen()
        if not chosen:
            return []
        units = range(_UNIT, BUDGET + 10, 5)
        fitting = bisect_right(units, self._room, key=lambda unit: self._size(chosen, unit))
        return self._lines(chosen, units[max(0, fitting - 1)])

    def _chosen(self) -> set[int]:
        """The lines that matter most, then all from the end, then earlier words, then deeds."""
        runs = self._runs
        latest_first = range(len(runs))[::-1]
        chosen: set[int] = set()

        def take(numbers: Iterable[int], share: float = 1) -> None:
            """Add lines until one does not fit in a share of the room."""
            for number in numbers:
                if number in chosen:
                    continue
                if self._size(chosen | {number}, _UNIT) > self._room * share:
                    return
                chosen.add(number)

        def of_kind(*kinds: Kind) -> list[int]:
            return [number for number in latest_first if runs[number][0].kind in kinds]

        take(latest_first[:1])
        take(number for number in latest_first if self._weights[number] >= _PINNED)
        earliest = min(chosen, default=0)
        take([number for number in of_kind("user", "session") if number > earliest][:8])
        take(latest_first[:_FRESH])
        take(latest_first, _IN_FULL)
        telling = (n for n in latest_first[1:] if is_worth_keeping(runs[n][0], runs[n + 1][0]))
        take(telling, _WITH_WORDS)
        take(n for n in of_kind("agent")[:_MORE_MESSAGES] if len(runs[n][0].text) > _CHATTER)
        take(_first_of_each(of_kind("command", "edit"), runs))
        take(of_kind("agent"))
        take(latest_first)
        return chosen

    def _size(self, chosen: set[int], unit: int) -> int:
        return size_of("".join(self._lines(chosen, unit)))

    def _lines(self, chosen: set[int], unit: int) -> list[str]:
        lines = []
        start = 0  # of what has been left out since the last line
        for number in sorted(chosen):
            if self._runs[number][0].kind == "gap":
                continue
            if start < number:
                lines.append(self._gap(start, number))
            lines.append(self._line(number, unit))
            start = number + 1
        return lines

    def _line_at(self, number: int, unit: int) -> str:
        longest = self._weights[number] * unit
        if unit == _UNIT:  # no one line may crowd out the others
            longest = min(longest, self._room * 0.35)
        return line_for(self._runs[number], max(int(longest), 60))


def _first_of_each(numbers: list[int], runs: list[Run]) -> list[int]:
    """Those of these lines that do not repeat the call of one before them in the list."""
    firsts: dict[str, int] = {}
    for number in numbers:
        firsts.setdefault(runs[number][0].text, number)
    return list(firsts.values())


def _gap_line(runs: list[Run]) -> str:
    return line_for([gap_for([entry for run in runs for entry in run])], 0)


def _weights(runs: list[Run]) -> list[float]:
    """The weight of each line."""
    seen: Counter[str] = Counter()

    def next_of(name: str, weights: Sequence[float]) -> float:
        seen[name] += 1
        return weights[min(seen[name], len(weights)) - 1]

    found = []
    is_answered = False
    for age, (entry, *_) in enumerate(reversed(runs)):
        match entry.kind:
            case "agent":
                weight = next_of("message", _MESSAGES)
                if is_answered:
                    weight = max(weight, next_of("answered", _ANSWERED))
            case "summary" if entry.text:
                weight = next_of("summary", _SUMMARIES) * (2 if age < _FRESH else 1)
            case "report" | "subagent":
                weight = _FRESH_REPORT if age < _FRESH else _REPORT
            case "read" | "edit" | "tool":
                weight = _FRESH_RUN if age < _FRESH else _RUN
            case _:
                weight = 1
        if entry.kind in ("agent", "user"):
            is_answered = entry.kind == "user"
        found.append(weight)
    return found[::-1]
