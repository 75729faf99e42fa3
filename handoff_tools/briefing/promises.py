"""Open items that left a ledger without being done or dropped."""

import re
from functools import cache
from itertools import pairwise

from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import PROMISES, Field, plain

_FILLER = frozenset(
    """a an the to of for in on at by with and or is are was were be been it its this that from as
    into up out all our we i still now need needs add added adding write wrote written writing
    fix fixed fixing make made do did done implement implemented update updated finish finished
    waiting wait""".split()
)
_SETTLED = (Field.DONE, Field.DROPPED, Field.DECISIONS)
_MOST_COMPARED = 500


def dropped_promises(earlier: list[State], current: State) -> list[str]:
    """The promises of `earlier` states, oldest first, that `current` neither holds nor settles."""
    states = [*earlier, current]
    lost: dict[str, str] = {}
    for before, after in pairwise(states):
        known = {plain(item.text) for item in before.items}
        present = {plain(item.text) for item in after.items}
        lost |= {plain(text): text for text in before.texts(*PROMISES)}
        # An item that stood beside a promise is not its new wording, however alike they are.
        arrivals = [item.text for item in after.items if plain(item.text) not in known]
        fields = (*PROMISES, *_SETTLED, Field.QUESTIONS, Field.GOAL)
        candidates = set(arrivals[:_MOST_COMPARED]).intersection(after.texts(*fields))
        notes = f" {plain(after.rest)} "
        gone = [(key, text) for key, text in lost.items() if key not in present]
        lost = {key: text for key, text in gone[:_MOST_COMPARED] if f" {key} " not in notes}
        reworded = {old for new in candidates for old in _originals(new, list(lost.values()))}
        lost = {key: text for key, text in lost.items() if text not in reworded}
    return list(lost.values())


def _originals(new: str, promises: list[str]) -> list[str]:
    """The promises that `new` stands for. `Deployed to staging` is not also `to production`."""
    fit = {
        old: len(_stems(old) & _stems(new)) / len(_stems(old))
        for old in promises
        if _rewords(old, new)
    }
    best = max(fit.values(), default=0)
    return [old for old in fit if fit[old] == best]


def _rewords(old: str, new: str) -> bool:
    ours, theirs = _stems(old), _stems(new)
    shared = len(ours & theirs)
    if ours - theirs and theirs - ours and all(stem.isdigit() for stem in ours ^ theirs):
        return False  # `Phase 3` and `Phase 4`
    smaller, larger = sorted([len(ours), len(theirs)])
    return shared >= 0.6 * smaller and (shared > 1 or 0 < larger <= 2 * shared)


@cache
def _stems(text: str) -> frozenset[str]:
    """The telling words of an item, cut so that `migrate` meets `migration`."""
    words = re.findall(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+", plain(text.partition("\n")[0]))
    telling = [word for word in words if word not in _FILLER] or words
    return frozenset(
        word if word.isdigit() else re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)[:6]
        for word in telling
    )
