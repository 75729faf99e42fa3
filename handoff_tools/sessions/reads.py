"""Which commands print what is stored: files, rows, the environment, or pages from the web.

Such output is never quoted. In doubt a command counts, which only costs a line of output.
"""

import re
from functools import lru_cache

from handoff_tools.sessions.checks import check_of
from handoff_tools.sessions.publications import is_publication
from handoff_tools.sessions.shell import Command, commands_in, git_verb, parsed

# After a pipe, these only pass on what the command before them printed.
_FILTERS = set(
    """cat head tail grep egrep fgrep rg ag ack sed awk gawk nl cut sort uniq tr jq yq wc tee less
    more bat tac rev column paste fold fmt base64 od xxd hexdump strings iconv zcat zgrep gunzip
    bzcat xzcat zstdcat lz4cat envsubst json.tool
    diff comm select-string select-object where-object findstr""".split()
)
_READERS = _FILTERS | set(
    """ls find fd tree stat file du cmp dd look xmllint pdftotext unzip tar openssl gpg sops gofmt
    env printenv set declare typeset history ps pgrep journalctl dmesg
    psql mysql mariadb sqlite3 duckdb mongo mongosh redis-cli sqlcmd bq pg_dump mysqldump
    clickhouse-client
    curl wget http https xh nc pass op vault security
    type gc get-content get-childitem dir invoke-webrequest invoke-restmethod""".split()
)
_GIT_READERS = """show diff range-diff grep blame cat-file config ls-files ls-tree format-patch
    remote""".split()
_INTERPRETER = r"python[\d.]*|node|bun|deno|ruby|perl|php|tsx|ts-node|pwsh|powershell|(?:ba|z)?sh"
# With one of these among its first arguments, any other program is taken to print.
_VERBS = set(
    """cat head tail grep rg sed awk jq env printenv psql mysql sqlite3 redis-cli mongosh curl
    get show view read list ls dump export config inspect describe logs log query select search
    diff output print capture capture-pane token secret secrets vars variables credentials
    template render dbshell shell console runner eval execute""".split()
)
_NAMES_OF_PRINTERS = set("cat dump env get list print query read secret secrets show".split())
_QUIET_PRETTIER = {"--check", "-c", "--write", "-w", "--list-different", "-l"}
_SAY_NOTHING = set("cd pushd popd echo printf true sleep pwd which test [ [[ done fi for".split())


@lru_cache(64)
def prints_contents(line: str) -> bool:
    """Whether any command of a shell line does."""
    expands = bool(re.search(r"\$[A-Za-z_{(]", line))
    return any(_prints(command, line, expands=expands) for command in parsed(line))


def only_reads(line: str) -> bool:
    """Whether a line does that and nothing else."""
    return prints_contents(line) and changes_nothing(line)


def changes_nothing(line: str) -> bool:
    """Whether a line is sure to change nothing."""
    programs = commands_in(line)
    return bool(programs) and all(map(is_harmless, programs)) and not may_write(line)


def files_named_in(line: str) -> list[str]:
    """The words of a line that look like a file's path."""
    words = (word for command in commands_in(line) for word in command[1:])
    return [word for word in words if re.fullmatch(r"[\w@~./ -]{0,200}\w\.[A-Za-z]{1,5}", word)]


def _prints(command: Command, line: str, *, expands: bool) -> bool:
    program, *arguments = command.words
    program = program.lower()
    if program in ("echo", "printf"):
        return expands and any(re.search(r"\$[A-Za-z_{(]", word) for word in arguments)
    if program == "cd":
        return False
    if program == "export":
        return arguments in ([], ["-p"])
    if program == "set":
        return not arguments
    if program in _FILTERS:
        return not _is_fed(command, line)
    if program == "git":
        return _git_prints(git_verb(command.words))
    if program == "continuity":  # a briefing must never feed the next one
        return True
    if is_publication(command.words) and arguments[:1] != ["api"]:
        return False
    if re.fullmatch(_INTERPRETER, program) and _runs_inline_code(arguments):
        return True
    if "--" in arguments[:-1] and not check_of(command.words):  # it may run what follows
        carried = arguments[arguments.index("--") + 1 :][:50]
        if _prints(Command(carried), line, expands=expands):
            return True
    return program in _READERS or _has_reading_verb(command.words)


