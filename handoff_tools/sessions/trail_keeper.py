"""Keeps a session's trail while its events are folded."""

from collections.abc import Callable
from typing import NamedTuple

from handoff_tools.privacy.thinking import without_thinking
from handoff_tools.sessions.events import Call, Outcome, Result
from handoff_tools.sessions.open_calls import OpenCall, Pending
from handoff_tools.sessions.shell import as_shown
from handoff_tools.sessions.trail import CALL_KINDS, Kind, Status, TrailEntry, after_pass, kind_of
from handoff_tools.sessions.verdicts import Verdict, last_lines, telling_lines
from handoff_tools.system.text import both_ends, checksum, one_line

LONGEST_RAW = 60_000  # characters. Text is redacted before its real cut, so no half secret is left
_RECENT = 100  # entries that are all kept
_OLDER = 60  # before those, of which none is a call
_LONGEST_WORDS = 8_000  # characters, for the latest few
_LONGEST_OLDER_WORDS = 1_500
_LATEST_WORDS = 4
_STATUSES: dict[Outcome, Status] = {
    "ok": "ok",
    "failed": "failed",
    "timeout": "timeout",
    "cancelled": "stopped",
    "lost": "open",
    "running": "running",
    "returned": "ended",
    "refused": "refused",
    "skipped": "not-run",
}


class Slot(NamedTuple):
    """An entry in the making. Most are dropped before they are needed, so they are cleaned late."""

    entry: TrailEntry
    call: int = 0  # the checksum of an id, while a result may still come
    is_clean: bool = False


