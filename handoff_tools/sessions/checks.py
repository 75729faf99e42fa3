"""What a command was for: a check and what that covers, some other purpose, or only a probe."""

import os
import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from handoff_tools.sessions import runners
from handoff_tools.sessions.publications import is_publication
from handoff_tools.sessions.shell import (
    commands_in,
    folder_after,
    folder_after_cd,
    git_verb,
    parsed,
)

# `all` is a task such as `make check`, of which only the output shows what it runs.
CheckKind = Literal["test", "types", "format", "lint", "build", "all"]

TESTERS = "pytest unittest jest vitest mocha rspec phpunit ctest playwright bats prove".split()
_TOOLS: dict[str, CheckKind] = {
    **dict.fromkeys(TESTERS, "test"),
    **dict.fromkeys("mypy pyright tsc".split(), "types"),
    **dict.fromkeys("black prettier".split(), "format"),
    **dict.fromkeys("ruff flake8 pylint eslint biome golangci-lint rubocop".split(), "lint"),
    **dict.fromkeys("staticcheck shellcheck".split(), "lint"),
    "pre-commit": "all",
}
TOOLCHAINS = "go cargo dotnet swift mix deno mvn mvnw gradle gradlew".split()
SCRIPT_RUNNERS = "npm pnpm yarn bun".split()
TASK_RUNNERS = "make just mise task rake tox nox bazel turbo nx".split()  # of any language
JAVASCRIPT = "node jest vitest mocha playwright tsc eslint prettier biome".split()
_INTERPRETERS = "python python3 bash sh node".split()
KNOWN = {*_TOOLS, *TOOLCHAINS, *SCRIPT_RUNNERS, *TASK_RUNNERS}
_RUNS_NOTHING = {"--help", "--version", "--collect-only", "install", "add"}
_ONLY_BUILDS = {"--no-run", "-DskipTests", "-Dmaven.test.skip=true"}
# Each runs a command that stands somewhere among its arguments.
_CARRIERS = set(
    """docker docker-compose podman kubectl rtk dotenv dotenvx cross-env direnv op doppler nix
    devbox conda mamba micromamba pixi hatch pdm mise asdf coverage nyc c8 xvfb-run stdbuf
    caffeinate gtimeout uv pnpm yarn npm""".split()
)
_NAMES_A_FOLDER = set("--prefix --cwd --dir -C".split())
_NAMES_A_PACKAGE = set("--filter -F --workspace -p --package -pl".split())
_MOST_PACKAGES = 20  # of one command
_PICKS_TESTS = set("-run -k -t -m --grep --filter --tests -Dtest --testNamePattern".split())
_NAMES_AN_OUTPUT = set("-o --output -coverprofile --junitxml --outputFile --outDir".split())
_PICKS_PATHS = {"--testPathPattern", "--testPathPatterns"}
# Options that change which tests run, or what they can find. The first kind takes a value.
_SKIPS_SOME = set(
    """--deselect --ignore --ignore-glob --exclude --skip -skip --grep-invert
    --testPathIgnorePatterns""".split()
)
_SKIPS_UNNAMED = set("-short --onlyChanged --changed --changedSince".split())
_FINDS_MORE = set("-race --all-features --ignored --include-ignored".split())
_TURNS_ON = {"-tags", "--features"}
_SCRIPT = r"(?:run[-_]?)?(lint|typecheck|check|format|fmt|build|ci|verify)s?(?:[-_]all)?(?:\.\w+)?"
_RUNS_ALL_TESTS = r"run[-_]?(?:all[-_])?tests?(?:\.\w+)?|tests?(?:[-_]all)?(?:\.sh)?"
# Many a scratch file or helper has "test" in its name, so only the usual forms count.
_RUNS_SOME_TESTS = r"(?:test[-_].+|.+[-_]tests?)\.(?:py|sh)|.+\.(?:test|spec)\.\w+"
# By the name of a task. The first that fits is taken.
_KINDS: dict[CheckKind, str] = {
    "test": r"(?<![a-z])(?:unit)?test|Test|spec\b",
    "types": r"type-?check|check[:-]?types|^types$",
    "format": r"fmt|format",
    "lint": r"lint|vet|clippy",
    "all": r"check|verify|\bci\b",
    "build": r"build|compile",
}
_PROBES = set(
    """grep rg egrep ls cat find fd test [ [[ which type head tail stat diff cmp wc pgrep ps lsof
    kill pkill cd echo printf pwd sed awk jq file du sort uniq tr cut sleep true curl rm mkdir
    tee nl env export set source . for done fi""".split()
)
_GIT_ACTIONS = "push commit merge rebase cherry-pick pull am apply".split()


