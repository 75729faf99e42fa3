"""The sentences in which a user sets a rule. Where words must be cut, those are kept whole."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache

from handoff_tools.system.text import CUT_MARK

_SENTENCE = r"[^\n]*?(?:[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!\d\.) +|[。！？]|\n\s*|\Z)"
_STANDING = (
    r"\b(?:never|always|from (?:now|here) on|going forward|in (?:the )?future|under no|at all times"
    r"|(?:must|may|should) ?n[o'’]t|ask(?: me)? (?:before|first)|check with me|whenever|every time"
    r"|without (?:asking|my)|off.limits|forbidden|not allowed|as a rule|no matter what"
    r"|nunca|jam[aá]i?s|siempre|sempre|toujours|niemals|nie|immer|ab jetzt|никогда|всегда)\b"
    r"|(?:^|[,;:—] ?|\b(?:please|and|but|also|just) )\W*(?:do not|don['’]?t|avoid|only|no new)\b"
    r"|(?:^|[,;:] )\W*(?:leave \S.* alone|keep your hands|remember|rule|important)\b"
    r"|不要|禁止|永远|必须|务必|今後|絶対|必ず|ないで|절대|항상"
)
_RESTRICTING = (
    r"\b(?:don['’]?t|must|only|not?|stop|instead|avoid|without|leave|keep|wait|ignore"
    r"|actually|rather|should|make sure|prefer|remember|revert|undo|wrong)\b"
)
_LONGEST_RULE = 500  # characters; anything longer is no single sentence of a person's


class Force(IntEnum):
    """How likely words are to outlast their turn."""

    NONE = 0
    RESTRICTS = 1  # or corrects, perhaps only for now
    STANDS = 2


@lru_cache(512)
def force_of(text: str) -> Force:
    """That of the strongest sentence in a text."""
    return max(map(_force, _sentences(text)), default=Force.NONE)


def standing_rules(text: str) -> list[str]:
    """The sentences of a text that set one."""
    return [sentence for sentence in _sentences(text) if _force(sentence) is Force.STANDS]


def condensed(text: str, limit: int, size: Callable[[str], int] = len) -> str:
    """`text` within `limit`: its rules whole, and then as much of its two ends as fits."""
    if size(text) <= limit:
        return text
    pieces = _pieces(text, longest=max(20, limit // 12))
    rules = set(standing_rules(text))
    kept: set[int] = set()
    room = limit - size(CUT_MARK)

    def keep(number: int, spare: int = 0) -> bool:
        """Keep a piece, if that leaves so much room. Returns whether it is kept."""
        nonlocal room
        neighbours = sum(n in kept or not 0 <= n < len(pieces) for n in (number - 1, number + 1))
        cost = size(pieces[number]) + (1 - neighbours) * size(CUT_MARK)
        if number not in kept and cost <= room - spare:
            kept.add(number)
            room -= cost
        return number in kept

    # A long list of rules must not crowd out the request itself.
    for number, piece in enumerate(pieces):
        if piece in rules:
            keep(number, spare=max(0, limit - 600) // 2)
    for_the_end = room * 9 // 20
    for number in range(len(pieces)):
        if not keep(number, spare=for_the_end):
            break
    for number in reversed(range(len(pieces))):
        if not keep(number):
            break
    return _joined(pieces, kept)


def _joined(pieces: list[str], kept: set[int]) -> str:
    text = ""
    for number, piece in enumerate(pieces):
        if number in kept:
            text += piece
        elif number == 0 or number - 1 in kept:
            text = text.rstrip() + CUT_MARK
    return text.strip()


def _pieces(text: str, longest: int) -> list[str]:
    """A text in order: each rule as one piece, and all else in short runs of words."""
    pieces = []
    for sentence in _sentences(text):
        if _force(sentence) is Force.STANDS:
            pieces.append(sentence)
        else:
            pieces += re.findall(rf"(?s).{{1,{longest}}}(?:\s+|\Z)|.{{1,{longest}}}", sentence)
    return pieces


@lru_cache(512)
def _sentences(text: str) -> list[str]:
    return list(filter(None, re.findall(_SENTENCE, text)))


@lru_cache(4096)
def _force(sentence: str) -> Force:
    lower = sentence.lower()
    if len(sentence) <= _LONGEST_RULE and re.search(_STANDING, lower):
        return Force.STANDS
    return Force.RESTRICTS if re.search(_RESTRICTING, lower) else Force.NONE
