"""What to tell an agent straight after a tool call. Each occurrence is mentioned once."""

from handoff_tools.sessions.events import (
    ADVICE_PREFIX,
    Call,
    CommandReport,
    Event,
    Mark,
    Result,
    ToolUse,
    Usage,
)
from handoff_tools.sessions.faults import Fault
from handoff_tools.sessions.tracker import (
    Brief,
    Streak,
    TrackedFault,
    Tracker,
    TrackerState,
    nearly_full_at,
)
from handoff_tools.system.record import Record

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
    "full-context": "The context is {percent}% full: {amount:,} of {window:,} tokens, and will "
    "soon be compacted. Save the ledger now (`continuity save --done … --next …`), finish the "
    "current step, and read narrowly.",
}


class GuidanceMemory(Record):
    """What guidance remembers of a session from one hook to the next. It holds no text."""

    streaks: list[Streak] = []
    briefs: list[Brief] = []
    told: list[str] = []  # the faults that still stand, and that the agent has heard of


def new_faults(use: ToolUse, recent: list[Event], memory: GuidanceMemory) -> list[Fault]:
    """What this call and the transcript's latest events show, and the agent has not been told."""
    tracker = Tracker(TrackerState(streaks=memory.streaks, briefs=memory.briefs))
    reports = [e for e in recent if isinstance(e, CommandReport) and e.id == use.call.id]
    events: list[Event] = [use.call, *reports, use.result]
    for event in events:
        tracker.see(event, agent=use.agent)
    if stuck := [fault for fault in tracker.faults if fault.kind == "stuck"]:
        return stuck  # "stop" must not come with "retry"
    if use.agent:  # the transcript is the main thread's
        return tracker.faults
    current = {
        str(each.call or each.fault.kind): each.fault
        for each in tracker.state.faults + _earlier(recent, use)
    }
    untold = [fault for key, fault in current.items() if key not in memory.told]
    memory.told = list(current)
    return list(dict.fromkeys(tracker.faults + untold))


def note_unseen_call(memory: GuidanceMemory, use: ToolUse | None) -> None:
    """Take in that the main thread's last call went by unseen. If it was like `use`, it counts."""
    memory.streaks[:] = [streak for streak in memory.streaks if streak.agent]
    if use:
        tracker = Tracker(TrackerState(streaks=memory.streaks))
        tracker.see(use.call)
        tracker.see(use.result)


def tokens_before_warning(use: ToolUse, recent: list[Event], longest_result: int) -> int:
    """Up to how many tokens no result of that length can make the context nearly full."""
    usage = _usage_after(use, latest_usage(recent))
    return max(0, int(nearly_full_at(usage)) - _tokens_in(longest_result) - 1)


def advice(fault: Fault) -> str:
    """What the agent should do about a fault."""
    percent = 100 * fault.amount // (fault.window or 1)
    return ADVICE_PREFIX + _ADVICE[fault.kind].format(**fault._asdict(), percent=percent)


def latest_usage(recent: list[Event]) -> Usage:
    """The tokens in context, unless a compaction has made the count obsolete."""
    for event in reversed(recent):
        if isinstance(event, Usage) and event.tokens:
            return event
        if event == Mark("compaction"):
            break
    return Usage(0, 0)


def _earlier(recent: list[Event], use: ToolUse) -> list[TrackedFault]:
    """Calls that a later turn left behind, and a context that is nearly full."""
    tracker = Tracker()
    answered = {event.id for event in recent if isinstance(event, Result | CommandReport)}
    for event in recent:
        # Only open calls matter here, and judging every result again would be slow.
        if event in (Mark("stopped"), Mark("damaged-line")):
            tracker = Tracker()
        elif not isinstance(event, Call | Result) or event.id not in answered:
            tracker.see(event)
    tracker.see(_usage_after(use, latest_usage(recent)))
    return [each for each in tracker.state.faults if each.fault.kind in ("lost", "full-context")]


def _usage_after(use: ToolUse, before: Usage) -> Usage:
    """The count is from before this result."""
    added = _tokens_in(len(use.result.text))
    return Usage(
        tokens=before.tokens + added if before.tokens else 0,
        window=use.window if use.window >= before.tokens else before.window,
        compacts_at=use.compacts_at or before.compacts_at,
    )


def _tokens_in(characters: int) -> int:
    """About one for every four, in whole thousands."""
    return min(characters, 100_000) // 4_000 * 1000
