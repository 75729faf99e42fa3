"""Lists the transcripts in every client's stores. One that cannot be read stops no other."""

import os
from contextlib import suppress

from handoff_tools.clients import all_clients
from handoff_tools.clients.base.client import Client, Transcript
from handoff_tools.clients.homes import homes_of
from handoff_tools.evidence.alarms import Alarms
from handoff_tools.project.project import Project


class Stores:
    """Each is listed once. A database that was last written before `since` raises no alarm."""

    def __init__(self, project: Project, alarms: Alarms, since: float) -> None:
        self._project = project
        self._alarms = alarms
        self._since = since
        self._listed: dict[tuple[str, ...], list[Transcript]] = {}

    def transcripts(self, roots: list[str]) -> list[Transcript]:
        """Those that may have begun around one of these folders, the last written last."""
        if (key := tuple(roots)) not in self._listed:
            found = {each for client in all_clients() for each in self._of(client, roots)}
            self._listed[key] = sorted(found, key=lambda each: each.modified)
        return self._listed[key]

    def _of(self, client: Client, roots: list[str]) -> list[Transcript]:
        found: list[Transcript] = []
        homes = homes_of(client, self._project.memory)
        for store in sorted({store for home in homes for store in client.stores(home)}):
            if store in self._alarms.all:  # it may be locked, and each try would wait
                continue
            with self._alarms.opening(client, store):
                found += client.transcripts(roots, store)
            if store in self._alarms.all and self._is_disused(store):
                del self._alarms.all[store]
        return found

    def _is_disused(self, store: str) -> bool:
        files = list(filter(os.path.isfile, [store, f"{store}-wal"]))
        with suppress(OSError):
            return bool(files) and max(map(os.path.getmtime, files)) < self._since
        return False