class Check(NamedTuple):
    """A run of tests, a linter or a build. With no `paths` or `filters`, it covers everything."""

    kind: CheckKind
    tool: str
    paths: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()  # by name. Of the tests in its paths, it runs those that fit one
    task: str = ""  # the name by which a runner of scripts or tasks knows it
    folder: str = "."  # in which it runs, from where its line starts
    is_folder_sure: bool = True  # not after two `cd`: the second may have named the project's root
    packages: tuple[str, ...] = ()  # of a monorepo, that it is confined to
    skipped: tuple[str, ...] = ()  # the tests or paths that it is told to leave out
    narrowing: frozenset[str] = frozenset()  # options by which it leaves out others
    widening: frozenset[str] = frozenset()  # options by which it finds more than a plain run
    features: frozenset[str] = frozenset()  # that it turns on, or Go's build tags
    is_partial_script: bool = False  # a file of some tests, of which only the name is known


@lru_cache(256)
def checks_in(command: str) -> list[Check]:
    """The checks that a shell line runs. One in several packages counts once for each."""
    found = []
    folders = {0: (".", True)}  # by subshell, with whether each is sure
    for words, _, subshell, _ in parsed(command):
        folder, is_sure = folders.get(subshell, folders[0])
        if words[0] == "cd":
            folders[subshell] = (folder_after_cd(folder, words[1:]), folder == ".")
        elif check := check_of(words):
            runs_in = folder_after(folder, check.folder)
            check = check._replace(folder=runs_in, is_folder_sure=is_sure)
            found += [check._replace(packages=(each,)) for each in check.packages] or [check]
    return found


def is_check(command: str, output: str) -> bool:
    """Whether a failure stands until it is fixed. Any other command's soon loses interest."""
    if runners.did_not_start(output):
        return False
    return bool(checks_in(command)) or runners.tells_of_failed_tests(output)


def rewrites_files(command: str) -> bool:
    """Whether a line runs a formatter or a linter that mends, or has git discard edits."""
    return any(map(_rewrites_files, commands_in(command)))


def is_probe(words: list[str]) -> bool:
    """Whether a command only looks, or does so little that its failure is of no interest."""
    return not (_purpose(words) or check_of(words))


def purposes_of(command: str) -> set[str]:
    """What the commands of a line do, besides looking."""
    return set(filter(None, map(_purpose, commands_in(command))))


def check_of(words: list[str]) -> Check | None:
    """The check that one simple command runs, if it runs one."""
    skipped, words = _split_off_skipped(words)
    if not (check := _named_check(words)):
        return None
    options = frozenset(word.partition("=")[0] for word in words)
    return check._replace(
        skipped=skipped,
        narrowing=options & _SKIPS_UNNAMED,
        widening=options & _FINDS_MORE,
        features=frozenset(_values_of(_TURNS_ON, words)),
    )


