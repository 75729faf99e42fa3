"""Follows what a session's calls do: what fails or passes, and is read, edited or published."""

import os
import re
from collections.abc import Callable
from datetime import datetime

from handoff_tools.privacy.private_tags import without_private
from handoff_tools.sessions import checks, reads, runners
from handoff_tools.sessions.clearing import left_after
from handoff_tools.sessions.destruction import files_removed_by, is_named_by
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.saving import after_saving
from handoff_tools.sessions.session import Failure, Publication, Session, Span
from handoff_tools.sessions.shell import as_shown, commands_in, folder_after
from handoff_tools.sessions.shell_edits import files_written_by, may_write_any_file
from handoff_tools.sessions.verdicts import Verdict, telling_lines
from handoff_tools.system.text import both_ends, one_line

_MOST_EDITS = 200
_MOST_SCRIPTS = 20
_MOST_SCRATCH = 50
_FIRST_READS = 3
_LATEST_READS = 50
_MOST = 12  # failures, passes and publications
_LIFE_OF_OTHER_FAILURE = 6  # calls, after which a failure that is no check's has lost its interest


class Effects:
    """Keeps those fields of `session` up to date. `clean` makes a text fit to be stored."""

    def __init__(self, session: Session, clean: Callable[[str], str]) -> None:
        self._session = session
        self._clean = clean

    def edit(self, path: str, is_new: bool) -> None:
        """Note a file that a tool has written. Only one in the project counts as an edit."""
        session = self._session
        path = self._from_root(folder_after(session.folder, path))
        self._note_written(path, session.active)
        if not path.startswith(("/tmp/", "~/.")):  # it may be in another work tree
            self._note_change()
        if path.startswith(("/", "~", "..")):
            return
        session.edits[path] = session.edits.pop(path, False) or is_new
        if len(session.edits) > _MOST_EDITS:
            del session.edits[next(iter(session.edits))]
        session.proposal = ""

    def restore_edits(self) -> None:
        """Note that older edits have come back from the stash."""
        if not self._session.edits:  # they are all the work there is, and no check has seen them
            self._session.passed = []
            self._session.passed_at = {}
        self._note_change()

    def read(self, call: OpenCall) -> None:
        """Note the files that a call has read. The first often say what the task is."""
        files = self._session.files_read
        if call.command:
            paths = reads.files_named_in(without_private(call.command))[:10]
        else:
            paths = [call.target] if re.match(r"(?i)read|view", call.tool) and call.target else []
        for path in map(self._clean, paths):
            if path not in files[:_FIRST_READS]:
                files[:] = [*(other for other in files if other != path), one_line(path, 200)]
        del files[_FIRST_READS:-_LATEST_READS]

    def ran(self, command: str, verdict: Verdict, line: int, began: datetime | None) -> None:
        """Take in how a shell line went."""
        session = self._session
        self._note_shell_edits(command, began)
        is_check = bool(checks.checks_in(command))
        writes = not is_check and verdict.status != "failed" and reads.may_write(as_shown(command))
        rewrites = checks.rewrites_files(command) and not runners.did_not_start(verdict.output)
        if writes or rewrites:
            self._note_change()
        if verdict.status == "failed":
            if not (verdict.lacks_edits and session.failures):  # it would replace the edits' own
                self._fail(command, verdict.output, line)
        elif verdict.status != "ended" or not is_check:
            self._clear_failures(command, ran_tests=verdict.ran_tests)
        if verdict.status == "passed":
            passed = self._stored(command)
            session.passed = [*(old for old in session.passed if old != passed), passed][-_MOST:]
            times = session.passed_at | ({passed: session.active} if session.active else {})
            session.passed_at = {each: times[each] for each in session.passed if each in times}
            session.is_edited_since_pass = False
        if verdict.status != "failed":
            session.saved = after_saving(session.saved, command, session.active, self._clean)
            self._forget_scratch_files(command)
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

    def _from_root(self, path: str) -> str:
        """A path as it is stored. One from a folder above the project may lead back into it."""
        return self._clean(os.path.normpath(os.path.expanduser(path) if path[:2] == "~/" else path))

    def _note_written(self, path: str, time: datetime | None) -> None:
        written = self._session.written
        if time:
            written.pop(path, None)
            written[path] = time
        if len(written) > _MOST_EDITS:
            del written[next(iter(written))]

    def _note_shell_edits(self, command: str, began: datetime | None) -> None:
        """Even a line that fails may have written. Git confirms later which files it did."""
        session = self._session
        for path in files_written_by(without_private(command)):
            self._note_written(self._from_root(path), began)  # it may go on to commit the file
        if began and session.active and may_write_any_file(command):
            session.scripts = [*session.scripts, Span(began, session.active)][-_MOST_SCRIPTS:]

    def _note_change(self) -> None:
        session = self._session
        session.failures = [each._replace(is_edited_since=True) for each in session.failures]
        session.is_edited_since_pass = bool(session.passed)

    def _forget_scratch_files(self, command: str) -> None:
        """A file that the agent has made, and then removes by name, is no work that has gone."""
        session = self._session
        removed = list(map(self._clean, files_removed_by(command)[:_MOST_EDITS]))
        for path, is_new in list(session.edits.items()):
            if is_new and is_named_by(path, removed):
                del session.edits[path]
                session.written.pop(path, None)
                session.scratch = [*session.scratch, path][-_MOST_SCRATCH:]

    def _stored(self, command: str) -> str:
        return both_ends(self._clean(as_shown(command)), 600)

    def _clear_failures(self, command: str, *, ran_tests: bool = False) -> None:
        """Take out those that a command has tried again."""
        if not self._session.failures:
            return
        later = self._stored(command)
        self._session.failures = left_after(self._session.failures, later, ran_tests=ran_tests)

    def _fail(self, command: str, output: str, line: int) -> None:
        if all(map(checks.is_probe, commands_in(command))) and not checks.is_check(command, output):
            return
        session = self._session
        failure = Failure(
            command=self._stored(command),
            output=telling_lines(self._clean(output), has_failed=True),
            line=line,
            call_number=session.calls,
            time=session.active,
        )
        if checks.checks_in(command):
            self._clear_failures(command)
        others = (old for old in self.open_failures() if old.command != failure.command)
        session.failures = [*others, failure][-_MOST:]
