"""The refs by which a clone's commits travel: one for each branch or detached HEAD of its work.

They stand apart from the clone's own ref, so that this never leads to a commit of the user's.
"""

import re
from urllib.parse import quote, unquote

from handoff_tools.archive.ref_names import FETCHED_HEADS
from handoff_tools.git import branches
from handoff_tools.git.repository import Git, Region

_BRANCH = "branch-"
_NAME = rf"(?:{_BRANCH}(?!-)|detached-)[\w%.~-]{{1,200}}"


def name_for(branch: str, work_tree: str) -> str:
    """One with no slash, since a branch `a` may be followed by a branch `a/b`."""
    return _BRANCH + quote(branch, safe="", errors="replace") if branch else f"detached-{work_tree}"


def is_name(name: str) -> bool:
    """Whether a name, which may be a stranger's, is of that form."""
    return bool(re.fullmatch(_NAME, name, re.ASCII))


def in_words(name: str) -> str:
    """What a name stands for."""
    is_branch = name.startswith(_BRANCH)
    return f"the branch {unquote(name.removeprefix(_BRANCH))}" if is_branch else "a detached HEAD"


def fetched_ref(clone: str, name: str) -> str:
    """Where we have one of another clone's."""
    return f"{FETCHED_HEADS}{clone}/{name}"


def fetched_commit(git: Git, clone: str, name: str) -> str:
    """Its commit; empty if that clone has published none."""
    return git.resolve(f"{fetched_ref(clone, name)}^{{commit}}")[0] if is_name(name) else ""


def has_come(git: Git, commit: str, branch: str, region: Region) -> bool:
    """Whether a branch, or with none HEAD, has a commit in any form, or the user has dropped it."""
    (ours,) = git.resolve(f"refs/heads/{branch}" if branch else "HEAD")
    if branch and branches.has_had(git, branch, commit):
        return True
    return bool(ours) and branches.arrival(git, commit, ours, region).has_arrived
