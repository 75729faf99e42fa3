"""Follows a transcript that is a tree from its last turn back to its root."""

from array import array
from typing import NamedTuple

from handoff_tools.sessions.events import Link
from handoff_tools.system.record import Record
from handoff_tools.system.text import checksum

# The flags of a row.
_TURN = 1
_ROOT = 2
_AFTER_GAP = 4

_MOST_STORED = 5000  # records
_NEARBY = 1000  # records; a parent nearly always stands just before its child
_MOST_SEARCHES = 100  # of the whole file, for a parent that is not nearby


class Break(NamedTuple):
    """A record that hides the turns before it, and the record that it should follow."""

    line: int
    parent_line: int


class Walk(NamedTuple):
    """The lines of the history that the client would send, were its breaks repaired."""

    lines: set[int]
    breaks: list[Break]


class ChainState(Record):
    """The latest rows of a chain, in columns."""

    ids: list[int] = []
    parents: list[int] = []
    lines: list[int] = []
    flags: list[int] = []
    after_gap: bool = False
    is_partial: bool = False  # a parent that is missing may only be unseen


class Chain:
    """Holds hashes in arrays, since a transcript can have a million records."""

    def __init__(self, state: ChainState | None = None) -> None:
        state = state or ChainState()
        self._ids = array("q", state.ids)
        self._parents = array("q", state.parents)
        self._lines = array("q", state.lines)
        self._flags = bytearray(state.flags)
        self._after_gap = state.after_gap
        self._is_partial = state.is_partial

    def state(self) -> ChainState:
        """What a later chain starts from."""
        return ChainState(
            ids=list(self._ids[-_MOST_STORED:]),
            parents=list(self._parents[-_MOST_STORED:]),
            lines=list(self._lines[-_MOST_STORED:]),
            flags=list(self._flags[-_MOST_STORED:]),
            after_gap=self._after_gap,
            is_partial=self._is_partial or len(self) > _MOST_STORED,
        )

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, link: Link, line: int) -> None:
        """Note the next record."""
        flags = 0
        if link.is_turn:
            flags |= _TURN
        if link.is_root:
            flags |= _ROOT
        if self._after_gap:
            flags |= _AFTER_GAP
        self._ids.append(_hash(link.id))
        self._parents.append(_hash(link.parent))
        self._lines.append(line)
        self._flags.append(flags)
        self._after_gap = False

    def add_gap(self) -> None:
        """Note a record that could not be read, which may be the next one's parent."""
        self._after_gap = True

    def walk(self) -> Walk:
        """Go back from the last turn, over each break, to the last compaction or the start."""
        walk = Walk(set(), [])
        flags = self._flags
        visited = bytearray(len(self))
        root = max((n for n, flag in enumerate(flags) if flag & _ROOT), default=0)
        turns = array("q", (n for n in range(root, len(self)) if flags[n] & _TURN))
        index = turns[-1] if turns else -1
        searches = 0
        while index >= 0:
            visited[index] = True
            walk.lines.add(self._lines[index])
            if flags[index] & _ROOT or searches > _MOST_SEARCHES:
                break
            parent = self._parent_of(index)
            if not index - _NEARBY <= parent < index:
                searches += 1
            if parent < 0 or visited[parent]:
                parent = visited.rfind(False, root, index)  # the nearest record not yet walked
                if parent < turns[0]:
                    break
                if not flags[index] & _AFTER_GAP and not self._is_partial:
                    walk.breaks.append(Break(self._lines[index], self._lines[parent]))
            index = parent
        return walk

    def _parent_of(self, index: int) -> int:
        """The position of a record's parent, or -1."""
        wanted = self._parents[index]
        for earlier in range(index - 1, max(0, index - _NEARBY) - 1, -1):
            if self._ids[earlier] == wanted:
                return earlier
        return self._ids.index(wanted) if wanted in self._ids else -1


def _hash(id: str) -> int:
    return checksum(id) << 16 ^ checksum(id[::-1])  # `hash` differs from one run to the next
