"""Reads transcripts into sessions, and caches how far it has come so that no row is read twice."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.project import runs
from handoff_tools.project.cache import CacheFile
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.sessions.trail import TrailEntry, last_words
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json
from handoff_tools.system.record import Record
from handoff_tools.system.text import checksum
from handoff_tools.system.typed_json import from_json, to_json
from handoff_tools.tasks.task import last_active, last_spoken

if TYPE_CHECKING:
    from handoff_tools.sessions.fold import Fold

_MOST_SUBAGENTS = 10
_MOST_AT_WORK = 100  # while a call is open, as a workflow may run dozens


class _Reading(Record):
    """A transcript, as far as it has been read."""

    fingerprint: int = 0
    version: str = ""  # of the transcript, if it was read to its end
    seal: str = ""
    session: Session | None = None
    cursor: Cursor | None = None
    fold: Json = {}  # a `FoldState`. It is large, and decoded only to read on


class Readings:
    """After `timeout` seconds it reads no further. Nothing is written until `store`."""

    def __init__(self, project: Project, timeout: float) -> None:
        self._project = project
        self._root = str(project.root)
        self._fingerprint = project.cache_fingerprint
        self._deadline = time.monotonic() + timeout
        self._new_readings: dict[str, _Reading] = {}

    def session(self, transcript: Transcript) -> tuple[Session, bool]:
        """What a session has done, through its subagents too, and whether it has any."""
        session, cursor = self._read(transcript)
        subagents = transcript.client.subagents(transcript, cursor)
        most = _MOST_AT_WORK if session.in_flight else _MOST_SUBAGENTS
        for subagent in sorted(subagents, key=lambda each: each.modified)[-most:]:
            with suppress(OSError):
                session = _with_subagent(session, self._read(subagent)[0])
        return session, bool(subagents)

    @property
    def has_news(self) -> bool:
        """Whether there is anything to store."""
        return bool(self._new_readings)

    def store(self, now: datetime) -> None:
        """Cache what has been read."""
        while self._new_readings:
            key, reading = self._new_readings.popitem()
            self._reading_file(key).store(reading)
            session = reading.session
            if session and any(fault.kind == "leaked-tag" for fault in session.faults):
                runs.log(self._project, f"warning: thinking tags stripped from {session.id}", now)

    def _read(self, transcript: Transcript) -> tuple[Session, Cursor]:
        client = transcript.client
        key = key_of(transcript)
        known = self._new_readings.get(key) or self._stored_reading(key)
        if known.session and known.cursor and known.version == transcript.version:
            return known.session._replace(), known.cursor
        from handoff_tools.sessions.fold import Fold, FoldState  # most runs have nothing to read

        state = FoldState.at_start(client.name)
        cursor = Cursor()
        last = known.cursor if known.session else None
        if last and last.end and known.seal == client.seal(transcript, last.end):
            with suppress(ValueError):
                state = from_json(FoldState, known.fold)
                cursor = last
        fold = Fold(state, self._project.redactor)
        session = read_on(transcript, fold, cursor, self._deadline)
        cursor.memory = _cleaned(cursor.memory, fold, client.id_keys)
        self._new_readings[key] = _Reading(
            fingerprint=self._fingerprint,
            version="" if session.is_partial else transcript.version,
            seal=client.seal(transcript, cursor.end),
            session=session._replace(),
            cursor=cursor,
            fold=to_json(fold.state(), omit_defaults=True),
        )
        return session, cursor

    def _stored_reading(self, key: str) -> _Reading:
        with suppress(ContinuityError):
            reading = self._reading_file(key).load()
            if reading.fingerprint == self._fingerprint:
                return reading
        return _Reading()

    def _reading_file(self, key: str) -> CacheFile[_Reading]:
        return CacheFile(self._root, f"sessions/{key}", _Reading)


def read_on(transcript: Transcript, fold: "Fold", cursor: Cursor, deadline: float = 0) -> Session:
    """Read from `cursor` to the end. Only with a `deadline` is anything skimmed or left."""
    client = transcript.client
    is_partial = False
    if not cursor.end and (start := client.start_of(transcript)):
        fold.folder_by_client = start.folder
    for number, entry in enumerate(client.entries(transcript, cursor, skim=bool(deadline)), 1):
        fold.see(entry)
        if deadline and number % 100 == 0 and time.monotonic() > deadline:
            is_partial = True
            break
    session = fold.result()
    session.position = client.position(transcript, cursor.end)
    if session.is_illegible:  # so that a release that understands it will archive it again
        session.position += "?"
    session.is_partial = is_partial
    session.active = session.active or datetime.fromtimestamp(int(transcript.modified), UTC)
    return session


def key_of(transcript: Transcript) -> str:
    """What a transcript is cached under."""
    return f"{transcript.client.name}-{checksum(transcript.path):08x}"


def _with_subagent(session: Session, subagent: Session) -> Session:
    """A subagent's edits count. Its calls and failures do until it has reported back."""
    session = session._replace(edits=subagent.edits | session.edits)
    session.written = subagent.written | session.written
    session.scripts = subagent.scripts + session.scripts
    if subagent.edits and _has_delegated_since_pass(session):
        session.is_edited_since_pass = True
    if session.in_flight and last_active(subagent) > last_active(session):
        session.trail = session.trail + _unheard_words(subagent)
    # opencode 2 stops its subagents as it dies.
    was_stopped = subagent.ending == "stopped" and last_active(subagent) > last_spoken(session)
    if not ((subagent.is_open_ended or was_stopped) and session.in_flight):
        return session
    calls = session.in_flight + [call._replace(place="subagent") for call in subagent.in_flight]
    failures = session.failures + subagent.failures
    times = filter(None, [session.subagents_active, subagent.active])
    return session._replace(
        in_flight=list({call.identity: call for call in calls}.values()),
        failures=list({failure.command: failure for failure in failures}.values()),
        subagents_active=max(times, default=None),
    )


def _has_delegated_since_pass(session: Session) -> bool:
    later = takewhile(lambda entry: entry.status != "passed", reversed(session.trail))
    return bool(session.in_flight) or any(entry.kind == "subagent" for entry in later)


def _unheard_words(subagent: Session) -> list[TrailEntry]:
    """The latest words of a subagent that has gone on after its parent's last row."""
    words = last_words(subagent.trail)
    return [TrailEntry("report", words)] if words else []


def _cleaned(value: Any, fold: "Fold", id_keys: tuple[str, ...]) -> Any:
    """A reader's memory, fit to be stored."""
    if isinstance(value, dict):
        return {
            key: inner if key in id_keys else _cleaned(inner, fold, id_keys)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [_cleaned(inner, fold, id_keys) for inner in value]
    return fold.clean(value) if isinstance(value, str) else value
