"""Holds another clone's commits and uncommitted files against what is uncommitted here."""

from collections.abc import Mapping
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Region
from handoff_tools.kept_work import copies, restoring, travelled
from handoff_tools.kept_work.copies import Copy, KeptFile
from handoff_tools.kept_work.disk import Disk
from handoff_tools.project.project import Project


class FilePlan(NamedTuple):
    """What becomes of each file. Paths start at the top of the work tree."""

    in_the_way: list[str]  # work of this side's; nothing is done while there is any
    same: list[str]  # uncommitted, and just as the commits have them
    set_aside: list[str]  # put back as HEAD has them, so that git can check the commits out
    brought: list[KeptFile]  # from the copy
    replaced: list[str]  # those of the last two whose present version is then only in a copy
    left: dict[str, str]  # why each of the copy's others is not brought
    unmatched: list[str]  # unchanged since they travelled, and in neither the commits nor the copy

    @property
    def accounted_for(self) -> set[str]:
        """The uncommitted files that need not keep HEAD from moving."""
        return {*self.same, *self.set_aside, *(change.path for change in self.brought)}


def plan(
    project: Project, commit: str, committed: Mapping[str, TreeEntry | None], copy: Copy | None
) -> FilePlan:
    """For HEAD's move to `commit`, in which the `committed` files differ. It changes nothing."""
    git = copies.git_of(project)
    disk = Disk(git)
    known = travelled.of(project)
    changes = {change.path: change for change in copies.changes_in(copy, project)} if copy else {}
    uncommitted = _uncommitted_among([*committed, *changes], project)
    staged = set(index.staged_otherwise(git, sorted(uncommitted)))
    others = _uncommitted_among(sorted(known.versions.keys() - {*committed, *changes}), project)
    found = FilePlan(
        [], [], [], [], [], {}, sorted(p for p in others if known.is_unchanged(p, disk))
    )

    def is_as_kept(path: str) -> bool:
        return path in changes and disk.holds(path, changes[path].after)

    def replace(path: str) -> None:
        if path in staged or not (is_as_kept(path) or known.is_unchanged(path, disk)):
            found.in_the_way.append(path)
        elif not is_as_kept(path):
            found.replaced.append(path)

    for path in sorted(uncommitted.intersection(committed)):
        if disk.holds(path, committed[path]) and path not in staged:
            found.same.append(path)
        else:
            found.set_aside.append(path)
            replace(path)
    if not copy:
        return found
    then = objects.files_in(git, commit, list(changes))
    conflicts = set(restoring.conflicts_with(commit, list(changes.values()), git))
    for path, change in changes.items():
        stays = path in uncommitted and path not in committed
        is_committed_since = then.get(path) != change.before
        if then.get(path) == change.after or (stays and is_as_kept(path)):
            continue
        if (stays or is_committed_since) and known.is_behind(path, change.after, copy):
            found.left[path] = "it has had later changes here"
        elif path in conflicts:
            found.left[path] = "it conflicts with the commits here"
        else:
            found.brought.append(change)
            if stays:
                replace(path)
    return found


def _uncommitted_among(paths: list[str], project: Project) -> set[str]:
    """Those that differ from HEAD, also where git would not say so."""
    git = copies.git_of(project)
    disk = Disk(git)
    everything = Region("", ())
    changed = index.differences(git, everything).in_head.keys() | index.overlooked(git, everything)
    in_head = objects.files_in(git, "HEAD", paths) if paths else {}
    return {path for path in paths if path in changed or (path not in in_head and disk.facts(path))}
