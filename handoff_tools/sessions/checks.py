"""Which commands are checks, and whether one run tries again what had failed in another."""

import re
from functools import lru_cache
from typing import NamedTuple

from handoff_tools.sessions import runners
from handoff_tools.sessions.publications import is_publication
from handoff_tools.sessions.shell import commands_in, git_verb

_TESTERS = "pytest unittest jest vitest mocha rspec phpunit ctest playwright bats prove".split()
_LINTERS = """ruff mypy pyright flake8 pylint black tsc eslint prettier biome golangci-lint rubocop
    staticcheck shellcheck pre-commit""".split()
_TOOLCHAINS = "go cargo dotnet swift mix deno mvn mvnw gradle gradlew".split()
_SCRIPT_RUNNERS = "npm pnpm yarn bun".split()
_TASK_RUNNERS = "make just mise task rake tox nox bazel turbo nx".split()  # of any language
_JAVASCRIPT = "node jest vitest mocha playwright tsc eslint prettier biome".split()
_INTERPRETERS = "python python3 bash sh node".split()
_KNOWN = {*_TESTERS, *_LINTERS, *_TOOLCHAINS, *_SCRIPT_RUNNERS, *_TASK_RUNNERS}
_RUNS_NOTHING = {"--help", "--version", "--collect-only", "install", "add"}
# Each runs a command that stands somewhere among its arguments.
_CARRIERS = set(
    """docker docker-compose podman kubectl rtk dotenv dotenvx cross-env direnv op doppler nix
    devbox conda mamba micromamba pixi hatch pdm mise asdf coverage nyc c8 xvfb-run stdbuf
    caffeinate gtimeout uv pnpm yarn npm""".split()
)
_NAMES_A_PACKAGE = {"--filter", "-F", "--prefix", "--workspace", "--cwd", "--dir", "-C"}
_KINDS = {
    "test": r"test|spec\b|verify|\bci\b",
    "lint": r"lint|vet|clippy|fmt|format|check",
    "build": r"build|compile",
}
_PROBES = set(
    """grep rg egrep ls cat find fd test [ [[ which type head tail stat diff cmp wc pgrep ps lsof
    kill pkill cd echo printf pwd sed awk jq file du sort uniq tr cut sleep true curl rm mkdir
    tee nl env export set source . for done fi""".split()
)
_GIT_ACTIONS = "push commit merge rebase cherry-pick pull am apply".split()


class Check(NamedTuple):
    """A run of tests, a linter or a build. With no `targets`, it covers the whole project."""

    kind: str
    tool: str
    targets: tuple[str, ...]


@lru_cache(256)
def checks_in(command: str) -> list[Check]:
    """The checks that a shell line runs."""
    return [check for words in commands_in(command) if (check := check_of(words))]


def is_check(command: str, output: str) -> bool:
    """Whether a failure stands until it is fixed. Any other command's soon loses interest."""
    if runners.did_not_start(output):
        return False
    return bool(checks_in(command)) or runners.tells_of_failed_tests(output)


def is_probe(words: list[str]) -> bool:
    """Whether a command only looks, or does so little that its failure is of no interest."""
    return not (_purpose(words) or check_of(words))


def supersedes(later: str, failed: str, output: str, *, ran_tests: bool = False) -> bool:
    """Whether a later command tries again all that went wrong, with this output, in `failed`.

    `ran_tests` is what the later one's output shows, which a name such as `make check` does not.
    """
    if not (before := checks_in(failed)):
        return bool(_purposes(failed)) and _purposes(failed) <= _purposes(later)
    after = checks_in(later)
    if ran_tests and not any(check.kind == "test" for check in after):
        after = after + [check._replace(kind="test") for check in after]
    if "[build failed]" in output:
        before = [check._replace(kind="build") for check in before]
    elif any(check.kind != "test" for check in before):  # the output tells which of them failed
        is_test = runners.tells_of_failed_tests(output)
        before = [check for check in before if (check.kind == "test") == is_test] or before
    return any(_covers(new, old, output) for new in after for old in before)


def check_of(words: list[str]) -> Check | None:
    """The check that one simple command runs, if it runs one."""
    tool, *rest = words
    if tool in _INTERPRETERS and rest and not rest[0].startswith("-"):
        script, *rest = rest
        tool = script.rpartition("/")[2]
    is_builtin = tool in _PROBES and words != ["test"]  # alone, that is `scripts/test`
    if is_builtin or _RUNS_NOTHING.intersection(rest[:2]) or words[:2] == ["npm", "ci"]:
        return None
    if carried := _carried_by(tool, rest):
        return check_of(carried)
    if tool in _TESTERS or words[:2] == ["node", "--test"]:
        return Check("test", tool, _targets(rest))
    if tool in _LINTERS:
        return Check("lint", tool, _targets(rest))
    packages, rest = _split_off_packages(rest)
    name = _task_name(tool, rest)
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, name)), "")
    if not kind:
        return None
    arguments = rest[rest.index(name) + 1 :] if name in rest else rest
    targets = _targets(arguments)
    if tool == "cargo":  # it picks tests by a bare word
        targets += tuple(word for word in arguments[:1] if word.isidentifier())
    return Check(kind, tool, (*packages, *targets))


