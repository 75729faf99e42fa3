"""The gists of a work tree's sessions: from their transcripts, and else from their handoffs."""

import time

from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.archived import Archived, Indexed
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import holds_session, with_process
from handoff_tools.sessions.events import Process
from handoff_tools.sessions.session import Session
from handoff_tools.sessions.words import task_named_in
from handoff_tools.system.record import Record
from handoff_tools.tasks.gist import gist_of
from handoff_tools.tasks.ids import id_of_session
from handoff_tools.tasks.task import Elsewhere
from handoff_tools.view import WorkTreeView

_MOST = 1_000  # from each of the two sources
_AT_LEAST = 8  # that are read, however long that takes


class Sessions(Record):
    """All by session id. Each has a transcript or a handoff."""

    gists: dict[str, Session] = {}
    transcripts: dict[str, Transcript] = {}
    handoffs: dict[str, Indexed] = {}
    elsewhere: dict[str, Elsewhere] = {}
    departed: dict[str, tuple[Session, str]] = {}  # with its work tree now
    unread: int = 0  # transcripts for which there was no time

    def here_and_elsewhere(self) -> tuple[list[Session], list[Session]]:
        """The gists of this work tree's sessions, and those of the rest."""
        here = [gist for id, gist in self.gists.items() if id not in self.elsewhere]
        return here, [gist for id, gist in self.gists.items() if id in self.elsewhere]


class SessionFinder:
    """Collects `found`. After `timeout` seconds it begins no further transcript."""

    def __init__(
        self, view: WorkTreeView, catalog: Catalog, archived: Archived, timeout: float
    ) -> None:
        self.found = Sessions()
        self._view = view
        self._catalog = catalog
        self._archived = archived
        self._deadline = time.monotonic() + timeout

    def add_transcripts(self, own: Transcript | None, own_id: str) -> None:
        """Those of this machine. `own` is that of the session that asks, wherever it began."""
        found = self.found
        recent = self._catalog.recent(with_siblings=True)[:_MOST]
        for number, transcript in enumerate(filter(None, [own, *recent])):
            with self._catalog.alarms.reading(transcript):
                is_own = own is not None and transcript.path == own.path
                if not (gist := self._gist(transcript, is_urgent=is_own or number < _AT_LEAST)):
                    found.unread += 1
                    continue
                gist.id = own_id if is_own else gist.id or transcript.path[-40:]
                # A fork may have said nothing yet, and still leads to its parent.
                if (gist.has_activity or gist.parent) and self._add(gist, may_depart=not is_own):
                    found.transcripts[gist.id] = transcript
                    self._note_exit(gist, transcript)
        self._catalog.look_for_strays(with_siblings=True)

    def add_handoffs(self) -> None:
        """The sessions that only the archive tells of, but for those of other work trees."""
        entries = sorted(self._archived.sessions.items(), key=lambda each: each[1].order)
        latest = {entry.name for _, entry in entries[-_MOST:]}
        if len(entries) > _MOST:  # the sessions of a busy clone must not hide another's
            latest.update(self._view.archive.recent_names(_MOST))
        for id, entry in entries:
            if entry.name in latest and not self._archived.is_of_sibling(entry):
                self.add_handoff(id, entry)

    def add_predecessors(self) -> None:
        """The sessions of other work trees that one of these was started to carry on."""
        gists = self.found.gists
        wanted = {task_named_in(each.request) for each in gists.values()} - {""}
        if not wanted:
            return
        for id, entry in self._archived.sessions.items():
            if id not in gists and id_of_session(id) in wanted:
                self.add_handoff(id, entry)

    def add_handoff(self, id: str, entry: Indexed) -> None:
        """The session of one handoff, unless it is known."""
        found = self.found
        if id in found.gists or id in found.departed or not (gist := self._archived.gist(entry)):
            return
        gist.id = id
        elsewhere = self._archived.elsewhere(entry)
        if self._add(gist, may_depart=not elsewhere):
            found.handoffs[id] = entry
            if elsewhere:
                found.elsewhere[id] = elsewhere

    def add_processes(self) -> None:
        """What the clients' own records say of the processes of those with a transcript."""
        found = self.found
        seen_now: dict[str, Process] = {}
        for client in {transcript.client for transcript in found.transcripts.values()}:
            own = {id: each for id, each in found.transcripts.items() if each.client is client}
            seen_now |= client.processes(own)
        found.gists = {id: with_process(gist, seen_now) for id, gist in found.gists.items()}

    def _add(self, gist: Session, may_depart: bool) -> bool:
        found = self.found
        if gist.id in found.gists:
            return False
        surroundings = self._catalog.surroundings
        homes = surroundings.homes_of(gist) if may_depart and surroundings.siblings else set()
        if homes and surroundings.root not in homes:
            found.departed[gist.id] = gist, min(homes)
            return False
        found.gists[gist.id] = gist
        return True

    def _gist(self, transcript: Transcript, is_urgent: bool) -> Session | None:
        if known := self._catalog.known_gist(transcript):
            return known
        if is_urgent or time.monotonic() < self._deadline:
            return gist_of(self._catalog.session(transcript))
        return None

    def _note_exit(self, gist: Session, transcript: Transcript) -> None:
        """Most clients record no exit, but the handoff that their last hook wrote does."""
        entry = self._archived.sessions.get(gist.id)
        if gist.process == "exited" or not (entry and entry.has_exited):
            return
        handoff = self._archived.handoff(entry)
        if handoff and holds_session(handoff.header, gist, transcript, self._view.now):
            gist.process = "exited"
            if self._catalog.known_gist(transcript):
                self._catalog.note_gist(transcript, gist)
