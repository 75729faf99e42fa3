"""The ledger on disk, as it is read."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, partial
from pathlib import Path

from handoff_tools.git import reflog
from handoff_tools.ledger import front
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.stamp import content_digest, stamps
from handoff_tools.ledger.state import State
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.privacy.thinking import without_tags
from handoff_tools.project.places import ACTIVE, OWN_LEDGER
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.dates import instant, period
from handoff_tools.system.errors import GitError
from handoff_tools.system.text import one_line, unix_lines

LARGEST_LEDGER = 2 * 2**20
_CLOCK_SLACK = timedelta(hours=1)


class Ledger:
    """A ledger as it was read at `now`."""

    def __init__(
        self, project: Project, path: Path, text: str, modified: datetime, now: datetime
    ) -> None:
        self.project = project
        self.path = path
        self.text = text
        self.modified = modified
        self.now = now

    @classmethod
    def read(cls, project: Project, now: datetime) -> "Ledger | None":
        """The project's ledger, if it has one."""
        if lost := project.lost_ledger():
            return cls(project, project.path(ACTIVE) / lost.name, lost.text, now, now)
        path = project.ledger
        if not path.exists():
            return None
        modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
        return cls(project, path, files.read_text(path, LARGEST_LEDGER), modified, now)

    @cached_property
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
    def new_task_at(self) -> datetime | None:
        """When `save --new` began it."""
        return instant(self.value("began"))

    @property
    def is_unused(self) -> bool:
        """Whether it is still as `init` wrote it."""
        return not self.text.strip() or self.digest == unused_digest()

    @cached_property
    def written_on(self) -> str | None:
        """The branch that it was last written on. None if that is the present one, or moot."""
        git = self.project.git
        if not git or self.name != OWN_LEDGER:
            return None
        noted = bookkeeping_file(self.project).load()
        if noted.digest == self.digest:
            return noted.branch or None
        written = self.path.stat().st_mtime if self.path.exists() else self.now.timestamp()
        if written >= (git.git_dir / "HEAD").stat().st_mtime:
            return None
        with suppress(GitError):  # the agent wrote it by hand, before a checkout
            return self.project.redact(reflog.branch_left_after(git, written)) or None
        return None

    @property
    def stamp(self) -> datetime | None:
        """The latest time that it gives for itself."""
        return max(self._stamps[0], default=None)

    @cached_property
    def _stamps(self) -> tuple[list[datetime], list[str]]:
        times = []
        problems = []
        for stamp in stamps(self.text):
            try:
                if stamp.value not in ("null", "~"):
                    start, end = period(stamp.value)
                    if start > self.now + _CLOCK_SLACK:
                        raise ValueError("lies in the future")
                    # A bare day or month covers the time at which the file was saved in it.
                    times.append(min(max(start, self.modified), end).replace(microsecond=0))
            except ValueError as error:
                if stamp.is_prose:  # the author's own business
                    continue
                problems.append(
                    f"the stamp {self.project.redact(stamp.value)!r} {error}, so the file's own "
                    "time counts; write it like 2026-01-15T10:30:00Z"
                )
        return times, problems


@cache
def unused_digest() -> str:
    """That of a ledger as `init` writes it, at any time."""
    return content_digest(new_ledger(datetime.now(UTC)))


def state_of(text: str, project: Project, *, is_archived: bool = False) -> State:
    """The fields of a ledger or handoff, fit to be archived or shown."""
    return project.memo.recall(text, State, partial(_read, project), is_fleeting=not is_archived)


def _read(project: Project, text: str) -> State:
    from handoff_tools.ledger.reader import read  # most runs find all that they need in the memo

    return read(project.redact(without_tags(text)))


def has_private_text(text: str, project: Project) -> bool:
    """Whether a ledger holds anything that its handoff may not."""
    return project.redact(text) != unix_lines(text)
