"""Bounds a text that has not yet been redacted, without hiding anything from the redactor."""

from handoff_tools.privacy.private_tags import without_private
from handoff_tools.system.text import CUT_MARK

_LONGEST = 60_000  # characters
_IN_A_WORD = "".join(map(chr, range(ord("!"), ord("~") + 1)))


def bounded(text: str) -> str:
    """Both ends of a text. No cut leaves half a secret, or private words without their tag."""
    text = without_private(text)
    if len(text) <= _LONGEST:
        return text
    half = _LONGEST // 2
    return text[:half].rstrip(_IN_A_WORD) + CUT_MARK + text[-half:].lstrip(_IN_A_WORD)
