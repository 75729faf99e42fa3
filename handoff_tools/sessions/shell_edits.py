"""Which files a shell line writes, as far as its own words tell."""

import os
import re

from handoff_tools.sessions import checks, reads
from handoff_tools.sessions.content import files_in_patch
from handoff_tools.sessions.shell import Command, folder_after, folder_after_cd, git_verb, parsed

_WRITE_ALL_OPERANDS = "tee", "touch", "rm", "mv", "truncate"
_IN_PLACE = r"-[a-zA-Z]{0,3}i.*|--in-place.*"
_PLAIN_PATH = r"[^$`*?{}\n]{1,300}"  # which the shell has nothing to expand in
# They change no file's text, or only as the user's own git commands would.
_WRITE_NOTHING = "git", "gh", "glab", "continuity", "mkdir", "curl", "ps", "kill", "pkill"
_MOST = 50


def files_written_by(line: str) -> list[str]:
    """The paths that a line writes or deletes, from the folder in which it starts."""
    folder = ""
    paths = []
    for command in parsed(line):
        program, *arguments = command.words
        if program == "cd":
            folder = folder_after_cd(folder, arguments)
            continue
        named = [*command.outputs, *_operands_written(command)]
        if program == "apply_patch":
            named += files_in_patch(line)
        paths += [folder_after(folder, word) for word in named if word]
    plain = [path for path in paths if re.fullmatch(_PLAIN_PATH, path)]
    return [path for path in plain if not path.startswith("/dev/")][:_MOST]


def may_write_any_file(line: str) -> bool:
    """Whether a line runs a script, a generator or a formatter, whose files it does not name."""
    if reads.changes_nothing(line):
        return False
    others = [
        command.words
        for command in parsed(line)
        if command.words[0] not in _WRITE_NOTHING and not reads.is_harmless(command.words)
    ]
    return checks.rewrites_files(line) or any(not checks.check_of(words) for words in others)


def _operands_written(command: Command) -> list[str]:
    program, *arguments = git_verb(command.words) or command.words
    operands = [word for word in arguments if word and not word.startswith("-")]
    if program in _WRITE_ALL_OPERANDS:
        return operands
    if program == "cp" and len(operands) > 1:
        *sources, target = operands
        if target.endswith("/") or len(sources) > 1:
            return [os.path.join(target, os.path.basename(source)) for source in sources]
        return [target]
    if program in ("sed", "gsed", "perl") and any(re.fullmatch(_IN_PLACE, w) for w in arguments):
        return _files_of_editor(arguments)
    return []


def _files_of_editor(arguments: list[str]) -> list[str]:
    """What is left once the scripts are taken out: each after an `-e`, or else the first word."""
    scripts = {n + 1 for n, word in enumerate(arguments) if re.fullmatch(r"-[a-z]*e", word)}
    operands = [n for n, word in enumerate(arguments) if word and not word.startswith("-")]
    files = [n for n in operands if n not in scripts] if scripts else operands[1:]
    return [arguments[n] for n in files]
