"""Steps that left a ledger with no trace. A false alarm costs trust, so in doubt it is silent."""

import re
from functools import lru_cache
from itertools import pairwise

from handoff_tools.ledger.state import Rank, Shape, State
from handoff_tools.ledger.status import asks_for_action
from handoff_tools.ledger.vocabulary import Field, plain
from handoff_tools.privacy.private_tags import PRIVATE, in_clear, without_private

_FILLER = frozenset(
    """a an the to of for in on at by with and or is are was were be been it its this that from as
    into up out all our we i still now need needs add added adding write wrote written writing
    fix fixed fixing make made do did done implement implemented update updated finish finished
    waiting wait so then if not new use el la los las de del en y que para le les des du et pour
    der die das und für mit в и на с для по""".split()
)
# Routine, or never firmly promised.
_LOOSE = (
    r"^(?:optional|maybe|consider|possibl|if |when |once |monitor|continue|keep |proceed|note )"
    r"|^wait (?:for|on|until) "
    r"|\b(?:optional(?:ly)?|as needed|if (?:needed|desired|requested))\b"
    r"|^(?:(?:re ?)?run|commit|push|review|verify|test|merge|report|open|create)(?: (?:and|the"
    r"|a|all|full|changes?|tests?|suite|pr|push|commit|results?|to|user|build|lint|it))*$"
)
_ID = r"^\W*((?:[A-Z]{1,8}-?|#|(?i:phase|step|task) )\d[\w.]*)"
_MOST_COMPARED = 300


def dropped_promises(earlier: list[State], current: State) -> list[str]:
    """The promises of `earlier` states, oldest first, of which nothing later says anything."""
    lost: list[str] = []
    for before, after in pairwise([*earlier, current]):
        if _private_parts(after) > _private_parts(before):
            lost = []  # any of them may stand there now, and its words are not to be repeated
            continue
        known = _lines(before)
        present = _lines(after)
        promises = dict.fromkeys(lost + _promises(before, current))
        absent = (text for text in promises if plain(text) not in present)
        lost = list(filter(_is_firm, absent))[:_MOST_COMPARED]
        if not lost:
            continue
        # A line that stood beside a promise is not its new wording, however alike they are.
        arrivals = [line for key, line in present.items() if key not in known][:_MOST_COMPARED]
        traced = {old for text, is_open in arrivals for old in _originals(text, is_open, lost)}
        lost = [text for text in lost if text not in traced]
    return lost


def not_made_private(lost: list[str], ledger: str) -> list[str]:
    """Those that no `<private>` part holds, be it reworded. A part may be older than the loss."""
    if not lost or (public := without_private(ledger)) == ledger:
        return lost
    typed = plain(in_clear(ledger))
    hidden = set(typed.split()) - set(plain(public).split()) - _FILLER
    return [
        text for text in lost if plain(text) not in typed and hidden.isdisjoint(plain(text).split())
    ]


def _private_parts(state: State) -> int:
    return sum(text.count(PRIVATE) for text in [state.rest, *(item.whole for item in state.items)])


def _promises(state: State, current: State) -> list[str]:
    """What `state` promises. Work in progress, a blocker and a lone next action come and go."""
    steps = [item.text for item in state.of(Field.NEXT) if item.rank <= Rank.TRACKED]
    if _has_one_next_action(current):
        steps = steps[1:]
    return steps + state.texts(Field.TIME_SENSITIVE)


def _is_firm(promise: str) -> bool:
    is_loose = re.search(_LOOSE, plain(promise)) or promise.endswith(":")
    return asks_for_action(promise) and not is_loose


def _has_one_next_action(state: State) -> bool:
    """Whether a ledger has a place for a single next action, which each new one overwrites."""
    if any(section.name in ("next action", "next step") for section in state.sections):
        return True
    items = [item for item in (*state.items, *state.placeholders) if item.field is Field.NEXT]
    return bool(items) and items[0].shape in (Shape.PARAGRAPH, Shape.LABELLED, Shape.YAML)


def _lines(state: State) -> dict[str, tuple[str, bool]]:
    """Each item and line of the notes, and whether it is a step still to take."""
    notes = {plain(line): (line, False) for line in state.rest.split("\n", 2000)[:2000]}
    return notes | {
        plain(item.whole): (item.whole, item.field is Field.NEXT) for item in state.items
    }


def _originals(new: str, is_open: bool, promises: list[str]) -> list[str]:
    """The promises that `new` stands for. `Deployed to staging` is not also `to production`."""
    fit = {old: len(_stems(old) & _stems(new)) / max(1, len(_stems(old))) for old in promises}
    exact = [old for old in fit if fit[old] == 1]
    by_id = [
        old
        for old in fit
        if (id := re.match(_ID, old)) and f" {plain(id[1])} " in f" {plain(new)} "
    ]
    # Several promises may be folded into one line, but each needs words of its own there.
    unclaimed = _stems(new).difference(*map(_stems, exact))
    akin = [old for old in fit if _stems(old) & unclaimed and _is_akin(old, new, is_open)]
    return by_id + exact + akin


def _is_akin(old: str, new: str, is_open: bool) -> bool:
    """Whether `new` rewords `old`. A result is told in other words, so there one word will do."""
    shared = _stems(old) & _stems(new)
    if len(_stems(old)) <= 2 and shared:
        return True
    return len(shared) > 1 or (not is_open and any(len(stem) > 4 for stem in shared))


@lru_cache(2000)
def _stems(text: str) -> frozenset[str]:
    """The telling words of an item, cut so that `migrate` meets `migration`."""
    words = re.findall(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+", plain(text[:600]))
    telling = [word for word in words if word not in _FILLER] or words
    return frozenset(
        word if word.isdigit() else re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)[:6]
        for word in telling
    )
