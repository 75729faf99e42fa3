"""Finds a work tree's sessions in every client, and caches them so that none is read twice."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any

from handoff_tools import __version__
from handoff_tools.clients import all_clients
from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.clients.homes import homes_of
from handoff_tools.project import opt_out, places, runs
from handoff_tools.project.cache import CacheFile
from handoff_tools.project.project import Project
from handoff_tools.sessions.fold import Fold, FoldState
from handoff_tools.sessions.session import Session
from handoff_tools.sessions.trail import TrailEntry, last_words
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json, could_be_path
from handoff_tools.system.text import checksum
from handoff_tools.system.typed_json import Record, from_json, to_json
from handoff_tools.tasks.task import last_active

RECENT = timedelta(days=30)
_CACHE_FORMAT = 7
_MOST_SUBAGENTS = 10


class _Listing(Record):
    """What is known of a transcript without reading it."""

    modified: float = 0
    belongs_here: bool | None = None  # None until its first rows have been understood
    opt_out_keys: list[str] = []  # of its session, and of the one that it was forked from
    finished_version: str = ""  # that is archived, with nothing left to happen in it


class _Listings(Record):
    rules: int = 0  # a checksum of all that decides what a transcript gives
    transcripts: dict[str, _Listing] = {}


class _Reading(Record):
    """A transcript, as far as it has been read."""

    rules: int = 0
    version: str = ""  # of the transcript, if it was read to its end
    session: Session | None = None
    cursor: Cursor | None = None
    fold: Json = {}  # a `FoldState`. It is large, and decoded only to read on


class Catalog:
    """What is known of the sessions on this machine, as far as it concerns one work tree.

    After `timeout` seconds it reads no further. Nothing is written until `remember`.
    """

    def __init__(self, project: Project, now: datetime, timeout: float = 600) -> None:
        self._project = project
        self._now = now
        self._root = str(project.root)
        self._former_roots = project.former_roots
        self._deadline = time.monotonic() + timeout
        self._rules = _rules_of(project)
        self._listings: dict[str, _Listing] = {}
        with suppress(ContinuityError):
            stored = CacheFile(self._root, "transcripts", _Listings).load()
            if stored.rules == self._rules:
                self._listings = stored.transcripts
        self._are_listings_changed = False
        self._new_readings: dict[str, _Reading] = {}
        self._sources: dict[tuple[str, str], Transcript] = {}

    def recent(self, within: timedelta = RECENT) -> list[Transcript]:
        """The sessions that people have had in this work tree, the last written first."""
        candidates: set[Transcript] = set()
        for client in all_clients():
            for home in homes_of(client, self._project.memory):
                for root in self._root, *self._former_roots:
                    candidates.update(client.transcripts(root, home))
        oldest = self._now.timestamp() - within.total_seconds()
        found = []
        for transcript in candidates:
            with suppress(OSError):  # clients delete their old transcripts at any time
                is_wanted = transcript.modified > oldest and self._listing(transcript).belongs_here
                if is_wanted and not self._is_off(transcript):
                    found.append(transcript)
        return sorted(found, key=lambda transcript: transcript.modified, reverse=True)

    def session(self, transcript: Transcript) -> Session:
        """What a session has done, through its subagents too."""
        if self._is_off(transcript):
            return Session(transcript.client.name)
        session, cursor = self._read(transcript)
        self._sources.setdefault((session.client, session.id), transcript)
        subagents = transcript.client.subagents(transcript, cursor)
        for subagent in sorted(subagents, key=lambda each: each.modified)[-_MOST_SUBAGENTS:]:
            with suppress(OSError):
                session = _with_subagent(session, self._read(subagent)[0])
        return session

    def transcript_of(self, session: Session) -> Transcript | None:
        """Where a session that this catalog has given is stored."""
        return self._sources.get((session.client, session.id))

    def is_finished(self, transcript: Transcript) -> bool:
        """Whether a snapshot has found this version archived, with nothing left to happen."""
        return self._listing(transcript).finished_version == transcript.version

    def mark_as_finished(self, transcript: Transcript) -> None:
        """Save later snapshots the reading of this version."""
        self._listing(transcript).finished_version = transcript.version
        self._are_listings_changed = True

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        if not (self._new_readings or self._are_listings_changed):
            return
        if not (self._project.has_opted_in and self._project.has_own_cache):
            return
        with suppress(OSError, ContinuityError):
            while self._new_readings:
                key, reading = self._new_readings.popitem()
                self._reading_file(key).store(reading)
                self._log_leaked_tags(reading.session)
            if self._are_listings_changed:
                oldest = (self._now - RECENT).timestamp()
                recent = {k: each for k, each in self._listings.items() if each.modified >= oldest}
                listings = _Listings(rules=self._rules, transcripts=recent)
                CacheFile(self._root, "transcripts", _Listings).store(listings)
                self._are_listings_changed = False

    def _log_leaked_tags(self, session: Session | None) -> None:
        if session and any(fault.kind == "leaked-tag" for fault in session.faults):
            runs.log(self._project, f"warning: thinking tags stripped from {session.id}", self._now)

    def _read(self, transcript: Transcript) -> tuple[Session, Cursor]:
        client = transcript.client
        key = _key_of(transcript)
        known = self._new_readings.get(key) or self._stored_reading(key)
        state = FoldState.at_start(client.name)
        cursor = Cursor()
        if known.session and known.cursor:
            if known.version == transcript.version:
                return replace(known.session), known.cursor
            if client.can_go_on(transcript, known.session.position):
                with suppress(ValueError):
                    state = from_json(FoldState, known.fold)
                    cursor = known.cursor
        fold = Fold(state, self._project.redactor)
        session = read_on(transcript, fold, cursor, self._deadline)
        cursor.memory = _cleaned(cursor.memory, fold, client.id_keys)
        self._new_readings[key] = _Reading(
            rules=self._rules,
            version="" if session.is_partial else transcript.version,
            session=replace(session),
            cursor=cursor,
            fold=to_json(fold.state(), omit_defaults=True),
        )
        return session, cursor

    def _stored_reading(self, key: str) -> _Reading:
        with suppress(ContinuityError):
            reading = self._reading_file(key).load()
            if reading.rules == self._rules:
                return reading
        return _Reading()

    def _reading_file(self, key: str) -> CacheFile[_Reading]:
        return CacheFile(self._root, f"sessions/{key}", _Reading)

    def _listing(self, transcript: Transcript) -> _Listing:
        key = _key_of(transcript)
        if key not in self._listings:
            self._listings[key] = _Listing()
        listing = self._listings[key]
        listing.modified = transcript.modified
        if listing.belongs_here is None and (start := transcript.client.start_of(transcript)):
            listing.belongs_here = not start.depth and self._holds(start.folder)
            listing.opt_out_keys = [opt_out.key_of(id) for id in (start.id, start.parent) if id]
            self._are_listings_changed = True
        return listing

    def _holds(self, folder: str) -> bool:
        """Whether a session that began in a folder is this work tree's."""
        if not folder or not could_be_path(folder):
            return False
        folder = os.path.realpath(folder)
        if any(f"{folder}/".startswith(f"{root}/") for root in self._former_roots):
            return True
        # A folder below ours may be another project, or another work tree.
        is_below = f"{folder}/".startswith(f"{self._root}/") and os.path.isdir(folder)
        return is_below and places.find_project(folder)[0] == self._root

    def _is_off(self, transcript: Transcript) -> bool:
        keys = self._listing(transcript).opt_out_keys
        return any(opt_out.is_noted(self._root, self._project.tree, key) for key in keys)


