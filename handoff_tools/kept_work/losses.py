"""Which kept versions are lost: in no commit and no stash, and gone from their file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.archive.fetched import Clone
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.drafts import Draft, Run, last_held, runs_in
from handoff_tools.kept_work.look import was_last_clean
from handoff_tools.kept_work.travelled import Lineage
from handoff_tools.kept_work.whereabouts import Whereabouts
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView


class Loss(NamedTuple):
    """A lost version of a file, and the copy that has it."""

    copy: Copy
    path: str
    blob: str
    is_edited: bool  # its file has had other changes since, which a restore would replace
    ended_by: str = ""  # the name of the copy that shows it gone, if one does


def at_hand(view: WorkTreeView, known: list[Copy]) -> list[Loss]:
    """Those that can be restored in this work tree, its own first."""
    return of_work_tree(view, known) + _of_strangers(view, known)


def of_branch(losses: list[Loss], view: WorkTreeView) -> list[Loss]:
    """Those that were kept on the branch that is checked out."""
    return [loss for loss in losses if loss.copy.about.branch == view.branch_name]


def of_work_tree(view: WorkTreeView, known: list[Copy]) -> list[Loss]:
    """The losses among those of the copies that this work tree has made, the latest first."""
    own = [copy for copy in known if copies.was_made_here(copy, view.project)]
    return _losses_in(own, view)


def _of_strangers(view: WorkTreeView, known: list[Copy]) -> list[Loss]:
    """What other clones and removed work trees have kept, and this work tree lacks."""
    ids = {tree.identity.id for tree in view.project.work_trees}
    lines: dict[tuple[str, str], list[Copy]] = defaultdict(list)
    for copy in known:
        if copy.author or copy.about.worktree not in ids:
            lines[copy.author, copy.about.worktree].append(copy)
    found = []
    for (author, _), line in lines.items():
        # What another clone had before its latest copy is its own to miss.
        latest = [copy for copy in line if copy.is_of_work_tree][:1]
        with suppress(ContinuityError, OSError):  # one bad copy must not hide the others
            if not author:
                found += _losses_in(line, view)
            elif latest and (clone := latest[0].clone):
                found += _not_yet_here(latest[0], clone, view)
    return sorted(found, key=lambda loss: loss.copy.date, reverse=True)


def _not_yet_here(copy: Copy, clone: Clone, view: WorkTreeView) -> Iterator[Loss]:
    """What a fetched copy has. An edit that it has overtaken is not in its way."""
    entries = {change.path: change.after for change in copies.changes_in(copy, view.project)}
    lineage = Lineage(view.project, clone, copy.date)
    for loss in _losses_in([copy], view):
        if not loss.is_edited or lineage.may_replace(loss.path, entries[loss.path]):
            yield loss._replace(is_edited=False)
        elif not lineage.has_had(loss.path, entries[loss.path]):
            yield loss


def by_copy(losses: list[Loss]) -> list[list[Loss]]:
    """Those that were lost together, in the same order."""
    groups: dict[tuple[str, str], list[Loss]] = defaultdict(list)
    for loss in losses:
        groups[loss.copy.author, loss.copy.name].append(loss)
    return list(groups.values())


def _losses_in(line: list[Copy], view: WorkTreeView) -> list[Loss]:
    """`line` has the copies of one work tree, the latest first."""
    timeline = [copy for copy in reversed(line) if copy.is_of_work_tree]
    runs = runs_in(copies.git_of(view.project), timeline)
    stashed = _unapplied(line, timeline, view)
    is_own = bool(line) and copies.was_made_here(line[0], view.project)
    if is_own and runs:  # most are untracked files that are still there, and need no reading
        prefix = view.project.prefix
        untracked = {prefix + each.path for each in view.status.changes if each.note == "untracked"}
        runs = [run for run in runs if run.ended_by or run.drafts[0].path not in untracked]
    if not (runs or stashed):
        return []
    where = Whereabouts(view, line, [*stashed, *(draft for run in runs for draft in run.drafts)])

    def loss_of(draft: Draft, ended_by: str = "") -> Loss:
        is_edited = not where.has_gone_back(draft.path)
        return Loss(draft.copy, draft.path, draft.blob, is_edited, ended_by)

    found = [loss_of(draft) for draft in stashed if _is_dropped(draft, where)]
    is_unbroken = is_own and not was_last_clean(view.project)
    for run in runs:
        if draft := _last_work_in(run, where):
            loss = loss_of(draft, run.ended_by)
            is_edited_further = loss.is_edited and is_unbroken and not run.ended_by
            if not (is_edited_further or where.is_in_its_file(draft)):
                found.append(loss)
    return _latest_of_each(found)


def _last_work_in(run: Run, where: Whereabouts) -> Draft | None:
    """A run's last draft, unless that is safe."""
    for draft in run.drafts:
        if where.is_put_away(draft):
            return None
        # What git has written from other commits is no work, but may have replaced some.
        if not (where.is_in_a_commit(draft) or where.is_as_merged(draft)):
            return draft
    return None


def _is_dropped(draft: Draft, where: Whereabouts) -> bool:
    """Whether a file of an entry of the stash is nowhere else."""
    is_safe = where.is_put_away(draft) or where.is_in_a_commit(draft)
    return not (is_safe or where.is_in_its_file(draft))


def _latest_of_each(losses: list[Loss]) -> list[Loss]:
    """The latest first. An earlier version of a file has been overtaken by the later one."""
    found = []
    blobs: dict[tuple[str, str], set[str]] = defaultdict(set)  # by branch and path
    for loss in sorted(losses, key=lambda loss: loss.copy.date, reverse=True):
        later = blobs[loss.copy.about.branch, loss.path]
        if loss.blob not in later:
            found.append(loss._replace(is_edited=loss.is_edited or bool(later)))
            later.add(loss.blob)
    return found


def _unapplied(line: list[Copy], timeline: list[Copy], view: WorkTreeView) -> list[Draft]:
    """The files of kept entries of the stash that no later copy shows in the work tree."""
    drafts = [
        Draft(copy, path, after.id, before.id if before else "")
        for copy in line
        if copy.about.cause == "stash"
        for path, before, after, _ in copies.changes_in(copy, view.project)
        if after
    ]
    held = last_held(copies.git_of(view.project), timeline, drafts) if drafts else {}

    def was_applied(draft: Draft) -> bool:
        made = draft.copy.about.stashed or draft.copy.date
        last = held.get((draft.path, draft.blob))
        return last is not None and last.second > made.timestamp()

    return [draft for draft in drafts if not was_applied(draft)]
