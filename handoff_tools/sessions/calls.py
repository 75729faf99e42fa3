"""The one tracker of tool calls, for live guidance and for a later diagnosis alike.

It holds numbers, ids and names of tools, never a session's text, and it imports almost nothing.
"""

import re
from typing import NamedTuple

from handoff_tools.sessions.events import Call, Event, Mark, Message, Result, Rewind, Start, Usage
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum

_LARGE_RESULT = 40_000  # characters; under 1% of real results are larger
_NEARLY = 0.9  # of the point where the client compacts, which leaves a few steps' warning
_FAILURES_TO_STOP = 3
_REPEATS_IN_A_LOOP = 5
_DEEPEST_DELEGATION = 3
_REMEMBERED = 20  # agents and briefs
_MOST_CALLS = 500

_POLLING_TOOL = r"(?i)wait|poll|sleep|status|output|stdin|monitor|list|screenshot"
_POLLING_COMMAND = r"\b(?:sleep|wait|watch|tail|status|ps|pgrep|curl|gh|kubectl|docker)\b"
_VARYING = r"\d[\d.:]* ?(?:m?s|sec\w*)\b|\d\d:\d\d[\d:.]*|\b(?=[a-f]*\d)[\da-f]{7,}\b|\d{4,}"


class Fault(NamedTuple):
    """Something wrong in a session. `findings.py` has the kinds, and their words."""

    kind: str
    line: int
    tool: str = ""
    amount: int = 0  # characters, repeats, levels or tokens
    limit: int = 0
    subject: str = ""  # the call's id; once in a `Session`, what it ran


class Tracker:
    """Feed it events in order. `faults` are those that still stand."""

    def __init__(self, state: Json | None = None) -> None:
        self.faults: list[Fault] = []
        self.waiting: dict[str, tuple[int, str, int, bool, bool]] = {}  # by call id
        self.answered: dict[str, bool] = {}
        self.streaks: dict[str, tuple[int, int]] = {}  # by agent: a fingerprint, and its repeats
        self.briefs: list[tuple[str, list[int]]] = []  # who delegated which words
        self.reported = ""  # how a command went, for a client that says so apart from its result
        self.depth = 0
        self.has_gap = False
        if state:  # its own `vars`, after a trip through JSON
            vars(self).update(state, faults=[Fault(*fault) for fault in state.get("faults", [])])

    def see(self, event: Event, line: int = 0, agent: str = "") -> None:
        """Take in one event of the main thread or, in a hook, of the subagent `agent`."""
        match event:
            case Call():
                self._call(event, line, agent)
            case Result(command=""):
                self._result(event, line, agent)
            case Result(outcome=outcome):
                self.reported = outcome
            case Usage(tokens, window, compacts_at) if tokens:
                self._clear("full-context")
                if tokens >= _NEARLY * compacts_at * window > 0:
                    self.faults.append(Fault("full-context", line, amount=tokens, limit=window))
            case Start(depth=depth):
                self.depth = depth
                if depth > _DEEPEST_DELEGATION:
                    self.faults.append(Fault("too-deep", line, amount=depth))
            case Message("user", text, "prompt"):
                if self.depth and not self.briefs:
                    self.briefs.append(("its parent", _words(text)))
                self.begin_turn()
                self.give_up_waiting()
            case Mark("turn-end"):
                self.give_up_waiting()
            case Rewind():
                self.waiting.clear()
            case Mark("compaction" | "gap" | "skimmed" as kind):
                self.waiting.clear()
                self.has_gap |= kind != "compaction"
                if kind != "gap":  # that history is no longer sent, or was not really seen
                    self.faults.clear()
        del self.faults[:-_MOST_CALLS]

    def begin_turn(self) -> None:
        """The user has spoken, and may have changed anything, so trying again is no repeat."""
        self.streaks.clear()
        self._clear("stuck")

    def give_up_waiting(self) -> None:
        """The calls that have not come back never will."""
        for id, (line, tool, *_) in self.waiting.items():
            self.faults.append(Fault("lost", line, tool, subject=id))
            self.answered[id] = False
        self.waiting.clear()

    def _clear(self, kind: str, **same: object) -> None:
        self.faults = [
            fault
            for fault in self.faults
            if fault.kind != kind or any(getattr(fault, key) != same[key] for key in same)
        ]

    def _call(self, call: Call, line: int, agent: str) -> None:
        request = checksum(f"{call.tool} {call.command or call.input}")
        self.waiting[call.id] = line, call.tool, request, _polls(call), "sleep " in call.command
        self.reported = ""
        if call.brief:
            words = _words(call.brief)
            others = {other for other, known in self.briefs if _is_same_brief(words, known)}
            self.briefs = [*self.briefs, (agent, words)][-_REMEMBERED:]
            if len(others) == 1 and agent not in others:
                self.faults.append(Fault("brief-passed-on", line, call.tool))

    def _result(self, result: Result, line: int, agent: str) -> None:
        call, was_answered = self.waiting.pop(result.id, None), self.answered.get(result.id)
        self.answered[result.id] = True
        if len(self.answered) > _MOST_CALLS:
            del self.answered[next(iter(self.answered))]
        if len(result.text) > _LARGE_RESULT:
            self.faults.append(Fault("large", line, call[1] if call else "", len(result.text)))
        if not call:
            if was_answered is None and not self.has_gap:
                self.faults.append(Fault("orphan", line))
            elif result.outcome != "lost":
                self._clear("lost", subject=result.id)
            return
        began, tool, request, polls, sleeps = call
        outcome = result.outcome if result.outcome != "returned" else self.reported or "returned"
        output = re.sub(_VARYING, "", result.text[:1000] + result.text[1000:][-1000:])
        repeats = self._count(agent, checksum(f"{request} {outcome} {output}"))
        has_failed = outcome in ("failed", "timeout", "lost")
        if outcome == "ok" and self.faults:
            self._clear("timeout", tool=tool)
            self._clear("stuck", limit=request)
        if outcome in ("timeout", "lost"):
            self._clear("timeout", tool=tool)
            place = line if outcome == "timeout" else began
            self.faults.append(Fault(outcome, place, tool, subject=result.id))
        if has_failed and repeats == _FAILURES_TO_STOP and not (sleeps and outcome == "failed"):
            self.faults.append(Fault("stuck", line, tool, repeats, request, result.id))
        elif outcome in ("ok", "returned") and repeats == _REPEATS_IN_A_LOOP and not polls:
            self.faults.append(Fault("loop", line, tool, repeats))

    def _count(self, agent: str, fingerprint: int) -> int:
        last, repeats = self.streaks.pop(agent, (0, 0))
        self.streaks[agent] = fingerprint, repeats + 1 if last == fingerprint else 1
        if len(self.streaks) > _REMEMBERED:
            del self.streaks[next(iter(self.streaks))]
        return self.streaks[agent][1]


def _polls(call: Call) -> bool:
    """Whether asking the same thing again and again is what this call is for."""
    if call.command:
        return bool(re.search(_POLLING_COMMAND, call.command))
    return bool(re.search(_POLLING_TOOL, call.input[:40] if call.tool == "exec" else call.tool))


def _words(brief: str) -> list[int]:
    return sorted(set(map(checksum, re.findall(r"\w+", brief[:2000].lower()))))


def _is_same_brief(one: list[int], other: list[int]) -> bool:
    return len({*one} & {*other}) > 0.8 * len({*one, *other})
