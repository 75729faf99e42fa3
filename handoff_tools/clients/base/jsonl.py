"""What the clients that keep a session as JSON lines share. Those files are only ever read."""

import json
import os
import re
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO
from zlib import crc32

from handoff_tools.clients.base.client import Client, Transcript
from handoff_tools.project.places import could_be_path
from handoff_tools.sessions.events import Entry, Event, Link, Mark, Start
from handoff_tools.system.files import Json

_LONGEST_LINE = 8 * 2**20  # a longer one is a picture or a dump, and is passed over
_TAIL = 256 * 2**10
_MOST_FALSE_STARTS = 50
WORDS, WORK = 1, 2  # what makes a line of the far past worth parsing
_READ_WHOLE = 16 * 2**20  # bytes; anything longer is skimmed
_LONGEST_SKIM = 256 * 2**20  # in one go, after which the reader can stop and keep its progress
_LAST_LINES, _LAST_BYTES = 1200, 8 * 2**20  # that end a skim, and are read whole
_SKIMMED = 200  # of each weight: the first tenth, and the latest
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

    @abstractmethod
    def weight(self, line: bytes) -> int:
        """WORDS, WORK or 0, at a glance. Saying too much only costs time."""

    def helper_patterns(self, transcript: Transcript, memory: Json) -> list[str]:
        """Globs for the transcripts of a session's subagents."""
        return []

    def transcripts(self, root: str, home: str) -> Iterator[Transcript]:
        for pattern in self.patterns(root):
            yield from filter(
                None, map(self.transcript_at, matching(f"{literally(home)}/{pattern}"))
            )

    def helpers(self, transcript: Transcript, cursor: Json) -> list[Transcript]:
        patterns = self.helper_patterns(transcript, cursor.get("memory", {}))
        return [t for pattern in patterns for t in map(self.transcript_at, matching(pattern)) if t]

    def last_records(self, transcript: Transcript) -> Iterator[Json]:
        """The records near the end of a transcript, the latest first."""
        with open(transcript.path, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript.path) - 8 * _TAIL))
            for line in reversed(file.readlines()):
                yield from records(line)[0]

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

    def entries(self, transcript: Transcript, cursor: Json, skim: bool = False) -> Iterator[Entry]:
        memory, size = cursor.setdefault("memory", {}), os.path.getsize(transcript.path)
        with open(transcript.path, "rb", buffering=2**18) as file:
            while skim and size - cursor.get("end", 0) > _READ_WHOLE:
                yield from self._skim(file, cursor)
            file.seek(cursor.get("end", 0))
            for number, line in enumerate(_lines(file), cursor.get("line", 0) + 1):
                if line and not line.endswith(b"\n") and records(line) == ([], False):
                    yield Entry(number, cursor.get("end", 0), "", [Mark("unfinished-line")])
                    return
                # A line whose end is still to come must not be counted twice.
                cursor["line"], cursor["end"] = number - bool(line and line[-1] != 10), file.tell()
                yield self._entry(line, number, cursor["end"], memory)

    def _entry(self, line: bytes | None, number: int, end: int, memory: Json) -> Entry:
        found, is_whole = records(line or b"")
        events: list[Event] = [] if line and is_whole else [Mark("damaged-line" if line else "gap")]
        for record in found:
            events += self.events_in(record, memory)
        return Entry(number, end, str(found[-1].get("timestamp") or "") if found else "", events)

    def _skim(self, file: BinaryIO, cursor: Json) -> Iterator[Entry]:
        """The first lines, and those with the user's words, edits or todos. The last are left."""
        end, number, weigh = file.seek(cursor.get("end", 0)), cursor.get("line", 0), self.weight
        stop = end + _LONGEST_SKIM
        first: list[tuple[int, int]] = []
        last: deque[tuple[int, int]] = deque(maxlen=_LAST_LINES)
        kept: list[deque[tuple[int, int]]] = [deque(maxlen=_SKIMMED) for _ in (0, WORDS, WORK)]
        while end < stop and (line := file.readline(_LONGEST_LINE)):
            last.append(place := (end, number))
            if number < 20 or (
                (weight := weigh(line)) == WORDS and len(first) < 20 + _SKIMMED // 10
            ):
                first.append(place)
            elif weight:
                kept[weight].append(place)
            end, number = end + len(line), number + (line[-1] == 10)
        resume = next(place for place in last if end - place[0] <= _LAST_BYTES)
        for start, number in sorted(p for p in chain(first, *kept) if p < resume):
            file.seek(start)
            entry = self._entry(next(_lines(file)), number + 1, file.tell(), cursor["memory"])
            cursor["end"], cursor["line"] = entry.end, entry.line
            # What lies between is unread, so no link means anything.
            yield entry._replace(events=[e for e in entry.events if not isinstance(e, Link)])
        cursor["end"], cursor["line"] = resume
        yield Entry(resume[1], resume[0], "", [Mark("skimmed")])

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
            entries = self.entries(transcript, {"end": file.tell(), "is_glance": True})
        return [event for entry in entries for event in entry.events]


def literally(path: str) -> str:
    """A glob that matches this path alone."""
    return re.sub(r"[*?\[]", r"[\g<0>]", path)


def matching(pattern: str) -> Iterator[str]:
    """The paths that a glob matches."""
    from glob import iglob  # the hook after a tool call never gets here

    return iglob(pattern) if could_be_path(pattern) else iter(())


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
