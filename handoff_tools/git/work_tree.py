"""Finds work trees from git's own pointer files, without running git. It is on a hook's path."""

import os
from typing import NamedTuple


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
        if os.path.isdir(linked):
            for name in sorted(os.listdir(linked)):
                tops.append(os.path.dirname(_follow(f"{linked}/{name}/gitdir")))
        trees = (work_tree_at(top) for top in dict.fromkeys([*tops, self.top]) if top)
        return [tree.top for tree in trees if tree and tree.common_dir == self.common_dir]


def work_tree_at(top: str) -> WorkTree | None:
    """The work tree that has this folder for its top."""
    git_dir = os.path.join(top, ".git")
    git_dir = _follow(git_dir) if os.path.isfile(git_dir) else os.path.realpath(git_dir)
    if not os.path.lexists(f"{git_dir}/HEAD"):
        return None
    return WorkTree(top, git_dir, _follow(f"{git_dir}/commondir") or git_dir)


def work_tree_around(folder: str) -> WorkTree | None:
    """The innermost work tree that holds a folder, given as a real path."""
    while not (tree := work_tree_at(folder)) and folder != "/":
        folder = os.path.dirname(folder)
    return tree


def _follow(pointer: str) -> str:
    """The path that one of git's pointer files holds; empty if there is no such file."""
    if not os.path.isfile(pointer):
        return ""
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read(5000)).rstrip("\r\n").removeprefix("gitdir: ")
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))
