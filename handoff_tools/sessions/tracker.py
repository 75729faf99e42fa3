"""Finds what goes wrong with tool calls, for live guidance and for a later diagnosis alike.

It runs after each tool call, so it imports almost nothing.
"""

import re
from collections.abc import Callable

from handoff_tools.sessions.events import (
    Call,
    CommandReport,
    Event,
    Mark,
    Message,
    Nested,
    Outcome,
    Result,
    Rewind,
    Start,
    Usage,
)
from handoff_tools.sessions.faults import Fault, FaultKind
from handoff_tools.sessions.open_calls import OpenCalls, Pending
from handoff_tools.system.record import Record
from handoff_tools.system.text import checksum, without_timings

_LARGE_RESULT = 40_000  # characters; under 1% of real results are larger
_NEARLY = 0.9  # of the point where the client compacts, which leaves a few steps' warning
_FAILURES_TO_STOP = 3
_REPEATS_IN_A_LOOP = 5
_DEEPEST_DELEGATION = 3
_MOST_AGENTS = 20  # and briefs
_MOST_CALLS = 500


class Streak(Record):
    """How often in a row one agent has made the same call, with the same result."""

    agent: str = ""
    fingerprint: int = 0
    repeats: int = 0


class Brief(Record):
    """The words, as checksums, with which an agent has delegated."""

    agent: str = ""
    words: list[int] = []


class TrackedFault(Record):
    """A fault, with the checksums by which a later result can clear it."""

    fault: Fault
    call: int = 0
    request: int = 0


class TrackerState(Record):
    """All that a tracker knows. The texts in it are raw."""

    faults: list[TrackedFault] = []  # those that still stand
    open_calls: list[Pending] = []
    settled_calls: list[int] = []  # the ids of the latest that were answered or given up
    streaks: list[Streak] = []
    briefs: list[Brief] = []
    reported: Outcome = "returned"  # how the latest command went, by a `CommandReport`
    depth: int = 0
    has_gap: bool = False


