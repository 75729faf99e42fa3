"""What the clients that keep a session as JSON lines share. Those files are only ever read."""

import json
import os
import re
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, Literal, NamedTuple, get_args
from zlib import crc32

from handoff_tools.clients.base.client import Client, Cursor, Transcript
from handoff_tools.clients.base.hook_event import HookEvent
from handoff_tools.sessions.events import Entry, Event, Link, Mark, Start
from handoff_tools.system.errors import DRIFT
from handoff_tools.system.files import Json, could_be_path

_LONGEST_LINE = 8 * 2**20  # a longer one is a picture or a dump, and is passed over
_TAIL = 256 * 2**10
_MOST_FALSE_STARTS = 50
_READ_WHOLE = 16 * 2**20  # bytes; anything longer is skimmed
_LONGEST_SKIM = 256 * 2**20  # in one go, after which the reader can stop and keep its progress
_LAST_LINES = 1200  # that end a skim, and are read whole,
_LAST_BYTES = 8 * 2**20  # unless they are more than this
_FIRST_LINES = 20  # that begin a skim, and as many more with the user's words
_SKIMMED = 200  # the latest lines of each topic
_SAMPLES = 16  # of a file, by which a rewritten one is noticed
_SAMPLE_SIZE = 2**14
_SEALED_WHOLE = 64 * 2**20
# What makes a line of the far past worth parsing: the user's words, or an edit or a todo.
Topic = Literal["words", "progress"]


class _Place(NamedTuple):
    """The start of a line: its offset in the file, and the number of lines before it."""

    offset: int
    lines_before: int


