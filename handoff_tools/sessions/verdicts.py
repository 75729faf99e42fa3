"""How a command went. A runner's summary outweighs the exit status, and that the words of a log."""

import re
from typing import Literal, NamedTuple

from handoff_tools.privacy.private_tags import without_private
from handoff_tools.sessions import checks, reads, runners
from handoff_tools.sessions.publications import publications_in
from handoff_tools.sessions.shell import Command, parsed
from handoff_tools.sessions.stashing import stashing_in
from handoff_tools.system.text import as_it_looks, clip

_SEARCHES = "grep", "rg", "egrep"  # which fail when they find nothing
_LAST = 1500  # characters of an output, from which its last lines are taken
_ERRORS = r"(?i)(?<!\b0 )(?<!\bno )(?<![\w-])(?:errors?|fail\w*|would reformat)\b(?![\w.-]\w)"
_REJECTED = r"(?m)^ ?(?:! \[(?:remote )?rejected|fatal: |error: failed to push)"
_COMMITTED = r"(?m)^\[.+ [\da-f]{7,}\] |^ ?\d+ files? changed|^ ?(?:create|delete) mode "
_HOOK_FAILED = r"(?m)^(?:husky - .*(?:failed|exited)|- exit code: [1-9]|- files were modified by)"
# A shell that cannot run a line of such a file repeats it.
_LINE_OF_ENV_FILE = r"(?:\w+: )?\S{0,300}\.env[\w.]{0,40}:(?: line)? ?\d+:"
# What a client or a script's runner puts around an output.
_FRAME = (
    r"[>$] |\((?:Bash completed with )?no output\)$|\(empty\)$|Exit [Cc]ode:? \d+$"
    r"|Shell cwd was reset|</?persisted-output"
)
# Where git and its hosts give the outcome before their last lines.
_TELLING = (
    r"\[\S+ (?:\(root-commit\) )?[\da-f]{7,}\] |https://\S+/(?:pull|issues)/\d+|.* \S+ +-> \S+$"
    r"|On branch |## \S+\.\.\.|nothing to commit|Switched to|CONFLICT|added \d+ package"
)


class Verdict(NamedTuple):
    """Only a check has `passed`. Of a command that has `ended`, nothing shows how."""

    status: Literal["passed", "ok", "failed", "ended"]
    output: str = ""  # the lines that tell the outcome, not yet redacted
    ran_tests: bool = False
    published: tuple[str, ...] = ()  # the parts of the line that must not be repeated
    lacks_edits: bool = False  # it checked the code while they were stashed


def verdict_on(
    command: str, printed: str, *, exit_failed: bool, is_stashed: bool = False
) -> Verdict:
    """The verdict on a shell line that has come to its end, and may have begun after a stash."""
    if reads.only_reads(command):
        return Verdict("failed" if exit_failed else "ok")
    output = without_private(as_it_looks(printed))
    judge = _on_check if checks.checks_in(command) else _on_other
    verdict = judge(command, output, exit_failed=exit_failed)
    if stashing_in(command, is_stashed=is_stashed).checks_other_code:
        has_failed = verdict.status == "failed"
        verdict = Verdict("failed" if has_failed else "ended", verdict.output, lacks_edits=True)
    published = publications_in(command)
    if exit_failed or _was_rejected(command, output):  # a line can commit, and then fail to push
        has_committed = re.search(_COMMITTED, output)
        published = [part for part in published if part.startswith("git commit") and has_committed]
    return verdict._replace(published=tuple(published))


def _was_rejected(command: str, output: str) -> bool:
    """Whether a publication has failed behind a pipe."""
    if not (publications_in(command) and _hiding(parsed(command))):
        return False
    is_stopped_by_hook = _hook_has_failed(command, output) and not re.search(_COMMITTED, output)
    return bool(is_stopped_by_hook or re.search(_REJECTED, output))


def _hook_has_failed(command: str, output: str) -> bool:
    """Its manager says so, or a check has failed in a line that commits and names none."""
    if re.search(_HOOK_FAILED, output):
        return True
    commits = "git commit" in checks.purposes_of(command) and not checks.checks_in(command)
    return commits and any(each.says != "tests-passed" for each in runners.summaries_in(output))


def _on_other(command: str, output: str, *, exit_failed: bool) -> Verdict:
    if not (exit_failed or _was_rejected(command, output)):
        is_hidden = bool(_hiding(parsed(command)))
        return Verdict("ended" if is_hidden else "ok", last_lines(command, output))
    reasons = [] if reads.prints_contents(command) else runners.reasons_in(output)
    return Verdict("failed", "\n".join(reasons) or last_lines(command, output))


