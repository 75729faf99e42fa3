"""Takes secrets out of text. Hashes, UUIDs, paths, names, commands and prose stay.

Every command imports this, so a pattern is compiled only when the text has a word that calls for
it. Each scan is bounded or consumes what it reads, which keeps the time linear. None uses a
possessive quantifier or an atomic group, because Python 3.11.2 matches those wrongly.
"""

from collections.abc import Iterable

from handoff_tools.privacy.secrets import labels, shapes
from handoff_tools.privacy.secrets.values import REDACTED, Span

__all__ = ["REDACTED", "redact"]

_RULES = (shapes.private_keys, shapes.tokens, shapes.placed, labels.columns, labels.labelled)
_LONGEST = 2**20  # characters
_MOST_PASSES = 4


def redact(text: str, *, conversation: bool = False) -> str:
    """`text` with each secret replaced.

    In `conversation`, where people paste keys with no comment, a long random word is a secret too.
    """
    if len(text) > _LONGEST and (cut := _seam(text)):  # in halves, which bounds the memory
        return "".join(redact(part, conversation=conversation) for part in (text[:cut], text[cut:]))
    rules = (*_RULES, shapes.unlabelled) if conversation else _RULES
    # Taking out one secret can change how the text beside it reads.
    for _ in range(_MOST_PASSES):
        before = text
        for rule in rules:
            text = _without(text, rule(text))
        if text == before:
            break
    return text


def _seam(text: str) -> int:
    """A place near the middle that no secret spans; 0 if there is none."""
    places = (text.find(seam, len(text) // 2) for seam in ("\n#", "\n- ", "\n\n", "\n|"))
    return next((place + 1 for place in places if 0 < place < 0.9 * len(text)), 0)


def _without(text: str, spans: Iterable[Span]) -> str:
    kept = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return REDACTED.join([*kept, text[position:]])
