"""The ledger on disk, and how long it has been idle."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from handoff_tools.errors import ContinuityError
from handoff_tools.notes import front
from handoff_tools.notes.dates import period
from handoff_tools.notes.header import UNKNOWN, Header
from handoff_tools.notes.stamp import content_digest, stamps
from handoff_tools.notes.state import State
from handoff_tools.notes.text import one_line, unix_lines
from handoff_tools.notes.thinking import without_tags
from handoff_tools.store import files
from handoff_tools.store.archive import Archive, Handoff
from handoff_tools.store.project import Project

LARGEST_LEDGER = 2 * 2**20
_LOOK_BACK = 400  # handoffs
_CLOCK_SLACK = timedelta(hours=1)


class Standing(NamedTuple):
    """`is_reported` means that a `stale` handoff has this same content and last activity."""

    active: datetime
    is_new: bool
    is_stale: bool
    is_reported: bool


@dataclass
class Ledger:
    """A ledger as it was read at `now`."""

    project: Project
    path: Path
    text: str
    modified: datetime
    now: datetime

    @classmethod
    def read(cls, project: Project, now: datetime) -> "Ledger | None":
        """The project's ledger, if it has one."""
        path = project.ledger
        if not path.exists():
            return None
        modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
        return cls(project, path, files.read_text(path, LARGEST_LEDGER), modified, now)

    @property
    def name(self) -> str:
        """Its path in the project."""
        return self.project.relative(self.path)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of its content."""
        return content_digest(self.text)

    @cached_property
    def state(self) -> State:
        """Its fields, without secrets."""
        return state_of(self.text, self.project)

    @property
    def warnings(self) -> list[str]:
        """What is wrong with it, though not enough to stop us."""
        problems = self.state.problems + self._stamps[1]
        return [f"{self.name}: {problem}." for problem in problems]

    def value(self, key: str) -> str:
        """A value from its frontmatter; empty if it is absent or unknown."""
        value = front.scalars(front.split(unix_lines(self.text))[0]).get(key, "")
        return "" if value == UNKNOWN else one_line(self.project.redact(value), 100)

    @property
    def stamp(self) -> datetime | None:
        """The latest time that it gives for itself."""
        return max(self._stamps[0], default=None)

    @cached_property
    def _stamps(self) -> tuple[list[datetime], list[str]]:
        times, problems = [], []
        for stamp in stamps(self.text):
            try:
                if stamp.value not in ("null", "~"):
                    start, end = period(stamp.value)
                    if start > self.now + _CLOCK_SLACK:
                        raise ValueError("lies in the future")
                    # A bare day or month covers the time at which the file was saved in it.
                    times.append(min(max(start, self.modified), end).replace(microsecond=0))
            except ValueError as error:
                problems.append(
                    f"the stamp {self.project.redact(stamp.value)!r} {error}, so the file's own "
                    "time counts; write it like 2026-01-15T10:30:00Z"
                )
        return times, problems

    def compare_with(self, archive: Archive) -> Standing:
        """How it stands against this work tree's handoffs."""
        archived = self._last_archived(archive)
        active = self._last_active(archived)
        is_new = not archived or archived.ledger != self.digest
        is_idle = self.now - active > timedelta(hours=self.project.settings.stale_after_hours)
        is_reported = bool(
            archived and not is_new and archived.ledger_stale and archived.ledger_active == active
        )
        is_stale = is_idle and (is_reported or not self.state.is_empty)
        return Standing(active, is_new, is_stale, is_reported)

    def handoffs(self, archive: Archive) -> Iterator[Handoff]:
        """This work tree's recent handoffs of it, the latest first."""
        recent = islice(archive.own(), _LOOK_BACK)
        return (handoff for handoff in recent if handoff.header.ledger_file == self.name)

    def _last_archived(self, archive: Archive) -> Header | None:
        """A tracked ledger changes with the branch, and coming back to a branch is no news."""
        latest = None
        for _, header, _ in self.handoffs(archive):
            latest = latest or header
            is_on_branch = header.branch == archive.branch_name
            if header.ledger == self.digest and (header is latest or is_on_branch):
                return header
            if is_on_branch:
                break
        return latest

    def _last_active(self, archived: Header | None) -> datetime:
        if not self.stamp:
            return self.modified
        if not archived or archived.ledger_stamp != self.stamp:
            return self.stamp
        if archived.ledger == self.digest:
            return archived.ledger_active or self.stamp
        return max(self.stamp, self.modified)  # the text was edited and the stamp forgotten


def state_of(text: str, project: Project) -> State:
    """The fields of a ledger or handoff, fit to be archived or shown."""
    from handoff_tools.notes.reader import read  # an idle snapshot never needs the parser

    return read(project.redact(without_tags(text)))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other edits of the ledger at `path` out."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path.parent):
        yield


def write(path: Path, text: str) -> None:
    """Replace a ledger whose lock is held."""
    data = text.encode(errors="replace")
    if len(data) > LARGEST_LEDGER:
        raise ContinuityError(
            f"This edit would take {path} over the limit of 2 MiB, so nothing was saved. "
            "Shorten it with `continuity handoff --reset`."
        )
    files.write(path, data, path.with_name(f".{path.name}.tmp"))
