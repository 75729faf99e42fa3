"""Reads and moves refs."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.git.objects import SUBJECT
from handoff_tools.git.repository import Git

_MOST_COMMITS = 500  # on one command line


class Tip(NamedTuple):
    """The commit that a ref points to. `name` lacks the prefix that was asked for."""

    name: str
    commit: str
    committer: str


def move(git: Git, ref: str, new: str, old: str) -> None:
    """Move one of our refs. Raises GitError unless it stands at `old`."""
    git.run("update-ref", "--no-deref", ref, new, old)


def put(git: Git, ref: str, commit: str) -> None:
    """Set one of our refs, wherever it stood."""
    git.run("update-ref", "--no-deref", ref, commit)


def delete(git: Git, names: Iterable[str]) -> None:
    """Delete some of our refs."""
    if commands := "".join(f"delete {ref}\n" for ref in names):
        git.run("update-ref", "--no-deref", "--stdin", stdin=commands)


def move_branch(git: Git, branch: str, new: str, old: str, what: str) -> None:
    """Move one of the user's branches in the same way, and say why in its reflog."""
    git.run("update-ref", "-m", SUBJECT + what, f"refs/heads/{branch}", new, old)


def replace_history(git: Git, ref: str, new: str, old: str) -> None:
    """Move one of our refs so that not even its reflog leads to the old commits."""
    move(git, ref, new, old)
    git.run("reflog", "expire", "--expire=now", "--rewrite", ref, ok=(0, 1, 128, 255))


def tips_under(git: Git, prefix: str) -> list[Tip]:
    """The refs with this prefix that point to commits."""
    form = "--format=%(objecttype) %(objectname) %(refname) %(committername)"
    tips = []
    for line in git.run("for-each-ref", form, prefix).split("\n"):
        if line.startswith("commit "):
            _, commit, ref, committer = line.split(" ", 3)
            tips.append(Tip(ref.removeprefix(prefix), commit, committer))
    return tips


def objects_under(git: Git, prefix: str) -> dict[str, str]:
    """What each ref with this prefix points to."""
    words = git.run("for-each-ref", "--format=%(refname)%0a%(objectname)", prefix).split("\n")
    return dict(zip(words[::2], words[1::2], strict=False))


def containing(git: Git, commits: list[str]) -> list[str]:
    """The short names of the refs whose history has any of these commits."""
    if not commits:
        return []
    tests = (f"--contains={commit}" for commit in commits[-_MOST_COMMITS:])
    return git.run("for-each-ref", "--format=%(refname:short)", *tests).split()


def is_ancestor(git: Git, commit: str, ref: str) -> bool:
    """Whether a ref's history has this commit."""
    return git.run("merge-base", commit, ref, ok=(0, 1, 128)) == commit


def may_exist(git: Git, ref: str) -> bool:
    """False only if there is no such ref. It is known without running git."""
    if (git.common_dir / ref).exists() or (git.common_dir / "reftable").exists():
        return True
    with suppress(OSError), (git.common_dir / "packed-refs").open("rb") as lines:
        return any(os.fsencode(ref) in line for line in lines)
    return False
