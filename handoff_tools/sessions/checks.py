"""What a command was for: a check, a probe or a publication. And whether a check still fails."""

import re
from functools import lru_cache
from typing import NamedTuple

from handoff_tools.sessions.shell import commands_in, git_verb

_TESTERS = "pytest unittest jest vitest mocha rspec phpunit ctest playwright bats prove".split()
_LINTERS = """ruff mypy pyright flake8 pylint black tsc eslint prettier biome golangci-lint rubocop
    staticcheck shellcheck pre-commit""".split()
_TOOLCHAINS = "go cargo dotnet swift mix deno mvn mvnw gradle gradlew".split()
_SCRIPT_RUNNERS = "npm pnpm yarn bun".split()
_TASK_RUNNERS = "make just mise task rake tox nox bazel".split()  # may run a check of any language
_JAVASCRIPT = "jest vitest mocha playwright tsc eslint prettier biome".split()
_INTERPRETERS = "python python3 bash sh node".split()
_RUNS_NOTHING = {"--help", "--version", "--collect-only", "install", "add"}
_KINDS = {
    "test": r"test|spec\b|verify|\bci\b",
    "lint": r"lint|vet|clippy|fmt|format|check",
    "build": r"build|compile",
}
_PROBES = set(
    """grep rg egrep ls cat find fd test [ [[ which type head tail stat diff cmp wc pgrep ps lsof
    kill pkill cd echo printf pwd sed awk jq file du sort uniq tr cut sleep true curl rm mkdir
    tee""".split()
)
_GIT_ACTIONS = "push commit merge rebase cherry-pick pull am apply".split()
_PUBLISHING = (
    r"git (?:commit|push|merge|revert|cherry-pick|tag (?!-l|--list|-n))"
    r"|(?:gh|glab) (?:pr|mr|issue|release) (?:create|comment|note|merge|close|review|edit|ready)"
    r"|gh api (?!graphql(?!.*mutation)).*(?:(?:-X|--method) ?(?:POST|PUT|PATCH|DELETE)|-[fF] )"
    r"|(?:npm|pnpm|yarn|cargo|uv|poetry) publish|twine upload|docker push"
    r"|(?:terraform|kubectl) apply|helm (?:install|upgrade)"
)
_TEST_FAILED = (
    r"(?m)^[ \t]*(?:--- FAIL|FAIL(?:ED|URE)?\b|not ok\b|panic:|[✗✕×] )"
    r"|\b[1-9]\d* (?:failed|failing|failures?)\b"
    r"|test result: FAILED|\bFailures: [1-9]|[1-9]\d* errors? in \d"
)
_ERROR = (
    r"(?m)^[ \t]*(?:error(?:\[\w+\])?:|ERROR\b|Traceback|npm (?:ERR|error)|make.{0,9}: \*\*\*)"
    r"|^(?:\[\S{1,30}\] )?[^\s:]{1,300}:\d+:(?:\d+: (?!warning|note)| error)|error TS\d|BUILD FAIL"
    r"|\b[1-9]\d* (?:errors?|issues?)\b|task failed"
)
_PASSED = r"(?m)^(?:ok\s|PASS\b|OK\b)|\b\d+ pass(?:ed|ing)\b|test result: ok"
_REASON = r"^E {2,}|^\s*\w*(?:Error|Exception)\b|^\s*(?i:expected|received|got|want)\b|^\s*-->"
_FAILED_NAME = r"(?m)--- FAIL: (\w+)|^(?:FAILED|ERROR) (\S+)|^FAIL\s+([\w./-]+)"
_MOST_LINES = 8


class Check(NamedTuple):
    """A run of tests, a linter or a build. With no `targets`, it covers the whole project."""

    kind: str
    tool: str
    targets: tuple[str, ...]


@lru_cache(256)
def checks_in(command: str) -> list[Check]:
    """The checks that a shell line runs."""
    return [check for words in commands_in(command) if (check := _check(words))]


def has_failed(command: str, output: str, exit_failed: bool) -> bool:
    """Whether a run failed in a way that matters. A pipe can hide that, or fake it."""
    if not checks_in(command):
        return exit_failed and (_says(_TEST_FAILED, output) or not _is_probe(command))
    if _says(_TEST_FAILED, output):
        return True
    if exit_failed and list(commands_in(command))[-1][0] not in ("grep", "rg", "egrep"):
        return True
    return _says(_ERROR, output) and not _says(_PASSED, output)


def is_check(command: str, output: str) -> bool:
    """Whether a failure stands until it is fixed. Any other command's soon loses interest."""
    return bool(checks_in(command)) or _says(_TEST_FAILED, output)


