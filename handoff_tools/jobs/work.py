"""Saves and shows copies of uncommitted work, and restores files from them."""

import os
import re
from datetime import datetime
from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.kept_work import choosing, copies, losses, travelled, turns, unkept
from handoff_tools.kept_work.changing import change_files
from handoff_tools.kept_work.copies import SIDES, Copy
from handoff_tools.kept_work.keep import Kept, keep
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.restoring import Wanted
from handoff_tools.kept_work.unkept import Unkept
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

NONE_KEPT = "No work has been kept. `continuity init --keep-work` turns that on."


class Restored(NamedTuple):
    """What a restore has done, or would do."""

    sources: list[Wanted]  # with the steps that were taken
    unkept: Unkept
    replaced_in: str = ""  # the copy of what was there before, if any of that was uncommitted
    other_losses: list[Loss] = []  # which only a restore with no name or path looks for


def save(project: Project, now: datetime) -> Kept:
    """Keep a copy now, whatever the settings say."""
    copies.git_of(project)
    with WorkTreeView.locked(project, now) as view:
        return keep(view, "asked")


def diff(project: Project, name: str | None, now: datetime) -> bytes:
    """A copy's changes as a patch. By default the latest loss's, or else the latest copy's."""
    git = copies.git_of(project)
    if not (known := copies.of(project)):
        raise ContinuityError("No work has been kept yet." if project.keeps_work else NONE_KEPT)
    if name:
        copy = _named(name, known)
    else:
        view = WorkTreeView(project, now)
        lost = losses.of_branch(losses.at_hand(view, known), view)
        copy = min(lost, key=lambda loss: loss.is_edited).copy if lost else known[0]
    before, after = git.resolve(*(f"{copy.tree}:{side}" for side in SIDES))
    empty = objects.empty_tree(git)
    return objects.patch(git, before or empty, after or empty)


def restore(project: Project, words: list[str], now: datetime, dry_run: bool) -> Restored:
    """`words` are a copy's name, paths, both or neither."""
    git = copies.git_of(project)
    if not (project.keeps_work or copies.of(project)):
        raise ContinuityError(NONE_KEPT)
    with WorkTreeView.locked(project, now) as view:
        known = copies.of(project)
        name = words[0] if words and _is_name(words[0], known) else ""
        typed = words[1:] if name else words
        paths = [os.path.relpath(os.path.abspath(word), git.top) for word in typed]
        others: list[Loss] = []
        if name:
            wanted = choosing.from_copy(_named(name, known), paths, view)
            sources, plan = choosing.as_asked([wanted], paths, view)
        elif paths:
            sources, plan = choosing.as_asked(choosing.at_paths(paths, known, view), paths, view)
        else:
            sources, plan, others = choosing.latest_loss(known, view)
        left_out = unkept.around(view, known, [source.copy for source in sources])
        replaced_in = "" if dry_run or not plan.steps else change_files(view, plan)
        if not dry_run:
            for source in sources:
                travelled.note_taken(project, source.copy)
        if name and not (dry_run or paths):
            turns.note_restore(project, _named(name, known).name)
    return Restored(sources, left_out, replaced_in if plan.replaces_edits else "", others)


def _is_name(word: str, known: list[Copy]) -> bool:
    """Whether a word is the start of a copy's name, and not a path such as `0002_add_field.py`."""
    if os.path.lexists(word) or not word[:4].isdecimal():
        return False
    return bool(re.fullmatch(copies.NAME, word)) or any(c.name.startswith(word) for c in known)


def _named(name: str, known: list[Copy]) -> Copy:
    matches = {copy.name: copy for copy in reversed(known) if copy.name.startswith(name)}
    if len(matches) != 1:
        problem = f"{len(matches)} copies match" if matches else "No copy is named"
        raise ContinuityError(f"{problem} {name!r}. `continuity work list` shows their names.")
    return matches.popitem()[1]
