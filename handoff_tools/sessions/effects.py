"""Follows what a session's calls do: which are open, what fails, what is edited and published."""

import os
from collections.abc import Callable

from handoff_tools.privacy.privacy import without_private
from handoff_tools.sessions import checks
from handoff_tools.sessions.events import Call, Result
from handoff_tools.sessions.session import Failure, OpenCall, Publication, Session
from handoff_tools.system.files import Json
from handoff_tools.system.text import both_ends, clip, one_line

_KEPT = 20_000  # characters; far more than is shown, so that a secret is whole when looked for
_MOST_EDITS = 200
_MOST = 12  # failures, passes and publications
_MOST_OPEN = 30
# How many calls later something that was never followed up has lost its interest.
_STRAY_FAILURE, _EDITED_FAILURE = 6, 80


class Work:
    """Keeps those fields of `session` up to date. `state` is plain JSON, and starts empty."""

    def __init__(self, session: Session, state: Json, clean: Callable[[str], str]) -> None:
        self._session, self._state, self._clean = session, state, clean
        # By call id: the call, the files that it would write, its question, and its parent call.
        self._open: dict[str, Json] = state.setdefault("open", {})

    @property
    def question(self) -> str:
        """What an open call asks of the user."""
        return self._clean("\n".join(each["asks"] for each in self._open.values() if each["asks"]))

    def open_calls(self) -> list[OpenCall]:
        """The calls in flight. From here on, the state holds only text that is fit to be stored."""
        for each in self._open.values():
            call = OpenCall(*each["call"])
            texts = {
                name: self._clean(getattr(call, name)) for name in ("tool", "command", "target")
            }
            each["call"] = call._replace(**texts)  # type: ignore[arg-type]
            each["asks"], each["edits"] = (
                self._clean(each["asks"]),
                list(map(self._clean, each["edits"])),
            )
        calls = (each["call"] for each in self._open.values() if not each["asks"])
        return [
            c._replace(command=one_line(c.command, 400), target=one_line(c.target, 200))
            for c in calls
        ]

    def subject_of(self, id: str) -> str:
        """What an open call runs or works on."""
        if id not in self._open:
            return ""
        tool, command, target, *_ = self._open[id]["call"]
        return one_line(self._clean(command or f"{tool} {target}"), 300)

    def open_ids(self) -> list[str]:
        """The ids of the open calls."""
        return list(self._open)

    def call(self, call: Call, line: int, parent: str = "") -> None:
        """Take in a call, of the main thread or of the subagent under the call `parent`."""
        self._state["calls"] = self._state.get("calls", 0) + 1
        place = "subagent" if parent else "main"
        facts = call.tool, call.command[:_KEPT], (call.target or call.brief)[:_KEPT], place, line
        self._open[call.id] = {
            "call": facts,
            "edits": call.edits,
            "asks": call.asks,
            "parent": parent,
        }
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]

    def result(self, result: Result, line: int) -> None:
        """Take in a result, or a report on a command."""
        if result.command:
            self._close(
                lambda each: each["call"][3] == "background" and result.command in each["call"][1]
            )
            self._ran(result.command[:_KEPT], result, line)
        elif not (entry := self._open.get(result.id)):
            return
        elif result.outcome in ("running", "cancelled"):
            place = "background" if result.outcome == "running" else "stopped"
            entry["call"] = (*entry["call"][:3], place, entry["call"][4])
        else:
            self._close(lambda each: each is entry or each["parent"] == result.id)
            for path in entry["edits"] if result.outcome in ("ok", "returned") else ():
                self.edit(path, False)
            if command := entry["call"][1]:
                self._ran(command, result, line)

    def edit(self, path: str, is_new: bool) -> None:
        """Note a file that was written, unless it is outside the project."""
        session, path = self._session, self._clean(os.path.normpath(path))
        if path.startswith(("/", "~", "..")):
            return
        session.edits[path], session.proposal = session.edits.pop(path, False) or is_new, ""
        if len(session.edits) > _MOST_EDITS:
            del session.edits[next(iter(session.edits))]
        session.failures = [each._replace(is_edited_since=True) for each in session.failures]

    def end_turn(self) -> None:
        """Only what runs in the background outlives its turn."""
        lasting = {id for id, each in self._open.items() if each["call"][3] == "background"}
        for id in [id for id, each in self._open.items() if not {id, each["parent"]} & lasting]:
            del self._open[id]

    def standing_failures(self) -> list[Failure]:
        """Those that are still worth telling."""

        def stands(failure: Failure) -> bool:
            age = int(self._state.get("calls", 0)) - failure.call_number
            if not checks.is_check(failure.command, failure.output):
                return age <= _STRAY_FAILURE
            return not failure.is_edited_since or age <= _EDITED_FAILURE

        return list(filter(stands, self._session.failures))

    def publish(self, command: str) -> None:
        """Note something that must not be repeated."""
        new = Publication(one_line(self._clean(command), 200))
        others = (old for old in self._session.published if old.command != new.command)
        self._session.published = [*others, new][-_MOST:]

    def _close(self, test: Callable[[Json], object]) -> None:
        for id in [id for id, each in self._open.items() if test(each)]:
            del self._open[id]

    def _ran(self, command: str, result: Result, line: int) -> None:
        if result.outcome not in ("ok", "failed", "timeout"):
            return
        session, output = self._session, without_private(result.text)
        is_failure = checks.has_failed(command, output, result.outcome != "ok")
        is_check = bool(checks.checks_in(command))
        if session.failures and (is_failure or is_check or result.outcome == "ok"):
            ran = self._clean(command) if is_check else command
            session.failures = [f for f in session.failures if not _is_retried(f, ran, is_failure)]
        if is_failure:
            why = "\n".join(
                clip(each, 220) for each in self._clean(checks.reasons_in(output)).split("\n")
            )
            failure = Failure(
                both_ends(self._clean(command), 600), why, False, line, self._state.get("calls", 0)
            )
            session.failures = [*self.standing_failures(), failure][-_MOST:]
        elif is_check:
            ran = both_ends(self._clean(command), 600)
            session.passed = [*(old for old in session.passed if old != ran), ran][-_MOST:]
        for published in checks.publications_in(command):
            # A line can commit, and then fail to push.
            if result.outcome == "ok" or (
                published.startswith("git commit") and " changed, " in output
            ):
                self.publish(published)
            if result.outcome == "ok" and published.startswith("git commit"):  # so it was mended
                session.failures = [f for f in session.failures if not f.is_edited_since]


def _is_retried(failure: Failure, command: str, has_failed_again: bool) -> bool:
    if has_failed_again and not checks.checks_in(command):
        return failure.command == command
    return checks.supersedes(command, failure.command, failure.output)
