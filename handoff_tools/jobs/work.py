"""Saves and shows copies of uncommitted work, and restores files from them."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.kept_work import copies, losses, restoring, steps, turns, unkept
from handoff_tools.kept_work.changing import change_files
from handoff_tools.kept_work.copies import SIDES, Copy
from handoff_tools.kept_work.keep import Kept, keep
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.restoring import Wanted, is_below
from handoff_tools.kept_work.steps import Plan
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
        lost = _of_branch(_losses_here(view, known), view)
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
        if words:
            wanted = (
                [_from_copy(_named(name, known), paths, view)] if name else _at(paths, known, view)
            )
            sources, plan = _as_asked(wanted, paths, view)
        else:
            sources, plan, others = _latest_loss(known, view)
        left_out = unkept.around(view, known, [source.copy for source in sources])
        replaced_in = "" if dry_run or not plan.steps else change_files(view, plan)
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


def _losses_here(view: WorkTreeView, known: list[Copy]) -> list[Loss]:
    """This work tree's own first."""
    return losses.of_work_tree(view, known) + losses.of_strangers(view, known)


def _of_branch(found: list[Loss], view: WorkTreeView) -> list[Loss]:
    return [loss for loss in found if loss.copy.about.branch == view.branch_name]


def _latest_loss(known: list[Copy], view: WorkTreeView) -> tuple[list[Wanted], Plan, list[Loss]]:
    """What brings back the latest loss of the branch without harm, and every other loss."""
    here = _losses_here(view, known)
    everywhere = here + list(_losses_of_siblings(known, view))
    harmless = [loss for loss in _of_branch(here, view) if not loss.is_edited]
    for group in losses.by_copy(harmless):
        wanted = restoring.wanted_for(group, view.project)
        plan = steps.plan(view, wanted.steps)
        if plan.steps:
            paths = {step.path for step in plan.steps}
            others = [
                loss for loss in everywhere if not (loss.copy is wanted.copy and loss.path in paths)
            ]
            return [wanted._replace(steps=plan.steps)], plan, others
    return [], steps.plan(view, []), everywhere


def _losses_of_siblings(known: list[Copy], view: WorkTreeView) -> Iterator[Loss]:
    for tree in view.project.work_trees:
        if tree is not view.project and any(copies.was_made_here(copy, tree) for copy in known):
            sibling = WorkTreeView(tree.despite_bad_settings(), view.now)
            yield from losses.of_work_tree(sibling, known)


def _from_copy(copy: Copy, paths: list[str], view: WorkTreeView) -> Wanted:
    changes = copies.changes_in(copy, view.project)
    for path in paths:
        if not any(is_below(change.path, [path]) for change in changes):
            raise ContinuityError(
                f"The copy has no {path}{unkept.why_not_in(copy, path, view)}. "
                f"`continuity work diff {copy.name}` shows what it has."
            )
    chosen = [change for change in changes if not paths or is_below(change.path, paths)]
    return restoring.wanted_from(copy, chosen, view.project)


def _at(paths: list[str], known: list[Copy], view: WorkTreeView) -> list[Wanted]:
    """The latest lost version of each file at these paths, or a named file's earlier version."""
    project = view.project
    here = _losses_here(view, known)
    of_branch = _of_branch(here, view)
    latest: dict[str, Loss] = {}
    for loss in of_branch:
        # In a folder, a file that has been edited since was not asked for.
        if loss.path in paths or (is_below(loss.path, paths) and not loss.is_edited):
            latest.setdefault(loss.path, loss)
    wanted = [restoring.wanted_for(group, project) for group in losses.by_copy([*latest.values()])]
    at_hand = [
        copy
        for copy in known
        if copy.about.branch == view.branch_name or copies.was_made_here(copy, project)
    ]
    for path in paths:
        if any(is_below(lost, [path]) for lost in latest):
            continue
        if not (copy := restoring.copy_with_other_version(path, at_hand, project)):
            raise ContinuityError(_nothing_at(path, here, known, view))
        wanted.append(_from_copy(copy, [path], view))
    return wanted


def _nothing_at(path: str, lost: list[Loss], known: list[Copy], view: WorkTreeView) -> str:
    if loss := next((loss for loss in lost if is_below(loss.path, [path])), None):
        return f"A lost {path} is in {loss.copy.name}. Give that name before the path."
    own = [copy for copy in known if copies.was_made_here(copy, view.project)]
    why = next(filter(None, (unkept.why_not_in(copy, path, view) for copy in own[:10])), "")
    return f"No copy has lost changes to {path}{why}. `continuity work list` shows the copies."


def _as_asked(
    wanted: list[Wanted], paths: list[str], view: WorkTreeView
) -> tuple[list[Wanted], Plan]:
    """All of the steps or none. A file that conflicts is taken as it was kept, if it is named."""
    sources = []
    for copy, merged, conflicts in wanted:
        if unnamed := [step.path for step in conflicts if step.path not in paths]:
            raise ContinuityError(
                f"The copy {copy.name} conflicts with later commits in {', '.join(unnamed[:5])}, "
                "so nothing was changed. Name the files to restore: one that conflicts then "
                "comes back as it was kept."
            )
        if merged or conflicts:
            sources.append(Wanted(copy, merged + conflicts, []))
    plan = steps.plan(view, [step for source in sources for step in source.steps])
    if plan.obstacles:
        path, why = min(plan.obstacles.items())
        raise ContinuityError(
            f"Nothing was restored, because of {path}: {why}. "
            "Move that away, or restore the other files by name."
        )
    return sources, plan
