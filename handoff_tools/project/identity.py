"""Which work tree this is, through a rename or a copy. Ids are random, and give nothing away."""

import os
import re
from contextlib import suppress
from pathlib import Path

from handoff_tools.git import index
from handoff_tools.git.repository import Git
from handoff_tools.system import files
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

ID_FILE = "continuity-id"  # in the work tree's own git folder


class _WorkTreeRecord(Record):
    id: str = ""
    inode: int = 0  # of git's folder, which a copy does not share
    paths: list[str] = []  # where it has stood
    sequence: int = 0  # of its latest handoff
    earlier: dict[str, int] = {}  # of each work tree that it is a copy of: the id and `sequence`


class Identity:
    """`fallback` keeps the id where there is no git, or its folder is read-only."""

    def __init__(self, git: Git | None, fallback: Path, memory_folder: str) -> None:
        self._git = git
        self._fallback = fallback
        self._file = RecordFile(memory_folder, "work-tree", _WorkTreeRecord)
        self._id: str | None = None
        self._record = self._load()

    def reload(self) -> None:
        """Take in what another run may have stored meanwhile."""
        self._id = None
        self._record = self._load()

    @property
    def id(self) -> str:
        """Empty until this work tree writes its first handoff."""
        if self._id is None:
            self._id = self._stored_id()
        return self._id

    @property
    def has_history(self) -> bool:
        """Whether any handoff can be its own."""
        return bool(self.id or self._record.earlier)

    def has_written(self, id: str, sequence: int) -> bool:
        """Whether the handoff with this `worktree` and `sequence` is its own."""
        return bool(id) and (id == self.id or sequence <= self._record.earlier.get(id, -1))

    @property
    def former_tops(self) -> list[str]:
        """Where it stood before it was moved, unless another repository stands there now."""
        return _vacated(self._record.paths)

    def claim(self, sequence: int = 0) -> str:
        """The id, drawn now if there is none. `sequence` is a new handoff's."""
        if not self.id:
            git = self._git
            path = git.git_dir / ID_FILE if git and git.is_writable else self._fallback
            self.remember()
            self._id = f"w{os.urandom(4).hex()}"
            files.write(path, f"{self._id}\n".encode())
        if sequence:
            self._record.sequence = sequence
        self.remember()
        return self.id

    def remember(self) -> None:
        """Note where it stands."""
        if self._git:
            record = self._record
            record.id = self.id
            record.inode = self._git.git_dir.stat().st_ino
            record.paths = list(dict.fromkeys([*record.paths, str(self._git.top)]))[-10:]
            self._file.try_to_store(record)

    def _load(self) -> _WorkTreeRecord:
        record = self._file.load()
        if not self._git or record.inode in (0, self._git.git_dir.stat().st_ino):
            return record
        # A copy. The handoffs so far stay its own, but not the original's later ones.
        earlier = record.earlier | {record.id: record.sequence}
        return _WorkTreeRecord(paths=_vacated(record.paths), earlier=earlier)

    def _stored_id(self) -> str:
        git = self._git
        found = _id_in(git.git_dir / ID_FILE) if git else ""
        if found and found not in self._record.earlier:
            return found
        found = _id_in(self._fallback)
        if not found or found in self._record.earlier:
            return ""
        came_with_clone = git and not index.is_untracked(git, str(self._fallback))
        return "" if came_with_clone else found


def _vacated(tops: list[str]) -> list[str]:
    return [top for top in tops if not os.path.exists(f"{top}/.git")]


def _id_in(path: Path) -> str:
    """It becomes part of a file's name, so only the form that we write counts."""
    with suppress(OSError):
        if not path.is_symlink() and path.stat().st_size < 20:
            text = path.read_text(errors="replace").strip()
            return text if re.fullmatch("w[0-9a-f]{8}", text) else ""
    return ""
