"""What the user keeps out: `<private>` text, forgotten text, and matches of their own patterns."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from handoff_tools.privacy.redaction import REDACTED
from handoff_tools.system.errors import ContinuityError

_TAG = r"(?i)(?<!`)<(/?)private>|<(/?)private>(?!`)"
_LOW_BITS = bytes(byte & 3 for byte in range(256))
_SHAPE = 4  # bytes
_PATIENCE = 2  # seconds, for all of one run's patterns
_MORE_PATIENCE = 1e-6  # for each character and pattern
_IN_A_CHILD = "from handoff_tools.project.privacy import _serve; _serve()"


def without_private(text: str) -> str:
    """`text` without what stands in `<private>` tags. One that is not closed runs to the end."""
    if "<" not in text:
        return text
    kept, start, depth = [], 0, 0
    for tag in re.finditer(_TAG, text):
        if not (tag[1] or tag[2]):
            kept += [] if depth else [text[start : tag.start()], "[private]"]
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(kept) + ("" if depth else text[start:])


class Forgotten(NamedTuple):
    """Enough to know a text again, and not enough to read it. `shape` is 8 bits of it."""

    size: int
    shape: str
    salt: str
    digest: str

    @classmethod
    def of(cls, text: str) -> "Forgotten":
        """The mark of `text`."""
        data, salt = text.encode(errors="replace"), os.urandom(16).hex()
        return cls(len(data), data[:_SHAPE].translate(_LOW_BITS).hex(), salt, _digest(salt, data))

    def places_in(self, data: bytes) -> Iterator[int]:
        """Where the text starts. Only what begins in its shape has to be hashed."""
        shapes, shape, start = data.translate(_LOW_BITS), bytes.fromhex(self.shape), -1
        while (start := shapes.find(shape, start + 1)) >= 0:
            if _digest(self.salt, data[start : start + self.size]) == self.digest:
                yield start


def without_forgotten(text: str, forgotten: list[Forgotten]) -> str:
    """`text` with each forgotten text replaced."""
    for each in forgotten:
        data = text.encode(errors="replace")
        if (start := next(each.places_in(data), None)) is not None:
            text = data.replace(data[start : start + each.size], REDACTED.encode()).decode()
    return text


class Patterns:
    """The user's regular expressions. A clone can bring one that would run for years."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns, self._seconds_left = patterns, float(_PATIENCE)

    def redact(self, text: str) -> str:
        """`text` with each match replaced. Raises ContinuityError once time has run out."""
        if not self._patterns or not text:
            return text
        self._seconds_left += _MORE_PATIENCE * len(text) * min(len(self._patterns), 5)
        # Only a signal can stop a match, and only the main thread gets signals.
        is_main = threading.current_thread() is threading.main_thread()
        start = time.thread_time()
        try:
            return (_replace if is_main else _in_a_child)(text, self._patterns, self._seconds_left)
        except TimeoutError as error:
            raise ContinuityError(
                f"The `redact` pattern {error} runs away, so nothing that it should cover was "
                "written or shown. Simplify it; a repeat inside a repeat is the usual cause."
            ) from error
        finally:
            self._seconds_left -= time.thread_time() - start


def _replace(text: str, patterns: tuple[str, ...], seconds: float) -> str:
    """All patterns see the same text, so that none can multiply what another has put in."""

    def stop(*_: object) -> None:
        raise TimeoutError(repr(pattern))

    pattern, marks = patterns[0], bytearray(len(text))
    previous = signal.signal(signal.SIGVTALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, max(seconds, 0.001))
        for pattern in patterns:
            for start, end in (match.span() for match in re.finditer(pattern, text)):
                marks[start:end] = b"x" * (end - start)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    runs = re.finditer(rb"(x+)|\0+", marks)
    return "".join(REDACTED if run[1] else text[run.start() : run.end()] for run in runs)


def _in_a_child(text: str, patterns: tuple[str, ...], seconds: float) -> str:
    command, job = [sys.executable, "-P", "-c", _IN_A_CHILD], json.dumps([text, patterns, seconds])
    child = subprocess.run(command, input=job, capture_output=True, text=True, check=False)
    if child.returncode:
        raise TimeoutError(child.stderr.strip().rpartition("TimeoutError: ")[2])
    return str(json.loads(child.stdout))


def _serve() -> None:
    json.dump(_replace(*json.load(sys.stdin)), sys.stdout)


def _digest(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()
