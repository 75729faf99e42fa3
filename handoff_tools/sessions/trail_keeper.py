"""Keeps a session's trail while its events are folded."""

from collections.abc import Callable
from itertools import dropwhile, pairwise
from typing import NamedTuple

from handoff_tools.privacy.raw_text import bounded
from handoff_tools.privacy.thinking import without_thinking
from handoff_tools.sessions.checks import checks_in
from handoff_tools.sessions.events import Call, Outcome, Result
from handoff_tools.sessions.open_calls import OpenCall, Pending
from handoff_tools.sessions.reads import changes_nothing
from handoff_tools.sessions.shell import as_shown
from handoff_tools.sessions.trail import (
    CALL_KINDS,
    Kind,
    Status,
    TrailEntry,
    after_pass,
    gap_for,
    is_worth_keeping,
    kind_of,
)
from handoff_tools.sessions.verdicts import Verdict, last_lines, telling_lines
from handoff_tools.system.text import both_ends, checksum, one_line

_RECENT = 100  # entries that are all kept, not counting reads,
_MOST_RECENT = 250  # or so many with them
_OLDER = 60  # before those, of the kind that is worth keeping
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


class Draft(NamedTuple):
    """An entry in the making. Most are dropped before they are needed, so they are cleaned late."""

    entry: TrailEntry
    call: int = 0  # the checksum of an id, while a result may still come
    is_clean: bool = False


class TrailKeeper:
    """It changes the list that it is given, which stays bounded unless it `keeps_all`."""

    def __init__(
        self, drafts: list[Draft], clean: Callable[[str], str], *, keeps_all: bool
    ) -> None:
        self._drafts = drafts
        self._clean = clean
        self._keeps_all = keeps_all

    def drafts(self) -> list[Draft]:
        """What a later keeper starts from. It holds no raw text."""
        self._thin()
        self._drafts[:] = map(self._cleaned, self._drafts)
        return self._drafts

    def entries(self) -> list[TrailEntry]:
        """The trail so far."""
        entries = [draft.entry for draft in self.drafts()]
        if self._keeps_all:
            return entries
        long = [n for n, entry in enumerate(entries) if _size(entry) > _LONGEST_OLDER_WORDS]
        for number in long[:-_LATEST_WORDS]:
            entries[number] = _shortened(entries[number], _LONGEST_OLDER_WORDS)
        return entries

    def add(self, kind: Kind, line: int, text: str = "", number: int = 0) -> None:
        """Note words or a mark."""
        self._append(Draft(TrailEntry(kind, bounded(text), number=number, line=line)))

    def begin(self, call: Call, line: int) -> None:
        """Note a call of the main thread."""
        if call.asks:
            self.add("agent", line, call.asks)
            return
        target = ", ".join(call.edits) or call.target or call.brief
        if entry := _entry_for(OpenCall(call.tool, call.command, target), line):
            self._append(Draft(entry, checksum(call.id)))

    def end(self, pending: Pending, result: Result, verdict: Verdict | None, line: int) -> None:
        """Note a call's result. One that ran in the background takes its place where it ends."""
        position = self._find(lambda draft: draft.call == pending.id)
        command = pending.call.command
        if pending.call.place == "background" and result.outcome != "running":
            if position is not None:
                del self._drafts[position]
            if entry := _entry_for(pending.call, line):
                entry = entry._replace(status="running")
                self._append(Draft(_with_result(entry, command, result, verdict)))
        elif position is not None:
            entry = _with_result(self._drafts[position].entry, command, result, verdict)
            self._drafts[position] = Draft(entry, pending.id if _is_open(entry) else 0)

    def report(
        self, bare: str, command: str, result: Result, verdict: Verdict | None, line: int
    ) -> None:
        """Note a command that is reported by itself, in the place of the script that ran it.

        That script holds the `bare` command, which does not name its folder.
        """
        if not (new := _entry_for(OpenCall(command=command), line)):
            return

        shown = as_shown(bare)

        def has_run_it(draft: Draft) -> bool:
            if not draft.call:
                return False
            return (self._clean(shown) if draft.is_clean else shown) in draft.entry.text

        if (position := self._find(has_run_it)) is not None:
            del self._drafts[position]
        elif result.outcome == "skipped":
            return
        self._append(Draft(_with_result(new._replace(status="running"), command, result, verdict)))

    def note_pass(self, command: str, *, ran_tests: bool) -> None:
        """Mark the recent failures that a command has put right."""
        for position in self._recent():
            draft = self._drafts[position]
            if draft.entry.kind == "command" and draft.entry.status in ("failed", "timeout"):
                draft = self._cleaned(draft)
                entry = after_pass(draft.entry, self._clean(as_shown(command)), ran_tests=ran_tests)
                self._drafts[position] = draft._replace(entry=entry)

    def drop(self, is_dropped: Callable[[TrailEntry], bool]) -> None:
        """Take out what has been taken back."""
        self._drafts[:] = [draft for draft in self._drafts if not is_dropped(draft.entry)]

    def rewind(self, lines: range) -> None:
        """Take out a turn, but for the commands whose effects outlive it."""
        self.drop(lambda entry: entry.line in lines and not _has_lasting_effect(entry))
        kept = (n for n, draft in enumerate(self._drafts) if draft.entry.line in lines)
        if (first := next(kept, None)) is not None:
            self._drafts.insert(first, Draft(TrailEntry("rewind", line=lines.start)))

    def _append(self, draft: Draft) -> None:
        self._drafts.append(draft)
        if len(self._drafts) > 2 * _MOST_RECENT:
            self._thin()

    def _recent(self) -> range:
        return range(len(self._drafts))[::-1][:_MOST_RECENT]

    def _find(self, test: Callable[[Draft], bool]) -> int | None:
        return next((position for position in self._recent() if test(self._drafts[position])), None)

    def _thin(self) -> None:
        """Of all but the recent entries, keep the latest that tell the most."""
        if self._keeps_all:
            if len(self._drafts) % _RECENT == 0:  # raw text takes far more room
                self._drafts[-_RECENT:] = map(self._cleaned, self._drafts[-_RECENT:])
            return
        recent = self._recent()
        counted = [position for position in recent if self._drafts[position].entry.kind != "read"]
        start = counted[_RECENT - 1] if len(counted) >= _RECENT else min(recent, default=0)
        older: list[Draft] = []
        for draft, following in pairwise(self._drafts[: start + 1]):
            entry = draft.entry
            if is_worth_keeping(entry, following.entry):
                older.append(draft)
                continue
            gap = gap_for([entry])
            if older and older[-1].entry.kind == "gap":
                gap = gap_for([older.pop().entry, gap])
            older.append(Draft(gap, is_clean=True))
        if len(older) > _OLDER:
            older = list(dropwhile(lambda draft: draft.entry.kind == "gap", older[1 - _OLDER :]))
            older.insert(0, Draft(TrailEntry("gap"), is_clean=True))
        self._drafts[:start] = older

    def _cleaned(self, draft: Draft) -> Draft:
        if draft.is_clean:
            return draft
        entry = draft.entry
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
        return Draft(entry, draft.call, is_clean=True)


