"""Saves, shows and restores copies of uncommitted work."""

import os
from datetime import datetime
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.kept_work import copies, restoring, uncommitted
from handoff_tools.kept_work.copies import Copy, KeptFile
from handoff_tools.kept_work.keep import Kept, keep
from handoff_tools.kept_work.restoring import LastRestore, Step
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_MOST_TRIED = 50  # copies, in the search for lost work


class RestoredWork(NamedTuple):
    """`replaced_in` names the copy of what was there before, if any of that was uncommitted."""

    copy: Copy
    steps: list[Step]
    replaced_in: str = ""


def save(project: Project, now: datetime) -> Kept:
    """Keep a copy now, whatever the settings say."""
    copies.git_of(project)
    with WorkTreeView.locked(project, now) as view:
        return keep(view, "asked")


def diff(project: Project, name: str | None, now: datetime) -> str:
    """A copy's changes as a patch. With nothing lost, by default the latest copy's."""
    git = copies.git_of(project)
    known = copies.of(project)
    if name:
        copy = _named(name, known)
    else:
        copy = _lost(WorkTreeView(project, now), known, []) or _latest(known)
    before, after = git.resolve(f"{copy.tree}:before", f"{copy.tree}:after")
    empty = objects.empty_tree(git)
    return objects.patch(git, before or empty, after or empty).decode(errors="replace")


def restore(
    project: Project, words: list[str], now: datetime, dry_run: bool
) -> RestoredWork | None:
    """`words` are a copy's name, paths, or both. None if no name is given and nothing is lost."""
    git = copies.git_of(project)
    known = copies.of(project)
    _latest(known)  # it refuses if there is none
    name = words[0] if words and _is_name(words[0]) else ""
    typed = words[1:] if name else words
    paths = [os.path.relpath(os.path.abspath(word), git.top) for word in typed]
    with WorkTreeView.locked(project, now) as view:
        copy = _named(name, known) if name else _lost(view, known, paths)
        if not copy and paths:
            raise ContinuityError(
                f"No copy has lost changes to {paths[0]}. `continuity work list` shows the copies."
            )
        if not copy:
            return None
        changes = copies.changes_in(copy, project)
        if unknown := [path for path in paths if not _below(changes, [path])]:
            raise ContinuityError(
                f"The copy has no {unknown[0]}. `continuity work diff {copy.name}` shows it."
            )
        steps = restoring.steps_for(_below(changes, paths), git)
        replaced = _check(steps, copy, project)
        if dry_run:
            return RestoredWork(copy, steps)
        replaced_in = keep(view, "restore").name if replaced else ""
        restoring.take(steps, git)
        restored = LastRestore(date=copy.date, paths=[step.change.path for step in steps])
        restoring.last_restore_file(project).try_to_store(restored)
        return RestoredWork(copy, steps, replaced_in)


def _is_name(word: str) -> bool:
    """Whether a word is the start of a copy's name, and not a path."""
    return word[:4].isdecimal() and not os.path.lexists(word)


def _check(steps: list[Step], copy: Copy, project: Project) -> set[str]:
    """Refuse steps that cannot all be taken. Returns the uncommitted files that they replace."""
    if conflicts := [step.change.path for step in steps if step.is_conflict]:
        raise ContinuityError(
            f"The copy conflicts with later commits in {', '.join(conflicts[:5])}, so nothing was "
            f"changed. Restore the other files by name, and see `continuity work diff {copy.name}`."
        )
    git = copies.git_of(project)
    paths = [step.change.path for step in steps]
    changes, skipped = uncommitted.in_work_tree(project)
    changed = {change.path for change in changes}
    clean = index.watched(git, paths) - skipped.keys()
    for obstacle in restoring.obstacles(steps, changed | clean, git):
        raise ContinuityError(
            f"Nothing was restored: {obstacle}. Move that away, or restore the other files by name."
        )
    return changed.intersection(paths)


def _below(changes: list[KeptFile], paths: list[str]) -> list[KeptFile]:
    folders = tuple("" if path == "." else f"{path}/" for path in paths) or ("",)
    return [change for change in changes if f"{change.path}/".startswith(folders)]


def _lost(view: WorkTreeView, known: list[Copy], paths: list[str]) -> Copy | None:
    """The latest copy with lost changes: this work tree's, else this branch's."""
    project = view.project
    last = restoring.last_restore_file(project).load()
    own = []
    others = []
    for copy in known:
        if copy.cause == "restore":  # what a restore has replaced is not missed
            continue
        if copies.was_made_here(copy, project):
            own.append(copy)
        elif copy.branch == view.branch_name:
            others.append(copy)
    for copy in own[:_MOST_TRIED] + others[:_MOST_TRIED]:
        lost = _below([step.change for step in restoring.lost_in(copy, project)], paths)
        if any(not last.supersedes(copy, change.path) for change in lost):
            return copy
    return None


def _latest(known: list[Copy]) -> Copy:
    if not known:
        raise ContinuityError("No work has been kept. `continuity init --keep-work` turns that on.")
    return known[0]


def _named(name: str, known: list[Copy]) -> Copy:
    matches = {copy.name: copy for copy in reversed(known) if copy.name.startswith(name)}
    if len(matches) != 1:
        problem = f"{len(matches)} copies match" if matches else "No copy is named"
        raise ContinuityError(f"{problem} {name!r}. `continuity work list` shows their names.")
    return matches.popitem()[1]
