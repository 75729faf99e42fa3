"""A task, and the plain data from which tasks are worked out."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from handoff_tools.sessions.session import Session

_LONG_AGO = datetime.fromtimestamp(0, UTC)
_LAST_CALL = timedelta(seconds=10)  # for so long after a session's last row, its call may still act


class Task(NamedTuple):
    """What the user wants done. `facts` are those of all its sessions, under the latest's name."""

    facts: Session
    sessions: list[Session]  # in the order in which they began
    is_own: bool  # the asker is one of them
    is_side_question: bool  # or a program's run that ended well
    is_settled: bool
    uncommitted: list[str]
    undone: list[str]  # files that it edited, and whose changes are gone without a commit
    stashed: list[str]  # those whose latest changes are in the stash


class Asker(NamedTuple):
    """The session that wants to know, if one does."""

    session_id: str = ""
    has_past: bool = False  # it was resumed, forked or compacted, and has not just begun


class FileFacts(NamedTuple):
    """What git says of the files that sessions edited. If it cannot tell, all count as changed."""

    changed: set[str] | None = None  # those that differ from HEAD
    committed: dict[str, int] | None = None  # when each last was, on any branch
    stashings: dict[str, int] | None = None  # when each last went into the stash

    def uncommitted(self, session: Session) -> list[str]:
        """A session's edits that still differ from HEAD, with no commit since it ended."""
        end = last_active(session).timestamp()
        return [p for p in session.edits if self._is_changed(p) and self._committed_at(p) <= end]

    def stashed(self, session: Session) -> list[str]:
        """Its edits that are in the stash, and not on disk."""
        return [path for path in self._unchanged(session) if self._is_stashed(path, session)]

    def undone(self, session: Session) -> list[str]:
        """Its edits that are not on disk, in a commit or in the stash."""
        start = int(began(session).timestamp())
        return [
            path
            for path in self._unchanged(session)
            if self._committed_at(path) < start and self._stashed_at(path) < start
        ]

    def _unchanged(self, session: Session) -> list[str]:
        return [path for path in session.edits if not self._is_changed(path)]

    def _is_stashed(self, path: str, session: Session) -> bool:
        start = int(began(session).timestamp())
        committed, stashed = self._committed_at(path), self._stashed_at(path)
        if committed < start:
            return start <= stashed
        # Once the session has committed a file, what is stashed after its end is someone else's.
        return committed <= stashed <= (last_active(session) + _LAST_CALL).timestamp()

    def _is_changed(self, path: str) -> bool:
        return self.changed is None or path in self.changed

    def _committed_at(self, path: str) -> int:
        return self.committed.get(path, 0) if self.committed else 0

    def _stashed_at(self, path: str) -> int:
        return self.stashings.get(path, -1) if self.stashings else -1


def last_active(session: Session) -> datetime:
    """When a session was last active; long ago if that is unknown."""
    return session.active or _LONG_AGO


def began(session: Session) -> datetime:
    """When it began, or else when it was last active."""
    return session.began or last_active(session)


def has_worked(session: Session) -> bool:
    """Whether a session has done more than talk and look."""
    return bool(
        session.edits or session.plan or session.proposal or session.failures or session.published
    )


def is_side_question(session: Session) -> bool:
    """Whether a session only asked something, or was a program's run that ended well."""
    if session.is_headless:
        return session.ending == "finished"
    is_brief = len(session.said) <= 2 and not (session.in_flight or session.open_todos)
    return is_brief and session.ending != "unfinished" and not has_worked(session)
