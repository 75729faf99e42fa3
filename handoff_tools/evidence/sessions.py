"""A work tree's latest sessions, from their transcripts or else from their handoffs."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import session_coverage
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.stored import stored_session
from handoff_tools.sessions.session import Session
from handoff_tools.view import WorkTreeView

_ENOUGH = 8  # sessions in which work was done
_MOST = 100  # sessions and handoffs that are looked at
_PATIENCE = 10  # seconds


class Reader(NamedTuple):
    """The session that is being briefed, and why: startup, clear, resume, fork or compact."""

    session_id: str = ""
    occasion: str = "startup"
    transcript: Transcript | None = None

    @property
    def carries_on(self) -> bool:
        """Whether it has a past of its own."""
        return self.occasion in ("resume", "compact", "fork")


def recent_sessions(view: WorkTreeView, reader: Reader, may_write: bool = True) -> list[Session]:
    """Enough of them that no run of side questions and headless runs hides the real work."""
    catalog = Catalog(view.project, view.now, _PATIENCE)
    own = [reader.transcript] if reader.transcript else []
    found: dict[str, Session] = {}
    for transcript in own + catalog.recent()[:_MOST]:
        with suppress(OSError):
            session = catalog.session(transcript)
            session.id = (
                reader.session_id if transcript in own else session.id or transcript.path[-40:]
            )
            # A fork may have said nothing yet, and still leads to its parent.
            if (session.has_activity or session.parent) and session.id not in found:
                found[session.id] = session_coverage(session, transcript, view).session
        if _are_enough(found.values()):
            break
    if may_write:
        catalog.remember()
    if not _are_enough(found.values()):
        found |= {s.id: s for s in stored_sessions(view.archive.own(), view, set(found))}
    return list(found.values())


def stored_sessions(
    handoffs: Iterable[Handoff], view: WorkTreeView, known: set[str]
) -> Iterator[Session]:
    """The sessions in these handoffs, which come the latest first, other than the `known`."""
    found: list[Session] = []
    for handoff in islice(handoffs, _MOST):
        id = handoff.header.session_id
        if id not in known and (session := stored_session(handoff, view.project)):
            known, found = known | {id}, [*found, session]
            yield session
        if _are_enough(found):
            break


def _are_enough(sessions: Iterable[Session]) -> bool:
    return sum(bool(not s.is_headless and (s.edits or s.in_flight)) for s in sessions) >= _ENOUGH
