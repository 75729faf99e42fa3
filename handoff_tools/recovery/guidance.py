"""What to tell an agent straight after a tool call. Each occurrence is mentioned once."""

from typing import NamedTuple, TypedDict

from handoff_tools.agents.events import Call, Event, Mark, Message, Result, Usage
from handoff_tools.recovery import signs

_RETRY = (
    "Its outcome is unknown. Check the state first (a process still running, partial changes), "
    "then retry. If that fails too, report it to the user."
)
_REMEMBERED = 20


class Memory(TypedDict, total=False):
    """What one session's hooks remember between calls: numbers and ids, never its text."""

    streaks: dict[str, tuple[int, int]]  # by agent: a fingerprint, and how often in a row
    briefs: list[tuple[str, list[int]]]
    unanswered: list[str]
    is_full: bool


class Guidance(NamedTuple):
    """A `diagnosis` means that the agent is stuck, and that its work should be saved now."""

    lines: list[str]
    diagnosis: str


class ToolUse(NamedTuple):
    """A finished call. `agent` is empty on the main thread, and `window` 0 where unknown."""

    call: Call
    result: Result
    agent: str
    window: int


def guide(use: ToolUse, recent: list[Event], memory: Memory) -> Guidance:
    """Judge a call in the light of the transcript's latest events, and update `memory`."""
    call, result = use.call, _settled(use, recent)
    repeats = _count(memory, use.agent, signs.fingerprint(call, result))
    has_failed = result.outcome in ("failed", "timeout", "lost")
    is_waiting = result.outcome == "failed" and "sleep" in call.command.split()
    must_stop = has_failed and not is_waiting and repeats == signs.FAILURES_TO_STOP
    lines = []
    if must_stop:
        lines.append(
            f"The same {call.tool} call has failed the same way {repeats} times in a row. "
            "Stop retrying. Tell the user what fails, your diagnosis, and the next steps."
        )
    elif result.outcome in ("timeout", "lost"):
        event = "timed out" if result.outcome == "timeout" else "gave no result"
        lines.append(f"The {call.tool} call {event}. {_RETRY}")
    elif repeats == signs.REPEATS_IN_A_LOOP and not has_failed and not signs.is_polling(call):
        lines.append(
            f"This is a loop: {repeats} identical {call.tool} calls in a row gave the same result. "
            "Use the results you have, and do the next step yourself."
        )
    if call.brief and _is_passed_down(memory, use.agent, call.brief):
        lines.append(
            f"This is a delegation loop: agents are passing the same brief on with {call.tool}. "
            "Collect the finished results, and do the work yourself."
        )
    if len(result.text) > signs.LARGE_RESULT:
        lines.append(
            f"That {call.tool} result has {len(result.text):,} characters. "
            "Read ranges or search instead, so that the context lasts."
        )
    if not use.agent:  # the transcript is the main thread's
        lines += _lost_calls(recent, memory) + _full_context(recent, use.window, memory)
    diagnosis = f"Stuck: the same {call.tool} call failed {repeats} times in a row."
    diagnosis += f" It was: {call.command}" if call.command else ""
    return Guidance(lines, diagnosis if must_stop else "")


def begin_turn(memory: Memory) -> None:
    """The user has spoken, and may have changed anything, so trying again is no repeat."""
    memory["streaks"] = {}


def tokens_in(recent: list[Event]) -> Usage:
    """The latest usage, unless a compaction has made it obsolete."""
    for event in reversed(recent):
        if isinstance(event, Usage) and event.tokens:
            return event
        if event == Mark("compaction"):
            break
    return Usage(0, 0)


def _settled(use: ToolUse, recent: list[Event]) -> Result:
    """The result, with the outcome from the transcript where the hook was not told it."""
    if use.result.outcome == "returned":
        for event in reversed(recent):
            if isinstance(event, Result) and event.id == use.call.id:
                return use.result._replace(outcome=event.outcome)
    return use.result


def _count(memory: Memory, agent: str, fingerprint: int) -> int:
    streaks = memory.get("streaks", {})
    last, repeats = streaks.pop(agent, (0, 0))
    repeats = repeats + 1 if last == fingerprint else 1
    memory["streaks"] = dict([*streaks.items(), (agent, (fingerprint, repeats))][-_REMEMBERED:])
    return repeats


def _is_passed_down(memory: Memory, agent: str, brief: str) -> bool:
    """Whether a second agent has just been seen to delegate this same brief."""
    words, briefs = signs.brief_words(brief), memory.get("briefs", [])
    others = {other for other, known in briefs if signs.is_same_brief(words, known)}
    memory["briefs"] = [*briefs, (agent, words)][-_REMEMBERED:]
    return len(others) == 1 and agent not in others


def _lost_calls(recent: list[Event], memory: Memory) -> list[str]:
    """Calls that a later turn left behind. One at the very end may simply still be running."""
    waiting: dict[str, str] = {}
    passed: dict[str, str] = {}
    for event in recent:
        match event:
            case Call(id, tool):
                waiting[id] = tool
            case Result(id):
                waiting.pop(id, None)
                passed.pop(id, None)
            case Message("user"):
                passed |= waiting
            case Mark("gap" | "compaction" | "damaged-line" | "stopped"):
                waiting, passed = {}, {}
    told, memory["unanswered"] = memory.get("unanswered", []), list(passed)
    tools = dict.fromkeys(tool for id, tool in passed.items() if id not in told)
    return [f"An earlier {tool} call gave no result. {_RETRY}" for tool in tools]


def _full_context(recent: list[Event], window: int, memory: Memory) -> list[str]:
    usage = tokens_in(recent)
    window = window if window >= usage.tokens else 0
    window = window or usage.window
    if not usage.tokens or not window:
        return []
    was_full = memory.get("is_full")
    memory["is_full"] = usage.tokens >= signs.FULL_CONTEXT * window
    if was_full or not memory["is_full"]:
        return []
    return [
        f"The context is {100 * usage.tokens // window}% full: {usage.tokens:,} of {window:,} "
        "tokens. Save the ledger now (`continuity save --done … --next …`), finish the current "
        "step, and read narrowly."
    ]
