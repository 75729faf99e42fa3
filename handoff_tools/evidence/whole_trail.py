"""A session with all of its trail: from its transcript, or else pieced together from handoffs."""

from collections.abc import Iterable
from contextlib import suppress
from functools import reduce

from handoff_tools.clients.base.client import Cursor, Transcript
from handoff_tools.evidence.reading import read_on
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.stored import stored_session
from handoff_tools.project.project import Project
from handoff_tools.sessions.fold import Fold, FoldState
from handoff_tools.sessions.session import Session


def from_transcript(known: Session, transcript: Transcript, project: Project) -> Session | None:
    """The session that is `known` in part, read afresh; None if its transcript has gone."""
    with suppress(OSError):
        fold = Fold(FoldState.at_start(known.client), project.redactor, keeps_all=True)
        return read_on(transcript, fold, Cursor())._replace(id=known.id)
    return None


def from_handoffs(known: Session, handoffs: Iterable[Handoff], project: Project) -> Session:
    """The same from its handoffs, the latest first. Each holds the trail of its own time."""
    held = (each for each in handoffs if each.header.session_id == known.id)
    versions = [version for each in held if (version := stored_session(each, project))]
    return reduce(_extended, reversed(versions)) if versions else known


def _extended(earlier: Session, later: Session) -> Session:
    """A later version of a session, with what it has let go of since the earlier one."""
    gaps = [position for position, entry in enumerate(later.trail) if entry.kind == "gap"]
    if not gaps or earlier.began != later.began:
        return later
    unbroken = later.trail[gaps[-1] + 1 :]
    if unbroken and unbroken[0].line <= earlier.last_line:
        trail = [entry for entry in earlier.trail if entry.line < unbroken[0].line] + unbroken
    else:
        new = [entry for entry in later.trail if entry.line > earlier.last_line]
        trail = [*earlier.trail, later.trail[gaps[0]]._replace(calls=0), *new]
    said = {each.number: each for each in later.said + earlier.said if each.number}
    return later._replace(trail=trail, said=[said[number] for number in sorted(said)])
