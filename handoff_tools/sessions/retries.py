"""Whether one run tries again what had failed in another. In doubt it does not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from handoff_tools.sessions import runners
from handoff_tools.sessions.check_places import place_of
from handoff_tools.sessions.checks import (
    JAVASCRIPT,
    KNOWN,
    SCRIPT_RUNNERS,
    TASK_RUNNERS,
    TOOLCHAINS,
    Check,
    CheckKind,
    checks_in,
    purposes_of,
)

_TYPE_ERROR = r"error TS\d|: error: |Found \d+ errors? in \d+ files?| - error: "
_BUILD_ERROR = r"Failed to compile|could not compile|error during build|BUILD FAIL"
_CRASH = r"(?m)^(?:Traceback|\w+Error\b)"  # of code that was run, which a linter does not do
# As in `test:ci`, which narrows nothing.
_WHOLE = {"ci", "all", "fix", "run", "once", "verbose", "cov", "coverage"}
_EVERY_SUITE = r"[a-z]+[:_-]all"
_PYTHON = ("pytest", "unittest")
# How the name ends of what each tool can blame. Go blames a package, or a file.
_ENDINGS = [
    ((*_PYTHON, "mypy", "pyright"), r"\.pyi?$"),
    ((*JAVASCRIPT, *SCRIPT_RUNNERS), r"\.(?!pyi?$|go$|rs$)[a-z]+$"),
    (("go",), r"(?:^|/)[^.]*(?:\.go|\.v\d+)?$"),
    (("cargo",), r"\.rs$"),
]
_GLOB_OR_SETTINGS = r"[*{]|config\.|\.(?:toml|json|ini|cfg|ya?ml)$"  # either may pick any file
_SUITES_APART = {"e2e", "integration", "smoke", "browser"}


class Retry(NamedTuple):
    """How much of a failed line has been tried again."""

    is_complete: bool
    runs: tuple[int, ...] = ()  # by position, of those in the line that may have failed


def retry_of(
    later: str, failed: str, output: str, *, ran_tests: bool = False, retried: tuple[int, ...] = ()
) -> Retry:
    """What a later command tries again of all that went wrong, with this output, in `failed`.

    `ran_tests` is what the later one's output shows, which a name such as `make check` does not.
    The runs that were `retried` before count with it, since they are often repeated one by one.
    """
    if not (before := checks_in(failed)):
        return Retry(_serves_again(purposes_of(later), purposes_of(failed)))
    by_git = {purpose for purpose in purposes_of(failed) if purpose.startswith("git ")}
    if runners.tells_only_of_passes(output) and _serves_again(purposes_of(later), by_git):
        return Retry(is_complete=True)  # as in `pytest && git commit`, where a hook stopped it
    after = checks_in(later)
    if ran_tests and not any(check.kind == "test" for check in after):
        after = after + [check._replace(kind="test") for check in after]
    suspects = _at_fault(before, output)
    runs = tuple(
        position
        for position, old in enumerate(suspects)
        if position in retried or any(_covers(new, old, output) for new in after)
    )
    untried = {old.kind for position, old in enumerate(suspects) if position not in runs}
    # An output seldom tells a linter from a formatter, so all the runs of any one kind will do.
    return Retry(any(old.kind not in untried for old in suspects), runs)


def _serves_again(purposes: set[str], failed: set[str]) -> bool:
    """Whether a line does all that the failed commands were for."""
    if "git push" in failed:  # the commit before it is often made again in a line of its own
        failed = failed - {"git commit"}
    return bool(failed) and failed <= purposes


def _at_fault(checks: list[Check], output: str) -> list[Check]:
    """Those of a line's checks that its output points to."""
    checks = _of_failed_kind(checks, output)
    return [check for check in checks if _may_have_failed(check, output)] or checks


def _of_failed_kind(checks: list[Check], output: str) -> list[Check]:
    tests = [check for check in checks if check.kind == "test"]
    if "[build failed]" in output:  # the words of `go test`
        return [check._replace(kind="build") for check in tests or checks]
    if runners.tells_of_failed_tests(output) or re.search(_CRASH, output):
        return tests or checks + [c._replace(kind="test") for c in checks if c.kind == "all"]
    builds = [c for c in checks if c.kind == "build" and _may_have_failed(c, output)]
    if builds and re.search(_BUILD_ERROR, output):
        return builds
    others = [check for check in checks if check.kind != "test"] or checks
    is_about_types = bool(re.search(_TYPE_ERROR, output))
    return [check for check in others if (check.kind == "types") == is_about_types] or others


def _may_have_failed(check: Check, output: str) -> bool:
    """Whether a check can have run any of the files or packages that an output blames."""
    paths = _blamed_paths(check, output)
    if check.kind == "build":
        paths += runners.faulted_files(output)
    return not paths or any(_may_run(check, path) for path in paths)


def _blamed_paths(check: Check, output: str) -> list[str]:
    is_compiled_or_run = check.kind in ("test", "build")
    return [*runners.failed_paths(output)] if is_compiled_or_run else runners.faulted_files(output)


