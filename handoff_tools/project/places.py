"""Finds the project and its work trees, from git's own pointer files and without running git."""

import os
from typing import NamedTuple

from handoff_tools.project.errors import ContinuityError

SESSIONS = "conductor/sessions"
ACTIVE = "conductor/sessions/active"
ARCHIVE = "conductor/sessions/archive"
CACHE = "conductor/.cache"
SETTINGS = "conductor/continuity.toml"


class WorkTree(NamedTuple):
    """A checkout, its own git folder, and the one that it shares with its siblings."""

    top: str
    git_dir: str
    common_dir: str

    def siblings(self) -> list[str]:
        """The top of every work tree of the repository that still exists, the main one first."""
        tops = [self.top] if self.git_dir == self.common_dir else []
        if os.path.basename(self.common_dir) == ".git":
            tops.append(os.path.dirname(self.common_dir))
        linked = f"{self.common_dir}/worktrees"
        for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else []:
            tops.append(os.path.dirname(_follow(f"{linked}/{name}/gitdir")))
        trees = (_work_tree_at(top) for top in dict.fromkeys([*tops, self.top]) if top)
        return [tree.top for tree in trees if tree and tree.common_dir == self.common_dir]


def find_project(start: str) -> tuple[str, WorkTree | None]:
    """The root of the project around `start`, and the work tree that it is in."""
    folders = [os.path.realpath(start)]
    while not (tree := _work_tree_at(folders[-1])) and folders[-1] != "/":
        folders.append(os.path.dirname(folders[-1]))
    for folder in folders:
        if os.path.isdir(f"{folder}/{SESSIONS}"):
            return folder, tree
    # A new work tree has none of the ignored folders, but it has the same projects.
    known = (folder for folder in folders if has_opted_in(folder, tree))
    return next(known, tree.top if tree else folders[0]), tree


def counterparts(root: str, tree: WorkTree | None) -> list[str]:
    """The same project's folder in every work tree that has it, the main one first."""
    folders = [top + root[len(tree.top) :] for top in tree.siblings()] if tree else [root]
    return [path for path in folders if os.path.isdir(path) and os.path.realpath(path) == path]


def has_opted_in(root: str, tree: WorkTree | None) -> bool:
    """Whether any work tree keeps sessions for this project."""
    if os.path.isdir(f"{root}/{SESSIONS}"):
        return True
    return any(os.path.isdir(f"{folder}/{SESSIONS}") for folder in counterparts(root, tree))


def inside(root: str, path: str) -> str:
    """Where a path in the project really leads. A cloned repository may not lead us out of it."""
    real = os.path.realpath(os.path.join(root, path))
    if not real.startswith(root.rstrip("/") + "/") or ".git" in real[len(root) :].lower().split(
        "/"
    ):
        raise ContinuityError(
            f"{path} leads outside the project's own files ({root}). "
            "Use a path inside the project, or replace the symlink."
        )
    return real


def ignored_folder(root: str, path: str) -> str:
    """Make a folder that git ignores, with no change to any file of the user's."""
    folder = inside(root, path)
    marker = f"{folder}/.gitignore"
    # An empty marker is one that a kill or a full disk cut short.
    if not os.path.lexists(marker) or not os.lstat(marker).st_size:
        os.makedirs(folder, exist_ok=True)
        with open(marker, "w") as file:
            file.write("*\n")
    return folder


def _work_tree_at(top: str) -> WorkTree | None:
    git_dir = os.path.join(top, ".git")
    git_dir = _follow(git_dir) if os.path.isfile(git_dir) else os.path.realpath(git_dir)
    if not os.path.lexists(f"{git_dir}/HEAD"):
        return None
    return WorkTree(top, git_dir, _follow(f"{git_dir}/commondir") or git_dir)


def _follow(pointer: str) -> str:
    """The path that one of git's pointer files holds; empty if there is no such file."""
    if not os.path.isfile(pointer):
        return ""
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read(5000)).rstrip("\r\n").removeprefix("gitdir: ")
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))
