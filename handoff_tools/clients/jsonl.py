"""What the clients that keep a session as JSON lines share. Those files are only ever read."""

import json
import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO
from zlib import crc32

from handoff_tools.clients.client import Client, Transcript
from handoff_tools.project.files import Json
from handoff_tools.sessions.events import Entry, Event, Mark, Start

_LONGEST_LINE = 8 * 2**20  # a longer one is a picture or a dump, and is passed over
_TAIL = 256 * 2**10
_MOST_FALSE_STARTS = 50
_SAMPLES, _SAMPLE_SIZE = 16, 2**14  # of a file, by which a rewritten one is noticed


class JsonlClient(Client):
    """A subclass says where its files are, and what each record means."""

    @abstractmethod
    def patterns(self, root: str) -> list[str]:
        """Globs within `home()` for the sessions that may have started at or below `root`."""

    @abstractmethod
    def recognises(self, record: Json) -> bool:
        """Whether this record could only come from this client."""

    @abstractmethod
    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        """The events of one record. `memory` starts empty, and lasts for the transcript."""

    def transcripts(self, root: str) -> Iterator[Transcript]:
        from glob import escape, iglob

        for pattern in self.patterns(root):
            yield from filter(
                None, map(self.transcript_at, iglob(f"{escape(self.home())}/{pattern}"))
            )

    def transcript_at(self, path: str) -> Transcript | None:
        with suppress(OSError):  # clients delete their old transcripts at any time
            if os.path.isfile(path):
                stat = os.stat(path)
                return Transcript(self, path, stat.st_mtime, f"{stat.st_size}:{stat.st_mtime_ns}")
        return None

    def wrote(self, path: str) -> bool:
        with open(path, "rb") as file:
            first = filter(None, islice(_lines(file), 200))
            # An indented line is part of one large JSON document.
            own = (line for line in first if not line.startswith((b" ", b"\t", b"[")))
            return any(self.recognises(record) for line in own for record in records(line)[0])

    def start_of(self, transcript: Transcript) -> Start | None:
        first = islice(self.entries(transcript, {}), 100)
        return next((e for entry in first for e in entry.events if isinstance(e, Start)), None)

    def entries(self, transcript: Transcript, cursor: Json) -> Iterator[Entry]:
        memory = cursor.setdefault("memory", {})
        with open(transcript.path, "rb") as file:
            file.seek(cursor.get("end", 0))
            for number, line in enumerate(_lines(file), cursor.get("line", 0) + 1):
                found, is_whole = records(line or b"")
                events: list[Event] = [] if line else [Mark("gap")]
                if line and not is_whole and not found and not line.endswith(b"\n"):
                    yield Entry(number, cursor.get("end", 0), "", [Mark("unfinished-line")])
                    return
                events += [] if is_whole else [Mark("damaged-line")]
                events += (event for record in found for event in self.events_in(record, memory))
                cursor["line"], cursor["end"] = number, file.tell()
                time = str(found[-1].get("timestamp") or "") if found else ""
                yield Entry(number, cursor["end"], time, events)

    def events_in(self, record: Json, memory: Json) -> Iterator[Event]:
        """Formats drift, so a record of an unknown shape is passed over."""
        with suppress(
            LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError
        ):
            yield from self.read(record, memory)

    def position(self, transcript: Transcript, cursor: Json) -> str:
        end, seal = cursor.get("end", 0), 0
        step = max(_SAMPLE_SIZE, end // _SAMPLES)
        with open(transcript.path, "rb") as file:
            for start in *range(0, end, step), max(0, end - _SAMPLE_SIZE):
                file.seek(start)
                seal = crc32(file.read(min(_SAMPLE_SIZE, end - start)), seal)
        return f"{end}@{seal:08x}"

    def end_of(self, transcript: Transcript, position: str) -> int:
        digits = position.partition("@")[0][:18]
        end = int(digits) if digits.isdecimal() else 0
        return end if self.position(transcript, {"end": end}) == position else -1

    def recent_events(self, payload: Json, thorough: bool = False) -> list[Event]:
        if not (transcript := self.transcript_of(payload)):
            return []
        size = _LONGEST_LINE if thorough else _TAIL
        with open(transcript.path, "rb") as file:
            if file.seek(max(0, os.path.getsize(transcript.path) - size)):
                file.readline()
            entries = self.entries(transcript, {"end": file.tell()})
        return [event for entry in entries for event in entry.events]


def _lines(file: BinaryIO) -> Iterator[bytes | None]:
    """Each line, or None for one that is too long to hold."""
    while line := file.readline(_LONGEST_LINE):
        is_held = len(line) < _LONGEST_LINE
        while not is_held and line and not line.endswith(b"\n"):
            line = file.readline(_LONGEST_LINE)
        yield line if is_held else None


def records(line: bytes) -> tuple[list[Json], bool]:
    """The records on a line, and whether the line was whole."""
    text = line.decode(errors="replace").strip()
    try:
        value = json.loads(text) if text else None
    except (ValueError, RecursionError):
        return _salvage(text), False
    return [value] if isinstance(value, dict) else [], True


def _salvage(text: str) -> list[Json]:
    """The complete records among torn or glued ones."""
    found, position, false_starts = [], 0, 0
    decoder = json.JSONDecoder()
    while (start := text.find('{"', position)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
            continue
        is_inner = text[position : position + 1] in (",", "}", "]")
        is_inner |= text[max(0, start - 2) : start].rstrip().endswith((":", "[", ",")) and not (
            "timestamp" in value or "sessionId" in value
        )
        if not is_inner:
            found.append(value)
    return found
