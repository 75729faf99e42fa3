"""Whether the agent has put its edits aside, as it does to see if a failure is older than they."""

from typing import NamedTuple

from handoff_tools.sessions.checks import check_of
from handoff_tools.sessions.shell import commands_in, git_verb

_BRINGS_BACK = ("pop", "apply", "branch")
_MOVES_NO_EDIT = ("list", "show", "drop", "clear", "create", "store")


class Stashing(NamedTuple):
    """What a shell line does about the stash."""

    checks_other_code: bool  # a check of the line runs without the edits
    ends_stashed: bool
    restores_older_edits: bool  # that an earlier turn or session had put aside


def stashing_in(line: str, *, is_stashed: bool) -> Stashing:
    """Follow a line from its start, at which the edits may be aside already."""
    checks_other_code = restores_older_edits = False
    for words in commands_in(line):
        verb = git_verb(words)
        if verb[:1] == ["stash"]:
            action = "".join(verb[1:2])
            if action in _BRINGS_BACK and not is_stashed:
                restores_older_edits = True
            if action not in _MOVES_NO_EDIT:
                is_stashed = action not in _BRINGS_BACK
        elif verb[:1] == ["commit"]:  # it has gone on without them
            is_stashed = False
        elif is_stashed and check_of(words):
            checks_other_code = True
    return Stashing(checks_other_code, is_stashed, restores_older_edits)
