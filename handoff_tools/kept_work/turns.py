"""Where a work tree stood at the start and the end of each of the agent's latest turns.

No change makes no copy, so the copies alone cannot tell that.
"""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.kept_work.limits import LeftOut
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile


class State(NamedTuple):
    """A work tree at one time: HEAD, and the copy of what differed from that, if anything did."""

    date: datetime
    branch: str
    commit: str
    copy: str


class Turn(Record):
    """A client does not always say when a turn ends, so `end` may be the next state that we saw."""

    number: int  # among all of the work tree's
    session: str  # its key, for as long as the turn may go on
    client: str
    start: State
    ignored: list[str] = []  # by git in the course of it; emptied once it cannot go on
    end: State | None = None
    is_cut_off: bool = False  # then what the user did until `end` cannot be told from its own work
    no_longer_ignored: list[str] = []  # those that are gone at its end, or that git then sees
    arrived_at: str = ""  # the commit that it checked out, if it ended on another branch
    left_at: str = ""  # then also the tip, at its end, of the branch that it began on
    not_its_own: list[str] = []  # the files that changed after its last call
    unkept: LeftOut = {}  # the files that it changed, and that no copy has
    was_tried: bool = False  # by an undo that could take no file back
    is_undone: bool = False
    reversed_by: str = ""  # the copy kept by the undo that took it back, or passed it over

    @property
    def may_have_changed_files(self) -> bool:
        """False if it is known to have left all as it was."""
        if not self.end or self.no_longer_ignored or self.unkept:
            return True
        return (self.start.commit, self.start.copy) != (self.end.commit, self.end.copy)

    @property
    def has_left_its_commit(self) -> bool:
        """Whether it checked out a branch with other files, and did not merely begin a new one."""
        return self.arrived_at not in ("", self.start.commit)

    @property
    def ignored_at_risk(self) -> list[str]:
        """The ignored files and folders that it may have destroyed."""
        return self.no_longer_ignored if self.end else self.ignored


class Turns(Record):
    """A work tree's latest turns that matter, the oldest first, and how many there have been."""

    turns: list[Turn] = []
    count: int = 0


def file_of(project: Project) -> RecordFile[Turns]:
    """Where they are kept. To store it, hold the archive's lock."""
    return RecordFile(project.work_tree_memory, "work/turns", Turns)


def of(project: Project) -> list[Turn]:
    """The turns alone."""
    return file_of(project).load().turns


def note_restore(project: Project, copy: str) -> None:
    """Let the turns be undone again whose undo this copy has reversed."""
    record = file_of(project).load()
    for turn in (turn for turn in record.turns if turn.reversed_by == copy):
        turn.is_undone = False
        file_of(project).store(record)


def copies_needed(project: Project) -> set[str]:
    """The names of those without which a turn could not be undone."""
    return {state.copy for turn in of(project) for state in (turn.start, turn.end) if state}
