"""Follows what a session's calls do: what fails, what passes, what is edited and published."""

import os
from collections.abc import Callable

from handoff_tools.privacy.private_tags import without_private
from handoff_tools.sessions import checks
from handoff_tools.sessions.events import CommandReport, Result
from handoff_tools.sessions.open_calls import Pending
from handoff_tools.sessions.session import Failure, Publication, Session
from handoff_tools.system.text import both_ends, clip, one_line

_MOST_EDITS = 200
_MOST = 12  # failures, passes and publications
# How many calls later a failure that was never followed up has lost its interest.
_LIFE_OF_OTHER_FAILURE = 6
_LIFE_OF_EDITED_CHECK = 80


class Effects:
    """Keeps those fields of `session` up to date. `clean` makes a text fit to be stored."""

    def __init__(self, session: Session, calls: int, clean: Callable[[str], str]) -> None:
        self._session = session
        self._clean = clean
        self.calls = calls  # how many there have been

    def result(self, pending: Pending, result: Result, line: int) -> None:
        """Take in the result of an open call."""
        if result.outcome in ("ok", "returned"):
            for path in pending.edits:
                self.edit(path, is_new=False)
        if pending.call.command:
            self.ran(pending.call.command, result, line)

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

    def ran(self, command: str, result: Result | CommandReport, line: int) -> None:
        """Take in how a shell line went."""
        if result.outcome not in ("ok", "failed", "timeout"):
            return
        session = self._session
        output = without_private(result.text)
        is_ok = result.outcome == "ok"
        has_failed = checks.has_failed(command, output, exit_failed=not is_ok)
        is_check = bool(checks.checks_in(command))
        if session.failures and (has_failed or is_check or is_ok):
            retry = self._clean(command) if is_check else command
            session.failures = [f for f in session.failures if not _retries(retry, f, has_failed)]
        if has_failed:
            self._fail(command, output, line)
        elif is_check:
            passed = both_ends(self._clean(command), 600)
            session.passed = [*(old for old in session.passed if old != passed), passed][-_MOST:]
        self._publish_parts(command, output, is_ok)

    def publish(self, command: str) -> None:
        """Note something that must not be repeated."""
        new = Publication(one_line(self._clean(command), 200))
        others = (old for old in self._session.published if old.command != new.command)
        self._session.published = [*others, new][-_MOST:]

    def open_failures(self) -> list[Failure]:
        """The failures that are still worth telling."""
        return list(filter(self._is_worth_telling, self._session.failures))

    def _is_worth_telling(self, failure: Failure) -> bool:
        age = self.calls - failure.call_number
        if not checks.is_check(failure.command, failure.output):
            return age <= _LIFE_OF_OTHER_FAILURE
        return not failure.is_edited_since or age <= _LIFE_OF_EDITED_CHECK

    def _fail(self, command: str, output: str, line: int) -> None:
        reasons = self._clean(checks.reasons_in(output)).split("\n")
        failure = Failure(
            command=both_ends(self._clean(command), 600),
            output="\n".join(clip(reason, 220) for reason in reasons),
            line=line,
            call_number=self.calls,
        )
        self._session.failures = [*self.open_failures(), failure][-_MOST:]

    def _publish_parts(self, command: str, output: str, is_ok: bool) -> None:
        for part in checks.publications_in(command):
            is_commit = part.startswith("git commit")
            # A line can commit, and then fail to push.
            if is_ok or (is_commit and " changed, " in output):
                self.publish(part)
            if is_ok and is_commit:  # what was edited since it failed is taken to be fixed
                failures = self._session.failures
                self._session.failures = [each for each in failures if not each.is_edited_since]


def _retries(command: str, failure: Failure, has_failed_again: bool) -> bool:
    """Whether a command's outcome takes the place of an earlier failure."""
    if has_failed_again and not checks.checks_in(command):
        return failure.command == command
    return checks.supersedes(command, failure.command, failure.output)