class TrailKeeper:
    """It changes the list that it is given, which stays bounded unless it `keeps_all`."""

    def __init__(self, slots: list[Slot], clean: Callable[[str], str], *, keeps_all: bool) -> None:
        self._slots = slots
        self._clean = clean
        self._keeps_all = keeps_all

    def slots(self) -> list[Slot]:
        """What a later keeper starts from. It holds no raw text."""
        self._thin()
        self._slots[:] = map(self._cleaned, self._slots)
        return self._slots

    def entries(self) -> list[TrailEntry]:
        """The trail so far."""
        entries = [slot.entry for slot in self.slots()]
        if self._keeps_all:
            return entries
        long = [n for n, entry in enumerate(entries) if _size(entry) > _LONGEST_OLDER_WORDS]
        for number in long[:-_LATEST_WORDS]:
            entries[number] = _shortened(entries[number], _LONGEST_OLDER_WORDS)
        return entries

    def add(self, kind: Kind, line: int, text: str = "", number: int = 0) -> None:
        """Note words or a mark."""
        self._append(Slot(TrailEntry(kind, text[:LONGEST_RAW], number=number, line=line)))

    def begin(self, call: Call, line: int) -> None:
        """Note a call of the main thread."""
        if call.asks:
            self.add("agent", line, call.asks)
            return
        target = ", ".join(call.edits) or call.target or call.brief
        if entry := _entry_for(OpenCall(call.tool, call.command, target), line):
            self._append(Slot(entry, checksum(call.id)))

    def end(self, pending: Pending, result: Result, verdict: Verdict | None, line: int) -> None:
        """Note a call's result. One that ran in the background takes its place where it ends."""
        position = self._find(lambda slot: slot.call == pending.id)
        if pending.call.place == "background" and result.outcome != "running":
            if position is not None:
                del self._slots[position]
            if entry := _entry_for(pending.call, line):
                self._append(Slot(_with_result(entry._replace(status="running"), result, verdict)))
        elif position is not None:
            entry = _with_result(self._slots[position].entry, result, verdict)
            self._slots[position] = Slot(entry, pending.id if _is_open(entry) else 0)

    def report(self, command: str, result: Result, verdict: Verdict | None, line: int) -> None:
        """Note a command that is reported by itself, in the place of the script that ran it."""
        if not (new := _entry_for(OpenCall(command=command), line)):
            return

        def has_run_it(slot: Slot) -> bool:
            if not slot.call:
                return False
            return (self._clean(new.text) if slot.is_clean else new.text) in slot.entry.text

        if (position := self._find(has_run_it)) is not None:
            del self._slots[position]
        elif result.outcome == "skipped":
            return
        self._append(Slot(_with_result(new._replace(status="running"), result, verdict)))

    def note_pass(self, command: str, *, ran_tests: bool) -> None:
        """Mark the recent failures that a command has put right."""
        for position in self._recent():
            slot = self._slots[position]
            if slot.entry.status != "ok":
                entry = after_pass(slot.entry, command, ran_tests=ran_tests)
                self._slots[position] = slot._replace(entry=entry)

    def drop(self, is_dropped: Callable[[TrailEntry], bool]) -> None:
        """Take out what has been taken back."""
        self._slots[:] = [slot for slot in self._slots if not is_dropped(slot.entry)]

    def _append(self, slot: Slot) -> None:
        self._slots.append(slot)
        if len(self._slots) > 4 * _RECENT:
            self._thin()

    def _recent(self) -> range:
        return range(len(self._slots))[::-1][:_RECENT]

    def _find(self, test: Callable[[Slot], bool]) -> int | None:
        return next((position for position in self._recent() if test(self._slots[position])), None)

    def _thin(self) -> None:
        """Of all but the recent entries, keep the latest that are words."""
        if self._keeps_all:
            if len(self._slots) % _RECENT == 0:  # raw text takes far more room
                self._slots[-_RECENT:] = map(self._cleaned, self._slots[-_RECENT:])
            return
        older: list[Slot] = []
        for slot in self._slots[:-_RECENT]:
            entry = slot.entry
            if entry.kind != "gap" and (entry.kind not in CALL_KINDS or entry.kind == "subagent"):
                older.append(slot)
                continue
            calls = entry.number if entry.kind == "gap" else 1
            if older and older[-1].entry.kind == "gap":
                calls += older.pop().entry.number
            older.append(Slot(TrailEntry("gap", number=calls, line=entry.line), is_clean=True))
        if len(older) > _OLDER:
            older = older[-_OLDER:]
            older[0] = Slot(TrailEntry("gap", line=older[0].entry.line), is_clean=True)
        self._slots[:-_RECENT] = older

    def _cleaned(self, slot: Slot) -> Slot:
        if slot.is_clean:
            return slot
        entry = slot.entry
        clean = self._clean
        if entry.kind not in CALL_KINDS:
            entry = entry._replace(text=clean(without_thinking(entry.text)))
        elif entry.kind == "subagent":
            report = clean(without_thinking(entry.output))
            entry = entry._replace(text=one_line(clean(entry.text), 200), output=report)
        else:
            output = telling_lines(clean(entry.output), has_failed=entry.status == "failed")
            entry = entry._replace(text=both_ends(clean(entry.text), 600), output=output)
        entry = entry._replace(tool=one_line(clean(entry.tool), 100))
        if not self._keeps_all:
            entry = _shortened(entry, _LONGEST_WORDS)
        return Slot(entry, slot.call, is_clean=True)


def _entry_for(call: OpenCall, line: int) -> TrailEntry | None:
    kind = kind_of(call)
    if not kind:
        return None
    if call.command:
        return TrailEntry(kind, as_shown(call.command), status="open", line=line)
    return TrailEntry(kind, call.target[:LONGEST_RAW], call.tool, "open", line=line)


def _with_result(entry: TrailEntry, result: Result, verdict: Verdict | None) -> TrailEntry:
    """What a call returned is kept only for a command and a subagent."""
    status = _STATUSES[result.outcome]
    if status == "not-run" and entry.status == "running":
        status = "stopped"
    if verdict:
        status = "timeout" if status == "timeout" else verdict.status
        return entry._replace(status=status, output=verdict.output)
    if entry.kind == "subagent" and status in ("ok", "ended", "failed"):
        return entry._replace(status=status, output=result.text[:LONGEST_RAW])
    if entry.kind == "command" and status == "running":
        return entry._replace(status=status, output=last_lines(entry.text, result.text))
    return entry._replace(status=status, output="")


def _is_open(entry: TrailEntry) -> bool:
    return entry.status in ("open", "running", "stopped")


def _size(entry: TrailEntry) -> int:
    return max(len(entry.text), len(entry.output))


def _shortened(entry: TrailEntry, longest: int) -> TrailEntry:
    return entry._replace(
        text=both_ends(entry.text, longest), output=both_ends(entry.output, longest)
    )
