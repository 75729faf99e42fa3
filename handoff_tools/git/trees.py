"""Builds trees from lists of files, and lists trees that a stranger has built."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.git.objects import FOLDER, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.system.errors import GitError

_LARGEST_TREE = 64 * 2**20  # bytes of paths: about a million files


class Listing(NamedTuple):
    """The files below a tree, by path."""

    files: dict[str, TreeEntry]
    sizes: dict[str, int]


def listing(git: Git, tree: str, limit: int) -> Listing | None:
    """None if it is damaged, or takes over `limit` bytes: ten small trees can list 10¹⁰ paths."""
    output = None
    with suppress(GitError):
        output = git.run_bounded(("ls-tree", "-r", "-t", "-l", "-z", tree), limit)
    if output is None:
        return None
    found = Listing({}, {})
    for mode, id, size, path in re.findall(r"(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0", output):
        if mode != FOLDER:
            found.files[path] = TreeEntry(mode, id)
            found.sizes[path] = int(size) if size.isdecimal() else 0
    return found


def can_be_listed(git: Git, tree: str) -> bool:
    """False in the same cases, with a limit that only such a tree reaches. Git cannot diff one."""
    try:
        listed = git.run_bounded(("ls-tree", "-r", "-t", "--name-only", tree), _LARGEST_TREE)
    except GitError:  # in a partial clone, what is missing has been pushed as usual
        return git.is_partial and bool(git.resolve(tree)[0])
    return listed is not None


def differences(git: Git, old: str, new: str) -> dict[str, TreeEntry | None]:
    """What each file that differs is in `new`."""
    output = git.run("diff-tree", "-r", "-z", "--no-renames", old, new)
    changes = re.findall(r":\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0", output)
    return {path: TreeEntry(mode, id) if int(mode) else None for mode, id, path in changes}


def of_files(git: Git, files: Mapping[str, TreeEntry]) -> str:
    """The tree that has these files. Unlike a commit, it is the same object each time."""
    from tempfile import TemporaryDirectory  # slow to import

    lines = "".join(f"{mode} {id}\t{path}\0" for path, (mode, id) in files.items())
    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        options = "--no-split-index", "-z", "--index-info"
        git.run_bytes("update-index", *options, stdin=os.fsencode(lines), env=env)
        return git.run_bytes("write-tree", env=env).decode().strip()
