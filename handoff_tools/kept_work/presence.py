"""Whether a clone has copies at all. Where it has none, a briefing need not load `copies.py`."""

from handoff_tools.archive import fetched
from handoff_tools.archive.ref_names import WORK
from handoff_tools.git import refs
from handoff_tools.git.repository import Git


def may_have_copies(git: Git) -> bool:
    """Whether there can be any copy, known without running git."""
    return fetched.may_have_any(git) or refs.may_exist(git, WORK)