def last_lines(command: str, output: str) -> str:
    """The end of an output, in whole lines; empty if that could be the contents of something."""
    if reads.prints_contents(command) or "PRIVATE KEY" in output:
        return ""
    output = without_private(output).strip()
    return output if len(output) <= _LAST else output[-_LAST:].partition("\n")[2]


def telling_lines(output: str, *, has_failed: bool) -> str:
    """The few lines of a verdict's output that are kept, once it has been redacted."""
    lines = [line.strip() for line in output.split("\n") if re.search(r"\w", line)]
    lines = [line for line in lines if not re.match(f"{_FRAME}|{_LINE_OF_ENV_FILE}", line)]
    if has_failed:
        return "\n".join(clip(line, 220) for line in lines[-runners.MOST_REASONS :])
    telling = [line for line in lines if re.match(_TELLING, line)]
    if lines and re.match(r"[\da-f]{7,12} ", lines[0]):  # a log, the latest first
        telling = lines[:2]
    telling = list(dict.fromkeys([*telling[:1], *telling[-1:]])) or lines[-2:]
    text = "\n".join(clip(line, 160) for line in telling)
    return f"{text} …" if len(telling) < len(lines) and not text.endswith("…") else text


def _on_check(command: str, output: str, *, exit_failed: bool) -> Verdict:
    commands = parsed(command)
    summaries = runners.summaries_in(output)
    passes = [summary.line for summary in summaries if summary.says == "tests-passed"]
    is_hidden = bool(_hiding(commands))
    exit_failed = exit_failed and commands[-1].words[0] not in _SEARCHES
    if len(passes) < len(summaries):
        # A test of a runner prints failures of its own, before the real summary.
        has_failed = exit_failed or is_hidden or summaries[-1].says != "tests-passed"
    elif passes:
        has_failed = exit_failed and not _is_last_word(passes[-1], command, output)
    else:
        has_failed = exit_failed or (is_hidden and runners.tells_of_errors(output))
    if has_failed:
        reasons = runners.reasons_in(output, from_logs=not reads.prints_contents(command))
        return Verdict("failed", "\n".join(reasons) or last_lines(command, output))
    if passes:
        counted = [line for line in passes if " 0 passed" not in line] or passes
        return Verdict("passed", counted[-1], ran_tests=True)
    if all(check.is_partial_script for check in checks.checks_in(command)):
        return _on_other(command, output, exit_failed=False)  # only its name says that it tests
    is_known = not is_hidden or _shows_all_errors(command, output)
    return Verdict("passed" if is_known else "ended", last_lines(command, output))


def _shows_all_errors(command: str, output: str) -> bool:
    """Whether a check behind a pipe would have shown an error, had there been one."""
    hiding = [each for each in _hiding(parsed(command)) if not checks.check_of(each.words)]
    if any(each.follows != "|" for each in hiding):
        return False
    programs = {each.words[0] for each in hiding}
    if not telling_lines(output, has_failed=False):
        seeks_passes = any(re.search(r"(?i)pass|\bok\b", " ".join(e.words)) for e in hiding)
        return programs <= {*_SEARCHES, "head", "tail"} and not seeks_passes
    # A linter that finds nothing may have no summary, but tests do.
    has_tests = any(check.kind == "test" for check in checks.checks_in(command))
    return programs <= {"tail", "tee", "cat"} and not has_tests and not re.search(_ERRORS, output)


def _hiding(commands: list[Command]) -> list[Command]:
    """The commands whose exit status can hide that the work has failed, as in `make | tail`."""
    if any(command.words[0] == "set" and "pipefail" in command.words for command in commands):
        return []
    working = (n for n, each in enumerate(commands) if not checks.is_probe(each.words))
    return [command for command in commands[next(working, 0) + 1 :] if command.follows != "&&"]


def _is_last_word(summary: str, command: str, output: str) -> bool:
    """Whether a line runs its tests and nothing else that could have failed after them."""
    if sum(not checks.is_probe(each.words) for each in parsed(command)) > 1:
        return False
    runners_of_tests = {*checks.TESTERS, *checks.TOOLCHAINS, *checks.SCRIPT_RUNNERS}
    is_direct = all(check.tool in runners_of_tests for check in checks.checks_in(command))
    return is_direct and not re.search(_ERRORS, output.rpartition(summary)[2])
