"""Lists and searches the archive, through an index that keeps itself current."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from handoff_tools.errors import ContinuityError
from handoff_tools.notes.searching import queries
from handoff_tools.store import cache, files
from handoff_tools.store.archive import Archive
from handoff_tools.store.index import INDEX, Filters, Hit, Index, Progress, Refresh
from handoff_tools.store.places import ARCHIVE
from handoff_tools.store.project import Project


@dataclass
class Answer:
    """The hits, and what had to be done to the index first."""

    hits: list[Hit]
    refresh: Refresh
    warnings: list[str]


def timeline(project: Project, filters: Filters, progress: Progress, now: datetime) -> Answer:
    """Handoffs, the newest first."""
    return _ask(project, lambda index: index.timeline(filters), progress, now)


def search(
    project: Project,
    words: list[str],
    filters: Filters,
    fold: bool,
    progress: Progress,
    now: datetime,
) -> Answer:
    """The handoffs that hold all of the words, the best first."""

    def question(index: Index) -> list[Hit]:
        answers = (index.search(query, filters, fold) for query in queries(words))
        return next(filter(None, answers), [])

    return _ask(project, question, progress, now)


def update_index(
    project: Project, verify: bool, rebuild: bool, progress: Progress, now: datetime
) -> Answer:
    """Bring the index up to date. One that fails its verification is rebuilt."""

    def question(index: Index) -> list[Hit]:
        if verify:
            index.verify()
        return []

    return _ask(project, question, progress, now, rebuild)


def _ask(
    project: Project,
    question: Callable[[Index], list[Hit]],
    progress: Progress,
    now: datetime,
    rebuild: bool = False,
) -> Answer:
    archive, path = Archive(project, now), project.path(INDEX)
    warnings = (
        [f"Pruned handoffs are left out: {archive.git_failure}"] if archive.git_failure else []
    )
    if not (archive.in_folder or archive.in_ref or project.has_opted_in):
        return Answer([], Refresh(), warnings)

    def answer(database: str) -> Answer:
        index = Index(database, archive)
        with closing(index.db):
            refresh = index.refresh(progress)
            hits = question(index)
        for hit in hits:
            places = (tree.root / ARCHIVE / hit.name for tree in project.work_trees)
            hit.pruned = hit.name not in archive.in_folder and not any(map(os.path.exists, places))
        return Answer(hits, refresh, warnings + [f"Skipped: {why}" for why in refresh.skipped])

    if not os.access(next(p for p in path.parents if p.exists()), os.W_OK):
        return answer(":memory:")
    cache.folder(str(project.root), "")
    with files.locked(path.parent):
        try:
            if not rebuild:
                return answer(str(path))
        except sqlite3.Error as error:
            warnings.append(f"The index was rebuilt: {error}.")
        for suffix in "-journal", "-wal", "-shm", "":
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        try:
            return answer(str(path))
        except sqlite3.Error as error:
            raise ContinuityError(
                f"Cannot build {path}: {error}. Check the free disk space, and that Python's "
                "SQLite has FTS5."
            ) from error
