"""The simple commands in a shell line, as far as they can be told without running it."""

import os
import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from handoff_tools.privacy.private_tags import without_private
from handoff_tools.sessions.events import LONGEST_COMMAND

_HERE_DOCUMENT = r"<<-?[ \t]*['\"\\]?(\w+)['\"]?"
_MESSAGE = rf"(?sm)\$\(cat {_HERE_DOCUMENT}\n([^\n]*)$.{{0,8000}}?^[ \t]*\1\s{{0,40}}\)"
_IN_QUOTES = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_STRING = rf"(?s)(?<!\S)#[^\n]*.|{_IN_QUOTES}"
_WORD = r"""(?:[^\s;&|()`<>'"\\]|\\.|'[^']*(?:'|\Z)|"(?:[^"\\]|\\.)*(?:"|\Z))+"""
_ARGUMENTS = rf"""(?:\\.|{_IN_QUOTES}|[^'"\\;&|<>\n])*"""
# Comments and other words are consumed too, so that a quote in one of them opens no string.
_WRITING = rf"""(?sx) \#[^\n]*
    | (?P<printer> (?:/[\w/]*)?(?:echo|printf) )\ {_ARGUMENTS}
    | (?P<editor> g?sed|perl ) (?P<edit> \ {_ARGUMENTS} )
    | {_WORD}"""
_MAY_WRITE_TEXT = "echo|printf|sed|perl"
_END_OF_GROUP = r".{0,2000}?(?:[})]|\b(?:done|fi|esac))"
_INTO_A_FILE = r"(?:>&\d *)?&?>(?!&| ?/dev/)"
_PASSED_ON = rf"(?s)(?:{_END_OF_GROUP})? *(?:{_INTO_A_FILE}|(?:>&\d *)?\|(?!\|))"
_IN_PLACE = r" (?:-[a-zA-Z]{0,3}i|--in-place)"
# A script is quoted, or begins with `s/`. One that begins with `/` looks much like a path.
_PATH_OR_OPTION = r"""''|(?!["']/|["']?\d*s/)(["']?)[\w./~*$@-]+\1"""
# Where `<<` is only text. Within "$(...)" it is not.
_SKIPPED = r"""(?s)\\.|'[^']*'|"(?:[^"\\$]|\\.|\$(?!\())*"|(?<!\S)#[^\n]*"""
_TOKEN = rf"""(?sx) \#[^\n]* | [\d&]?>>?[ \t]*(?P<output> {_WORD} )
    | \d?[<>]+&?[ \t]*[^\s;&|()<>]* | &>+[ \t]*[^\s;&|()<>]+
    | (?P<operator> && | \|\| | [;&|()`\n] ) | (?P<word> {_WORD} )"""
