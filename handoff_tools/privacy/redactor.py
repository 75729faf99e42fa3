"""Everything that is taken out of a text before we store or show it, in one place."""

import re
from collections.abc import Callable
from functools import cache

from handoff_tools.privacy.forgotten import Forgotten
from handoff_tools.privacy.patterns import Patterns
from handoff_tools.privacy.private_tags import without_private
from handoff_tools.privacy.secrets import redact
from handoff_tools.system.text import printable, unix_lines


class Redactor:
    """`short_paths` gives the paths of this machine, each with what to write in its place."""

    def __init__(
        self,
        patterns: tuple[str, ...],
        forgotten: Forgotten,
        short_paths: Callable[[], dict[str, str]],
    ) -> None:
        self._patterns = Patterns(patterns)
        self._forgotten = forgotten
        self._short_paths = cache(short_paths)

    def redact(self, text: str, conversation: bool = False) -> str:
        """`text` without control codes, secrets, or what the user keeps out."""
        text = without_private(printable(unix_lines(text)))
        text = redact(self._forgotten.redact(text), conversation=conversation)
        return self._patterns.redact(text)

    def names_project(self, text: str) -> bool:
        """Whether `scrub` would turn a path in the text into one from the project's root."""
        return any(path in text for path, short in self._short_paths().items() if short == ".")

    def scrub(self, text: str) -> str:
        """Words from a session, fit to be stored: no secret, and no path of this machine."""
        text = self.redact(text, conversation=True)
        for path, short in self._short_paths().items():
            if len(path) > 2 and path in text:
                text = re.sub(rf"(?<![\w/]){re.escape(path)}(?:(?<=/)|(?![\w-]|\.\w))", short, text)
                text = self._forgotten.redact(text)  # the user may have named it by its short path
        return text.strip()
