"""The texts that `forget` keeps out. We can know them again, but not read them."""

import hashlib
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from handoff_tools.privacy.phrase import Phrase, plain_form
from handoff_tools.privacy.private_tags import replaced_around_tags
from handoff_tools.privacy.secrets import REDACTED

_LOW_BITS = bytes(byte & 3 for byte in range(256))
_SHAPE = 4  # bytes


class Trace(NamedTuple):
    """A salted hash of a text. `shape` is 8 bits of its start."""

    size: int
    shape: str
    salt: str
    digest: str

    @classmethod
    def of(cls, phrase: Phrase) -> "Trace":
        """A new one."""
        data = phrase.words.encode(errors="replace")
        salt = os.urandom(16).hex()
        return cls(len(data), data[:_SHAPE].translate(_LOW_BITS).hex(), salt, _digest(salt, data))

    def found_in(self, data: bytes) -> str:
        """The text, if `data` holds it. Only what begins in its shape has to be hashed."""
        shapes = data.translate(_LOW_BITS)
        shape = bytes.fromhex(self.shape)
        start = -1
        while (start := shapes.find(shape, start + 1)) >= 0:
            candidate = data[start : start + self.size]
            if _digest(self.salt, candidate) == self.digest:
                return candidate.decode()
        return ""


class Forgotten:
    """Those of which `load` gives the traces. It is false while there are none."""

    def __init__(self, load: Callable[[], set[Trace]]) -> None:
        self._load = load
        self.traces = load()

    def __bool__(self) -> bool:
        return bool(self.traces)

    @property
    def version(self) -> str:
        """A text that changes whenever one is added."""
        return " ".join(sorted(trace.salt for trace in self.traces))

    @property
    def is_outdated(self) -> bool:
        """Whether another run has added one since they were loaded."""
        return self._load() != self.traces

    def reload(self) -> None:
        """Take in what has been added."""
        self.traces = self._load()

    def are_in(self, data: bytes) -> bool:
        """Whether `data` holds any of them."""
        return bool(self.traces and self._patterns_for(data.decode(errors="replace")))

    def redact(self, text: str) -> str:
        """`text` with each of them replaced."""
        for pattern in self._patterns_for(text):
            text = replaced_around_tags(pattern, REDACTED, text)
        return text

    def _patterns_for(self, text: str) -> list[str]:
        """A regular expression for each of them that a text holds, the longest first."""
        if not self.traces:
            return []
        exact = text.encode(errors="replace")
        plain = plain_form(text).encode(errors="replace")
        patterns = []
        for trace in sorted(self.traces, reverse=True):
            if words := trace.found_in(plain):
                patterns.append(Phrase(words).pattern)
            # Format 2 hashed a text as it was typed, which need not be its plain form.
            elif exact != plain and (typed := trace.found_in(exact)):
                patterns.append(re.escape(typed))
        return patterns


def _digest(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()
