"""What was read from the latest few texts, so that a briefing need not read them again."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

from handoff_tools.project.cache import CacheFile
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.typed_json import T, from_json, to_json

LONGEST_TEXT = 2**15  # characters
_ROOM = 2**18  # for all results


class _Results(Record):
    fingerprint: int = 0
    by_digest: dict[str, str] = {}  # as JSON, those of the latest run first
    fleeting: list[str] = []  # of those digests


class Memo:
    """It holds for one `Project.cache_fingerprint`. Nothing is written until `store`.

    Its results go into handoffs, so a stored one counts only in a cache that `is_ours`.
    """

    def __init__(self, root: str, fingerprint: int, is_ours: Callable[[], bool]) -> None:
        self.fingerprint = fingerprint
        self._has_news = False
        self._root = root
        self._is_ours = is_ours
        self._used: dict[str, str] = {}
        self._fleeting: set[str] = set()

    def recall(self, text: str, kind: type[T], read: Callable[[str], T], is_fleeting: bool) -> T:
        """What `read` makes of a text. Each caller gets a value of its own.

        A fleeting text may be in no other file tomorrow, so the next `store` drops it unless used.
        """
        if len(text) > LONGEST_TEXT:
            return read(text)
        digest = sha256(f"{kind.__name__} {text}".encode(errors="surrogatepass")).hexdigest()
        if is_fleeting:
            self._fleeting.add(digest)
        if known := self._used.get(digest) or self._stored.by_digest.get(digest):
            with suppress(ValueError):
                self._used[digest] = known
                return from_json(kind, json.loads(known))
        result = read(text)
        self._used[digest] = json.dumps(to_json(result, omit_defaults=True))
        self._has_news = True
        return result

    @property
    def is_outdated(self) -> bool:
        """Whether the stored one lacks a result, or holds a fleeting one that has gone unused."""
        return self._has_news or not self._used.keys() >= set(self._stored.fleeting)

    def store(self) -> None:
        """Keep what this run has used, and as much of the rest as there is room for."""
        passed_over = {*self._used, *self._stored.fleeting}
        older = {k: each for k, each in self._stored.by_digest.items() if k not in passed_over}
        kept = _Results(fingerprint=self.fingerprint, fleeting=sorted(self._fleeting))
        room = _ROOM
        for digest, result in (self._used | older).items():
            if len(digest) + len(result) <= room:
                room -= len(digest) + len(result)
                kept.by_digest[digest] = result
        with suppress(OSError, ContinuityError):
            self._file().store(kept)
        self._stored = kept
        self._has_news = False

    @cached_property
    def _stored(self) -> _Results:
        with suppress(ContinuityError):
            results = self._file().load()
            if results.fingerprint == self.fingerprint and self._is_ours():
                return results
        return _Results()

    def _file(self) -> CacheFile[_Results]:
        return CacheFile(self._root, "memo", _Results)