def _carried_by(tool: str, arguments: list[str]) -> list[str]:
    """The words of a known tool that another runs, as in `docker compose run app pytest`."""
    if tool not in _CARRIERS:
        return []
    for number, word in enumerate(arguments[:20]):
        if word in ("view", "info", "why", "list", "remove", "update", "pip", "pull", "logs"):
            break
        if word in _KNOWN:
            return arguments[number:]
    return []


def _split_off_packages(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The parts of a monorepo that are picked, as in `pnpm --filter api test`, and the rest."""
    packages = []
    rest = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before in _NAMES_A_PACKAGE:
            packages.append(word)
        elif word not in _NAMES_A_PACKAGE:
            rest.append(word)
    return packages, rest


def _task_name(tool: str, arguments: list[str]) -> str:
    """The word that says what is run: `lint` in `npm run lint`, or else the program's own name."""
    verbs = [word for word in arguments if not word.startswith("-")]
    if tool in _TASK_RUNNERS or tool in _SCRIPT_RUNNERS:
        verbs = [verb for verb in verbs if verb != "run"]
    elif tool not in _TOOLCHAINS:
        return tool
    return "".join(verbs[:1]) or "build"  # as a bare `make` does


def _targets(words: list[str]) -> tuple[str, ...]:
    """Paths, and the values of the options that pick tests by name."""
    found = []
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith("-run="):
            before = "-run"
            word = word[5:]
        if before in ("-run", "-k", "-t", "--grep") or re.match(r"[\w.]*[/_.]", word):
            found.append(word.removeprefix("./").removesuffix("...").strip("/^$"))
    return tuple(target for target in found if target not in ("", "."))


def _covers(new: Check, old: Check, output: str) -> bool:
    """Whether `new` runs all that had failed, with this output, in `old`."""
    if not _run_the_same_code(new.tool, old.tool):
        return False
    if old.kind == "build":  # any check builds first
        return True
    if new.kind != old.kind:
        return False
    names = runners.failed_names(output)
    if not names:
        return _picks_only(new, [*old.targets, output])
    if _picks_only(new, list(old.targets)) or _picks_only(new, names):
        return True
    # A narrower run counts if it picks every test that had failed, or in Go every such package.
    tests = [name for name in names if "/" not in name or "::" in name] or names
    packages = re.findall(r"(?m)^FAIL\t(\S+)", output)
    return _picks_all(new, tests) or (bool(packages) and _picks_all(new, packages))


def _run_the_same_code(one: str, other: str) -> bool:
    """Yes: `pytest` and `make` or a script, `jest` and `npm`. No: `pytest` and `npm`."""
    tools = {one, other}
    has_script = not tools <= {*_KNOWN, "node"}
    if one == other or has_script or not tools.isdisjoint(_TASK_RUNNERS):
        return True
    return not tools.isdisjoint(_SCRIPT_RUNNERS) and tools <= {*_SCRIPT_RUNNERS, *_JAVASCRIPT}


def _picks_only(check: Check, texts: list[str]) -> bool:
    """Whether each target of a check stands in one of the texts. With none, that is so."""
    return all(any(_picks(target, text) for text in texts) for target in check.targets)


def _picks_all(check: Check, names: list[str]) -> bool:
    """Whether each of the names is picked by one of a check's targets."""
    return all(any(_picks(target, name) for target in check.targets) for name in names)


def _picks(target: str, text: str) -> bool:
    return any(part in text for part in target.split("|"))


def _purposes(command: str) -> set[str]:
    return set(filter(None, map(_purpose, commands_in(command))))


def _purpose(words: list[str]) -> str:
    """A program that does more than look, with its verb or script; empty for any other."""
    if words[0] == "git":
        verb = "".join(git_verb(words)[:1])
        return f"git {verb}" if verb in _GIT_ACTIONS else ""
    if words[0] == "gh":
        return " ".join(words[:3]) if is_publication(words) else ""
    if words[0] in _PROBES or {"--help", "--version", "-c", "-"} & set(words[1:2]):
        return ""
    return " ".join([words[0], *(word for word in words[1:2] if word[:1] != "-")])