def _named_check(words: list[str]) -> Check | None:
    program, *rest = _without_interpreter(words)
    tool = os.path.basename(program)
    is_builtin = tool in _PROBES and words != ["test"]  # alone, that is `scripts/test`
    is_trial = "--dry-run" in rest or (tool == "make" and "-n" in rest)
    if is_builtin or is_trial or _RUNS_NOTHING.intersection(rest[:2]) or words[:2] == ["npm", "ci"]:
        return None
    if carried := _carried_by(tool, rest):
        check = _named_check(carried)
        if check and tool in SCRIPT_RUNNERS:  # as in `pnpm --filter api exec vitest`
            packages, _ = _split_off_packages(tool, rest[: rest.index(carried[0])])
            return check._replace(packages=packages or check.packages)
        return check
    if words[:2] == ["node", "--test"]:
        return Check("test", tool, _paths(rest), _filters(rest))
    if tool in _TOOLS:
        kind = "format" if rest[:1] == ["format"] else _TOOLS[tool]
        return Check(kind, tool, _paths(rest), _filters(rest))
    if re.fullmatch(_RUNS_SOME_TESTS, tool) and not re.fullmatch(_RUNS_ALL_TESTS, tool):
        if program.startswith("/tmp/"):  # a scratch file
            return None
        return Check("test", tool, _paths([program, *rest]), _filters(rest), is_partial_script=True)
    return _task(tool, rest)


def _split_off_skipped(words: list[str]) -> tuple[tuple[str, ...], list[str]]:
    """What options such as `--ignore` name, and the rest of a command."""
    options = _SKIPS_SOME | {"-x"} if words[0].startswith("gradle") else _SKIPS_SOME
    skipped = []
    rest = [words[0]]
    arguments = iter(words[1:])
    for word in arguments:
        option, _, value = word.partition("=")
        if option in options:
            skipped.append((value or next(arguments, "")).removeprefix("./").strip("*/"))
        else:
            rest.append(word)
    return tuple(skipped), rest


def _without_interpreter(words: list[str]) -> list[str]:
    """From the script on, in a command such as `python script.py`."""
    runs_script = words[0] in _INTERPRETERS and words[1:] and not words[1].startswith("-")
    return words[1:] if runs_script else words


def _rewrites_files(words: list[str]) -> bool:
    if verb := git_verb(words):
        return _rewrites_by_git(verb)
    options = {word.partition("=")[0] for word in words if word.startswith("-")}
    if options & {"--fix", "--fix-only", "--write"}:
        return True
    if not (check := check_of(words)):
        return False
    if check.tool == "prettier":  # which only prints, unless it is told to write
        return "-w" in options
    only_reports = "check" in check.task or options & {"--check", "--check-formatted", "--diff"}
    return ":fix" in check.task or (check.kind == "format" and not only_reports)


def _rewrites_by_git(verb: list[str]) -> bool:
    match verb[0]:
        case "reset":
            return "--hard" in verb
        case "checkout":
            return "--" in verb or "." in verb
        case "restore":
            return "--staged" not in verb
    return False


def _task(tool: str, arguments: list[str]) -> Check | None:
    """The check that a toolchain, a runner or a script is taken to run, by the task's name."""
    folders, arguments = _split_off(_NAMES_A_FOLDER, tool, arguments)
    packages, arguments = _split_off_packages(tool, arguments)
    name = _task_name(tool, arguments)
    if name in arguments:
        arguments = arguments[arguments.index(name) + 1 :]
    if tool.startswith("gradle") and ":" in name:
        package, _, name = name.strip(":").rpartition(":")
        packages = (package,) if package else ()
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, name)), None)
    if not kind:
        return None
    if _ONLY_BUILDS.intersection(arguments) or (tool, name) == ("cargo", "check"):
        kind = "build"
    if tool == "cargo" and arguments and not arguments[0].startswith("-"):
        arguments = ["--filter", *arguments]  # it picks tests by a bare word
    task = "" if tool in TOOLCHAINS and name != "verify" else name
    paths, filters = _paths(arguments), _filters(arguments)
    return Check(kind, tool, paths, filters, task, next(iter(folders), "."), packages=packages)