class Tracker:
    """Feed it events in order."""

    def __init__(self, state: TrackerState | None = None) -> None:
        self.state = state or TrackerState()
        self.calls = OpenCalls(self.state.open_calls)

    @property
    def faults(self) -> list[Fault]:
        """Those that still stand."""
        return [each.fault for each in self.state.faults]

    def see(self, event: Event, line: int = 0, agent: str = "") -> None:
        """Take in one event of the main thread or, in a hook, of the subagent `agent`."""
        state = self.state
        match event:
            case Call():
                self._call(event, line, agent)
            case Result():
                self._result(event, line, agent)
            case CommandReport(outcome=outcome, command=command):
                state.reported = outcome
                self.calls.end_in_background(command)
            case Nested(parent, Call() as call):
                self.calls.begin(call, line, parent)
            case Nested(_, Result() as result):
                if pending := self.calls.get(result.id):
                    self._settle(pending.id)
                    self.calls.answer(pending, result)
            case Usage(tokens, window) if tokens:
                self._clear("full-context")
                if tokens >= nearly_full_at(event) > 0:
                    self._add(Fault("full-context", line, amount=tokens, window=window))
            case Start(depth=depth):
                state.depth = depth
                if depth > _DEEPEST_DELEGATION:
                    self._add(Fault("too-deep", line, amount=depth))
            case Message("user", text, "prompt"):
                self._prompt(text)
            case Mark("turn-end"):
                self._end_turn()
            case Rewind():
                self.calls.end_turn()
            case Mark("gap"):
                state.has_gap = True
                self.calls.end_turn()
            case Mark("skimmed"):  # that history was not really seen
                state.has_gap = True
                state.faults.clear()
                self.calls.end_turn()
            case Mark("compaction"):  # that history is no longer sent
                state.faults.clear()
                self.calls.stop_awaiting()

    def _prompt(self, text: str) -> None:
        if self.state.depth and not self.state.briefs:
            self.state.briefs.append(Brief(agent="its parent", words=_words(text)))
        # The user may have changed anything, so trying again is no repeat.
        self.state.streaks.clear()
        self._clear("stuck")
        self._end_turn()

    def _end_turn(self) -> None:
        """The calls that have not come back never will."""
        for pending in self.calls.stop_awaiting():
            self._blame(pending, "lost", pending.call.line)
            self._settle(pending.id)
        self.calls.end_turn()

    def _call(self, call: Call, line: int, agent: str) -> None:
        self.calls.begin(call, line)
        self.state.reported = "returned"
        if not call.brief:
            return
        briefs = self.state.briefs
        words = _words(call.brief)
        others = {each.agent for each in briefs if _is_same_brief(words, each.words)}
        if len(others) == 1 and agent not in others:
            self._add(Fault("brief-passed-on", line, call.tool))
        briefs.append(Brief(agent=agent, words=words))
        del briefs[:-_MOST_AGENTS]

    def _result(self, result: Result, line: int, agent: str) -> None:
        id = checksum(result.id)
        pending = self.calls.get(result.id)
        if len(result.text) > _LARGE_RESULT:
            tool = pending.call.tool if pending else ""
            self._add(Fault("large", line, tool, amount=len(result.text)))
        if pending and pending.is_awaited:
            self._judge(pending, result, line, agent)
        elif id not in self.state.settled_calls and not self.state.has_gap:
            self._add(Fault("orphan", line))
        elif result.outcome != "lost":  # it came after all
            self._clear("lost", lambda each: each.call == id)
        self._settle(id)
        if pending:
            self.calls.answer(pending, result)

    def _judge(self, pending: Pending, result: Result, line: int, agent: str) -> None:
        """Add and clear the faults that an awaited call's result shows."""
        call = pending.call
        outcome = self.state.reported if result.outcome == "returned" else result.outcome
        output = without_timings(result.text)
        repeats = self._count(agent, checksum(f"{pending.request} {outcome} {output}"))
        if outcome in ("ok", "timeout", "lost"):
            self._clear("timeout", lambda each: each.fault.tool == call.tool)
        if outcome == "ok":
            self._clear("stuck", lambda each: each.request == pending.request)
        elif outcome == "timeout":
            self._blame(pending, "timeout", line)
        elif outcome == "lost":
            self._blame(pending, "lost", call.line)

        is_waiting_for_success = outcome == "failed" and "sleep " in call.command
        has_failed = outcome in ("failed", "timeout", "lost") and not is_waiting_for_success
        if has_failed and repeats == _FAILURES_TO_STOP:
            self._blame(pending, "stuck", line, repeats)
        elif outcome in ("ok", "returned") and repeats == _REPEATS_IN_A_LOOP and not pending.polls:
            self._add(Fault("loop", line, call.tool, amount=repeats))

    def _count(self, agent: str, fingerprint: int) -> int:
        """How often in a row the agent has now had this call and result."""
        streaks = self.state.streaks
        last = next((each for each in streaks if each.agent == agent), Streak())
        repeats = last.repeats + 1 if last.fingerprint == fingerprint else 1
        others = [each for each in streaks if each is not last]
        streaks[:] = [*others, Streak(agent=agent, fingerprint=fingerprint, repeats=repeats)]
        del streaks[:-_MOST_AGENTS]
        return repeats

    def _settle(self, id: int) -> None:
        self.state.settled_calls.append(id)
        del self.state.settled_calls[:-_MOST_CALLS]

    def _blame(self, pending: Pending, kind: FaultKind, line: int, amount: int = 0) -> None:
        fault = Fault(kind, line, pending.call.tool, pending.call.subject, amount)
        self._add(fault, pending.id, pending.request)

    def _add(self, fault: Fault, call: int = 0, request: int = 0) -> None:
        self.state.faults.append(TrackedFault(fault=fault, call=call, request=request))
        del self.state.faults[:-_MOST_CALLS]

    def _clear(
        self, kind: FaultKind, test: Callable[[TrackedFault], bool] = lambda _: True
    ) -> None:
        faults = self.state.faults
        faults[:] = [each for each in faults if not (each.fault.kind == kind and test(each))]


def nearly_full_at(usage: Usage) -> float:
    """The tokens at which a context is a fault; 0 if its window is unknown."""
    return _NEARLY * usage.compacts_at * usage.window


def _words(brief: str) -> list[int]:
    return sorted(set(map(checksum, re.findall(r"\w+", brief[:2000].lower()))))


def _is_same_brief(one: list[int], other: list[int]) -> bool:
    return len({*one} & {*other}) > 0.8 * len({*one, *other})
