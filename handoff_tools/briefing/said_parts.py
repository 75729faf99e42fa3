"""The parts of a briefing that give the user's own words."""

from handoff_tools.briefing.layout import Line, Part, size_of
from handoff_tools.briefing.model import Briefing
from handoff_tools.sessions.our_words import Title
from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.standing_rules import Force, force_of, standing_rules
from handoff_tools.sessions.words import says_nothing_new
from handoff_tools.system.text import both_ends, code, one_line

_FITS_ON_TOP = 700  # bytes of words that need no part of their own
_SAID_AGAIN = 200  # characters of the latest words that the next action repeats
_AS_SHORT_AS_A_MARK = 15  # characters
_MOST_OF_RULES = 700  # bytes that one message's rules can claim
_CHANNELS = {"mid-turn": "(in mid-turn) ", "goal": "Set as the goal: "}


def latest_request(briefing: Briefing) -> list[str]:
    """The next action where no ledger gives one: the latest request, and what came after it."""
    task = briefing.task
    if briefing.is_in_short or not task.request:
        return []
    if not briefing.latest_words:
        return [_without_a_request(task)]
    request, *later = briefing.latest_words
    if _all_stand_on_top(briefing):
        lines = [f"{_what_to_do(task)}: {said_text(request)}"]
        for said in later:
            lines.append(f"Then, which overrides it where they differ: {_numbered(said)}")
        return ["\n".join(lines)]
    lines = [f"{_what_to_do(task)} (#{request.number} below): {_in_brief(request)}"]
    if later:
        lines.append(f"Their words from #{later[0].number} on override it where they differ.")
        if later[-1].channel != "answer":
            lines.append(f"Last (#{later[-1].number}): {_in_brief(later[-1])}")
    return [" ".join(lines)]


def what_was_said(briefing: Briefing) -> Part:
    """All of it in one order. Where room is short, the oldest that sets no rule goes first."""
    spoken = _spoken(briefing.task)
    if briefing.is_in_short:
        ends = dict.fromkeys([*spoken[:1], *spoken[-1:]])
        return Part(Title.SAID_AND_SETTLED, list(map(said_text, ends)), longest=300, is_quoted=True)
    if _all_stand_on_top(briefing):
        spoken = []
    request = briefing.latest_words[:1]
    lines = []
    for number, said in enumerate(spoken):
        is_end = number == 0 or said in request
        rules = sum(size_of(rule) + 8 for rule in standing_rules(said.text))
        lines.append(
            Line(
                _numbered(said),
                worth=_worth(said, number, len(spoken), is_end=is_end),
                size=4 if is_end else 1,
                least=min(rules + 40, _MOST_OF_RULES),
            )
        )
    return _words_part(Title.SAID, lines)


def assignment(briefing: Briefing) -> Part:
    """What another agent or a timer has asked for, unless that stands on top."""
    text = "" if briefing.is_in_short else briefing.task.assignment
    is_on_top = not (briefing.latest_words or briefing.ledger_action) and _fits_on_top([text])
    title = Title.SCHEDULED if briefing.task.is_scheduled else Title.ASSIGNMENT
    return _words_part(title, [Line(f"“{text}”")] if text and not is_on_top else [])


def marks(briefing: Briefing) -> dict[int, str]:
    """What stands in the trail where the user has spoken, by the number of their words."""
    request = briefing.latest_words[:1]
    found = {}
    for said in briefing.task.said:
        if len(said.text) <= _AS_SHORT_AS_A_MARK or says_nothing_new(said.text):
            found[said.number] = f"“{said.text}”"
        elif said in request:
            found[said.number] = "the latest request, above"
        else:
            found[said.number] = f"#{said.number} above"
    return found


def refusals(task: Session) -> list[str]:
    """Calls that were refused with no reason. One with a reason is among the user's words."""
    calls = [said.about for said in task.said if said.channel == "refusal" and not said.text]
    return [f"The user refused {code(one_line(call, 160))}" for call in calls[::-1] if call][:5]


def said_text(said: Said) -> str:
    """The user's words in quotes, with how they came."""
    quoted = f"“{said.text}”"
    if said.channel == "refusal":
        return f"Refusing {code(one_line(said.about, 120))}: {quoted}"
    if said.channel == "answer" and said.about:
        return f"Asked “{one_line(said.about, 160)}”: {quoted}"
    return _CHANNELS.get(said.channel, "") + quoted


def _numbered(said: Said) -> str:
    return f"#{said.number} {said_text(said)}"


def _in_brief(said: Said) -> str:
    return f"“{both_ends(' '.join(said.text.split()), _SAID_AGAIN)}”"


def _words_part(title: Title, lines: list[Line]) -> Part:
    return Part(title, lines, weight=8, shortest=170, longest=3000, is_quoted=True, has_rules=True)


def _spoken(task: Session) -> list[Said]:
    """All but each bare "continue", which the trail shows."""
    return [said for said in task.said if said.text and not says_nothing_new(said.text)]


def _all_stand_on_top(briefing: Briefing) -> bool:
    """Whether the next action gives all the words. It never gives some, and this part the rest."""
    latest = briefing.latest_words
    if briefing.ledger_action or latest != _spoken(briefing.task):
        return False
    return len(latest) <= 4 and _fits_on_top(list(map(said_text, latest)))


def _fits_on_top(texts: list[str]) -> bool:
    return sum(map(size_of, texts)) < _FITS_ON_TOP


def _without_a_request(task: Session) -> str:
    if not task.assignment:
        return f"The user said only “{task.request}”, so take the task from {Title.TRAIL}."
    sender = "a schedule" if task.is_scheduled else "another agent"
    source = f"The request came from {sender}, not from the user"
    if _fits_on_top([task.assignment]):
        return f"{source}: “{task.assignment}”"
    return f"{source}. It is below: “{one_line(task.assignment, _SAID_AGAIN)}”"


def _what_to_do(task: Session) -> str:
    if task.question:
        return "Wait for the user's answer. Their latest request was"
    if task.ending == "stopped":
        return "The user stopped the work on this request, so ask before going on"
    if task.ending == "finished" or (task.ending == "unfinished" and _is_in_scheduled_turn(task)):
        return "The agent has replied to the latest request, so see what is left before redoing it"
    return "Go on with the user's latest request"


def _is_in_scheduled_turn(task: Session) -> bool:
    prompts = (entry.kind for entry in reversed(task.trail) if entry.kind in ("user", "scheduled"))
    return next(prompts, "") == "scheduled"


def _worth(said: Said, number: int, total: int, *, is_end: bool) -> float:
    """How much the words count. `is_end` marks the first request and the latest."""
    worth = number / total  # later words override earlier ones
    force = force_of(said.text)
    if is_end or number >= total - 3:
        worth += 4
    if force is Force.STANDS:
        worth += 2
    elif force is Force.RESTRICTS or said.channel != "prompt":
        worth += 1
    return worth
