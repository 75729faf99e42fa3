"""Takes handoffs out of the ref's history, and their objects out of the repository."""

from collections.abc import Callable

from handoff_tools.archive.archive import LARGEST_HANDOFF
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import objects, refs
from handoff_tools.git.repository import Git
from handoff_tools.system.memory import Memory


def holding(git: Git, holds: Callable[[bytes], bool]) -> dict[str, str]:
    """The blob of each file in the ref that holds a text, by path."""
    ids = {path: entry.id for path, entry in objects.files_in(git, REF).items()}
    blobs = objects.blobs_holding(git, ids.values(), holds, 4 * LARGEST_HANDOFF)
    return {path: id for path, id in ids.items() if id in blobs}


def rewrite(git: Git, paths: set[str], memory: Memory) -> str:
    """Make the ref one new commit without these files. Each handoff has its own date anyway."""
    (tip,) = git.resolve(REF)
    kept = {path: entry for path, entry in objects.files_in(git, REF).items() if path not in paths}
    commit = objects.make_commit(git, "", kept, "forget")
    discard(memory, [tip])
    refs.replace_history(git, REF, commit, tip)
    return commit


def discard(memory: Memory, commits: list[str]) -> None:
    """Note commits whose objects are to go, so that the next run can finish after a kill."""
    memory.store("erasing", {"commits": [*memory.load("erasing").get("commits", []), *commits]})


def delete_objects(git: Git, memory: Memory) -> None:
    """Delete the loose objects that only the discarded commits needed."""
    if commits := memory.load("erasing").get("commits"):
        objects.delete_unreachable(git, commits)
        memory.store("erasing", {})
