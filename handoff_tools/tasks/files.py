"""What has become of the files that sessions wrote. Git's times are whole seconds."""

from bisect import bisect_left
from functools import cached_property

from handoff_tools.sessions.session import Session, Span
from handoff_tools.tasks.task import LAST_CALL, began, last_active

_CLOCK_SLACK = 0.05  # seconds by which a file's time may differ from a transcript's


class FileFacts:
    """What git says of those files. If it cannot tell, all count as changed."""

    def __init__(
        self,
        changed: set[str] | None = None,
        commits: dict[str, list[int]] | None = None,
        stashings: dict[str, int] | None = None,
        modified: dict[str, float] | None = None,
        ledger: str = "",
    ) -> None:
        self.changed = changed  # those that differ from HEAD
        self.commits = commits or {}  # their times, on any branch
        self.stashings = stashings or {}  # when each last went into the stash
        self.modified = modified or {}  # of the changed ones, on disk
        self.ledger = ledger  # which every session writes, and so is no task's work

    def with_shell_edits(self, sessions: list[Session]) -> list[Session]:
        """The sessions, with the edits that they made through the shell.

        Those are the files that a command named and git has seen change, and the files that nobody
        named and that changed while a script ran.
        """
        named = {path for each in sessions for path in [*each.edits, *each.written]}
        unnamed = sorted((time, path) for path, time in self.modified.items() if path not in named)
        return [self._with_shell_edits(each, unnamed) for each in sessions]

    def _with_shell_edits(self, session: Session, unnamed: list[tuple[float, str]]) -> Session:
        found = {
            path: time
            for path, time in session.written.items()
            if path not in session.edits and self._was_seen(path, session)
        }
        for start, end in _scripts_of(session):
            first = bisect_left(unnamed, (start.timestamp() - _CLOCK_SLACK, ""))
            last = bisect_left(unnamed, (end.timestamp() + _CLOCK_SLACK, ""))
            found |= {path: start for _, path in unnamed[first:last]}
        if not found:
            return session
        edits = dict.fromkeys(found, False) | session.edits
        return session._replace(edits=edits, written=found | session.written)

    def uncommitted(self, session: Session) -> list[str]:
        """A session's edits that still differ from HEAD, and that nobody has committed for it."""
        end = (last_active(session) + LAST_CALL).timestamp()
        return [
            path
            for path in self._work_of(session)
            if self._is_changed(path)
            if not self.is_committed(path, session) or self.modified.get(path, end + 1) <= end
        ]

    def stashed(self, session: Session) -> list[str]:
        """Its edits that are in the stash, and not on disk."""
        in_stash = (path for path in self._unchanged(session) if path in self.stashings)
        return [path for path in in_stash if self._is_stashed(path, session)]

    def undone(self, session: Session) -> list[str]:
        """Its edits that are not on disk, in a commit or in the stash."""
        start = int(began(session).timestamp())
        return [
            path
            for path in self._unchanged(session)
            if self._last_commit(path) < start and self.stashings.get(path, -1) < start
        ]

    def is_committed(self, path: str, session: Session) -> bool:
        """Whether a file has been committed since a session last wrote it."""
        return self._last_commit(path) >= written_at(path, session)

    def committed_at(self, session: Session) -> int:
        """When the last of a session's edits went into a commit; 0 if none has."""
        firsts = (self._first_commit(path, session) for path in self._work_of(session))
        return max(filter(None, firsts), default=0)

    def committed_by(self, session: Session) -> list[str]:
        """The files that were committed while a session ran, if it made a commit."""
        if not has_committed(session):
            return []
        start, end = _span_of(session)
        first, last = (bisect_left(self._by_time, (time, "")) for time in (start, end))
        return [path for _, path in self._by_time[first:last]]

    def carries_on(self, later: Session, earlier: Session) -> bool:
        """Whether a session has edited or committed a file that another had left uncommitted."""
        is_committer = has_committed(later)
        start, end = _span_of(later)
        shared = earlier.edits if is_committer else earlier.edits.keys() & later.edits.keys()
        for path in shared:
            written = written_at(path, earlier)
            commit = self._first_commit(path, earlier)
            is_put_aside = written <= self.stashings.get(path, -1) <= start
            if path == self.ledger or (is_put_aside and later.branch != earlier.branch):
                continue
            if commit is not None and is_committer and start <= commit <= end:
                return True
            was_open = self._is_changed(path) if commit is None else commit > start
            if was_open and path in later.edits:
                return True
        return False

    def left_open(self, session: Session, time: float) -> bool:
        """Whether any of a session's edits was still uncommitted at that time."""
        for path in self._work_of(session):
            commit = self._first_commit(path, session)
            if commit > time if commit else self._is_changed(path):
                return True
        return False

    @cached_property
    def _by_time(self) -> list[tuple[float, str]]:
        return sorted((time, path) for path, times in self.commits.items() for time in times)

    def _work_of(self, session: Session) -> list[str]:
        return [path for path in session.edits if path != self.ledger]

    def _was_seen(self, path: str, session: Session) -> bool:
        if self.changed is None:
            return False
        is_stashed = self.stashings.get(path, -1) >= written_at(path, session)
        is_committed = self._last_commit(path) >= int(began(session).timestamp())
        return path in self.changed or is_stashed or is_committed

    def _unchanged(self, session: Session) -> list[str]:
        return [path for path in self._work_of(session) if not self._is_changed(path)]

    def _is_stashed(self, path: str, session: Session) -> bool:
        start = int(began(session).timestamp())
        committed, stashed = self._last_commit(path), self.stashings.get(path, -1)
        if committed < start:
            return start <= stashed
        # Once the session has committed a file, what is stashed after its end is someone else's.
        return committed <= stashed <= (last_active(session) + LAST_CALL).timestamp()

    def _is_changed(self, path: str) -> bool:
        return self.changed is None or path in self.changed

    def _first_commit(self, path: str, session: Session) -> int | None:
        """When a file was first committed after a session last wrote it."""
        written = written_at(path, session)
        return min((time for time in self.commits.get(path, []) if time >= written), default=None)

    def _last_commit(self, path: str) -> int:
        return max(self.commits.get(path, []), default=0)


def written_at(path: str, session: Session) -> int:
    """When a session last wrote a file, in git's whole seconds."""
    return int(session.written.get(path, last_active(session)).timestamp())


def has_committed(session: Session) -> bool:
    """Whether a session has made a commit itself."""
    return any(each.command.startswith("git commit") for each in session.published)


def _span_of(session: Session) -> tuple[int, float]:
    return int(began(session).timestamp()), (last_active(session) + LAST_CALL).timestamp()


def _scripts_of(session: Session) -> list[Span]:
    """Those that have ended, and one that was cut off."""
    if not any(call.command for call in session.in_flight):
        return session.scripts
    return [*session.scripts, Span(last_active(session), last_active(session) + LAST_CALL)]
