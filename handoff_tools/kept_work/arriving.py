"""Holds another clone's commits and uncommitted files against what is uncommitted here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from handoff_tools.git import index, objects
from handoff_tools.git.objects import LINK, TreeEntry
from handoff_tools.kept_work import copies, restoring
from handoff_tools.kept_work.copies import KeptFile
from handoff_tools.kept_work.disk import Disk, uncommitted_among
from handoff_tools.kept_work.travelled import Lineage
from handoff_tools.project.project import Project


@dataclass
class FilePlan:
    """What becomes of each file. Paths start at the top of the work tree."""

    in_the_way: list[str] = field(default_factory=list)  # nothing is done while there is any
    same: list[str] = field(default_factory=list)  # uncommitted, and just as the commits have them
    set_aside: list[str] = field(default_factory=list)  # first put back as HEAD has them
    brought: list[KeptFile] = field(default_factory=list)  # then written, or deleted
    replaced: list[str] = field(default_factory=list)  # whose version here gives way to theirs
    dropped: list[str] = field(default_factory=list)  # whose changes they have taken, and undone
    left: dict[str, str] = field(default_factory=dict)  # why each other change is not brought

    @property
    def accounted_for(self) -> set[str]:
        """The uncommitted files that need not keep HEAD from moving."""
        return {*self.same, *self.set_aside, *(change.path for change in self.brought)}


class Planner:
    """For HEAD's move to a commit in which the `committed` files differ, and `changes` on top.

    The changes to the `undone` files are to go. With no `lineage`, no edit gives way.
    """

    def __init__(
        self,
        project: Project,
        lineage: Lineage | None,
        committed: Mapping[str, TreeEntry | None],
        changes: list[KeptFile],
        undone: list[str],
    ) -> None:
        self._git = copies.git_of(project)
        self._disk = Disk(self._git)
        self._lineage = lineage
        self._committed = committed
        self._changes = {change.path: change for change in changes}
        self._undone = set(undone).difference(committed, self._changes)
        self._uncommitted = uncommitted_among(self._git, [*committed, *self._changes, *undone])
        self._staged = set(index.staged_otherwise(self._git, sorted(self._uncommitted)))
        self._plan = FilePlan()

    def plan(self, commit: str) -> FilePlan:
        """Work it out, and change nothing."""
        for path in sorted(self._uncommitted.intersection(self._committed)):
            self._make_way_for_commit(path)
        changes = list(self._changes.values())
        then = objects.files_in(self._git, commit, list(self._changes)) if changes else {}
        conflicts = set(restoring.conflicts_with(then, changes, self._git))
        for change in changes:
            self._bring(change, then.get(change.path), change.path in conflicts)
        self._plan.dropped = sorted((self._undone & self._uncommitted) - self._staged)
        self._plan.set_aside += self._plan.dropped
        return self._plan

    def _make_way_for_commit(self, path: str) -> None:
        entry = self._committed[path]
        if path in self._staged or not self._disk.holds(path, entry):
            self._plan.set_aside.append(path)
            self._give_way(path)
        elif entry and entry.mode != LINK and objects.id_once_added(self._git, path) != entry.id:
            self._plan.set_aside.append(path)  # git would change its line ends
        else:
            self._plan.same.append(path)

    def _bring(self, change: KeptFile, in_commit: TreeEntry | None, conflicts: bool) -> None:
        path = change.path
        is_edited = path in self._uncommitted and path not in self._committed
        if in_commit == change.after or (is_edited and self._is_as_kept(path)):
            return
        has_moved_on = not self._is_overtaken(path) if is_edited else in_commit != change.before
        if has_moved_on and self._lineage and self._lineage.has_had(path, change.after):
            self._plan.left[path] = "it has had later changes here"
        elif conflicts:
            self._plan.left[path] = "it conflicts with the commits here"
        else:
            self._plan.brought.append(change)
            if is_edited:
                self._give_way(path)

    def _give_way(self, path: str) -> None:
        if path in self._staged:
            self._plan.in_the_way.append(path)
        elif self._is_as_kept(path):
            return
        elif self._is_overtaken(path):
            self._plan.replaced.append(path)
        else:
            self._plan.in_the_way.append(path)

    def _is_overtaken(self, path: str) -> bool:
        entry = self._changes[path].after if path in self._changes else self._committed[path]
        return bool(self._lineage and self._lineage.may_replace(path, entry))

    def _is_as_kept(self, path: str) -> bool:
        return path in self._changes and self._disk.holds(path, self._changes[path].after)
