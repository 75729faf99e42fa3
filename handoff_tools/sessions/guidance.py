"""What to tell an agent straight after a tool call. Each occurrence is mentioned once."""

from typing import NamedTuple

from handoff_tools.sessions.calls import Fault, Tracker
from handoff_tools.sessions.events import Call, Event, Mark, Result, Usage
from handoff_tools.system.files import Json

_RETRY = (
    "Its outcome is unknown. Check the state first (a process still running, partial changes), "
    "then retry. If that fails too, report it to the user."
)
_ADVICE = {
    "stuck": "The same {tool} call has failed the same way {amount} times in a row. "
    "Stop retrying. Tell the user what fails, your diagnosis, and the next steps.",
    "timeout": f"The {{tool}} call timed out. {_RETRY}",
    "lost": f"A {{tool}} call gave no result. {_RETRY}",
    "loop": "This is a loop: {amount} identical {tool} calls in a row gave the same result. "
    "Use the results you have, and do the next step yourself.",
    "brief-passed-on": "This is a delegation loop: agents are passing the same brief on with "
    "{tool}. Collect the finished results, and do the work yourself.",
    "large": "That {tool} result has {amount:,} characters. "
    "Read ranges or search instead, so that the context lasts.",
    "full-context": "The context is {percent}% full: {amount:,} of {limit:,} tokens, and will "
    "soon be compacted. Save the ledger now (`continuity save --done … --next …`), finish the "
    "current step, and read narrowly.",
}


class ToolUse(NamedTuple):
    """A finished call. `agent` is empty on the main thread, and the others 0 where unknown."""

    call: Call
    result: Result
    agent: str = ""
    window: int = 0
    compacts_at: float = 0


def new_faults(use: ToolUse, recent: list[Event], memory: Json) -> list[Fault]:
    """What this call and the transcript's latest events show. `memory` lasts for the session."""
    tracker = Tracker()
    tracker.streaks = memory.setdefault("streaks", {})
    tracker.briefs = memory.get("briefs", [])
    reports = [e for e in recent if isinstance(e, Result) and e.command and e.id == use.call.id]
    events: list[Event] = [use.call, *reports, use.result]
    for event in events:
        tracker.see(event, agent=use.agent)
    memory["briefs"] = tracker.briefs
    if stuck := [fault for fault in tracker.faults if fault.kind == "stuck"]:
        return stuck  # "stop" must not come with "retry"
    if use.agent:  # the transcript is the main thread's
        return tracker.faults
    standing = {f.subject or f.kind: f for f in tracker.faults + _earlier(recent, use)}
    told, memory["told"] = memory.get("told", []), list(standing)
    earlier = [fault for key, fault in standing.items() if key not in told]
    return list(dict.fromkeys(tracker.faults + earlier))


def advice(fault: Fault) -> str:
    """What the agent should do about a fault."""
    percent = 100 * fault.amount // (fault.limit or 1)
    return _ADVICE[fault.kind].format(**fault._asdict(), percent=percent)


def latest_usage(recent: list[Event]) -> Usage:
    """The tokens in context, unless a compaction has made the count obsolete."""
    for event in reversed(recent):
        if isinstance(event, Usage) and event.tokens:
            return event
        if event == Mark("compaction"):
            break
    return Usage(0, 0)


def _earlier(recent: list[Event], use: ToolUse) -> list[Fault]:
    """Calls that a later turn left behind, and a context that is nearly full."""
    tracker, usage = Tracker(), latest_usage(recent)
    answered = {event.id for event in recent if isinstance(event, Result)}
    for event in recent:
        # Only open calls matter here, and judging every result again would be slow.
        if event in (Mark("stopped"), Mark("damaged-line")):
            tracker = Tracker()
        elif not isinstance(event, Call | Result) or event.id not in answered:
            tracker.see(event)
    window = use.window if use.window >= usage.tokens else usage.window
    # The count is from before this result, which adds about a token for four characters.
    tokens = usage.tokens and usage.tokens + min(len(use.result.text), 100_000) // 4_000 * 1000
    tracker.see(Usage(tokens, window, use.compacts_at or usage.compacts_at))
    return [fault for fault in tracker.faults if fault.kind in ("lost", "full-context")]
