"""Which shell commands can destroy uncommitted work, and where. A false alarm only costs a copy."""

import os
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from handoff_tools.sessions.shell import commands_in, folder_after, folder_after_cd, git_verb

_REMOVERS = {"rm", "unlink", "shred", "mv", "truncate", "rimraf"}
_PROGRAMS_WITH = {"find": "-delete", "rsync": r"--del\S*"}
_ALWAYS = {"restore", "clean", "checkout-index", "read-tree", "rm", "mv"}
_ONLY_WITH = {
    "reset": r"--h(?:a|ar|ard)?|--merge",
    "switch": r"-\w*f\w*|--force|--discard-changes",
    "stash": r"drop|clear",
    "worktree": r"remove",
    "apply": r"-R|--reverse",
    **dict.fromkeys(("merge", "rebase", "cherry-pick", "revert", "am"), r"--abort|--skip"),
}
_SIGNS = {*_REMOVERS, *_PROGRAMS_WITH, *_ALWAYS, *_ONLY_WITH, "checkout"}
_REPEATERS = {"for", "while", "until", "xargs"}
_SHELLS = {"sh", "bash", "zsh"}
_SIGNS_OF_EDITS = {"tee", "cp", "mv", "sed", "gsed", "perl", "patch", "apply_patch", "apply", "pop"}
_SCRIPT_OR_REDIRECTION = r"<<|>(?![&>]| ?/dev/)"
_LONGEST_WRAPPER = 8  # words


def can_destroy(line: str) -> bool:
    """Whether any command in a shell line can."""
    # The hook asks before every command, and most can be cleared without being parsed.
    return not _SIGNS.isdisjoint(_words_in(line)) and any(map(_destroys, _commands(line)))


def may_edit(line: str) -> bool:
    """Whether a line may write a file that it names. Like `can_destroy`, it has to be quick."""
    has_sign = not _SIGNS_OF_EDITS.isdisjoint(_words_in(line))
    is_sed_that_prints = "sed -n" in line and " -i" not in line
    return (has_sign and not is_sed_that_prints) or bool(re.search(_SCRIPT_OR_REDIRECTION, line))


def stashes_at_risk_in(line: str) -> list[int] | None:
    """The numbers of the stash entries that a line drops or pops; None if it may be any."""
    numbers: list[int] = []
    for verb in map(git_verb, _commands(line)):
        if verb[:2] == ["stash", "clear"]:
            return None
        if verb[:2] in (["stash", "drop"], ["stash", "pop"], ["stash", "branch"]):
            found = re.search(r"[0-9]{1,6}", " ".join(verb[2:]))
            if "$" in "".join(verb) or not _REPEATERS.isdisjoint(_words_in(line)):
                return None
            number = int(found[0]) if found else 0
            for gone in sorted(numbers):  # each of which has moved the later ones up
                if gone <= number:
                    number += 1
            numbers.append(number)
    return numbers


def places_at_risk_in(line: str) -> list[str]:
    """The folders that a line's destructive commands run in or name, from where it starts.

    Of a path that the shell has yet to expand, only the start that is known counts.
    """
    folder = ""
    places = []
    for words in _commands(line):
        if words[0] in ("cd", "pushd"):
            folder = folder_after_cd(folder, words[1:])
        elif _destroys(words):
            if git_verb(words)[:1] == ["worktree"]:  # it may name one by its last part, or by xargs
                places.append("/")
            named = (word.removeprefix("--work-tree=") for word in words[1:])
            known = (re.sub(r"[^/]*[*?\[{$].*", "", word) for word in named if word[:1] != "-")
            places += [folder_after(folder, word) for word in known] or [folder]
    return places


def files_removed_by(line: str) -> list[str]:
    """The paths or globs that a line deletes or moves away, from the folder in which it starts."""
    folder = ""
    paths = []
    for program, *arguments in commands_in(line):
        if program == "cd":
            folder = folder_after_cd(folder, arguments)
        elif program in ("rm", "mv"):
            named = [os.path.join(folder, word) for word in arguments if not word.startswith("-")]
            paths += named if program == "rm" else named[:-1]
    return list(map(os.path.normpath, paths))


def is_named_by(path: str, removed: list[str]) -> bool:
    """Whether a file is one of those. A whole folder may go by mistake, so its files are not."""
    alike = (each for each in removed if each.count("/") == path.count("/"))
    return any(path == each or fnmatchcase(path, each) for each in alike)


def _words_in(line: str) -> list[str]:
    return re.findall(r"[\w-]+", line)


def _commands(line: str) -> Iterator[list[str]]:
    """Each command, and what it may run as a wrapper that we do not know, such as `rtk`."""
    for words in commands_in(line):
        yield words
        if words[0] in ("git", "echo", "cd"):
            continue
        for start, word in enumerate(words[1:], 1):
            name = os.path.basename(word)
            is_run = start <= _LONGEST_WRAPPER or words[start - 1].startswith("-exec")
            if is_run and name in {"git", *_REMOVERS, *_PROGRAMS_WITH, *_SHELLS}:
                yield from commands_in(shlex.join(words[start:]))
                break


def _destroys(words: list[str]) -> bool:
    if words[0] in _REMOVERS:
        return True
    if words[0] in _PROGRAMS_WITH:
        return _has(_PROGRAMS_WITH[words[0]], words[1:])
    verb, *rest = git_verb(words) or [""]
    if verb == "checkout":  # only git can tell a path from a branch
        return not _has("-b|--orphan", rest) or _has("-f|--force", rest)
    return verb in _ALWAYS or (verb in _ONLY_WITH and _has(_ONLY_WITH[verb], rest))


def _has(pattern: str, words: list[str]) -> bool:
    return any(re.fullmatch(pattern, word[:40]) for word in words)
