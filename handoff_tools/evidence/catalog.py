"""Finds a work tree's sessions in every client, and keeps the gist of each at hand."""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.alarms import RAISED_FOR, Alarms
from handoff_tools.evidence.belonging import Beginning, Surroundings
from handoff_tools.evidence.off import OffFacts, OffSessions
from handoff_tools.evidence.reading import Readings, key_of
from handoff_tools.evidence.stores import Stores
from handoff_tools.project import opt_out
from handoff_tools.project.cache import CacheFile
from handoff_tools.project.project import Project
from handoff_tools.sessions.events import Start
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record import Record
from handoff_tools.system.typed_json import from_json, to_json
from handoff_tools.tasks.gist import gist_of

RECENT = timedelta(days=30)
_VISITOR_TIMEOUT = 3  # seconds, to see whether a session from outside has worked here


class _Listing(Record):
    """What is known of a transcript without reading it."""

    modified: float = 0
    beginning: Beginning | None = None  # None until its first rows have been understood
    started_version: str = ""  # in which they were last looked at
    is_stray: bool | None = None  # if that has been asked of that version
    has_come_here: bool = False  # from above or beside,
    searched_version: str = ""  # or had not, in this version
    off: OffFacts | None = None
    finished_version: str = ""  # that is archived, with nothing left to happen in it
    gist_version: str = ""
    gist: str = ""  # as JSON, since a snapshot has no use for it


class _Listings(Record):
    fingerprint: int = 0
    transcripts: dict[str, _Listing] = {}


