"""What a clone remembers of its tasks: which were closed or reopened, and which ids have changed.

It holds ids and times, and no text.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from handoff_tools.project import places
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

_MOST = 10_000
_PUBLISHED = r"([a-z0-9]{1,20})\.(closed|reopened)\.([0-9]{1,13})"


class TaskMark(NamedTuple):
    """The task that has this among its `closing_keys` was closed, or reopened."""

    id: str
    is_closed: bool
    time: datetime
    is_private: bool = False  # the task is a teammate's, so this is never published


class TaskMarks(Record):
    """The oldest first."""

    marks: list[TaskMark] = []
    renamed: dict[str, str] = {}  # the later id of each plan whose goal was reworded


def of(project: Project) -> TaskMarks:
    """Those of all projects and work trees of its clone."""
    return _file(project).load()


def add(project: Project, marks: list[TaskMark]) -> None:
    """Remember these too."""
    with _edited(project) as record:
        record.marks = [*record.marks, *marks][-_MOST:]


def note_new_id(project: Project, old: str, new: str) -> None:
    """Have a plan's former id lead to its present one. In an agent's sandbox, that may fail."""
    with suppress(OSError), _edited(project) as record:
        record.renamed.pop(new, None)
        record.renamed = dict([*record.renamed.items(), (old, new)][-_MOST:])


def to_publish(project: Project) -> list[str]:
    """A file's name for each mark that the user's other clones should know of."""
    return [
        f"{id}.{'closed' if is_closed else 'reopened'}.{int(time.timestamp() * 1000)}"
        for id, is_closed, time, is_private in of(project).marks
        if not is_private
    ]


def published_as(name: str) -> TaskMark | None:
    """The inverse of `to_publish`, for a name that may be a stranger's."""
    if not (parts := re.fullmatch(_PUBLISHED, name)):
        return None
    time = datetime.fromtimestamp(int(parts[3]) / 1000, UTC)
    return TaskMark(parts[1], parts[2] == "closed", time)


@contextmanager
def _edited(project: Project) -> Iterator[TaskMarks]:
    file = _file(project)
    os.makedirs(folder := os.path.dirname(file.path), exist_ok=True)
    with files.locked(folder):
        yield (record := file.load())
        file.store(record)


def _file(project: Project) -> RecordFile[TaskMarks]:
    folder = places.clone_memory_folder(str(project.root), project.tree)
    return RecordFile(folder, "tasks", TaskMarks)
