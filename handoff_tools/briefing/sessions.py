"""A work tree's latest sessions, from their transcripts or else from their handoffs."""

from contextlib import suppress
from itertools import islice

from handoff_tools.archive.archive import Archive
from handoff_tools.archive.coverage import session_coverage
from handoff_tools.archive.stored import stored_session
from handoff_tools.briefing.model import Reader
from handoff_tools.clients.catalog import Catalog
from handoff_tools.project.dates import instant
from handoff_tools.sessions.session import Session

_MOST = 3
_LOOK_BACK = 100  # handoffs


def recent_sessions(archive: Archive, reader: Reader) -> list[Session]:
    """The latest first. One that carries on comes before all, and after a compaction, alone."""
    catalog = Catalog(archive.project, archive.now)
    own = [reader.transcript] if reader.transcript and reader.carries_on else []
    found: dict[str, Session] = {}
    for transcript in own + ([] if reader.occasion == "compact" else catalog.recent()):
        with suppress(OSError):
            session = catalog.session(transcript)
            session.id = reader.session_id if transcript in own else session.id
            if session.has_activity and (session.id or transcript.path) not in found:
                known = session_coverage(session, transcript, archive).session
                found[session.id or transcript.path] = known
        if len(found) > _MOST:
            break
    catalog.remember()
    stored = (h for h in islice(archive.own(), _LOOK_BACK) if h.header.session_id not in found)
    for past in islice(filter(None, (stored_session(h, archive.project) for h in stored)), _MOST):
        found[past.id] = past
    sessions = sorted(found.values(), key=lambda s: instant(s.active) or archive.now, reverse=True)
    others = (
        [] if reader.occasion == "compact" else [s for s in sessions if s.id != reader.session_id]
    )
    itself = [s for s in sessions if s.id == reader.session_id and reader.carries_on]
    return (itself + others)[:_MOST]