def supersedes(later: str, failed: str, output: str) -> bool:
    """Whether a later command tries again all that went wrong, with this output, in `failed`."""
    if not (before := checks_in(failed)):
        return bool(_purposes(failed)) and _purposes(failed) <= _purposes(later)
    if "[build failed]" in output:
        before = [check._replace(kind="build") for check in before]
    elif any(check.kind != "test" for check in before):  # the output tells which of them failed
        is_test = _says(_TEST_FAILED, output)
        before = [check for check in before if (check.kind == "test") == is_test] or before
    return any(_covers(new, old, output) for new in checks_in(later) for old in before)


def reasons_in(output: str) -> str:
    """The lines of an output that say why it failed; else its last."""
    lines = [line.rstrip()[:2000] for line in _ends(output).split("\n") if line.strip()]
    chosen: set[int] = set()
    for number, line in enumerate(lines):
        if re.search(_TEST_FAILED, line) or re.search(_ERROR, line) or re.search(_REASON, line):
            chosen.add(number)
        if "--- FAIL" in line:  # Go gives the reason below the name or, when verbose, above it
            around = range(max(0, number - 1), min(number + 3, len(lines)))
            chosen.update(n for n in around if re.match(r"\s+\S+\.go:\d+:", lines[n]))
    found = list(dict.fromkeys(lines[n] for n in sorted(chosen) if lines[n] != "FAIL"))
    if len(found) > _MOST_LINES:  # the names of the tests come before all else
        names = sorted(found, key=lambda line: not re.search(_FAILED_NAME, line))
        found = [line for line in found if line in {*names[: _MOST_LINES - 2], *found[:2]}]
    return "\n".join(found or lines[-5:])


def publications_in(command: str) -> list[str]:
    """The parts of a shell line that must not be repeated: commits, pushes, comments, releases."""
    if not re.search(r"git|gh |glab|publish|upload|push|apply|helm", command):
        return []
    found = []
    for words in commands_in(command):
        words = ["git", *verb] if (verb := git_verb(words)) else words
        if re.match(_PUBLISHING, " ".join(words)[:500]) and "--dry-run" not in words:
            # A message often comes from a here-document, whose first line says enough.
            subject = re.search(r"<<-?\s*\S+\n\s*(.+)", command)
            shown = (subject[1] if subject and "<<" in word else word for word in words)
            found.append(" ".join(f'"{word}"' if " " in word else word for word in shown))
    return found


def _ends(output: str) -> str:
    return output if len(output) < 40_000 else f"{output[:20_000]}\n{output[-20_000:]}"


def _says(pattern: str, output: str) -> bool:
    return bool(re.search(pattern, _ends(output)))


def _check(words: list[str]) -> Check | None:
    """The check that one simple command runs, if it runs one."""
    tool, *rest = words
    if tool in _INTERPRETERS and rest and not rest[0].startswith("-"):
        script, *rest = rest
        tool = script.rpartition("/")[2]
    if tool in _PROBES or _RUNS_NOTHING.intersection(rest[:2]) or words[:2] == ["npm", "ci"]:
        return None
    if tool in _TESTERS:
        return Check("test", tool, _targets(rest))
    if tool in _LINTERS:
        return Check("lint", tool, _targets(rest))
    name = _task_name(tool, rest)
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, name)), "")
    if not kind:
        return None
    return Check(kind, tool, _targets(rest[rest.index(name) + 1 :] if name in rest else rest))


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
    names = ["".join(groups) for groups in re.findall(_FAILED_NAME, output)]
    if not names:
        return _picks_only(new, [*old.targets, output])
    if _picks_only(new, list(old.targets)) or _picks_only(new, names):
        return True
    # A narrower run counts if it picks every test that had failed, or in Go every such package.
    tests = [name for name in names if "/" not in name or "::" in name] or names
    packages = re.findall(r"(?m)^FAIL\t(\S+)", output)
    return _picks_all(new, tests) or (bool(packages) and _picks_all(new, packages))


def _run_the_same_code(one: str, other: str) -> bool:
    """Yes: `pytest` and `make`, `jest` and `npm`. No: `pytest` and `npm`."""
    tools = {one, other}
    if one == other or not tools.isdisjoint(_TASK_RUNNERS):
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


def _is_probe(command: str) -> bool:
    return not _purposes(command)


@lru_cache(256)
def _purposes(command: str) -> frozenset[str]:
    """Each program that does more than look, with its verb or script."""
    found = set()
    for words in commands_in(command):
        if words[0] == "git":
            found |= {f"git {verb}" for verb in git_verb(words)[:1] if verb in _GIT_ACTIONS}
        elif words[0] == "gh":
            if re.match(_PUBLISHING, " ".join(words)):
                found.add(" ".join(words[:3]))
        elif words[0] not in _PROBES and not {"--help", "--version", "-c", "-"} & set(words[1:2]):
            found.add(" ".join([words[0], *(word for word in words[1:2] if word[:1] != "-")]))
    return frozenset(found)