_QUOTED = r"""(?s)'([^']*)'?|"((?:[^"\\]|\\.)*)"?|\\\n|\\(.)"""
_KEYWORDS = {"if", "then", "else", "elif", "while", "until", "do", "!", "{", "}"}
# Each runs the command that follows its own options.
_WRAPPERS = {"sudo", "doas", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs"}
_LAUNCHERS = {
    "npx",
    "bunx",
    "uvx",
    "uv run",
    "poetry run",
    "pipenv run",
    "bundle exec",
    "pnpm exec",
}
_TAKE_A_VALUE = {"-u", "-g", "-n", "-I", "-P", "-s", "-k", "--with", "--python", "--extra"}
_LONGEST = 50_000  # characters
_DEEPEST = 3


class Command(NamedTuple):
    """One simple command. `follows` is the operator before it: `|`, `&&`, `||`, or else `;`."""

    words: list[str]  # from its program's name on
    follows: str = ";"
    subshell: int = 0  # the same for all within one outermost pair of brackets; 0 outside any
    outputs: tuple[str, ...] = ()  # the files that it is redirected into


@lru_cache(64)
def parsed(line: str) -> list[Command]:
    """The commands of a line. Quoted text and here-documents are data."""
    return list(_commands(line, 0))


def commands_in(line: str) -> list[list[str]]:
    """The words of each."""
    return [command.words for command in parsed(line)]


def _commands(line: str, depth: int) -> Iterator[Command]:
    words: list[str] = []
    outputs: list[str] = []
    follows = ";"
    brackets: list[int] = []  # the positions of those that are open
    subshell = 0
    for token in re.finditer(_TOKEN, _without_here_documents(line[:_LONGEST]) + "\n"):
        if word := token["word"]:
            words.append(_unquoted(word))
            if '"' in word and "$(" in word and not word.startswith("'") and depth < _DEEPEST:
                for inner in re.findall(r"\$\(([^()]*)\)", word):
                    yield from _commands(inner, depth + 1)
        elif output := token["output"]:
            outputs.append(_unquoted(output))
        elif operator := token["operator"]:
            yield from _unwrapped(Command(words, follows, subshell, tuple(outputs)), depth)
            if operator == "(":
                brackets.append(token.end())
            elif operator == ")" and brackets:
                brackets.pop()
            subshell = brackets[0] if brackets else 0
            if operator in ("|", "&&", "||"):
                follows = operator
            elif words:  # else it is a bracket or a line break after the real operator
                follows = ";"
            words = []
            outputs = []
    yield from _unwrapped(Command(words, follows, subshell), depth)


def _unquoted(word: str) -> str:
    """A word as its program receives it."""

    def plain(part: re.Match[str]) -> str:
        single, double, escaped = part.groups("")
        return single or re.sub(r'\\(["\\])', r"\1", double) or escaped

    return re.sub(_QUOTED, plain, word)


def git_verb(words: list[str]) -> list[str]:
    """A git command's words from its verb on; empty for any other program."""
    start = 1
    while start < len(words) and words[start].startswith("-"):
        start += 2 if words[start] in ("-C", "-c", "--git-dir", "--work-tree") else 1
    return words[start:] if words[0] == "git" else []


def folder_after(folder: str, target: str) -> str:
    """Where a path leads from a folder. What only the shell can expand stays as it is."""
    is_relative = not target.startswith(("~", "$", "-"))
    return os.path.normpath(os.path.join(folder, target)) if is_relative else target


def folder_after_cd(folder: str, arguments: list[str]) -> str:
    """Where a `cd` with these arguments leads."""
    return folder_after(folder, arguments[-1] if arguments else "~")


def quoted_path(path: str) -> str:
    """A path as one word. A leading `~` stays outside the quotes, where a shell expands it."""
    if path == "~":
        return path
    if path.startswith("~/"):
        return "~/" + shlex.quote(path.removeprefix("~/"))
    return shlex.quote(path)


def as_shown(line: str) -> str:
    """A line without what may be a file's contents: here-documents, and text that is passed on.

    Of a message or a script of many lines, the first stays.
    """
    line = without_documents(line)
    line = re.sub(rf"<<< *(?:{_IN_QUOTES}|\S+)", "<<< …", line)
    if re.search(_MAY_WRITE_TEXT, line):
        line = _without_written_text(line, 0, is_redirected=False)
    return re.sub(_STRING, _first_line, line) if line.count("\n") > 2 else line


def without_documents(line: str) -> str:
    """A line without its here-documents alone, so that it still has all of its commands."""
    is_cut = len(line) >= LONGEST_COMMAND
    line = without_private(line[:LONGEST_COMMAND])
    if "<<" not in line:
        return line
    if is_cut:  # the end of one may have been cut off
        return line[: line.index("<<")] + line[line.index("<<") :].partition("\n")[0]
    return _without_here_documents(re.sub(_MESSAGE, r"\2 …", line))


def _without_written_text(script: str, depth: int, *, is_redirected: bool) -> str:
    """A script without what `echo` gives to a file or a program, or `sed` puts in a file."""

    def masked(found: re.Match[str]) -> str:
        text = found[0]
        if text.startswith("#") or not re.search(_MAY_WRITE_TEXT, text):
            return text
        if found["editor"]:
            is_saved = re.compile(_INTO_A_FILE).match(script, found.end())
            if is_saved or re.search(_IN_PLACE, found["edit"]):
                return found["editor"] + re.sub(_WORD, _unless_plain, found["edit"])
            return text
        is_written = is_redirected or bool(re.compile(_PASSED_ON).match(script, found.end()))
        if found["printer"]:
            is_read_as_file = script.endswith("<(", 0, found.start())
            return f"{found['printer']} … " if is_written or is_read_as_file else text
        inner = _unquoted(text)  # it may be a script, as for `ssh` or `sh -c`
        if inner == text or depth == _DEEPEST:
            return text
        shown = _without_written_text(inner, depth + 1, is_redirected=is_written)
        return text if shown == inner else shlex.quote(shown)

    return re.sub(_WRITING, masked, script)


def _unless_plain(word: re.Match[str]) -> str:
    """An option or a path as it is, and a mark in the place of an editor's script."""
    return word[0] if re.fullmatch(_PATH_OR_OPTION, word[0]) else "…"


def _first_line(string: re.Match[str]) -> str:
    quote, text = string[0][0], string[0][1:-1]
    if quote == "#" or text.count("\n") < 3:
        return string[0]
    first = text.strip().partition("\n")[0]
    return f"{quote}{first} …{quote}"


def _without_here_documents(line: str) -> str:
    if "<<" not in line:
        return line
    position = 0
    pattern = re.compile(f"{_SKIPPED}|(?<!<){_HERE_DOCUMENT}")
    while found := pattern.search(line, position):
        position = found.end()
        start = line.find("\n", found.end()) + 1
        if found[1] and not found[1].isdigit() and start:
            closer = re.compile(rf"(?m)^[ \t]*{found[1]}[ \t\r]*$\n?").search(line, start)
            if not closer:  # perhaps it was none, as in `$((1 << n))`
                break
            line = line[:start] + line[closer.end() :]
    return line


def _unwrapped(command: Command, depth: int) -> Iterator[Command]:
    words, follows, subshell, outputs = command
    start = 0
    while start < len(words):
        name = os.path.basename(words[start])
        pair = " ".join(words[start : start + 2])
        if name in _KEYWORDS or re.match(r"\w+=", words[start]):
            start += 1
        elif (
            pair in _LAUNCHERS
            or re.fullmatch(r"\S*python[\d.]* -m", pair)
            or name in _WRAPPERS | _LAUNCHERS
        ):
            start += 1 if name in _WRAPPERS | _LAUNCHERS else 2
            if name == "xargs":  # what is piped in becomes arguments
                follows = ";"
            while start < len(words) and re.match(r"-|\d", words[start]):
                start += 2 if words[start] in _TAKE_A_VALUE else 1
        else:
            rest = words[start + 1 :]
            is_script = (
                name in ("sh", "bash", "zsh") and rest[1:] and re.fullmatch(r"-\w*c", rest[0])
            )
            if (is_script or name == "eval") and depth < _DEEPEST:
                for inner in _commands(rest[1] if is_script else " ".join(rest), depth + 1):
                    yield inner._replace(subshell=subshell or inner.subshell)
            else:
                yield Command([name, *rest], follows, subshell, outputs)
            return
    if "env" in map(os.path.basename, words):  # with no command to run, it prints
        yield Command(["env"], follows, subshell)