def _is_fed(command: Command, line: str) -> bool:
    """Whether a filter only passes on what another program prints."""
    program, *arguments = command.words
    if program == "tee":
        return not re.search(r"<|\b(?:echo|printf) ", line)
    if command.follows != "|":  # a here-document for a file or a message is not printed
        return not arguments and bool(re.search(r"\$\(cat <<|cat >|cat << ?\S+ >", line))
    operands = [word for word in arguments if not re.match(r"-|\+?\d+$", word)]
    return len(operands) <= (0 if program in ("cat", "head", "tail", "nl") else 2)


def _git_prints(verb: list[str]) -> bool:
    has_patch = any(re.fullmatch(r"-[pu]|--patch|-[LU].*|-vv?|--verbose", word) for word in verb)
    if verb[:1] in (["log"], ["stash"], ["status"], ["commit"]):
        return has_patch
    return "".join(verb[:1]) in _GIT_READERS


def _runs_inline_code(arguments: list[str]) -> bool:
    """Such code is mostly there to print something."""
    is_inline = any(re.fullmatch(r"-[a-z]*[cepr]|--eval|--print|-|-Command", w) for w in arguments)
    return not arguments or (is_inline and arguments[0].startswith("-"))


def _has_reading_verb(words: list[str]) -> bool:
    """Yes: `kubectl get secret`, `ssh host 'cat .env'`, `./dump-users`. No: `pytest -k list`."""
    if "--diff" in words or (words[0] == "prettier" and not _QUIET_PRETTIER.intersection(words)):
        return True
    check = check_of(words)
    if (check and not check.is_partial_script) or words[:2] == ["go", "get"]:
        return False
    if any(re.match(r"--(?:json|help|dump|print|show|list)\b", word) for word in words):
        return True
    calls_api = words[1:2] == ["api"] or (words[0] in ("gh", "glab") and "api" in words)
    if calls_api or words[-1] == "-":  # `-` is stdout
        return True
    if not _NAMES_OF_PRINTERS.isdisjoint(re.split(r"[-_.]", words[0])):
        return True
    if words[-2:] in (["upgrade", "head"], ["stamp", "head"]):  # a migration's revision
        words = words[:-1]
    is_remote = words[0] in ("ssh", "docker", "podman", "kubectl", "docker-compose")
    first = words[1:12] if is_remote else [word for word in words[1:4] if " " not in word]
    first = [word for word in first if not word.startswith("-")]
    parts = re.split(r"[\s;|&:_-]+|(?<=\w)/|\.(?:sh|py|[jt]s|rb)\b", " ".join(first)[:500])
    return not _VERBS.isdisjoint([*first, *parts])


def is_harmless(words: list[str]) -> bool:
    """Whether one simple command only looks, unless `may_write` says otherwise."""
    if words[0] == "git":
        verb = "".join(git_verb(words)[:1])
        return verb in ("status", "log", *_GIT_READERS) and verb not in ("config", "remote")
    return words[0].lower() in {*_FILTERS, *_SAY_NOTHING, "ls", "find", "fd", "tree", "stat"}


def may_write(line: str) -> bool:
    """Whether a line redirects into a file, or has one of those programs change something."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "''", line)
    signs = (
        r">(?![&>]| ?/dev/null)|\btee | -delete| -exec"
        r"|\bsed(?: [^\s|;&]+){0,9} (?:-[a-zA-Z]?i|--in-place)"
    )
    return bool(re.search(signs, unquoted))
