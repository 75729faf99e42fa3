"""What was read from the latest few texts, so that a briefing need not read them again."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from handoff_tools.project.cache import CacheFile
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.typed_json import Record, T, from_json, to_json

LONGEST_TEXT = 2**15  # characters
_ROOM = 2**18  # for all results


class _Results(Record):
    fingerprint: int = 0
    by_digest: dict[str, str] = {}  # as JSON, the last used first


class Memo:
    """It holds for one `Project.cache_fingerprint`. Nothing is written until `store`."""

    def __init__(self, root: str, fingerprint: int) -> None:
        self.fingerprint = fingerprint
        self.has_news = False
        self._root = root
        self._used: dict[str, str] = {}

    def recall(self, text: str, kind: type[T], read: Callable[[str], T]) -> T:
        """What `read` makes of a text. Each caller gets a value of its own."""
        if len(text) > LONGEST_TEXT:
            return read(text)
        digest = sha256(text.encode(errors="surrogatepass")).hexdigest()
        if known := self._used.get(digest) or self._stored.get(digest):
            with suppress(ValueError):
                self._used[digest] = known
                return from_json(kind, json.loads(known))
        result = read(text)
        self._used[digest] = json.dumps(to_json(result, omit_defaults=True))
        self.has_news = True
        return result

    def store(self) -> None:
        """Keep what this run has used, and as much of the rest as there is room for."""
        older = {digest: each for digest, each in self._stored.items() if digest not in self._used}
        kept = {}
        room = _ROOM
        for digest, result in (self._used | older).items():
            if len(digest) + len(result) <= room:
                room -= len(digest) + len(result)
                kept[digest] = result
        with suppress(OSError, ContinuityError):
            self._file().store(_Results(fingerprint=self.fingerprint, by_digest=kept))
        self.has_news = False

    @cached_property
    def _stored(self) -> dict[str, str]:
        with suppress(ContinuityError):
            if (results := self._file().load()).fingerprint == self.fingerprint:
                return results.by_digest
        return {}

    def _file(self) -> CacheFile[_Results]:
        return CacheFile(self._root, "memo", _Results)