def read_on(transcript: Transcript, fold: Fold, cursor: Cursor, deadline: float = 0) -> Session:
    """Read from `cursor` to the end. Only with a `deadline` is anything skimmed or left."""
    client = transcript.client
    is_partial = False
    for number, entry in enumerate(client.entries(transcript, cursor, skim=bool(deadline)), 1):
        fold.see(entry)
        if deadline and number % 100 == 0 and time.monotonic() > deadline:
            is_partial = True
            break
    session = fold.result()
    session.position = client.position(transcript, cursor.end)
    session.is_partial = is_partial
    session.active = session.active or datetime.fromtimestamp(int(transcript.modified), UTC)
    return session


def _rules_of(project: Project) -> int:
    """With the inode in it, no cache that came with a clone can pass for ours."""
    kept_out = project.settings.redact, project.forgotten.version
    place = str(project.root), project.former_roots, project.root.stat().st_ino
    return checksum(repr([_CACHE_FORMAT, __version__, kept_out, place]))


def _key_of(transcript: Transcript) -> str:
    return f"{transcript.client.name}-{checksum(transcript.path):08x}"


def _with_subagent(session: Session, subagent: Session) -> Session:
    """A subagent's edits count. Its calls and failures do until it has reported back."""
    session = replace(session, edits=subagent.edits | session.edits)
    session.written = subagent.written | session.written
    session.scripts = subagent.scripts + session.scripts
    if subagent.edits and _has_delegated_since_pass(session):
        session.is_edited_since_pass = True
    if session.in_flight and last_active(subagent) > last_active(session):
        session.trail = session.trail + _unheard_words(subagent)
    if not (subagent.is_open_ended and session.in_flight):
        return session
    calls = session.in_flight + [call._replace(place="subagent") for call in subagent.in_flight]
    failures = session.failures + subagent.failures
    times = filter(None, [session.subagents_active, subagent.active])
    return replace(
        session,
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


def _cleaned(value: Any, fold: Fold, id_keys: tuple[str, ...]) -> Any:
    """A reader's memory, fit to be stored."""
    if isinstance(value, dict):
        return {
            key: inner if key in id_keys else _cleaned(inner, fold, id_keys)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [_cleaned(inner, fold, id_keys) for inner in value]
    return fold.clean(value) if isinstance(value, str) else value
