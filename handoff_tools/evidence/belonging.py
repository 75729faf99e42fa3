"""Which work trees a session belongs to: those that it edits, or else the one that it is in."""

import os
from contextlib import suppress
from functools import cached_property
from typing import Literal

from handoff_tools.git import branches
from handoff_tools.project import places
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import GitError
from handoff_tools.system.files import could_be_path
from handoff_tools.system.spelling import real_path

# Where a session began. `beside`: in another work tree of the project.
Beginning = Literal["here", "beside", "above", "far"]


class Surroundings:
    """One work tree among the others of its project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.root = str(project.root)
        self._other_roots = [*project.other_spellings, *project.former_roots]

    @cached_property
    def siblings(self) -> list[str]:
        """The project's root in each other work tree."""
        return [str(tree.root) for tree in self._project.work_trees if tree is not self._project]

    def roots(self, with_siblings: bool) -> list[str]:
        """The folders around which its sessions may have begun."""
        return [self.root, *self._other_roots, *(self.siblings if with_siblings else [])]

    def beginning_in(self, folder: str) -> Beginning:
        """Where a session's first folder is."""
        if not folder or not could_be_path(folder):
            return "far"
        folder = real_path(folder)
        if any(_is_in(folder, root) for root in self._other_roots):
            return "here"
        # A folder below ours may be another project, or another work tree.
        is_below = _is_in(folder, self.root) and (os.path.isdir(folder) or self._is_tracked(folder))
        if is_below and places.find_project(folder)[0] == self.root:
            return "here"
        if any(_is_in(folder, root) for root in self.siblings):
            return "beside"
        return "above" if _is_in(self.root, folder) else "far"

    def signs_from(self, folder: str) -> list[str]:
        """What a transcript holds, if its session began in that folder and has come here."""
        relative = os.path.relpath(self.root, real_path(folder))
        return [self.root, f"{relative}/", f"cd {relative}"]

    def homes_of(self, session: Session) -> set[str]:
        """The roots of the work trees that a session has edited, or else of the one it is in.

        Once it has moved to a work tree, it is that one's alone.
        """
        present = {self._root_around(session.folder)} - {""}
        edited = set(map(self._root_around, [*session.edits, *session.written])) - {""}
        if session.has_moved and present:
            return present
        return edited or present

    def was_edited_by(self, session: Session) -> bool:
        """Whether a session has changed a file here: with a tool, or as the file's time shows."""
        return any(
            self._root_around(path) == self.root
            and (path in session.edits or _modified(f"{self.root}/{path}") >= time.timestamp() - 1)
            for path, time in session.written.items()
        )

    def _is_tracked(self, folder: str) -> bool:
        """Whether a local branch has a folder that is not on disk."""
        if not (git := self._project.git):
            return False
        path = os.path.relpath(folder, git.top)
        with suppress(GitError):
            return any(git.resolve(*(f"{tip}:{path}" for tip in branches.tips(git).local.values())))
        return False

    def _root_around(self, path: str) -> str:
        """That of the innermost work tree around a path from ours; empty if it is in none."""
        if not (self.siblings or path.startswith(("/", "~", ".."))):
            return self.root
        path = os.path.normpath(os.path.join(self.root, os.path.expanduser(path)))
        around = (root for root in [self.root, *self.siblings] if _is_in(path, root))
        return max(around, key=len, default="")


def _modified(path: str) -> float:
    with suppress(OSError, ValueError):
        return os.lstat(path).st_mtime
    return 0


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