def _may_run(check: Check, path: str) -> bool:
    ending = next((ending for tools, ending in _ENDINGS if check.tool in tools), "")
    is_picked = not check.paths or any(
        _picks(target, path) or re.search(_GLOB_OR_SETTINGS, target) for target in check.paths
    )
    return is_picked and bool(re.search(ending, path.partition(":")[0]))


def _covers(new: Check, old: Check, output: str) -> bool:
    """Whether `new` runs all that had failed, with this output, in `old`."""
    if not (_runs_the_same_code(new, old) and old.kind in _kinds_run_by(new)):
        return False
    if _leaves_out_more(new, old, output):
        return False
    if not (_is_in_same_place(new, old, output) and _is_same_suite(new, old)):
        return False
    paths = _blamed_paths(old, output)
    if old.kind == "build":  # which runs no test, and so has no filters
        return not paths or _takes_in(new.paths, old.paths, paths, output)
    if not _takes_in(new.paths, old.paths, paths, output):
        return False
    return _takes_in(new.filters, old.filters, runners.failed_tests(output), output)


def _takes_in(new: Sequence[str], old: Sequence[str], failed: list[str], output: str) -> bool:
    """Whether the paths or the filters of a run pick all that the old ones did, or that failed."""
    if not new or (old and all(each.startswith(tuple(new)) for each in old)):
        return True
    if failed:
        return all(any(_picks(target, name) for target in new) for name in failed)
    return all(target in output for target in new)  # it names its failures in no known form


def _picks(target: str, name: str) -> bool:
    """Any part of a name picks it, but `a.py::test_cap` is no pattern for `test_cap_low`."""
    end = r"(?!\w)" if ".py::" in target else ""
    return bool(re.search(re.escape(target) + end, name))


def _kinds_run_by(check: Check) -> set[CheckKind]:
    kinds: set[CheckKind] = {check.kind}
    if check.kind == "all" or (check.kind == "lint" and check.task):
        kinds |= {"lint", "types", "format"}
    if check.kind == "all" and check.task in ("ci", "verify"):
        kinds.add("test")
    if check.kind in ("test", "all") or (check.kind == "lint" and check.tool in TOOLCHAINS):
        kinds.add("build")
    if check.tool in SCRIPT_RUNNERS and check.task in ("build", "compile"):  # which runs `tsc`
        kinds.add("types")
    return kinds


def _runs_the_same_code(new: Check, old: Check) -> bool:
    """Yes: `pytest` and `make` or a script, `jest` and `npm`. No: `pytest` and `npm`."""
    if new.tool == old.tool:
        return True
    if new.is_partial_script:
        return False
    if old.is_partial_script:
        return _finds_script(new, old.tool)
    tools = {new.tool, old.tool}
    has_script = not tools <= {*KNOWN, "node"}
    if has_script or not tools.isdisjoint(TASK_RUNNERS):
        return True
    return not tools.isdisjoint(SCRIPT_RUNNERS) and tools <= {*SCRIPT_RUNNERS, *JAVASCRIPT}


def _finds_script(new: Check, script: str) -> bool:
    """Whether a run of a whole suite takes in a script of some tests."""
    if script.endswith(".sh"):
        suites = _SUITES_APART.intersection(re.split(r"[-_.]", script))
        return suites <= _suite_of(new) or bool(re.fullmatch(_EVERY_SUITE, new.task))
    if new.tool in TASK_RUNNERS or new.tool not in {*KNOWN, "node"}:
        return True
    if script.endswith(".py"):
        return new.tool in _PYTHON
    return new.tool in (*JAVASCRIPT, *SCRIPT_RUNNERS, "deno")


def _leaves_out_more(new: Check, old: Check, output: str) -> bool:
    """Whether its options may keep `new` from what failed: `--deselect`, `-short`, no `-race`."""
    has_features = old.features <= new.features or "--all-features" in new.widening
    if new.tool == old.tool and not (has_features and old.widening <= new.widening):
        return True
    if not new.narrowing <= old.narrowing:
        return True
    failed = " ".join([*old.paths, *old.filters, output]).lower()
    return any(name.lower() in failed for name in new.skipped if name not in old.skipped)


def _is_in_same_place(new: Check, old: Check, output: str) -> bool:
    """A run that names no place is at the project's root, and so takes in every other."""
    place, old_place = place_of(new), place_of(old)
    if not place.names:
        return True
    if old_place.names:
        return place.takes_in(old_place)
    return any(place.names[-1] in text for text in [*old.paths, output])


def _is_same_suite(new: Check, old: Check) -> bool:
    """No: `test:unit` for `test:e2e`."""
    if new.kind != old.kind or new.task == old.task or re.fullmatch(_EVERY_SUITE, new.task):
        return True
    suite, old_suite = _suite_of(new), _suite_of(old)
    if old_suite:
        return suite <= old_suite and (bool(suite) or old_suite.isdisjoint(_SUITES_APART))
    if new.kind == "test" and new.tool == old.tool:
        return not suite
    ran = " ".join([*old.paths, *old.filters, "e2e" if old.tool == "playwright" else ""])
    return all(name in ran for name in suite & _SUITES_APART)


def _suite_of(check: Check) -> set[str]:
    """The words of a task's name that narrow it, such as `unit` in `test:unit`."""
    return set(re.split(r"[:_-]", check.task)[1:]) - _WHOLE
