"""The lost and the undone work that a briefing tells of. Paths start at the project's root."""

from contextlib import suppress
from itertools import takewhile

from handoff_tools.briefing.model import LostWork
from handoff_tools.kept_work import copies, discarded, losses, restoring, turns
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.turns import Turn
from handoff_tools.kept_work.unkept import STILL_MISSED
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_LATEST_COPIES = 300
_MOST_TOLD = 3  # copies


def lost_work(view: WorkTreeView, scratch: list[str]) -> list[LostWork]:
    """That of this branch, the latest first. `scratch` has files that the task made and removed."""
    project = view.project
    known = [c for c in copies.of(project, _LATEST_COPIES) if view.now - c.date < STILL_MISSED]
    found = losses.of_branch(losses.at_hand(view, known), view)
    made = {project.prefix + path for path in scratch}
    taken_back = discarded.versions(project)
    missed = [loss for loss in found if _is_missed(loss, made, taken_back)]
    told = []
    for group in losses.by_copy(missed)[:_MOST_TOLD]:
        with suppress(ContinuityError):
            told.append(_as_told(group, view))
    return told


def taken_back_lately(view: WorkTreeView) -> list[str]:
    """The files that `work undo` has changed on this branch, if no turn has changed any since."""
    found = [turn for turn in turns.of(view.project) if turn.end and turn.may_have_changed_files]
    latest = takewhile(lambda turn: turn.is_undone, reversed(found))
    return _files_undone([turn for turn in latest if turn.start.branch == view.branch_name], view)


def gone_on_purpose(view: WorkTreeView) -> set[str]:
    """The files whose edits were undone, or that an agent has taken back itself."""
    project = view.project
    undone = [turn for turn in turns.of(project) if turn.is_undone]
    discarded_paths = (path.removeprefix(project.prefix) for path in discarded.versions(project))
    return {*_files_undone(undone, view), *discarded_paths}


def _files_undone(undone: list[Turn], view: WorkTreeView) -> list[str]:
    project = view.project
    paths: set[str] = set()
    for turn in (turn for turn in undone if view.now - turn.start.date < STILL_MISSED):
        with suppress(ContinuityError):
            if copy := copies.named(copies.git_of(project), turn.reversed_by):
                paths |= {change.path for change in copies.changes_in(copy, project)}
    return sorted(project.redact(path.removeprefix(project.prefix)) for path in paths)


def _is_missed(loss: Loss, scratch: set[str], taken_back: dict[str, str]) -> bool:
    if loss.copy.about.cause == "stash":
        return True
    return not (loss.is_edited or loss.path in scratch or taken_back.get(loss.path) == loss.blob)


def _as_told(group: list[Loss], view: WorkTreeView) -> LostWork:
    project = view.project
    copy = group[0].copy
    paths = sorted(loss.path.removeprefix(project.prefix) for loss in group)
    return LostWork(
        copy=copy.name,
        paths=tuple(map(project.redact, paths)),
        is_whole=len(group) == len(copies.changes_in(copy, project)),
        conflicts=bool(restoring.wanted_for(group, project).conflicts),
        replaces_edits=any(loss.is_edited for loss in group),
        is_stash=copy.about.cause == "stash",
        author=copy.author,
    )
