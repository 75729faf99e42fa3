"""Which copies are dropped: all at a certain age, and most of the routine ones before that."""

from datetime import timedelta

from handoff_tools.archive.ref_names import WORK
from handoff_tools.git import objects, refs
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, losses, turns
from handoff_tools.kept_work.copies import Copy
from handoff_tools.view import WorkTreeView

_ALL_STAY = timedelta(days=1)
_HOURLY = timedelta(days=7)  # and after that, daily


def to_drop(view: WorkTreeView) -> list[str]:
    """The names of this clone's copies that have had their time. A work tree's last one stays."""
    project = view.project
    local = [copy for copy in copies.of(project) if not copy.author]
    last = {copy.about.worktree: copy.name for copy in reversed(local) if copy.is_of_work_tree}
    oldest = view.now - timedelta(days=project.max_age_of_copies)
    expired = {copy.name for copy in local if copy.date < oldest}
    return sorted((expired | _thinned_out(local, view)).difference(last.values()))


def _thinned_out(local: list[Copy], view: WorkTreeView) -> set[str]:
    """All but the last of each hour or day, among this work tree's. None holds a lost file."""
    periods = set()
    names = set()
    for copy in local:
        age = view.now - copy.date
        if age < _ALL_STAY or not (_is_routine(copy) and copies.was_made_here(copy, view.project)):
            continue
        period = copy.about.branch, copy.date.date(), copy.date.hour if age < _HOURLY else None
        if period in periods:
            names.add(copy.name)
        periods.add(period)
    if not names:
        return names
    # Without the copy that shows it gone, a lost version would seem to have been edited further.
    found = losses.of_work_tree(view, local)
    lost = {name for loss in found for name in (loss.copy.name, loss.ended_by)}
    return names - lost - turns.copies_needed(view.project)


def _is_routine(copy: Copy) -> bool:
    """Whether nobody can have been promised it by its name."""
    is_older_format = copy.about.format < copies.FORMAT
    return copy.is_of_work_tree and copy.about.cause != "asked" and not is_older_format


def drop(git: Git, names: list[str]) -> None:
    """Take copies out of the ref. Hold the archive's lock."""
    copies.change(git, dict.fromkeys(names), "drop kept work")


def room_of_all(git: Git) -> int:
    """The bytes that this clone's copies take on disk."""
    tip = git.resolve(WORK)[0] if refs.may_exist(git, WORK) else ""
    return objects.room_of(git, tip) if tip else 0
