"""Which shell commands can destroy uncommitted work. A false alarm only costs a copy."""

import os
import re

from handoff_tools.sessions.shell import commands_in, folder_after, git_verb

_ALWAYS = {"restore", "clean", "checkout-index", "read-tree"}
_ONLY_WITH = {
    "reset": r"--h(?:a|ar|ard)?|--merge",
    "switch": r"-\w*f\w*|--force|--discard-changes",
    "rm": r"-\w*f\w*|--force",
    "stash": r"drop|clear",
    "worktree": r"remove",
    **dict.fromkeys(("merge", "rebase", "cherry-pick", "revert", "am"), r"--abort|--skip"),
}
_SIGNS = *_ALWAYS, "checkout", "reset", "switch", "rm", "stash", "worktree", "--abort", "--skip"


def can_destroy(line: str) -> bool:
    """Whether any command in a shell line can."""
    # The hook asks before every command, and most can be cleared without being parsed.
    return any(sign in line for sign in _SIGNS) and any(map(_destroys, commands_in(line)))


def stashes_dropped_by(line: str) -> list[int] | None:
    """The numbers of the stash entries that a line drops; None if it drops them all."""
    numbers = []
    for verb in map(git_verb, commands_in(line)):
        if verb[:2] == ["stash", "clear"]:
            return None
        if verb[:2] == ["stash", "drop"]:
            number = re.search(r"[0-9]{1,6}", " ".join(verb[2:]))
            numbers.append(int(number[0]) if number else 0)
    return numbers


def files_removed_by(line: str) -> list[str]:
    """The paths or globs that a line deletes or moves away, from the folder in which it starts."""
    folder = ""
    paths = []
    for program, *arguments in commands_in(line):
        if program == "cd":
            folder = folder_after(folder, arguments[-1] if arguments else "~")
        elif program in ("rm", "mv"):
            named = [os.path.join(folder, word) for word in arguments if not word.startswith("-")]
            paths += named if program == "rm" else named[:-1]
    return list(map(os.path.normpath, paths))


def _destroys(words: list[str]) -> bool:
    if words[0] == "rm":
        return _has(r"-\w*[rR]\w*|--recursive", words[1:])
    verb, *rest = git_verb(words) or [""]
    if verb == "checkout":  # only git can tell a path from a branch
        return not _has("-b|--orphan", rest) or _has("-f|--force", rest)
    return verb in _ALWAYS or (verb in _ONLY_WITH and _has(_ONLY_WITH[verb], rest))


def _has(pattern: str, words: list[str]) -> bool:
    return any(re.fullmatch(pattern, word[:40]) for word in words)
