"""The lost work that a briefing tells of, and the restore that brings back just that."""

from contextlib import suppress

from handoff_tools.briefing.model import LostWork
from handoff_tools.kept_work import copies, discarded, losses, restoring
from handoff_tools.kept_work.copies import AFTER, Copy
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.unkept import STILL_MISSED
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_LATEST_COPIES = 300
_MOST_TOLD = 3  # copies


def lost_work(view: WorkTreeView, scratch: list[str]) -> list[LostWork]:
    """That of this branch, the latest first. `scratch` has files that the task made and removed."""
    project = view.project
    if not (project.git and copies.may_exist(project.git)):
        return []
    known = [c for c in copies.of(project, _LATEST_COPIES) if view.now - c.date < STILL_MISSED]
    found = losses.of_work_tree(view, known) + losses.of_strangers(view, known)
    if not (found := [loss for loss in found if loss.copy.about.branch == view.branch_name]):
        return []
    unmissed = _Unmissed(view, known, scratch)
    told = []
    for group in losses.by_copy([loss for loss in found if not unmissed.has(loss)])[:_MOST_TOLD]:
        with suppress(ContinuityError):
            told.append(_as_told(group, view))
    return told


def discarded_paths(view: WorkTreeView) -> set[str]:
    """The files whose edits an agent has taken back itself, from the project's root."""
    return {path.removeprefix(view.project.prefix) for path in discarded.versions(view.project)}


class _Unmissed:
    """The losses that nobody needs to hear of."""

    def __init__(self, view: WorkTreeView, known: list[Copy], scratch: list[str]) -> None:
        project = view.project
        git = copies.git_of(project)
        self._disk = Disk(git)
        self._scratch = {project.prefix + path for path in scratch}
        self._discarded = discarded.versions(project)
        own = (c for c in known if copies.was_made_here(c, project) and c.is_of_work_tree)
        latest = copies.side_of(git, copy, AFTER) if (copy := next(own, None)) else {}
        self._latest = {entry.id: (path, entry) for path, entry in latest.items()}

    def has(self, loss: Loss) -> bool:
        if loss.copy.about.cause == "stash":
            return False
        if loss.is_edited or loss.path in self._scratch:
            return True
        return self._discarded.get(loss.path) == loss.blob or self._was_moved(loss)

    def _was_moved(self, loss: Loss) -> bool:
        twin = self._latest.get(loss.blob)
        return bool(twin and not self._disk.exists(loss.path) and self._disk.holds(*twin))


def _as_told(group: list[Loss], view: WorkTreeView) -> LostWork:
    project = view.project
    copy = group[0].copy
    whole = restoring.wanted_from(copy, copies.changes_in(copy, project), project)
    paths = sorted(loss.path for loss in group)
    return LostWork(
        copy=copy.name,
        paths=tuple(project.redact(path.removeprefix(project.prefix)) for path in paths),
        is_whole=not whole.conflicts and [step.path for step in whole.steps] == paths,
        conflicts=not {step.path for step in whole.conflicts}.isdisjoint(paths),
        replaces_edits=any(loss.is_edited for loss in group),
        is_stash=copy.about.cause == "stash",
        author=copy.author,
    )
