"""What is checked out in a work tree, and what the user is doing there."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from handoff_tools.git.repository import Git

_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "SQUASH_MSG": "a squash merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "sequencer": "a cherry-pick or revert",
    "BISECT_LOG": "a bisect",
}
_MOVES_THE_BRANCH = {
    *(b"commit", b"merge", b"rebase", b"pull", b"am", b"cherry-pick", b"revert"),
    *(b"reset", b"checkout", b"switch", b"stash"),
}
_LONGEST_EDIT = 3600  # seconds that a commit message is taken to stay open, where we cannot see


def current_branch(git: Git) -> str:
    """The branch that is checked out; empty if HEAD is detached."""
    return git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")


def detached_from(git: Git) -> str:
    """The branch that a rebase or bisect will return to; empty if there is none."""
    for note in "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START":
        with suppress(OSError):
            name = (git.git_dir / note).read_text(errors="replace").strip()
            return "" if " " in name else name.removeprefix("refs/heads/")
    return ""


def is_outside_cone(git: Git, folder: Path) -> bool:
    """Whether a sparse checkout leaves a folder out, and so deletes what is ignored in it."""
    settings = "core.sparsecheckout", "core.sparsecheckoutcone"
    if not git.may_be_sparse or not all(map(git.is_on, settings)):
        return False
    text = (git.git_dir / "info/sparse-checkout").read_text(errors="surrogateescape")
    cone = set(text.replace("\\", "").split("\n"))
    whole = (f"/{each}/" in cone and f"!/{each}/*/" not in cone for each in folder.parents)
    return f"/{folder}/" not in cone and not any(whole)


def operation_under_way(git: Git) -> str:
    """What the user has begun and not finished, such as "a merge"; empty if nothing."""
    begun = (what for name, what in _OPERATIONS.items() if (git.git_dir / name).exists())
    return next(begun, "")


def merge_stopped_at(git: Git) -> float:
    """When a merge, a rebase or the like stopped for the user, having written its files; else 0."""
    with suppress(OSError):
        return (git.git_dir / "MERGE_MSG").stat().st_mtime
    return 0


def autostashes(git: Git) -> list[str]:
    """The commits in which a rebase or a merge holds the user's edits until it ends."""
    found = []
    for note in "rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH":
        with suppress(OSError):
            found += (git.git_dir / note).read_text(errors="replace").split()
    return found


def has_open_command(git: Git, now: datetime) -> bool:
    """Whether a git command that will move the branch may be running.

    An open `git commit` holds no lock, yet it fails if the branch moves under it.
    """
    if Path("/proc/self/cwd").exists():
        return _is_git_running(git)
    return _is_message_open(git, now)


def _is_git_running(git: Git) -> bool:
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.readlink(f"/proc/{process}/cwd") == str(git.top):
                program, *words = Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")
                if os.path.basename(program) == b"git" and _MOVES_THE_BRANCH & {*words}:
                    return True
    return False


def _is_message_open(git: Git, now: datetime) -> bool:
    """Whether a commit message is newer than HEAD's last move: the only sign without /proc."""

    def modified(name: str) -> float:
        path = git.git_dir / name
        return path.stat().st_mtime if path.exists() else 0

    moved = max(modified("logs/HEAD"), modified("reftable/tables.list"))
    return modified("COMMIT_EDITMSG") > max(moved, now.timestamp() - _LONGEST_EDIT)
