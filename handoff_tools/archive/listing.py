"""A long list of names, kept so that a run need not ask git or the disk for thousands of them."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import chain
from zlib import crc32

from handoff_tools.system import files

AT_HAND = 2_000  # the latest names, which are all that most briefings ask about
_WORTH_KEEPING = 500  # names

Entries = dict[str, str]  # a word about each name


class Names:
    """The `latest` entries stand in for all of them, until an older one is asked for."""

    def __init__(self, latest: Entries, load_all: Callable[[], Entries]) -> None:
        self._latest = latest
        self._oldest_at_hand = min(latest, default="")
        self._load_all = load_all

    @cached_property
    def all(self) -> Entries:
        """Every entry. Whoever changes what they describe changes this too."""
        self._latest = {}  # from now on these answer, since they may be changed
        return self._load_all()

    def get(self, name: str) -> str | None:
        """The word about a name; None if there is no such name."""
        is_at_hand = self._latest and name >= self._oldest_at_hand
        return (self._latest if is_at_hand else self.all).get(name)

    def at_least_latest(self, most: int) -> Iterable[str]:
        """So many of the latest names, and maybe others, in no order."""
        return self._latest if self._latest and most <= len(self._latest) else self.all


class Listing:
    """It is in a folder of the clone's memory, where no checkout can put one, and has a checksum.

    A `version` is one word that changes whenever the entries do.
    """

    def __init__(self, memory_folder: str, name: str) -> None:
        self._all = f"{memory_folder}/{name}.all"
        self._latest = f"{memory_folder}/{name}.latest"

    def load(self, version: str, work_out: Callable[[], Entries]) -> Names:
        """The entries. They are worked out unless they were stored for this version."""
        return Names(_read(self._latest, version), lambda: _read(self._all, version) or work_out())

    def lacks(self, version: str, length: int) -> bool:
        """Whether so many entries are worth storing, and are not stored yet."""
        with suppress(OSError), open(self._all, "rb") as file:
            if file.readline().split()[:1] == [version.encode()]:
                return False
        return length >= _WORTH_KEEPING

    def store(self, version: str, entries: Entries) -> None:
        """Keep these in the place of the last, if that can be done. Hold the archive's lock."""
        with suppress(OSError):
            if len(entries) > AT_HAND:
                latest = {name: entries[name] for name in sorted(entries)[-AT_HAND:]}
                _write(self._latest, version, latest)
            _write(self._all, version, entries)


def _read(path: str, version: str) -> Entries:
    with suppress(OSError), open(path, "rb") as file:
        heading, content = file.readline(), file.read()
        if heading == _heading(version, content):
            cells = os.fsdecode(content).split("\0")
            return dict(zip(cells[::2], cells[1::2], strict=False))
    return {}


def _write(path: str, version: str, entries: Entries) -> None:
    content = os.fsencode("\0".join(chain.from_iterable(entries.items())))
    files.write(path, _heading(version, content) + content, draft=f"{path}.tmp", durable=False)


def _heading(version: str, content: bytes) -> bytes:
    return f"{version} {crc32(content):08x}\n".encode()
