"""Takes in the user's words: in one order of time, each once, and with their rules kept."""

from collections.abc import Callable
from itertools import pairwise, takewhile

from handoff_tools.privacy.raw_text import bounded
from handoff_tools.sessions.session import Said
from handoff_tools.sessions.standing_rules import condensed, force_of
from handoff_tools.sessions.trail_keeper import TrailKeeper
from handoff_tools.system.text import clip

_MOST = 100
_LONGEST = 8_000  # characters, for the first request and the latest few long ones
_LONGEST_OLDER = 2_000
_LATEST = 3
_LONGEST_QUEUE = 8


class SaidKeeper:
    """Keeps a list of what was `said` up to date, and the marks of it in the trail."""

    def __init__(
        self, said: list[Said], trail: TrailKeeper, clean: Callable[[str], str], *, keeps_all: bool
    ) -> None:
        self._said = said
        self._trail = trail
        self._clean = clean
        self._keeps_all = keeps_all

    def hear(self, raw: Said) -> None:
        """Take in words of the user's."""
        text = self._clean(bounded(raw.text))
        if not self._keeps_all:
            text = condensed(text, _LONGEST)
        said = raw._replace(text=text, about=clip(self._clean(raw.about), 400))
        still_queued = self._unqueue(said) if said.channel in ("prompt", "withdrawn") else []
        if self._is_worth_keeping(said):
            self._add(said)
        for queued in still_queued:
            self._add(queued._replace(line=said.line))
        if not self._keeps_all:
            self._thin()

    def _unqueue(self, said: Said) -> list[Said]:
        """Take out queued words that have now been sent or taken back, alone or joined to others.

        Those typed after them go too, and are returned: they must stay the later ones.
        """
        history = self._said
        lines = f"\n{said.text}\n"
        queued = (old for old in history[-_LONGEST_QUEUE:] if old.channel == "mid-turn")
        sent = [old for old in queued if f"\n{old.text}\n" in lines]
        waiting = list(takewhile(lambda old: old.channel == "mid-turn", reversed(history)))
        # Words that others followed in an earlier turn stay, since those may be about them.
        followed = [old for old, then in pairwise(history) if then.channel == "mid-turn"]
        sent = [old for old in sent if old in waiting or old not in followed]
        if not sent:
            return []
        later = [old for old in waiting if old.number > sent[0].number and old not in sent][::-1]
        numbers = {old.number for old in sent + later}
        history[:] = [old for old in history if old.number not in numbers]
        self._trail.drop(lambda entry: entry.kind == "user" and entry.number in numbers)
        return later

    def _add(self, said: Said) -> None:
        if said.text:
            numbers = (old.number for old in reversed(self._said) if old.number)
            said = said._replace(number=next(numbers, 0) + 1)
            self._trail.add("user", said.line, number=said.number)
        self._said.append(said)

    def _is_worth_keeping(self, said: Said) -> bool:
        if said.channel == "withdrawn" or not (said.text or said.channel == "refusal"):
            return False
        return said.channel == "prompt" or not any(_repeats(said, old) for old in self._said[-5:])

    def _thin(self) -> None:
        history = self._said
        if len(history) > _MOST:
            history.remove(min(history[1:-10], key=lambda old: force_of(old.text)))
        long = [n for n, said in enumerate(history) if n and len(said.text) > _LONGEST_OLDER]
        for number in long[:-_LATEST]:
            said = history[number]
            history[number] = said._replace(text=condensed(said.text, _LONGEST_OLDER))


def _repeats(said: Said, old: Said) -> bool:
    """Whether a client has recorded the same words twice, as it does for each call refused."""
    if said.text != old.text:
        return False
    if said.channel == "mid-turn" and old.channel == "prompt":  # they have said it again
        return False
    return said.about == old.about or (bool(said.text) and old.channel == "refusal")
