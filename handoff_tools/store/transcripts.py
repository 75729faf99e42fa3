"""Finds a work tree's transcripts, and remembers their recaps so that none is read twice."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from handoff_tools.agents import all_clients
from handoff_tools.agents.client import Client
from handoff_tools.agents.events import Start
from handoff_tools.agents.transcript import entries
from handoff_tools.errors import ContinuityError
from handoff_tools.notes.stamp import digest
from handoff_tools.recovery.recap import Recap, recap_of
from handoff_tools.store import cache, places, runs
from handoff_tools.store.project import Project

_RECENT = timedelta(days=30)
_FORMAT = 1  # of the cached record


class Transcript(NamedTuple):
    """One session's file."""

    client: Client
    path: str
    modified: datetime
    version: str  # changes whenever the file does

    @classmethod
    def at(cls, client: Client, path: str) -> "Transcript | None":
        """The transcript at `path`, if the client has written it."""
        if not os.path.isfile(path):
            return None
        stat = os.stat(path)
        modified = datetime.fromtimestamp(stat.st_mtime, UTC)
        return cls(client, path, modified, f"{stat.st_size}:{stat.st_mtime_ns}")


class Transcripts:
    """What is known of the transcripts on this machine, as far as it concerns one project."""

    def __init__(self, project: Project, now: datetime) -> None:
        self._project, self._now, self._root = project, now, str(project.root)
        self._rules = digest(repr([_FORMAT, project.settings.redact, self._root]))
        stored = cache.load(self._root, "transcripts")
        self._known: dict[str, Any] = stored["known"] if stored.get("rules") == self._rules else {}
        self._has_changed = False
        self._warnings: list[str] = []

    def recent(self, within: timedelta = _RECENT) -> list[Transcript]:
        """The sessions that people started in this work tree, the last written first."""
        found = []
        for client in all_clients():
            for path in client.transcripts(self._root):
                with suppress(OSError):  # clients delete their old transcripts at any time
                    each = Transcript.at(client, path)
                    if each and self._now - each.modified < within and self._is_ours(each):
                        found.append(each)
        return sorted(found, key=lambda transcript: transcript.modified, reverse=True)

    def recap(self, transcript: Transcript) -> Recap | None:
        """What a session did; None if nothing happened in it."""
        entry = self._entry(transcript)
        if entry.get("version") != transcript.version:
            recap = self._read(transcript)
            self._update(transcript, version=transcript.version, recap=recap and asdict(recap))
        return Recap(**entry["recap"]) if entry["recap"] else None

    def recaps(self, transcripts: list[Transcript]) -> Iterator[tuple[Transcript, Recap]]:
        """The sessions in which something happened, read one by one."""
        for transcript in transcripts:
            with suppress(OSError):
                if recap := self.recap(transcript):
                    yield transcript, recap

    def is_archived(self, transcript: Transcript, recap: Recap) -> bool:
        """Whether this content is remembered to be in a handoff."""
        return bool(self._entry(transcript).get("archived") == recap.digest)

    def mark_archived(self, transcript: Transcript, recap: Recap) -> None:
        """Remember that this content is in a handoff."""
        self._update(transcript, archived=recap.digest)

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        if self._has_changed and self._project.has_opted_in:
            while self._warnings:
                runs.log(self._project, self._warnings.pop(0), self._now)
            oldest = (self._now - _RECENT).timestamp()
            known = {key: entry for key, entry in self._known.items() if entry["at"] > oldest}
            with suppress(OSError, ContinuityError):
                cache.store(self._root, "transcripts", {"rules": self._rules, "known": known})

    def _entry(self, transcript: Transcript) -> dict[str, Any]:
        entry: dict[str, Any] = self._known.setdefault(digest(transcript.path), {})
        entry["at"] = transcript.modified.timestamp()
        return entry

    def _update(self, transcript: Transcript, **values: Any) -> None:
        self._entry(transcript).update(values)
        self._has_changed = True

    def _is_ours(self, transcript: Transcript) -> bool:
        entry = self._entry(transcript)
        if "is_ours" not in entry:
            events = (each.event for each in islice(entries(*transcript[:2]), 100))
            if not (start := next((e for e in events if isinstance(e, Start)), None)):
                return False
            folder = os.path.realpath(
                start.folder or transcript.client.folder_of(transcript.path) or "/"
            )
            # A folder below ours may be another project, or another work tree.
            is_below = f"{folder}/".startswith(f"{self._root}/") and os.path.isdir(folder)
            is_ours = is_below and places.find_project(folder)[0] == self._root
            self._update(transcript, is_ours=is_ours and not start.depth)
        return bool(entry["is_ours"])

    def _read(self, transcript: Transcript) -> Recap | None:
        from handoff_tools.recovery.detectors import Diagnosis

        diagnosis = Diagnosis(transcript.client.name, entries(transcript.client, transcript.path))
        if not diagnosis.session.has_activity:
            return None
        recap = recap_of(
            diagnosis.session, diagnosis.findings("recent"), self._root, self._project.redact
        )
        if recap.leaked_tags:
            self._warnings.append(f"warning: thinking tags stripped from {recap.id}")
        return recap
