"""The ledger on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from handoff_tools.ledger import front
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.stamp import content_digest, stamps
from handoff_tools.ledger.state import State
from handoff_tools.project import files
from handoff_tools.project.dates import period
from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.project import Project
from handoff_tools.project.text import one_line, unix_lines
from handoff_tools.project.thinking import without_tags

LARGEST_LEDGER = 2 * 2**20
_CLOCK_SLACK = timedelta(hours=1)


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
        return "" if value == "unknown" else one_line(self.project.redact(value), 100)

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


def state_of(text: str, project: Project) -> State:
    """The fields of a ledger or handoff, fit to be archived or shown."""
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
