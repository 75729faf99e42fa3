"""The steps that a ledger names for certain, which depends on whose format it is in."""

from handoff_tools.ledger.state import Rank, Shape, State
from handoff_tools.ledger.status import asks_for_action, may_be_closed
from handoff_tools.ledger.vocabulary import STEPS, Field, plain

_OUR_FORMATS = [
    {"goal", "done", "now", "next", "blocked"},
    {"blocked on", "already did", "next action", "time sensitive"},
]
_OUR_OTHER_HEADINGS = {
    *("state", "time sensitive", "key decisions", "working set", "open questions"),
    *("rules", "tried", "dropped", "resolved"),
}


def steps_in(state: State) -> list[str]:
    """The open steps, the one to take first at the front. Empty where that is unclear."""
    steps = sorted(state.of(*STEPS), key=lambda item: (item.rank, item.field is Field.NEXT))
    if has_all_our_headings(state):
        return [item.text for item in steps]
    names = [s.name for s in state.sections if s.field is Field.NEXT and not s.rank]
    is_under_way = bool(steps) and steps[0].field is Field.NOW
    is_emptied = any(item.field is Field.NEXT for item in state.placeholders)
    surest = Rank.LISTED if is_emptied else Rank.TRACKED
    sure = [
        item
        for item in steps
        if item.rank <= surest and (item.field is Field.NEXT or asks_for_action(item.text))
    ]
    if len(set(names)) < len(names):  # of two lists with one name, either may be the old one
        sure = [item for item in sure if is_under_way and item.field is Field.NOW]
    if sure and not asks_for_action(sure[0].text) and sure[0].shape is not Shape.BULLET:
        return []
    return [] if sure and may_be_closed(sure[0].text) else [item.text for item in sure]


def has_all_our_headings(state: State) -> bool:
    """Whether a ledger is in one of the two formats that we write, with all of its headings."""
    names = {section.name for section in state.sections if section.frame[0].startswith("#")}
    return any(names >= form for form in _OUR_FORMATS) and not state.entries


def has_our_headings(state: State) -> bool:
    """Whether a ledger uses the headings of one of those formats, though it may lack some."""
    if has_all_our_headings(state):
        return True
    if state.entries:
        return False
    titles = [plain(heading.title[:200]) for heading in state.headings]
    if titles and state.headings[0].level == 1 and not any(titles[0] in f for f in _OUR_FORMATS):
        del titles[0]  # the title on top
    steps = [section for section in state.sections if section.field in STEPS]
    for form in _OUR_FORMATS:
        ours = [title for title in titles if title in form or title in _OUR_OTHER_HEADINGS]
        are_steps_ours = all(s.name in form and s.frame[0].startswith("#") for s in steps)
        if are_steps_ours and not form.isdisjoint(titles) and 2 * len(ours) > len(titles):
            return True
    return False
