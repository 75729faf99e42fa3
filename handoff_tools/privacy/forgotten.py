"""The texts that `forget` keeps out. We can know them again, but not read them."""

import hashlib
import os
from typing import NamedTuple

from handoff_tools.privacy.secrets import REDACTED
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record

_LOW_BITS = bytes(byte & 3 for byte in range(256))
_SHAPE = 4  # bytes


class _Mark(NamedTuple):
    """A salted hash of a text. `shape` is 8 bits of its start."""

    size: int
    shape: str
    salt: str
    digest: str

    def found_in(self, data: bytes) -> bytes:
        """The text, if `data` holds it. Only what begins in its shape has to be hashed."""
        shapes = data.translate(_LOW_BITS)
        shape = bytes.fromhex(self.shape)
        start = -1
        while (start := shapes.find(shape, start + 1)) >= 0:
            candidate = data[start : start + self.size]
            if _digest(self.salt, candidate) == self.digest:
                return candidate
        return b""


class _ForgottenRecord(Record):
    marks: list[tuple[int, str, str, str]] = []  # each `_Mark`, in the shape that format 2 set


class Forgotten:
    """Those of the project that has this memory folder. It is false while there are none."""

    def __init__(self, memory_folder: str) -> None:
        self._file = RecordFile(memory_folder, "forgotten", _ForgottenRecord)
        self._marks = self._load()

    def __bool__(self) -> bool:
        return bool(self._marks)

    @property
    def version(self) -> str:
        """A text that changes whenever one is added."""
        return " ".join(mark.salt for mark in self._marks)

    def add(self, text: str) -> None:
        """Keep a text out from now on."""
        data = text.encode(errors="replace")
        self._marks = self._load()
        if not self.are_in(data):
            salt = os.urandom(16).hex()
            shape = data[:_SHAPE].translate(_LOW_BITS).hex()
            self._marks.append(_Mark(len(data), shape, salt, _digest(salt, data)))
            self._file.store(_ForgottenRecord(marks=[(*mark,) for mark in self._marks]))

    def are_in(self, data: bytes) -> bool:
        """Whether `data` holds any of them."""
        return any(mark.found_in(data) for mark in self._marks)

    def found_in(self, text: str) -> list[str]:
        """Those of them that `text` holds."""
        data = text.encode(errors="replace")
        return [found.decode() for mark in self._marks if (found := mark.found_in(data))]

    def redact(self, text: str) -> str:
        """`text` with each of them replaced."""
        for mark in self._marks:
            data = text.encode(errors="replace")
            if found := mark.found_in(data):
                text = data.replace(found, REDACTED.encode()).decode()
        return text

    def _load(self) -> list[_Mark]:
        return [_Mark(*mark) for mark in self._file.load().marks]


def _digest(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()
