"""Chooses what a sync publishes, by what the user has agreed to, and has the screen pass it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from handoff_tools.archive.fetched import HANDOFFS, KEPT_WORK, LINEAGE, MARKS, Clone
from handoff_tools.archive.ref_names import REF, WORK
from handoff_tools.git import objects, trees
from handoff_tools.git.objects import FOLDER, TreeEntry
from handoff_tools.kept_work import copies, look, travelled
from handoff_tools.kept_work.copies import Copy
from handoff_tools.project import task_marks
from handoff_tools.project.project import Project
from handoff_tools.sync import consent, heads
from handoff_tools.sync.consent import Terms
from handoff_tools.sync.screen import Screen
from handoff_tools.view import WorkTreeView

Parts = dict[str, TreeEntry]  # the folders of a clone's ref
Heads = dict[str, str]  # commits, by the names of `heads.py`

_MOST_HANDOFFS_LISTED = 64 * 2**20  # bytes


class Published(NamedTuple):
    """A work tree's copy, with the tree that has passed the screen."""

    work_tree: Project
    copy: Copy


class Outgoing:
    """All that the remote is to hold of this clone. The first of `projects` is the one that syncs.

    Each has a consent of its own. Only those that are `at_work` publish a new copy. Of the others'
    copies, those that are `published` stay for as long as their consent does.
    """

    def __init__(
        self,
        projects: list[Project],
        terms: Terms,
        at_work: list[Project],
        published: set[str],
        now: datetime,
    ) -> None:
        self._projects = projects
        self._terms = terms
        self._now = now
        self._git = copies.git_of(projects[0])
        self.screen = Screen(projects)
        self._new = [each for project in at_work for each in self._latest_copies(project)]
        agreed = {p.prefix for p in projects if consent.of(p).terms_for(terms.remote).with_work}
        self._agreed = [project for project in projects if project.prefix in agreed]
        others = agreed - {project.prefix for project in at_work}
        named = (copies.named(self._git, name) for name in sorted(published) if others)
        self._earlier = [copy for copy in named if copy and copy.about.project in others]
        self.parts = self._parts()
        self.former: dict[Clone, Parts] = {}
        self.heads: dict[str, Heads] = {}  # by the clone's id, or a former one

    def add_heads(self, id: str, candidates: Heads) -> None:
        """Have these published under an id, and no others."""
        passes = self.screen.passes
        self.heads[id] = {name: tip for name, tip in candidates.items() if passes(name, tip)}

    def add_former(self, clone: Clone, published: Heads, is_alive: bool) -> None:
        """Hold what stands under a former id against today's rules.

        What passes stays, as it may be nowhere else, unless the user asks to take work off.
        Even then it does if the clone that this one is a copy of `is_alive`.
        """
        git = self._git
        parts = objects.children(git, clone.commit)
        if HANDOFFS in parts and (
            found := trees.listing(git, parts[HANDOFFS].id, _MOST_HANDOFFS_LISTED)
        ):
            parts[HANDOFFS] = _folder(self.screen.handoffs(parts[HANDOFFS].id, found.files))
        if self._terms.takes_work_off and not is_alive:
            parts.pop(KEPT_WORK, None)
            parts.pop(LINEAGE, None)
            published = {}
        elif KEPT_WORK in parts:
            kept = {c.name: _folder(self.screen.copy(c)) for c in copies.of_fetched(git, clone)}
            parts[KEPT_WORK] = _folder(objects.make_tree(git, kept))
        self.former[clone] = parts
        here = {name: heads.fetched_commit(git, clone.id, name) for name in published}
        self.add_heads(clone.id, {name: tip for name, tip in here.items() if tip})
        self.heads[clone.id] |= {name: published[name] for name, tip in here.items() if not tip}

    def remember(self) -> None:
        """Note what has been published, once it has."""
        self.screen.remember()
        for work_tree, copy in self._new:
            travelled.note_published(work_tree, copy)

    def _parts(self) -> Parts:
        git = self._git
        parts = {}
        handoffs, work = git.resolve(f"{REF}^{{tree}}", WORK)
        if handoffs:
            parts[HANDOFFS] = _folder(
                self.screen.handoffs(handoffs, objects.files_in(git, handoffs))
            )
        if work and self._agreed:
            kept = {copy.name: _folder(copy.tree) for _, copy in self._new}
            kept |= {copy.name: _folder(self.screen.copy(copy)) for copy in self._earlier}
            parts[KEPT_WORK] = _folder(objects.make_tree(git, kept))
        views = [WorkTreeView(tree, self._now) for p in self._agreed for tree in p.work_trees]
        if lineage := travelled.to_publish(views):
            parts[LINEAGE] = objects.store(git, lineage)
        if marks := task_marks.to_publish(self._projects[0]):
            empty = objects.store(git, b"")
            parts[MARKS] = _folder(objects.make_tree(git, dict.fromkeys(marks, empty)))
        return parts

    def _latest_copies(self, project: Project) -> Iterator[Published]:
        for tree in project.work_trees:
            if copy := look.present_copy(tree):
                (head,) = copies.git_of(tree).resolve("HEAD")
                yield Published(tree, copy._replace(tree=self.screen.copy(copy, head or "HEAD")))


def _folder(tree: str) -> TreeEntry:
    return TreeEntry(FOLDER, tree)