class JsonlClient(Client):
    """A subclass says where its files are, and what each record means."""

    version_key = ""  # under which its records give its version

    @abstractmethod
    def patterns(self, roots: list[str], store: str) -> list[str]:
        """Globs within a store for the `transcripts` of these roots."""

    @abstractmethod
    def recognises(self, record: Json) -> bool:
        """Whether this record could only come from this client."""

    @abstractmethod
    def read(self, record: Json, memory: Json) -> Iterator[Event]:
        """The events of one record. `memory` starts empty, and lasts for the transcript."""

    @abstractmethod
    def topic_of(self, line: bytes) -> Topic | None:
        """What a line may be about, without parsing it. Saying too much only costs time."""

    def subagent_patterns(self, transcript: Transcript, memory: Json) -> list[str]:
        """Globs for the transcripts of a session's subagents."""
        return []

    def mentions(self, transcript: Transcript, texts: list[str]) -> bool:
        wanted = [
            json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace") for text in texts
        ]
        with open(transcript.path, "rb") as file:
            return any(text in line for line in filter(None, _lines(file)) for text in wanted)

    def version_in(self, transcript: Transcript) -> str:
        pattern = rf'"{self.version_key}": ?"(\d+\.\d[\w.-]{{0,30}})"'.encode()
        with open(transcript.path, "rb") as file:
            ends = file.read(_TAIL)
            file.seek(max(len(ends), os.path.getsize(transcript.path) - _TAIL))
            versions = re.findall(pattern, ends + file.read(_TAIL))
        return versions[-1].decode() if versions else ""

    def transcripts(self, roots: list[str], store: str) -> Iterator[Transcript]:
        patterns = self.patterns(roots, store)
        for pattern in patterns:
            paths = matching(f"{literally(store)}/{pattern}")
            yield from filter(None, map(self.transcript_at, paths))
        for pattern in patterns:  # a glob passes in silence over a folder that it may not read
            with suppress(FileNotFoundError):
                os.scandir(os.path.dirname(f"{store}/{pattern.partition('*')[0]}")).close()

    def subagents(self, transcript: Transcript, cursor: Cursor) -> list[Transcript]:
        patterns = self.subagent_patterns(transcript, cursor.memory)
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

    def recognises_file(self, path: str) -> bool:
        with open(path, "rb") as file:
            first = filter(None, islice(_lines(file), 200))
            # An indented line is part of one large JSON document.
            own = (line for line in first if not line.startswith((b" ", b"\t", b"[")))
            return any(self.recognises(record) for line in own for record in records(line)[0])

    def start_of(self, transcript: Transcript) -> Start | None:
        first = islice(self.entries(transcript, Cursor()), 100)
        return next((e for entry in first for e in entry.events if isinstance(e, Start)), None)

    def entries(
        self, transcript: Transcript, cursor: Cursor, skim: bool = False
    ) -> Iterator[Entry]:
        size = os.path.getsize(transcript.path)
        with open(transcript.path, "rb", buffering=2**18) as file:
            while skim and size - cursor.end > _READ_WHOLE:
                yield from self._skim(file, cursor)
            file.seek(cursor.end)
            for number, line in enumerate(_lines(file), cursor.line + 1):
                lacks_its_end = line is not None and not line.endswith(b"\n")
                if lacks_its_end and records(line or b"") == ([], False):
                    yield Entry(number, cursor.end, "", [Mark("unfinished-line")])
                    return
                cursor.line = number - 1 if lacks_its_end else number  # or it would count twice
                cursor.end = file.tell()
                yield self._entry(line, number, cursor.end, cursor.memory)

    def _entry(self, line: bytes | None, number: int, end: int, memory: Json) -> Entry:
        if not line:
            return Entry(number, end, "", [Mark("gap")])
        found, is_whole = records(line)
        events: list[Event] = [] if is_whole else [Mark("damaged-line")]
        for record in found:
            events += self.events_in(record, memory)
        return Entry(number, end, str(found[-1].get("timestamp") or "") if found else "", events)

    def _skim(self, file: BinaryIO, cursor: Cursor) -> Iterator[Entry]:
        """The entries worth having in a long stretch. The cursor is left before its last lines."""
        chosen, resume = self._worth_parsing(file, _Place(cursor.end, cursor.line))
        for place in chosen:
            file.seek(place.offset)
            line = next(_lines(file))
            cursor.end = file.tell()
            cursor.line = place.lines_before + 1
            entry = self._entry(line, cursor.line, cursor.end, cursor.memory)
            # What lies between is unread, so no link means anything.
            yield entry._replace(events=[e for e in entry.events if not isinstance(e, Link)])
        cursor.end, cursor.line = resume
        yield Entry(cursor.line, cursor.end, "", [Mark("skimmed")])

    def _worth_parsing(self, file: BinaryIO, start: _Place) -> tuple[list[_Place], _Place]:
        """The first lines and the latest of each topic, and where reading in full should resume."""
        offset, number = start
        file.seek(offset)
        # Plain pairs, as there can be a million of them.
        first: list[tuple[int, int]] = []
        last: deque[tuple[int, int]] = deque(maxlen=_LAST_LINES)
        latest = {topic: deque[tuple[int, int]](maxlen=_SKIMMED) for topic in get_args(Topic)}
        while offset < start.offset + _LONGEST_SKIM and (line := file.readline(_LONGEST_LINE)):
            place = offset, number
            last.append(place)
            topic = self.topic_of(line)
            if number < _FIRST_LINES or (topic == "words" and len(first) < 2 * _FIRST_LINES):
                first.append(place)
            elif topic:
                latest[topic].append(place)
            offset += len(line)
            if line.endswith(b"\n"):
                number += 1
        resume = next(_Place(*place) for place in last if offset - place[0] <= _LAST_BYTES)
        chosen = sorted(_Place(*place) for place in chain(first, *latest.values()))
        return [place for place in chosen if place < resume], resume

    def events_in(self, record: Json, memory: Json) -> Iterator[Event]:
        """The events of one record. Formats drift, so one of an unknown shape is only marked."""
        try:
            yield from self.read(record, memory)
        except DRIFT:
            yield Mark("misread")

    def position(self, transcript: Transcript, end: int) -> str:
        check = 0
        step = max(_SAMPLE_SIZE, end // _SAMPLES)
        with open(transcript.path, "rb") as file:
            for start in *range(0, end, step), max(0, end - _SAMPLE_SIZE):
                file.seek(start)
                check = crc32(file.read(min(_SAMPLE_SIZE, end - start)), check)
        return f"{end}@{check:08x}"

    def seal(self, transcript: Transcript, end: int) -> str:
        """A position only samples the file, and would miss a word that the user has overwritten.

        A huge file goes by its inode, which `sed -i` and most editors change.
        """
        if end > _SEALED_WHOLE:
            return f"{self.position(transcript, end)}@{os.stat(transcript.path).st_ino}"
        check = 0
        with open(transcript.path, "rb") as file:
            for start in range(0, end, _TAIL):
                check = crc32(file.read(min(_TAIL, end - start)), check)
        return f"{check:08x}"

    def recent_events(self, event: HookEvent, thorough: bool = False) -> list[Event]:
        if not (transcript := self.transcript_of(event)):
            return []
        size = _LONGEST_LINE if thorough else _TAIL
        with open(transcript.path, "rb") as file:
            if file.seek(max(0, os.path.getsize(transcript.path) - size)):
                file.readline()
            entries = self.entries(transcript, Cursor(end=file.tell(), is_tail=True))
        return [each for entry in entries for each in entry.events]


def literally(path: str) -> str:
    """A glob that matches this path alone."""
    return re.sub(r"[*?\[]", r"[\g<0>]", path)


def matching(pattern: str) -> Iterator[str]:
    """The paths that a glob matches."""
    from glob import iglob  # the hook after a tool call never gets here

    return iglob(pattern) if could_be_path(pattern) else iter(())


def first_record(path: str) -> Json:
    """That of a file's first line; empty if it has none."""
    with open(path, "rb") as file:
        return next(iter(records(file.readline(_LONGEST_LINE))[0]), {})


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
    found = []
    position = 0
    false_starts = 0
    decoder = json.JSONDecoder()
    while (start := text.find('{"', position)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
            false_starts = false_starts + 1
            continue
        if not _is_nested(value, text[max(0, start - 2) : start], text[position : position + 1]):
            found.append(value)
    return found


def _is_nested(value: Json, before: str, after: str) -> bool:
    """Whether an object is only a member of a torn record, by the characters around it."""
    if after in (",", "}", "]"):
        return True
    looks_whole = "timestamp" in value or "sessionId" in value
    return before.rstrip().endswith((":", "[", ",")) and not looks_whole
