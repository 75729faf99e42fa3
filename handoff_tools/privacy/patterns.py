"""The user's own `redact` patterns. A clone can bring one that would run for years.

They are written in the syntax of `re`, and run by `regex`, which has a timeout.
"""

import re
import time
from functools import cached_property
from importlib import import_module
from typing import Any

from handoff_tools.privacy.secrets import REDACTED
from handoff_tools.system.errors import ContinuityError

_TIMEOUT = 2  # seconds, for all of one run's patterns
_EXTRA_TIME = 1e-6  # for each character and pattern
_LARGEST = 100_000  # parts in all patterns, once their repeats are written out
_ESCAPE_OR_PLAIN_BRACE = r"(?s)(\\N\{|\\.)|\{(?!\d*,?\d*\})"


class Patterns:
    """Patterns that are known to compile."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = patterns
        self._seconds_left = float(_TIMEOUT)

    def redact(self, text: str) -> str:
        """`text` with each match replaced. Raises ContinuityError once time has run out.

        All patterns see the same text, so that none can multiply what another has put in.
        """
        if not self._patterns or not text:
            return text
        self._seconds_left += _EXTRA_TIME * len(text) * min(len(self._patterns), 5)
        matched = bytearray(len(text))
        for pattern, compiled in self._compiled.items():
            began = time.thread_time()
            try:
                for match in compiled.finditer(text, timeout=max(self._seconds_left, 0.001)):
                    start, end = match.span()
                    matched[start:end] = b"x" * (end - start)
            except (TimeoutError, MemoryError) as error:
                raise _runs_away(pattern) from error
            finally:
                self._seconds_left -= time.thread_time() - began
        runs = re.finditer(rb"(x+)|\0+", matched)
        return "".join(REDACTED if run[1] else text[run.start() : run.end()] for run in runs)

    @cached_property
    def _compiled(self) -> dict[str, Any]:
        import regex  # slow to import, and most projects have no pattern

        compiled = {}
        size = 0
        for pattern in self._patterns:
            size += _written_out_size(import_module("re._parser").parse(pattern))
            if size > _LARGEST:
                raise _runs_away(pattern)
            compiled[pattern] = regex.compile(_with_braces_escaped(pattern))
        return compiled


def _with_braces_escaped(pattern: str) -> str:
    """A pattern in which `${id}` stays plain text. To `regex` it would ask for a fuzzy match."""
    return re.sub(_ESCAPE_OR_PLAIN_BRACE, lambda found: found[1] or r"\{", pattern)


def _written_out_size(node: Any) -> int:
    """The size of a parsed pattern once `regex` has copied each part as often as it must repeat.

    Compiling has no timeout, and `((a{999}){999}){999}` would fill the memory.
    """
    node = getattr(node, "data", node)
    if not isinstance(node, list | tuple):
        return 1
    if node and getattr(node[0], "name", "").endswith("_REPEAT"):
        least, _, part = node[1]
        return int(least + 1) * _written_out_size(part)
    return sum(map(_written_out_size, node))


def _runs_away(pattern: str) -> ContinuityError:
    return ContinuityError(
        f"The `redact` pattern {pattern!r} runs away, so nothing that it should cover was "
        "written or shown. Simplify it; a repeat inside a repeat is the usual cause."
    )
