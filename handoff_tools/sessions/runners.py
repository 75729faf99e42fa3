"""What test runners, linters and compilers print: their summaries, and what failed and why."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

_SOME = r"[1-9]\d*"
_COUNTS = r"(?:\d+ [a-z]+(?: \d+)?, )*"
# Each is matched at the start of a line. Within a group, a failure is looked for first.
_TESTS_FAILED = "|".join(
    [
        rf"{_COUNTS}{_SOME} (?:failed|errors?)(?:, \d+ \w+)*(?: in [\d.].*)?$",  # pytest
        rf"(?:Tests|Test Suites|Test Files):? .*\b{_SOME} failed",  # jest, vitest
        rf"{_SOME} (?:failing|fail|tests? failed\.?)$",  # mocha, bun
        rf"[#ℹ] fail {_SOME}$",  # node
        r"FAILED \((?:failures|errors)=",  # unittest
        r"FAIL(?:\t\S+.*)?$",  # go
        r"test result: FAILED",  # cargo
        rf"\d+ (?:examples?|runs|tests?), .*\b{_SOME} (?:failure|error)",  # rspec, minitest, mix
        rf"(?:\[\w+\] )?Tests(?: run)?: \d+, .*(?:Failures|Errors): {_SOME}",  # phpunit, maven
        rf"\d+% tests passed, {_SOME} ",  # ctest
        rf"\d+ tests completed, {_SOME} failed|Failed! +- Failed",  # gradle, dotnet
    ]
)
_TESTS_PASSED = "|".join(
    [
        r"\d+ passed(?:, \d+ \w+)*(?: in [\d.].*| \([\d.]+\w+\))?$",  # pytest, playwright
        r"(?:Tests|Test Suites|Test Files):? .*\b\d+ passed",
        r"\d+ passing\b|\d+ pass$|[#ℹ] pass \d+$",
        r"OK(?: \(.*\))?$|PASS$|ok +\t\S|test result: ok",
        r"\d+ (?:examples?|runs|tests?), .*\b0 failures",
        r"(?:\[\w+\] )?Tests run: \d+, Failures: 0|100% tests passed|Passed! +- Failed",
    ]
)
# The last word of a linter, a compiler, or a program that has run one.
_RUN_FAILED = "|".join(
    [
        rf"Found {_SOME} errors?\b(?!.* 0 remaining)|✖ \d+ problems? \({_SOME} error",
        rf"Errors +{_SOME} errors?$|error: could not compile|(?:\[\w+\] )?BUILD FAIL",
        r"make.{0,9}: \*\*\* |ELIFECYCLE |npm (?:ERR!|error) |error: script .* exited with code",
        r"error Command failed with exit|ERR_PNPM_|(?:\[\S+\] )?ERROR task failed",
        r"\d+ files? would be reformatted|\[warn\] Code style issues|error: test failed",
        r"Failed to compile|error during build|webpack .*compiled with \d+ error",
        r"(?:FAIL|ERROR:) (?:Required test coverage|Coverage failure)|Jest: .* threshold",
    ]
)
_SUMMARY_HINT = (
    r"(?im)^.*?(?:pass|fail|err|\bok\b|\*\*\*|problem|lifecycle|reformatted|style|jest:).*$"
)
# A monorepo's runner puts the package before each line.
_PACKAGE = r"[\w@/.-]{1,80}[: ](?:test|lint|build|typecheck)[\w:-]{0,20}: "

_FAILED_NAME = "|".join(
    [
        r"--- FAIL: (\w+)",  # go
        r"(?:FAILED|ERROR) (\S+\.\w+(?:::\S+)?)(?: - |$)|FAILED (\w+)",  # pytest
        r"FAIL:?\s+([\w./-]+)|ERROR: (\w+) \(\w+\.",  # jest, vitest, go, unittest
        r"test (\S+) \.\.\. FAILED|---- (\S+) stdout ----",  # cargo
        r"(?:[✗✕×✖✘●]|\(fail\)|not ok \d+ -?) +(?!failing tests|Console|\d+ problem)(\S.*)",
        r"rspec (\S+) #|(\w+#test\w+) \[|\d+ - (\S+) \((?:Failed|Timeout|SEGFAULT)",
        r"\d+\) (?!Failure:|Error:)(\S.*)",  # mocha, rspec, phpunit, playwright
        r"\[ERROR\] +(\w+\.\w+):\d|(\S+ > .*) FAILED$|Failed (\S+) \[\d",  # maven, gradle, dotnet
    ]
)
_TEST_FILE = r"(?<!\S)\S+\.(?:py|rb|[cm]?[jt]sx?)(?::\S+)?(?!\S)"
_PLACE_IN_FILE = r"(?:--> )?([^\s:(]{1,300}\.\w+)[:(]\d"
_FAILED_PACKAGE = r"(?m)^FAIL\t(\S+)"
_NAMED_AS_FAILED = r"(?m)^[ \t]*(?:--- FAIL|FAIL(?:ED)?\b|not ok\b|\(fail\)|[✗✕×] )"
# Only a failure prints the first kind. A test that passes may well log the second.
_ASSERTION = (
    r"E {2,}|AssertionError\b|--> |thread '.* panicked at|panic:|assertion |Failed asserting"
    r"|error: (?:expect|Test |Cannot find)|(?:left|right): "
)
_NEARBY_REASON = r"\w*(?:Error|Exception)\b|(?i:expected|received|actual|got|want)\b|\S+ !==? \S+$"
_PASSED_TEST = r"[✓✔√]|\(pass\)|ok \d|--- PASS|PASS\b|test \S+ \.\.\. ok|console\.\w+$|std\w+ \| "
_NEARBY = 12  # lines
_DID_NOT_START = (
    r"(?i)command not found|Command \S+ not found|Missing script|NO_SCRIPT|Script not found"
    r"|unrecognized (?:subcommand|arguments)|No rule to make target|specified path does not exist"
    r"|file or directory not found|No module named (?:pytest|mypy|ruff)|: not found$"
    r"|could not find `Cargo.toml`|No test files found|exited with code 127"
    r"|(?m:^(?:\S+ +)?unknown option)"
)
_DIAGNOSTIC = (
    r"(?:\[\S{1,30}\] )?[^\s:]{1,300}:\d+:(?:\d+:? (?!warning|note)| error)|.*error TS\d"
    r"|error\[\w+\]|\d+:\d+ +error "
)
_LOGGED_ERROR = r"error:|fatal:|ERROR\b|Traceback|! \[(?:remote )?rejected"
MOST_REASONS = 8
_LONGEST = 40_000  # characters that are looked at


class Summary(NamedTuple):
    """A line in which a runner sums up its own run."""

    says: Literal["tests-failed", "tests-passed", "run-failed"]
    line: str


@lru_cache(8)
def summaries_in(output: str) -> list[Summary]:
    """All of them, in order."""
    found = []
    for line in map(_bare, re.findall(_SUMMARY_HINT, _ends(output))):
        if re.match(_TESTS_FAILED, line):
            found.append(Summary("tests-failed", line))
        elif re.match(_RUN_FAILED, line):
            found.append(Summary("run-failed", line))
        elif re.match(_TESTS_PASSED, line):
            found.append(Summary("tests-passed", line))
    return found


def tells_of_failed_tests(output: str) -> bool:
    """Whether a summary counts a failed test or, where that was cut off, one is named."""
    summaries = summaries_in(output)
    if any(summary.says == "tests-failed" for summary in summaries):
        return True
    if any(re.match(r'Found |✖ |error: script "(?!test)', each.line) for each in summaries):
        return False  # a linter marks its findings as a runner does its tests
    return bool(re.search(_NAMED_AS_FAILED, _ends(output)))


def tells_of_errors(output: str) -> bool:
    """Whether any line reads like an error. A passing test may well log one."""
    pattern = f"{_DIAGNOSTIC}|{_LOGGED_ERROR}|panic:"
    return tells_of_failed_tests(output) or any(re.match(pattern, n) for n in _lines(output))


def tells_only_of_passes(output: str) -> bool:
    """Whether tests have passed, and nothing reads like an error."""
    summaries = {summary.says for summary in summaries_in(output)}
    return summaries == {"tests-passed"} and not tells_of_errors(output)


def did_not_start(output: str) -> bool:
    """Whether a check was mistyped or is not installed, which says nothing of the code."""
    return bool(re.search(_DID_NOT_START, output)) and not tells_of_failed_tests(output)


@lru_cache(16)  # one failure is held against each later check
def failed_paths(output: str) -> tuple[str, ...]:
    """The files and Go packages that are named as failing, each with its test if that follows."""
    files = re.findall(_TEST_FILE, "\n".join(_failed_names(output)))
    return (*files, *re.findall(_FAILED_PACKAGE, output))


def failed_tests(output: str) -> list[str]:
    """The single tests that are named as failing."""
    paths = failed_paths(output)
    return [name for name in _failed_names(output) if "::" in name or name not in paths]


def faulted_files(output: str) -> list[str]:
    """The files in which a linter or a compiler has found something."""
    matches = (re.match(_PLACE_IN_FILE, line) for line in _lines(output))
    return [match[1] for match in matches if match]


def _failed_names(output: str) -> list[str]:
    """One for each failure. Mocha gives a test and its suite apart, under the same number."""
    parts: dict[str, list[str]] = {}
    for line in _lines(output):
        if match := re.match(_FAILED_NAME, line):
            number = re.match(r"\d+\)", line)
            parts.setdefault(number[0] if number else line, []).append(match[match.lastindex or 0])
    return [" ".join(dict.fromkeys(names)) for names in parts.values()]


def reasons_in(output: str, *, from_logs: bool = True) -> list[str]:
    """The lines that say what failed and why, in order. What tests merely log counts least."""
    lines = _lines(output)
    failures = [each.line for each in summaries_in(output) if each.says != "tests-passed"]
    counts = [line for line in failures if line != "FAIL"]
    names = _each_file_first(_one_for_each_name(lines))
    reasons = _go_reasons(lines) + _reasons_among(lines)
    if from_logs and not (names or reasons or tells_of_failed_tests(output)):
        pattern = f"{_LOGGED_ERROR}|{_NEARBY_REASON}"
        reasons = [line for line in lines if re.match(pattern, line)]
        counts = counts if reasons else []  # the output's end says more than a wrapper's last word
    best = list(dict.fromkeys([*names[:4], *counts[:1], *reasons[:2], *names, *reasons, *counts]))
    chosen = set(best[:MOST_REASONS])
    return list(dict.fromkeys(line for line in lines if line in chosen))


def _one_for_each_name(lines: list[str]) -> list[str]:
    """The lines that name a failure. A runner may name each twice, with and without its time."""
    named: dict[str, str] = {}
    for line in lines:
        if match := re.match(_FAILED_NAME, line):
            key = line if line.startswith("FAIL") else match[match.lastindex or 0]
            named.setdefault(re.sub(r" ?[(\[]?[\d.]+ ?m?s[)\]]?$|:$", "", key), line)
    return list(named.values())


def _each_file_first(names: list[str]) -> list[str]:
    """So that many failures in one file hide no other file."""
    firsts: dict[str, str] = {}
    for line in names:
        firsts.setdefault("".join(failed_paths(line)).partition(":")[0], line)
    return list(dict.fromkeys([*firsts.values(), *names]))


def _reasons_among(lines: list[str]) -> list[str]:
    """Assertions and diagnostics, and the errors that stand beside a failed test's name."""
    beside: set[int] = set()
    places = [number for number, line in enumerate(lines) if re.match(_FAILED_NAME, line)]
    for place in places[:50]:
        after = range(place + 1, min(place + _NEARBY, len(lines)))
        before = range(place - 1, max(place - _NEARBY, -1), -1)
        # Only bun gives the reason first.
        around = before if lines[place].startswith("(fail)") else after
        beside.update(takewhile(lambda number: not re.match(_PASSED_TEST, lines[number]), around))
    # Rust gives the reason above its place.
    above = {number - 1 for number, line in enumerate(lines) if line.startswith("--> ")}
    return [
        line
        for number, line in enumerate(lines)
        if re.match(f"{_ASSERTION}|{_DIAGNOSTIC}", line)
        or (number in above and line.startswith("error: "))
        or (number in beside and re.match(_NEARBY_REASON, line))
    ]


def _go_reasons(lines: list[str]) -> list[str]:
    """Go gives the reason below a test's name or, when verbose, above it."""
    found = []
    for number, line in enumerate(lines):
        if line.startswith("--- FAIL"):
            around = lines[max(0, number - 1) : number + 3]
            found += [each for each in around if re.match(r"\S+\.go:\d+:", each)]
    return found


def _lines(output: str) -> list[str]:
    return list(filter(None, map(_bare, _ends(output).split("\n"))))


def _bare(line: str) -> str:
    line = line[:2000].strip("= \t")
    package = re.match(_PACKAGE, line)
    return line[package.end() :].strip("= \t") if package else line


def _ends(output: str) -> str:
    if len(output) < _LONGEST:
        return output
    return f"{output[: _LONGEST // 2]}\n{output[-_LONGEST // 2 :]}"
