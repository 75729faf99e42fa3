"""The one rule by which `forget` finds a text, and by which that text is kept out afterwards.

Its words count as they are spelled. What stands between them does not, since a text gets wrapped,
indented, quoted and put into tables.
"""

import re
from typing import NamedTuple

_GAP = r"(?:\s|<br>)(?:\s|<br>|>)*"
_GAP_BUT_A_SPACE = re.compile(r"(?:[^\S ]|<br>| (?=[\s>]|<br>))(?:\s|<br>|>)*")


class Phrase(NamedTuple):
    """A text in its plain form."""

    words: str

    @classmethod
    def of(cls, text: str) -> "Phrase":
        """That of a text as the user gives it."""
        return cls(plain_form(f" {text}").strip())

    def is_in(self, data: bytes) -> bool:
        """Whether a file holds it."""
        return self.words in plain_form(data.decode(errors="replace"))

    @property
    def pattern(self) -> str:
        """A regular expression for each way to write it."""
        words = (re.escape(word).replace(r"\|", r"\\?\|") for word in self.words.split(" "))
        return _GAP.join(words)


def plain_form(text: str) -> str:
    """`text` with one space for each gap, and without a table's escapes."""
    return _GAP_BUT_A_SPACE.sub(" ", text).replace("\\|", "|")
