"""Finds a work tree's sessions in every client, and remembers them so that none is read twice."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from handoff_tools import __version__
from handoff_tools.clients import all_clients
from handoff_tools.clients.base.client import Transcript
from handoff_tools.project import cache, places, runs
from handoff_tools.project.project import Project
from handoff_tools.sessions.fold import Fold
from handoff_tools.sessions.session import Session
from handoff_tools.system.dates import instant, utc_stamp
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum

RECENT = timedelta(days=30)
_FORMAT = 3  # of the cached records
_MOST_HELPERS = 10


class Catalog:
    """What is known of the sessions on this machine, as far as it concerns one work tree.

    After `patience` seconds it reads no further, and keeps its progress for the next run.
    """

    def __init__(self, project: Project, now: datetime, patience: float = 600) -> None:
        self._project, self._now, self._root = project, now, str(project.root)
        self._deadline = time.monotonic() + patience
        self._roots = [self._root, *project.former_roots]
        # With the inode in it, no cache that came with a clone can pass for ours.
        rules = [
            project.settings.redact,
            project.forgotten,
            self._roots,
            project.root.stat().st_ino,
        ]
        self._rules = checksum(repr([_FORMAT, __version__, *rules]))
        self._known: Json = self._load("transcripts").get("known", {})
        self._unsaved: dict[str, Json] = {}  # by the name of their record

    def recent(self, within: timedelta = RECENT) -> list[Transcript]:
        """The sessions that people have had in this work tree, the last written first."""
        found, oldest = [], self._now.timestamp() - within.total_seconds()
        named = self._project.memory.load("homes")
        for client in all_clients():
            homes = {client.data_home(), *named.get(client.name, [])}
            for transcript in {
                t for r in self._roots for h in homes for t in client.transcripts(r, h)
            }:
                with suppress(OSError):  # clients delete their old transcripts at any time
                    if transcript.modified > oldest and self._is_ours(transcript):
                        found.append(transcript)
        return sorted(found, key=lambda transcript: transcript.modified, reverse=True)

    def session(self, transcript: Transcript) -> Session:
        """What a session has done, through its subagents too."""
        if self._is_off(transcript):
            return Session(transcript.client.name)
        session, cursor = self._read(transcript)
        helpers = sorted(transcript.client.helpers(transcript, cursor), key=lambda t: t.modified)
        for helper in helpers[-_MOST_HELPERS:]:
            with suppress(OSError):
                session = _with_helper(session, self._read(helper)[0])
        return session

    def is_at_rest(self, transcript: Transcript) -> bool:
        """Whether a snapshot has found this version archived, with nothing left to happen."""
        return bool(self._entry(transcript).get("at_rest") == transcript.version)

    def put_to_rest(self, transcript: Transcript) -> None:
        """Spare later snapshots the reading of this version."""
        self._update(transcript, at_rest=transcript.version)

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        if self._unsaved and self._can_store:
            oldest = (self._now - RECENT).timestamp()
            for key in [key for key, entry in self._known.items() if entry["at"] < oldest]:
                del self._known[key]
            with suppress(OSError, ContinuityError):
                while self._unsaved:
                    name, record = self._unsaved.popitem()
                    cache.store(self._root, name, record | {"rules": self._rules})

    @cached_property
    def _can_store(self) -> bool:
        return self._project.has_opted_in and self._project.has_own_cache

    def _load(self, name: str) -> Json:
        with suppress(ContinuityError):
            if (record := cache.load(self._root, name)).get("rules") == self._rules:
                return record
        return {}

    def _read(self, transcript: Transcript) -> tuple[Session, Json]:
        client, name = transcript.client, f"sessions/{client_key(transcript)}"
        record = self._unsaved.get(name) or self._load(name)
        if record.get("version") == transcript.version:
            return Session.from_json(record["session"]), record["cursor"]
        if record and not client.can_go_on(transcript, record["session"]["position"]):
            record = {}
        fold, cursor = (
            Fold(client.name, self._project, record.get("fold")),
            record.get("cursor", {}),
        )
        session = read_on(transcript, fold, cursor, self._deadline)
        cursor["memory"] = _cleaned(cursor.get("memory", {}), fold)
        version = "" if session.is_partial else transcript.version
        self._unsaved[name] = {"version": version, "session": dict(vars(session))}
        self._unsaved[name] |= {"fold": fold.state(), "cursor": cursor}
        if any(fault.kind == "leaked-tag" for fault in session.faults) and self._can_store:
            runs.log(self._project, f"warning: thinking tags stripped from {session.id}", self._now)
        return session, cursor

    def _entry(self, transcript: Transcript) -> Json:
        entry: Json = self._known.setdefault(client_key(transcript), {})
        entry["at"] = transcript.modified
        return entry

    def _update(self, transcript: Transcript, **facts: object) -> None:
        self._entry(transcript).update(facts)
        self._unsaved["transcripts"] = {"known": self._known}

    def _start(self, transcript: Transcript) -> Json:
        """Which session a transcript holds, and whether it is this work tree's."""
        entry = self._entry(transcript)
        if "ids" not in entry and (start := transcript.client.start_of(transcript)):
            folder = start.folder if places.could_be_path(start.folder) else ""
            is_ours = not start.depth and self._holds(os.path.realpath(folder or "/"))
            ids = [places.session_key(id) for id in (start.id, start.parent) if id]
            self._update(transcript, ids=ids, is_ours=is_ours)
        return entry

    def _holds(self, folder: str) -> bool:
        if any(f"{folder}/".startswith(f"{root}/") for root in self._roots[1:]):
            return True
        # A folder below ours may be another project, or another work tree.
        is_below = f"{folder}/".startswith(f"{self._root}/") and os.path.isdir(folder)
        return is_below and places.find_project(folder)[0] == self._root

    def _is_ours(self, transcript: Transcript) -> bool:
        return bool(self._start(transcript).get("is_ours")) and not self._is_off(transcript)

    def _is_off(self, transcript: Transcript) -> bool:
        unread = places.unread(self._root, self._project.tree)
        return any(map(unread.has, self._start(transcript).get("ids", [])))