def _carried_by(tool: str, arguments: list[str]) -> list[str]:
    """The words of a known tool that another runs, as in `docker compose run app pytest`."""
    if tool not in _CARRIERS:
        return []
    for number, word in enumerate(arguments[:20]):
        if word in ("view", "info", "why", "list", "remove", "update", "pip", "pull", "logs"):
            break
        if word in KNOWN:
            return arguments[number : number + 100]
    return []


def _split_off_packages(tool: str, arguments: list[str]) -> tuple[tuple[str, ...], list[str]]:
    options = set(_NAMES_A_PACKAGE)
    if tool in SCRIPT_RUNNERS:
        options -= {"-p", "--package"}  # there these name one to download
    if tool == "npm":
        options.add("-w")  # pnpm's takes no value
    return _split_off(options, tool, arguments)


def _split_off(
    options: set[str], tool: str, arguments: list[str]
) -> tuple[tuple[str, ...], list[str]]:
    """The parts of a monorepo that are picked, as in `pnpm --filter api test`, and the rest."""
    if tool in ("go", "dotnet", "swift", "deno"):  # where these options mean other things
        return (), arguments
    picked, rest = [], []
    words = iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if word == "--":
            rest += [word, *words]
        elif option in options:
            picked.append(value or next(words, ""))
        else:
            rest.append(word)
    return tuple(filter(None, picked[:_MOST_PACKAGES])), rest


def _task_name(tool: str, arguments: list[str]) -> str:
    """The word that says what is run: `lint` in `npm run lint`, or `test` in `run_tests.sh`."""
    verbs = [word for word in arguments if not word.startswith("-") and word != "clean"]
    if tool in TASK_RUNNERS or tool in SCRIPT_RUNNERS:
        verbs = [verb for verb in verbs if verb != "run"]
    elif tool not in TOOLCHAINS:
        if re.fullmatch(_RUNS_ALL_TESTS, tool):
            return "test"
        script = re.fullmatch(_SCRIPT, tool)
        return script[1] if script else ""
    return "".join(verbs[:1]) or "build"  # as a bare `make` does


def _paths(arguments: list[str]) -> tuple[str, ...]:
    """The arguments that look like a file, a folder or a module."""
    takes_a_value = _PICKS_TESTS | _PICKS_PATHS | _NAMES_AN_OUTPUT
    operands = [
        word
        for before, word in pairwise(["", *arguments])
        if before not in takes_a_value and re.match(r"[\w.]*[/_.]", word)
    ]
    named = operands + _values_of(_PICKS_PATHS, arguments)
    paths = (word.removeprefix("./").removesuffix("...").strip("/") for word in named)
    return tuple(path for path in paths if path not in ("", "."))


def _filters(arguments: list[str]) -> tuple[str, ...]:
    """The names by which tests are picked."""
    names = (name.strip("/^$()") for name in _values_of(_PICKS_TESTS, arguments))
    return tuple(name for name in names if name not in ("", "."))


def _values_of(options: set[str], arguments: list[str]) -> list[str]:
    """What any of these options is given, with each of several alternatives apart."""
    values = []
    for word, following in pairwise([*arguments, ""]):
        option, _, value = word.partition("=")
        if option in options:
            values += re.split(r"[|,]| or ", value or following)
    return values


def _purpose(words: list[str]) -> str:
    """A program that does more than look, with its script and verb; empty for any other."""
    if words[0] == "git":
        verb = "".join(git_verb(words)[:1])
        return f"git {verb}" if verb in _GIT_ACTIONS else ""
    if words[0] == "gh":
        return " ".join(words[:3]) if is_publication(words) else ""
    if words[0] in _PROBES or {"--help", "--version", "-c", "-"} & set(words[1:2]):
        return ""
    return " ".join([word for word in words if not word.startswith("-")][:3])
