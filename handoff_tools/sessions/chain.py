"""Follows a transcript that is a tree from its last turn back to its root."""

from array import array
from typing import NamedTuple

from handoff_tools.sessions.events import Link
from handoff_tools.system.files import Json
from handoff_tools.system.text import checksum

_TURN, _ROOT, _AFTER_GAP = 1, 2, 4  # flags
_MOST_STORED = 5000  # records
_NEARBY = 1000  # records; a parent nearly always stands just before its child
_MOST_SEARCHES = 100  # of the whole file, for a parent that is not nearby


class Break(NamedTuple):
    """A record that hides the turns before it, and the record that it should follow."""

    line: int
    parent_line: int


class Walk(NamedTuple):
    """The lines of the history that the client would send, were its breaks mended."""

    lines: set[int]
    breaks: list[Break]


class Chain:
    """Holds hashes in arrays, since a transcript can have a million records."""

    def __init__(self, state: Json | None = None) -> None:
        ids, parents, lines, flags = state["columns"] if state else ([], [], [], [])
        self._ids, self._parents = array("q", ids), array("q", parents)
        self._lines = array("q", lines)
        self._flags = bytearray(flags)
        self._after_gap = bool(state and state["after_gap"])
        self.is_partial = bool(state and state["is_partial"])  # a missing parent may be unseen

    def state(self) -> Json:
        """Its latest records, as plain JSON."""
        columns = self._ids, self._parents, self._lines, self._flags
        return {
            "columns": [list(column[-_MOST_STORED:]) for column in columns],
            "after_gap": self._after_gap,
            "is_partial": self.is_partial or len(self) > _MOST_STORED,
        }

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, link: Link, line: int) -> None:
        """Note the next record."""
        self._ids.append(_hash(link.id))
        self._parents.append(_hash(link.parent))
        self._lines.append(line)
        self._flags.append(
            _TURN * link.is_turn | _ROOT * link.is_root | _AFTER_GAP * self._after_gap
        )
        self._after_gap = False

    def add_gap(self) -> None:
        """Note a record that could not be read, which may be the next one's parent."""
        self._after_gap = True

    def walk(self) -> Walk:
        """Go back from the last turn, over each break, to the last compaction or the start."""
        walk = Walk(set(), [])
        flags, visited = self._flags, bytearray(len(self))
        root = max((n for n, flag in enumerate(flags) if flag & _ROOT), default=0)
        turns = array("q", (n for n in range(root, len(self)) if flags[n] & _TURN))
        index, searches = turns[-1] if turns else -1, 0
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
                if not flags[index] & _AFTER_GAP and not self.is_partial:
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
