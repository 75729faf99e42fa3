"""`HandoffWriter`: the ledger and its handoffs, from Python."""

import atexit
import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any, Self

from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import SNAPSHOT, Cause, Request
from handoff_tools.capture.run import capture
from handoff_tools.clients import session_id_in_environment
from handoff_tools.handoffs.header import Status, Trigger
from handoff_tools.jobs.handoff import hand_off
from handoff_tools.jobs.save import Edits, save
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import State
from handoff_tools.ledger.templates import new_four_fields
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.system.dates import utc_stamp
from handoff_tools.system.errors import ContinuityError, explain

_log = logging.getLogger("handoff_tools")


class HandoffWriter:
    """Keeps a ledger. Every edit is on disk when its method returns.

    With no path it finds the ledger of the project around the current folder. Given a path that
    does not exist, it starts a four-field file there. Methods raise `ContinuityError`.
    """

    def __init__(self, handoff_path: str | os.PathLike[str] | None = None) -> None:
        self._ledger = os.path.abspath(handoff_path) if handoff_path else None
        self._start = os.path.dirname(self._ledger) if self._ledger else os.getcwd()
        self._stopped: threading.Event | None = None
        self._previous: dict[int, Any] = {}  # signal handlers
        self._is_busy = False  # on the main thread, where signal handlers run
        self._held_signals: list[int] = []
        self._process = os.getpid()
        with self._working() as (project, now):
            if self._ledger and not project.ledger.exists():
                save(project, Edits(), now, new_four_fields)

    def blocked_on(self, item: str) -> None:
        """Record a blocker, once."""
        self._edit(Edits(blocked=[item]))

    def completed(self, item: str) -> None:
        """Record something as done. An open item or blocker with this text is closed."""
        self._edit(Edits(done=[item]))

    def set_next_action(self, action: str) -> None:
        """Replace the next action. Later steps stay."""
        self._edit(Edits(next_action=action))

    def add_time_sensitive(self, item: str, deadline: str | date | None = None) -> None:
        """Record an item as `item (by deadline)`."""
        when = utc_stamp(deadline) if isinstance(deadline, datetime) else str(deadline or "")
        self._edit(Edits(deadlines=[(item, when)]))

    def save(self) -> None:
        """Refresh the ledger's stamp. Edits do not need it."""
        self._edit(Edits())

    def get_state(self) -> dict[str, Any]:
        """The ledger as it is on disk, with the keys of `continuity show --json`."""
        with self._working() as (project, now):
            ledger = Ledger.read(project, now)
            return (ledger.state if ledger else State()).as_dict()

    def handoff(self, trigger: str = "manual") -> Path:
        """Write and commit a handoff, and return its path. A failed commit is only logged."""
        return self._hand_off(
            Request(Cause.PERSON, trigger, session_id=session_id_in_environment())
        ).written[0]

    def start_auto_save(self, interval: float = 1800) -> None:
        """Snapshot every `interval` seconds, and hand off at exit and on SIGTERM or SIGINT.

        Python lets only the main thread handle signals, so call it from there.
        """
        if not interval > 0:
            raise ContinuityError("The interval must be a positive number of seconds.")
        self.stop_auto_save()
        self._process = os.getpid()
        self._stopped = threading.Event()
        threading.Thread(target=self._tick, args=(self._stopped, interval), daemon=True).start()
        atexit.register(self._end_session)
        if not _on_main_thread():
            return
        for number in signal.SIGTERM, signal.SIGINT:
            is_handled = signal.getsignal(number) not in (signal.SIG_IGN, None)
            if is_handled and number not in self._previous:
                self._previous[number] = signal.signal(number, self._on_signal)

    def stop_auto_save(self) -> None:
        """Stop the timer, and give the signal handlers back."""
        if self._stopped:
            self._stopped.set()
        self._stopped = None
        atexit.unregister(self._end_session)
        if not _on_main_thread():
            return
        for number in list(self._previous):
            if signal.getsignal(number) == self._on_signal:  # else a later handler chains to ours
                signal.signal(number, self._previous.pop(number))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.stop_auto_save()
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self._hand_off(self._ending(Status.COMPLETE))
        else:
            self._end_session(Status.INTERRUPTED)

    def _edit(self, edits: Edits) -> None:
        with self._working() as (project, now):
            for warning in save(project, edits, now).warnings:
                _log.warning("%s", warning)

    def _hand_off(self, request: Request) -> Report:
        with self._working() as (project, now):
            return _logged(hand_off(project, request, now))

    def _ending(self, status: Status) -> Request:
        return Request(Cause.PROGRAM_EXIT, Trigger.SESSION_END, status, session_id_in_environment())

    def _end_session(self, status: Status = Status.COMPLETE) -> None:
        """Our own failure must not hide the reason why the program is ending."""
        try:
            if os.getpid() == self._process:  # a forked worker's end is not the session's
                self._hand_off(self._ending(status))
        except Exception as error:
            _log.error("No session-end handoff was written: %s", explain(error))

    def _tick(self, stopped: threading.Event, interval: float) -> None:
        while not stopped.wait(min(interval, threading.TIMEOUT_MAX)):
            try:
                with self._working() as (project, now):
                    report = _logged(capture(project, SNAPSHOT, now))
                    runs.note_outcome(project, "snapshot", report.error, now)
            except Exception as error:
                _log.error("The snapshot failed: %s", explain(error))

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._is_busy:  # we hold a lock that the handoff would wait for
            self._held_signals.append(number)
            return
        if self._stopped:
            self._end_session()
        if callable(previous := self._previous.get(number)):
            previous(number, frame)
        else:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    @contextmanager
    def _working(self) -> Iterator[tuple[Project, datetime]]:
        """The project and the time, for one step that no signal may break into."""
        is_main = _on_main_thread()
        if is_main:
            self._is_busy = True
        try:
            yield Project.find(self._start, ledger=self._ledger), datetime.now(UTC)
        except OSError as error:
            raise ContinuityError(explain(error)) from error
        finally:
            if is_main:
                self._is_busy = False
                while self._held_signals:
                    self._on_signal(self._held_signals.pop(0), None)


def _logged(report: Report) -> Report:
    for message in filter(None, [report.error, report.commit_failure, *report.warnings]):
        _log.warning("%s", message)
    return report


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
