"""Finds a work tree's sessions in every client, and remembers them so that none is read twice."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from handoff_tools import __version__
from handoff_tools.clients import all_clients
from handoff_tools.clients.client import Transcript
from handoff_tools.project import cache, places, runs
from handoff_tools.project.dates import instant, utc_stamp
from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.files import Json
from handoff_tools.project.project import Project
from handoff_tools.project.text import checksum
from handoff_tools.sessions.fold import fold
from handoff_tools.sessions.session import Session

_RECENT = timedelta(days=30)
_FORMAT = 2  # of the cached record


class Catalog:
    """What is known of the sessions on this machine, as far as it concerns one work tree."""

    def __init__(self, project: Project, now: datetime) -> None:
        self._project, self._now, self._root = project, now, str(project.root)
        self._roots = [self._root, *project.former_roots]
        # With the inode in it, no cache that came with a clone can pass for ours.
        rules = [
            project.settings.redact,
            project.forgotten,
            self._roots,
            project.root.stat().st_ino,
        ]
        self._rules = checksum(repr([_FORMAT, __version__, *rules]))
        stored = cache.load(self._root, "transcripts")
        self._known: Json = stored["known"] if stored.get("rules") == self._rules else {}
        self._has_changed = False
        self._warnings: list[str] = []

    def recent(self, within: timedelta = _RECENT) -> list[Transcript]:
        """The sessions that people started in this work tree, the last written first."""
        found, oldest = [], self._now.timestamp() - within.total_seconds()
        for client in all_clients():
            for transcript in {t for root in self._roots for t in client.transcripts(root)}:
                with suppress(OSError):  # clients delete their old transcripts at any time
                    if transcript.modified > oldest and self._is_ours(transcript):
                        found.append(transcript)
        return sorted(found, key=lambda transcript: transcript.modified, reverse=True)

    def session(self, transcript: Transcript) -> Session:
        """What a session has done."""
        entry = self._entry(transcript)
        if self._is_off(transcript):
            return Session(transcript.client.name)
        if entry.get("version") != transcript.version:
            session = read_session(transcript, self._project)
            entry |= {"version": transcript.version, "session": vars(session)}
            self._has_changed = True
            if any(fault.kind == "leaked-tag" for fault in session.faults):
                self._warnings.append(f"warning: thinking tags stripped from {session.id}")
        return Session.from_json(entry["session"])

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        if self._has_changed and self._project.has_opted_in and self._project.has_own_cache:
            while self._warnings:
                runs.log(self._project, self._warnings.pop(0), self._now)
            oldest = (self._now - _RECENT).timestamp()
            known = {key: entry for key, entry in self._known.items() if entry["at"] > oldest}
            with suppress(OSError, ContinuityError):
                cache.store(self._root, "transcripts", {"rules": self._rules, "known": known})

    def _entry(self, transcript: Transcript) -> Json:
        entry: Json = self._known.setdefault(str(checksum(transcript.path)), {})
        entry["at"] = transcript.modified
        return entry

    def _start(self, transcript: Transcript) -> Json:
        """Which session a transcript holds, and whether it is this work tree's."""
        entry = self._entry(transcript)
        if "id" not in entry and (start := transcript.client.start_of(transcript)):
            is_ours = not start.depth and self._holds(os.path.realpath(start.folder or "/"))
            entry |= {"id": places.session_key(start.id), "is_ours": is_ours}
            self._has_changed = True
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
        return unread.has(self._start(transcript).get("id", ""))


def read_session(transcript: Transcript, project: Project) -> Session:
    """A session, read from its start."""
    client = transcript.client
    cursor: Json = {}
    session = fold(client.name, client.entries(transcript, cursor), project)
    session.position = client.position(transcript, cursor)
    if not instant(session.active):
        session.active = utc_stamp(datetime.fromtimestamp(transcript.modified, UTC))
    return session