class Catalog:
    """What is known of the sessions on this machine, as far as it concerns one work tree.

    After `timeout` seconds it reads no further. Nothing is written until `remember`.
    """

    def __init__(self, project: Project, now: datetime, timeout: float = 600) -> None:
        self._project = project
        self._now = now
        self.surroundings = Surroundings(project)
        self._readings = Readings(project, timeout)
        self._fingerprint = project.cache_fingerprint
        self._listings: dict[str, _Listing] = {}
        with suppress(ContinuityError):
            stored = self._file().load()
            if stored.fingerprint == self._fingerprint:
                self._listings = stored.transcripts
        self._are_listings_changed = False
        nearby = partial(self._candidates, RECENT, with_siblings=True)
        self.off = OffSessions(project, now.timestamp(), nearby, self._off_facts)
        self.alarms = Alarms(now, self.off.is_named)
        self._stores = Stores(project, self.alarms, (now - RECENT).timestamp())

    def recent(self, within: timedelta = RECENT, with_siblings: bool = False) -> list[Transcript]:
        """The sessions that people have had in this work tree, the last written first.

        One that began in another work tree counts only `with_siblings`, as that one archives it.
        """
        found = []
        for transcript in self._candidates(within, with_siblings):
            with self.alarms.reading(transcript):
                if self._is_ours(transcript, with_siblings):
                    found.append(transcript)
        return found[::-1]

    def look_for_strays(self, with_siblings: bool = False) -> None:
        """Raise the alarm for a session that seems to be ours, but whose folder we cannot read."""
        known = set(self.alarms.clients)  # one alarm for each is enough
        for transcript in reversed(self._candidates(RAISED_FOR, with_siblings)):
            with self.alarms.reading(transcript):
                if transcript.client not in known and self._is_stray(transcript):
                    self.alarms.note_illegible(transcript)
                    known.add(transcript.client)

    def began_here(self, transcript: Transcript) -> bool:
        """Whether its client was started in this work tree."""
        return self._listing(transcript).beginning == "here"

    def session(self, transcript: Transcript) -> Session:
        """What a session has done, through its subagents too."""
        if self.off.has_now(transcript):
            return Session(client=transcript.client.name)
        session, has_subagents = self._readings.session(transcript)
        beginning = self._listing(transcript).beginning
        if beginning == "above" or (beginning == "beside" and not session.has_moved):
            session.branch = ""  # a client records that of the folder in which it was started
        # A subagent that is at work changes the session, but not its transcript.
        may_change = session.is_partial or (has_subagents and session.in_flight)
        if not may_change and self._listing(transcript).gist_version != transcript.version:
            self.note_gist(transcript, gist_of(session))
        return self._checked(session, transcript)

    def known_gist(self, transcript: Transcript) -> Session | None:
        """A session's gist, if that takes no reading."""
        listing = self._listing(transcript)
        if listing.gist_version == transcript.version and not self.off.has(transcript):
            with suppress(ValueError):
                return self._checked(from_json(Session, json.loads(listing.gist)), transcript)
        return None

    def note_gist(self, transcript: Transcript, gist: Session) -> None:
        """Keep the gist of this version of a transcript."""
        listing = self._listing(transcript)
        listing.gist_version = transcript.version
        listing.gist = json.dumps(to_json(gist, omit_defaults=True))
        self._are_listings_changed = True

    def is_finished(self, transcript: Transcript) -> bool:
        """Whether a snapshot has found this version archived, with nothing left to happen."""
        return self._listing(transcript).finished_version == transcript.version

    def mark_as_finished(self, transcript: Transcript) -> None:
        """Save later snapshots the reading of this version."""
        self._listing(transcript).finished_version = transcript.version
        self._are_listings_changed = True

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        self._are_listings_changed |= self.off.has_news
        if not (self._readings.has_news or self._are_listings_changed):
            return
        if not self._project.may_cache:
            return
        with suppress(OSError, ContinuityError):
            self._readings.store(self._now)
            if self._are_listings_changed:
                oldest = (self._now - RECENT).timestamp()
                recent = {k: each for k, each in self._listings.items() if each.modified >= oldest}
                self._file().store(_Listings(fingerprint=self._fingerprint, transcripts=recent))
                self._are_listings_changed = False

    def _checked(self, session: Session, transcript: Transcript) -> Session:
        if session.is_illegible:
            self.alarms.note_illegible(transcript)
        return session

    def _candidates(self, within: timedelta, with_siblings: bool) -> list[Transcript]:
        """Those that may have begun here, the last written last."""
        found = self._stores.transcripts(self.surroundings.roots(with_siblings))
        oldest = self._now.timestamp() - within.total_seconds()
        return [transcript for transcript in found if transcript.modified > oldest]

    def _file(self) -> CacheFile[_Listings]:
        return CacheFile(self.surroundings.root, "transcripts", _Listings)

    def _listing(self, transcript: Transcript) -> _Listing:
        key = key_of(transcript)
        if key not in self._listings:
            self._listings[key] = _Listing()
        listing = self._listings[key]
        listing.modified = transcript.modified
        if listing.beginning is None and listing.started_version != transcript.version:
            start = transcript.client.start_of(transcript) or Start("", "")
            if start.depth or start.folder:
                beginning = self.surroundings.beginning_in(start.folder)
                listing.beginning = "far" if start.depth else beginning
            listing.off = OffFacts(
                keys=[opt_out.key_of(id) for id in (start.id, start.parent) if id]
            )
            listing.started_version = transcript.version
            listing.is_stray = None
            self._are_listings_changed = True
        return listing

    def _is_stray(self, transcript: Transcript) -> bool:
        listing = self._listing(transcript)
        if listing.beginning or self.off.is_named(transcript) or self.off.has(transcript):
            return False
        if listing.is_stray is None:
            client = transcript.client
            root = self.surroundings.root
            seems_ours = client.is_filed_under(transcript, root) or client.mentions(
                transcript, [root]
            )
            session = self._read_apart(transcript) if seems_ours else Session(client=client.name)
            listing.is_stray = session.is_illegible or _has_replied(session)
            self._are_listings_changed = True
        return listing.is_stray

    def _is_ours(self, transcript: Transcript, with_siblings: bool) -> bool:
        listing = self._listing(transcript)
        wanted = ("here", "above", "beside") if with_siblings else ("here", "above")
        if listing.beginning not in wanted or self.off.has(transcript):
            return False
        if listing.beginning == "here" or listing.has_come_here:
            return True
        if listing.searched_version != transcript.version:
            listing.has_come_here = self._has_come_here(transcript)
            listing.searched_version = transcript.version
            self._are_listings_changed = True
        return listing.has_come_here

    def _has_come_here(self, transcript: Transcript) -> bool:
        client = transcript.client
        start = client.start_of(transcript)
        if not (start and client.mentions(transcript, self.surroundings.signs_from(start.folder))):
            return False
        session = self._read_apart(transcript)
        if self._listing(transcript).beginning == "above":
            return self.surroundings.was_edited_by(session)
        return self.surroundings.root in self.surroundings.homes_of(session)

    def _read_apart(self, transcript: Transcript) -> Session:
        """Nothing of what may be another project's session is cached in this one."""
        return Readings(self._project, _VISITOR_TIMEOUT).session(transcript)[0]

    def _off_facts(self, transcript: Transcript) -> OffFacts:
        listing = self._listing(transcript)
        listing.off = listing.off or OffFacts()
        return listing.off


def _has_replied(session: Session) -> bool:
    """Until then, Claude Code may have written only a queued prompt, which names no folder."""
    return any(entry.kind != "user" for entry in session.trail)