def client_key(transcript: Transcript) -> str:
    """A transcript's name in the cache."""
    return f"{transcript.client.name}-{checksum(transcript.path):08x}"


def read_on(transcript: Transcript, fold: Fold, cursor: Json, deadline: float = 0) -> Session:
    """Read from `cursor` to the end. Only with a `deadline` is anything skimmed or left."""
    client, is_partial = transcript.client, False
    for number, entry in enumerate(client.entries(transcript, cursor, skim=bool(deadline)), 1):
        fold.see(entry)
        if is_partial := bool(deadline) and not number % 100 and time.monotonic() > deadline:
            break
    session = fold.result()
    session.position, session.is_partial = client.position(transcript, cursor), is_partial
    if not instant(session.active):
        session.active = utc_stamp(datetime.fromtimestamp(transcript.modified, UTC))
    return session


def _with_helper(session: Session, helper: Session) -> Session:
    """A subagent's edits count. Its calls and failures do until it has reported back."""
    session = replace(session, edits=helper.edits | session.edits)
    if not (helper.is_open_ended and session.in_flight):
        return session
    calls = [call._replace(place="subagent") for call in helper.in_flight]
    return replace(
        session,
        in_flight=list({call[:3]: call for call in session.in_flight + calls}.values()),
        failures=list({each.command: each for each in session.failures + helper.failures}.values()),
        helpers_active=max(session.helpers_active, helper.active),
    )


def _cleaned(value: Any, fold: Fold, key: str = "") -> Any:
    """A reader's memory, fit to be stored. What is under these keys is only ever an id."""
    if key in ("id", "prompts", "helpers", "background", "seen"):
        return value
    if isinstance(value, dict):
        return {name: _cleaned(inner, fold, name) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(inner, fold) for inner in value]
    return fold.clean(value) if isinstance(value, str) else value
