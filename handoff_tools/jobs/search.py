"""Lists and searches the archive, through an index that keeps itself current."""

import os
import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime

from handoff_tools.archive.archive import names_in
from handoff_tools.ledger.file import Ledger
from handoff_tools.project import cache
from handoff_tools.project.places import ARCHIVE, INDEX
from handoff_tools.project.project import Project
from handoff_tools.search.index import Filters, Hit, Index, Progress, Refresh, Unsound, sqlite
from handoff_tools.search.terms import queries, section_of
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView


@dataclass
class Answer:
    """The hits, and what had to be done to the index first."""

    hits: list[Hit]
    refresh: Refresh
    warnings: list[str]
    in_ledger: bool = False  # the live ledger holds the words too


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

    answer = _ask(project, question, progress, now)
    with suppress(ContinuityError, OSError):
        if ledger := Ledger.read(project, now):
            typed = " ".join(words).replace('"', " ").casefold().split()

            def holds(text: str) -> bool:
                starts = (rf"(?<![a-z0-9]){re.escape(word)}" for word in typed)
                return bool(typed) and all(re.search(each, text.casefold()) for each in starts)

            answer.in_ledger = holds(ledger.text) and holds(project.redact(ledger.text))
    return answer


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
    view = WorkTreeView(project, now)
    path = project.path(INDEX)
    warnings = [f"Pruned handoffs are left out: {view.git_failure}"] if view.git_failure else []
    if not (
        view.archive.in_folder
        or view.archive.in_ref
        or view.archive.fetched
        or project.has_opted_in
    ):
        return Answer([], Refresh(), warnings)

    def answer(database: str) -> Answer:
        index = Index(database, view)
        with closing(index.db):
            refresh = index.refresh(progress)
            hits = question(index)
        _locate(hits, view)
        with_snippets = {hit.name: hit for hit in hits[:100] if hit.snippet}
        for handoff in view.archive.readable(list(with_snippets)):
            if hit := with_snippets.get(handoff.name):
                hit.section = section_of(hit.snippet, handoff.text)
        return Answer(hits, refresh, warnings + [f"Skipped: {why}" for why in refresh.skipped])

    failure = sqlite().Error
    can_write = os.access(next(p for p in path.parents if p.exists()), os.W_OK)
    if not can_write or not project.has_own_cache:
        return answer(":memory:")
    cache.folder(str(project.root))
    with files.locked(path.parent):
        try:
            if not rebuild:
                return answer(str(path))
        except (failure, Unsound) as error:
            if str(error):
                warnings.append(f"The index was rebuilt: {error}.")
        for suffix in "-journal", "-wal", "-shm", "":
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        try:
            return answer(str(path))
        except failure as error:
            raise ContinuityError(
                f"Cannot build {path}: {error}. Check the free disk space, and that Python's "
                "SQLite has FTS5."
            ) from error


def _locate(hits: list[Hit], view: WorkTreeView) -> None:
    """Of those in no folder, tell the pruned from those of another branch or a removed tree."""
    for hit in hits:
        if hit.name in view.archive.fetched:
            hit.place = "fetched"
            hit.whose = view.archive.fetched[hit.name].whose
    absent = [hit for hit in hits if hit.name not in view.archive.in_folder and not hit.whose]
    if not absent:
        return
    for tree in view.project.work_trees:
        names = names_in(tree.root / ARCHIVE)
        absent = [hit for hit in absent if hit.name not in names]
    foreign = {hit.name for hit in absent if hit.shared and hit.branch != view.branch_name}
    deleted = view.archive.branch.once_held() if foreign and view.archive.branch else set()
    live = {tree.identity.id for tree in view.project.work_trees}
    for hit in absent:
        if hit.name in foreign:
            hit.place = "pruned" if hit.name in deleted else "elsewhere"
        else:
            is_orphan = hit.worktree and not hit.shared and hit.worktree not in live
            hit.place = "elsewhere" if is_orphan else "pruned"
