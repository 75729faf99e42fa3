"""Which work tree this is, through a rename or a copy. Ids are random, and give nothing away."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from handoff_tools.git import index
from handoff_tools.git.repository import Git
from handoff_tools.system import files
from handoff_tools.system.files import Json
from handoff_tools.system.memory import Memory

ID_FILE = "continuity-id"  # in the work tree's own git folder


class Identity:
    """`fallback` keeps the id where there is no git, or its folder is read-only."""

    def __init__(self, git: Git | None, fallback: Path, project_memory: Memory) -> None:
        self._git, self._fallback = git, fallback
        name = os.path.basename(project_memory.folder)
        self.memory = Memory(f"{git.git_dir}/continuity/{name}") if git else project_memory

    @cached_property
    def _record(self) -> Json:
        record = self.memory.load("work-tree")
        if record.get("inode", self._inode) == self._inode:
            return record
        # A copy. The handoffs so far stay its own, but not the original's later ones.
        paths = [path for path in record.get("paths", []) if not os.path.exists(f"{path}/.git")]
        earlier = record.get("earlier", {}) | {record.get("id", ""): record.get("sequence", 0)}
        return {"paths": paths, "earlier": earlier}

    @property
    def _inode(self) -> int:
        return self._git.git_dir.stat().st_ino if self._git else 0

    @cached_property
    def id(self) -> str:
        """Empty until this work tree writes its first handoff."""
        found = _id_in(self._git.git_dir / ID_FILE) if self._git else ""
        if found and found not in self._record.get("earlier", {}):
            return found
        found = _id_in(self._fallback)
        is_own = found and (not self._git or index.is_untracked(self._git, str(self._fallback)))
        return found if is_own and found not in self._record.get("earlier", {}) else ""

    @property
    def has_history(self) -> bool:
        """Whether any handoff can be its own."""
        return bool(self.id or self._record.get("earlier"))

    def wrote(self, id: str, sequence: int) -> bool:
        """Whether the handoff with this `worktree` and `sequence` is its own."""
        return bool(id) and (
            id == self.id or sequence <= self._record.get("earlier", {}).get(id, -1)
        )

    @property
    def former_tops(self) -> list[str]:
        """Where it stood before it was moved, unless another repository stands there now."""
        return [
            path for path in self._record.get("paths", []) if not os.path.exists(f"{path}/.git")
        ]

    def claim(self, sequence: int = 0) -> str:
        """The id, drawn now if there is none. `sequence` is a new handoff's."""
        if not self.id:
            git = self._git
            path = git.git_dir / ID_FILE if git and git.is_writable else self._fallback
            self.remember()
            self.id = f"w{os.urandom(4).hex()}"
            files.write(path, f"{self.id}\n".encode())
        self._record["sequence"] = sequence or self._record.get("sequence", 0)
        self.remember()
        return self.id

    def remember(self) -> None:
        """Note where it stands."""
        if self._git:
            paths = list(dict.fromkeys([*self._record.get("paths", []), str(self._git.top)]))
            self._record.update(id=self.id, inode=self._inode, paths=paths[-10:])
            self.memory.note("work-tree", self._record)

    def reload(self) -> None:
        """Read the id and the record again when they are next needed."""
        for name in "id", "_record":
            vars(self).pop(name, None)


def _id_in(path: Path) -> str:
    """It becomes part of a file's name, so only the form that we write counts."""
    with suppress(OSError):
        if not path.is_symlink() and path.stat().st_size < 20:
            text = path.read_text(errors="replace").strip()
            return text if re.fullmatch("w[0-9a-f]{8}", text) else ""
    return ""
