"""The parts of a briefing that give the user's own words."""

from handoff_tools.briefing.layout import Line, Part
from handoff_tools.briefing.model import Briefing, is_filler
from handoff_tools.sessions import words
from handoff_tools.sessions.our_words import Title
from handoff_tools.sessions.session import Said, Session
from handoff_tools.system.text import both_ends, code, one_line

_FITS_ON_TOP = 700  # bytes of the latest words, which then need not be said twice
_CHANNELS = {"mid-turn": "(in mid-turn) ", "goal": "Set as the goal: "}


def latest_request(briefing: Briefing) -> list[str]:
    """The next action where there is no ledger: the latest request, with what came after it."""
    latest = briefing.latest_words
    if briefing.is_settled or not latest:
        return []
    texts = [_said_text(said, context=0) for said in latest]
    if not _fits_on_top(latest):
        texts = [both_ends(text, 450) for text in texts]
    request = f"{_what_to_do(briefing.task)}: {texts[0]}"
    for text in texts[1:][-3:]:
        request += f"\nThen, which overrides it where they differ: {text}"
    lines = [request]
    if latest[0].channel == "prompt" and latest[0].about:
        lines.append(f"That answered this from the agent: {latest[0].about}")
    return lines


def what_was_said(briefing: Briefing) -> Part:
    """All of it in order. Where room is short, the oldest that sets no rule goes first."""
    spoken = [said for said in briefing.task.said if said.text and not is_filler(said)]
    if briefing.is_settled:
        ends = dict.fromkeys([*spoken[:1], *spoken[-1:]])
        return Part(Title.SAID_AND_SETTLED, list(map(_said_text, ends)), longest=300)
    latest = briefing.latest_words
    is_on_top = bool(latest) and not briefing.steps and _fits_on_top(latest)
    if is_on_top:
        spoken = spoken[: -len(latest)]
    lines = []
    for number, said in enumerate(spoken):
        is_end = number == 0 or said in latest
        text = _said_text(said, context=900 if said in latest and briefing.steps else 130)
        worth = _worth(said, number, len(spoken), is_end=is_end)
        lines.append(Line(text, worth, _size(said, is_end=is_end)))
    if lines and is_on_top:
        lines.append(Line(f"(Their latest words are above, under {Title.NEXT_ACTION}.)", worth=9))
    return Part(Title.SAID, lines, weight=8, shortest=170, longest=3000)


def refusals(task: Session) -> list[str]:
    """Calls that were refused with no reason. One with a reason is among the user's words."""
    calls = [said.about for said in task.said if said.channel == "refusal" and not said.text]
    return [f"The user refused {code(one_line(call, 160))}" for call in calls[::-1] if call][:5]


def _what_to_do(task: Session) -> str:
    if task.question:
        return "Wait for the user's answer. Their latest request was"
    if task.ending == "finished":
        return "The agent has replied to the latest request, so see what is left before redoing it"
    if task.ending == "stopped":
        return "The user stopped the work on this request, so ask before going on"
    return "Go on with the user's latest request"


def _fits_on_top(latest: list[Said]) -> bool:
    size = sum(len(_said_text(said, context=0).encode()) for said in latest)
    return len(latest) <= 4 and size < _FITS_ON_TOP


def _said_text(said: Said, context: int = 130) -> str:
    """The user's words in quotes, with `context` characters of what they were about."""
    quoted = f"“{said.text}”"
    if said.channel == "refusal":
        return f"Refusing {code(one_line(said.about, 120))}: {quoted}"
    if said.channel == "answer":
        return f"Asked “{one_line(said.about, 160)}”: {quoted}"
    if context and (question := words.question_in(said.about)):
        return f"Asked “{both_ends(' '.join(question.split()), context)}”: {quoted}"
    return _CHANNELS.get(said.channel, "") + quoted


def _worth(said: Said, number: int, total: int, *, is_end: bool) -> float:
    """How much the words count. `is_end` marks the first request, and the latest words."""
    worth = number / total  # later words override earlier ones
    if is_end:
        worth += 3
    if _stays_in_force(said):
        worth += 1
    elif words.is_short(said.text) and not is_end:
        worth -= 1
    if number >= total - 3:
        worth += 1
    return worth


def _size(said: Said, *, is_end: bool) -> float:
    """How long the words may be, beside the others."""
    if is_end:
        return 4
    return 1.5 if _stays_in_force(said) else 1


def _stays_in_force(said: Said) -> bool:
    """Whether the words are a rule, an answer or a correction, which outlast their turn."""
    return said.channel != "prompt" or words.sounds_like_a_rule(said.text)
