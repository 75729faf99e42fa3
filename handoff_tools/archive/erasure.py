"""Takes handoffs out of the ref's history, and their objects out of the repository."""

import re
from collections.abc import Callable

from handoff_tools.archive.archive import LARGEST_HANDOFF
from handoff_tools.git.repository import Git
from handoff_tools.system.memory import Memory


def files_in(git: Git, ref: str) -> dict[str, str]:
    """The blob at each path of a ref."""
    entries = git.records("ls-tree", "-r", "-z", ref, ok=(0, 128))
    return {path: about.split()[2] for about, _, path in (e.partition("\t") for e in entries)}


def holding(git: Git, ref: str, holds: Callable[[bytes], bool]) -> dict[str, str]:
    """The files of a ref that hold the text."""
    found = files_in(git, ref)
    contents = git.blobs(list(found.values()), 4 * LARGEST_HANDOFF)
    return {
        p: id for (p, id), data in zip(found.items(), contents, strict=True) if holds(data or b"")
    }


def rewrite(git: Git, ref: str, paths: list[str], memory: Memory) -> str:
    """Make the ref one new commit without these files. Each handoff has its own date anyway."""
    (tip,) = git.resolve(ref)
    kept = {path: id for path, id in files_in(git, ref).items() if path not in set(paths)}
    commit = git.make_commit("", kept, "forget")
    discard(memory, [tip])
    git.run("update-ref", "--no-deref", ref, commit, tip)
    git.run("reflog", "expire", "--expire=now", "--rewrite", ref, ok=(0, 1, 128, 255))
    return commit


def discard(memory: Memory, commits: list[str]) -> None:
    """Note commits whose objects are to go, so that the next run can finish after a kill."""
    memory.store("erasing", {"commits": [*memory.load("erasing").get("commits", []), *commits]})


def delete_objects(git: Git, memory: Memory) -> None:
    """Delete the loose objects that only the discarded commits needed.

    `git gc --prune=now` would also take the user's dropped stashes, so packed ones are left to it.
    """
    if not (commits := memory.load("erasing").get("commits")):
        return
    listing = git.run("rev-list", "--objects", "--ignore-missing", "--missing=allow-any", *commits)
    unreachable = set(re.findall(r"(?m)^[0-9a-f]{40,64}\b", git.run("prune", "-n", "--expire=now")))
    # The files go first: after a kill, the commits still lead to whatever is left.
    for id in reversed([line.partition(" ")[0] for line in listing.split("\n")]):
        if id in unreachable:
            (git.common_dir / "objects" / id[:2] / id[2:]).unlink(missing_ok=True)
    memory.store("erasing", {})
