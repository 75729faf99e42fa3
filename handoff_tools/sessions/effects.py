"""Follows what a session's calls do: what fails, what passes, what is edited and published."""

import os
from collections.abc import Callable

from handoff_tools.sessions import checks
from handoff_tools.sessions.session import Failure, Publication, Session
from handoff_tools.sessions.shell import as_shown, commands_in
from handoff_tools.sessions.verdicts import Verdict, telling_lines
from handoff_tools.system.text import both_ends, one_line

_MOST_EDITS = 200
_MOST = 12  # failures, passes and publications
_LIFE_OF_OTHER_FAILURE = 6  # calls, after which a failure that is no check's has lost its interest


class Effects:
    """Keeps those fields of `session` up to date. `clean` makes a text fit to be stored."""

    def __init__(self, session: Session, clean: Callable[[str], str]) -> None:
        self._session = session
        self._clean = clean

    def edit(self, path: str, is_new: bool) -> None:
        """Note a file that was written, unless it is outside the project."""
        session = self._session
        path = self._clean(os.path.normpath(path))
        if path.startswith(("/", "~", "..")):
            return
        session.edits[path] = session.edits.pop(path, False) or is_new
        if len(session.edits) > _MOST_EDITS:
            del session.edits[next(iter(session.edits))]
        session.proposal = ""
        session.failures = [each._replace(is_edited_since=True) for each in session.failures]
        session.is_edited_since_pass = bool(session.passed)

    def ran(self, command: str, verdict: Verdict, line: int) -> None:
        """Take in how a shell line went."""
        session = self._session
        is_check = bool(checks.checks_in(command))
        if verdict.status == "failed":
            self._fail(command, verdict.output, line)
        elif verdict.status == "passed" or not is_check:
            self._clear_failures(command, ran_tests=verdict.ran_tests)
        if verdict.status == "passed":
            passed = self._stored(command)
            session.passed = [*(old for old in session.passed if old != passed), passed][-_MOST:]
            session.is_edited_since_pass = False
        for part in verdict.published:
            self.publish(part)

    def publish(self, command: str) -> None:
        """Note something that must not be repeated."""
        new = Publication(one_line(self._clean(command), 200))
        others = (old for old in self._session.published if old.command != new.command)
        self._session.published = [*others, new][-_MOST:]

    def open_failures(self) -> list[Failure]:
        """The failures that are still worth telling."""
        return list(filter(self._is_worth_telling, self._session.failures))

    def _is_worth_telling(self, failure: Failure) -> bool:
        age = self._session.calls - failure.call_number
        return age <= _LIFE_OF_OTHER_FAILURE or checks.is_check(failure.command, failure.output)

    def _stored(self, command: str) -> str:
        return both_ends(self._clean(as_shown(command)), 600)

    def _clear_failures(self, command: str, *, ran_tests: bool = False) -> None:
        """Take out those that a command has tried again."""
        if not self._session.failures:
            return
        retry = self._stored(command) if checks.checks_in(command) else command
        self._session.failures = [
            failure
            for failure in self._session.failures
            if not checks.supersedes(retry, failure.command, failure.output, ran_tests=ran_tests)
        ]

    def _fail(self, command: str, output: str, line: int) -> None:
        if all(map(checks.is_probe, commands_in(command))) and not checks.is_check(command, output):
            return
        session = self._session
        failure = Failure(
            command=self._stored(command),
            output=telling_lines(self._clean(output), has_failed=True),
            line=line,
            call_number=session.calls,
        )
        if checks.checks_in(command):
            self._clear_failures(command)
        others = (old for old in self.open_failures() if old.command != failure.command)
        session.failures = [*others, failure][-_MOST:]
