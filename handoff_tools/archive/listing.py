"""A long list of names, kept so that a run need not ask git or the disk for thousands of them."""

import os
from contextlib import suppress
from zlib import crc32

from handoff_tools.system import files

_WORTH_KEEPING = 500  # entries


class Listing:
    """It is in a folder of the clone's memory, where no checkout can put one, and has a checksum.

    A `version` is one word that changes whenever the entries do.
    """

    def __init__(self, memory_folder: str, name: str) -> None:
        self._path = f"{memory_folder}/{name}.listing"

    def load(self, version: str) -> list[str]:
        """The entries; none unless they were stored for this version."""
        with suppress(OSError), open(self._path, "rb") as file:
            heading, content = file.readline(), file.read()
            if heading == _heading(version, content):
                return os.fsdecode(content).split("\0")
        return []

    def lacks(self, version: str, length: int) -> bool:
        """Whether so many entries are worth storing, and are not stored yet."""
        with suppress(OSError), open(self._path, "rb") as file:
            if file.readline().split()[:1] == [version.encode()]:
                return False
        return length >= _WORTH_KEEPING

    def store(self, version: str, entries: list[str]) -> None:
        """Keep these in the place of the last, if that can be done. Hold the archive's lock."""
        content = os.fsencode("\0".join(entries))
        with suppress(OSError):
            data = _heading(version, content) + content
            files.write(self._path, data, draft=f"{self._path}.tmp", durable=False)


def _heading(version: str, content: bytes) -> bytes:
    return f"{version} {crc32(content):08x}\n".encode()