def _entry_for(call: OpenCall, line: int) -> TrailEntry | None:
    kind = kind_of(call)
    if not kind:
        return None
    if call.command:
        return TrailEntry(kind, as_shown(call.command), status="open", line=line)
    return TrailEntry(kind, bounded(call.target), call.tool, "open", line=line)


def _with_result(
    entry: TrailEntry, command: str, result: Result, verdict: Verdict | None
) -> TrailEntry:
    """What a call returned is kept only for a command and a subagent."""
    status = _STATUSES[result.outcome]
    if status == "not-run" and entry.status == "running":
        status = "stopped"
    if verdict:
        status = "timeout" if status == "timeout" else verdict.status
        return entry._replace(status=status, output=verdict.output)
    if entry.kind == "subagent" and status in ("ok", "ended", "failed"):
        return entry._replace(status=status, output=bounded(result.text))
    if entry.kind == "command" and status == "running":
        return entry._replace(status=status, output=last_lines(command, result.text))
    return entry._replace(status=status, output="")


def _has_lasting_effect(entry: TrailEntry) -> bool:
    if entry.kind != "command" or entry.status in ("refused", "not-run"):
        return False
    return not (checks_in(entry.text) or changes_nothing(entry.text))


def _is_open(entry: TrailEntry) -> bool:
    return entry.status in ("open", "running", "stopped")


def _size(entry: TrailEntry) -> int:
    return max(len(entry.text), len(entry.output))


def _shortened(entry: TrailEntry, longest: int) -> TrailEntry:
    return entry._replace(
        text=both_ends(entry.text, longest), output=both_ends(entry.output, longest)
    )
