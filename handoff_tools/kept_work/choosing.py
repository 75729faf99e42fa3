"""Which versions a restore brings back, given a copy's name, paths or neither."""

from collections.abc import Iterator

from handoff_tools.kept_work import copies, losses, restoring, steps, unkept
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.restoring import Wanted, is_below
from handoff_tools.kept_work.steps import Plan
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import some_of
from handoff_tools.view import WorkTreeView


def latest_loss(known: list[Copy], view: WorkTreeView) -> tuple[list[Wanted], Plan, list[Loss]]:
    """What brings back the latest loss of the branch without harm, and every other loss."""
    here = losses.at_hand(view, known)
    everywhere = here + list(_losses_of_siblings(known, view))
    harmless = [loss for loss in losses.of_branch(here, view) if not loss.is_edited]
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


def from_copy(copy: Copy, paths: list[str], view: WorkTreeView) -> Wanted:
    """What a copy has at these paths, or all of it."""
    changes = copies.changes_in(copy, view.project)
    for path in paths:
        if not any(is_below(change.path, [path]) for change in changes):
            raise ContinuityError(
                f"The copy has no {path}{unkept.why_not_in(copy, path, view)}. "
                f"`continuity work diff {copy.name}` shows what it has."
            )
    chosen = [change for change in changes if not paths or is_below(change.path, paths)]
    return restoring.wanted_from(copy, chosen, view.project)


def at_paths(paths: list[str], known: list[Copy], view: WorkTreeView) -> list[Wanted]:
    """The latest lost version of each file at these paths, or a named file's earlier version."""
    project = view.project
    here = losses.at_hand(view, known)
    of_branch = losses.of_branch(here, view)
    latest: dict[str, Loss] = {}
    for loss in of_branch:
        # In a folder, a file that has been edited since was not asked for.
        if loss.path in paths or (is_below(loss.path, paths) and not loss.is_edited):
            latest.setdefault(loss.path, loss)
    wanted = [restoring.wanted_for(group, project) for group in losses.by_copy([*latest.values()])]
    candidates = [
        copy
        for copy in known
        if copy.about.branch == view.branch_name or copies.was_made_here(copy, project)
    ]
    for path in paths:
        if any(is_below(lost, [path]) for lost in latest):
            continue
        if not (copy := restoring.copy_with_other_version(path, candidates, project)):
            raise ContinuityError(_nothing_at(path, here, known, view))
        wanted.append(from_copy(copy, [path], view))
    return wanted


def _nothing_at(path: str, lost: list[Loss], known: list[Copy], view: WorkTreeView) -> str:
    if loss := next((loss for loss in lost if is_below(loss.path, [path])), None):
        return f"A lost {path} is in {loss.copy.name}. Give that name before the path."
    own = [copy for copy in known if copies.was_made_here(copy, view.project)]
    names: dict[str, str] = {}  # of the latest copy of each version, by its blob
    for copy, other_blob in restoring.traces_of(path, own, view.project):
        if other_blob:
            names.setdefault(other_blob, copy.name)
    if others := list(names.values()):
        return (
            f"No copy has lost changes to {path}. Other versions of it, the latest first, are in "
            f"{some_of(others, 5)}. Give one of these names before the path."
        )
    why = next(filter(None, (unkept.why_not_in(copy, path, view) for copy in own[:10])), "")
    return f"No copy has lost changes to {path}{why}. `continuity work list` shows the copies."


def as_asked(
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
