"""Where a work tree stood at the start and the end of each of the agent's latest turns.

No change makes no copy, so the copies alone cannot tell that.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import SIDES
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.look import Look
from handoff_tools.project.project import Project
from handoff_tools.system.errors import GitError
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record

_MOST = 30


class State(NamedTuple):
    """A work tree at one time: HEAD's commit, and the copy of what differed from that, if any."""

    date: datetime
    commit: str
    copy: str


class Turn(Record):
    """A client does not always say when a turn ends, so `end` may be the next state that we saw."""

    session: str  # its key, for as long as the turn may go on
    client: str
    start: State
    end: State | None = None
    not_its_own: list[str] = []  # with such an `end`: the files that changed after its last call
    # What git ignored. Once it has an end, only what is gone by then, or no longer ignored.
    ignored: list[str] = []
    unkept: list[str] = []  # the files that changed in it, and that the copy at its end left out
    is_undone: bool = False
    reversed_by: str = ""  # the copy of what its undo has replaced

    @property
    def may_have_changed_files(self) -> bool:
        """False if it is known to have left all as it was."""
        is_same = self.end and (self.start.commit, self.start.copy) == (
            self.end.commit,
            self.end.copy,
        )
        return not is_same or bool(self.ignored or self.unkept)


class _TurnsRecord(Record):
    turns: list[Turn] = []  # the oldest first


class Journal:
    """The turns of a work tree in which a look has just found `state`.

    `quiet_since` is as the watch had it before that.
    """

    def __init__(
        self, project: Project, state: State, look: Look, quiet_since: dict[str, float]
    ) -> None:
        self.turns = of(project)
        self._project = project
        self._disk = Disk(copies.git_of(project))
        self.state = state
        self.look = look
        self._quiet_since = quiet_since

    def is_in_turn(self, session: str) -> bool:
        """Whether a session has begun a turn that has not ended for certain."""
        return self._turn_of(session) is not None

    def begin(self, session: str, client: str) -> None:
        """Note the start of a turn."""
        self.leave(session)
        turn = Turn(session=session, client=client, start=self.state, ignored=self.look.ignored)
        self.turns.append(turn)

    def go_on(self, session: str, client: str) -> None:
        """Note that a session is at work, in a turn whose start we may have missed."""
        if turn := self._turn_of(session):
            turn.end = None
            turn.ignored = sorted({*turn.ignored, *self.look.ignored})
        else:
            self.begin(session, client)

    def stop(self, session: str) -> None:
        """Note that a session's turn ends at this moment."""
        if turn := self._turn_of(session):
            self._end(turn, quiet_since=0)
            turn.session = ""

    def leave(self, session: str) -> None:
        """Note that a session's turn is over. Any other session may have died in its own."""
        for turn in self.turns:
            if not turn.end:
                self._end(turn, self._quiet_since.get(turn.session, 0))
            if turn.session == session:
                turn.session = ""

    def leave_all(self) -> None:
        """End every turn, so that what follows counts for none."""
        for session in {turn.session for turn in self.turns}:
            self.leave(session)

    def store(self) -> None:
        """Store the turns that are worth it. Hold the archive's lock."""
        turns = [turn for turn in self.turns if turn.session or turn.may_have_changed_files]
        _file(self._project).store(_TurnsRecord(turns=turns[-_MOST:]))

    def _turn_of(self, session: str) -> Turn | None:
        return next((turn for turn in self.turns if turn.session == session), None)

    def _end(self, turn: Turn, quiet_since: float) -> None:
        turn.end = self.state
        turn.ignored = sorted({*turn.ignored}.difference(self.look.ignored))
        turn.unkept = self._changed_since(turn.start.date.timestamp(), self.look.left_out)
        turn.not_its_own = []
        if quiet_since:
            turn.not_its_own = self._changed_since(quiet_since, self._paths_that_may_differ(turn))

    def _paths_that_may_differ(self, turn: Turn) -> set[str]:
        git = copies.git_of(self._project)
        paths = {change.path for change in self.look.contents.changes}
        if copy := copies.named(git, turn.start.copy):
            paths.update(*(copies.side_of(git, copy, side) for side in SIDES))
        if turn.start.commit != self.state.commit:
            with suppress(GitError):  # there was no commit, or it is gone
                commits = turn.start.commit, self.state.commit
                paths.update(objects.changed_paths(git, *commits, self._project.users_files))
        return paths

    def _changed_since(self, time: float, paths: Iterable[str]) -> list[str]:
        found = []
        for path in sorted(paths):
            with suppress(OSError):
                if (facts := self._disk.facts(path)) and facts.changed >= time:
                    found.append(path)
        return found


def of(project: Project) -> list[Turn]:
    """The work tree's turns, the oldest first."""
    return _file(project).load().turns


def note_restore(project: Project, copy: str) -> None:
    """Let a turn be undone again, if this copy has reversed its undo. Hold the archive's lock."""
    record = _file(project).load()
    for turn in (turn for turn in record.turns if turn.reversed_by == copy):
        turn.is_undone = False
        _file(project).store(record)


def copies_needed(project: Project) -> set[str]:
    """The names of those without which a turn could not be undone."""
    return {state.copy for turn in of(project) for state in (turn.start, turn.end) if state}


def _file(project: Project) -> RecordFile[_TurnsRecord]:
    return RecordFile(project.work_tree_memory, "work/turns", _TurnsRecord)
