"""Chooses what a sync publishes, by what the user has agreed to, and has the screen pass it."""

from typing import NamedTuple

from handoff_tools.archive.fetched import HANDOFFS, KEPT_WORK, MARKS, Clone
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

Parts = dict[str, TreeEntry]  # the folders of a clone's ref
Heads = dict[str, str]  # commits, by the names of `heads.py`

_LONGEST_LISTING = 64 * 2**20  # bytes


class Published(NamedTuple):
    """A work tree's copy, with the tree that has passed the screen."""

    work_tree: Project
    copy: Copy


class Outgoing:
    """All that the remote is to hold of this clone. The first of `projects` is the one that syncs.

    Each project has a consent of its own, which covers its own kept work.
    """

    def __init__(self, projects: list[Project], terms: Terms) -> None:
        self._projects = projects
        self._terms = terms
        self._git = copies.git_of(projects[0])
        self.screen = Screen(projects)
        self.copies = [each for project in projects for each in self._copies_of(project)]
        self.parts = self._parts()
        self.former: dict[Clone, Parts] = {}
        self.heads: dict[str, Heads] = {}  # by the clone's id, or a former one

    def add_heads(self, id: str, candidates: Heads) -> None:
        """Have these published under an id, and no others."""
        passes = self.screen.passes
        self.heads[id] = {name: tip for name, tip in candidates.items() if passes(name, tip)}

    def add_former(self, clone: Clone, published: Heads) -> None:
        """Hold what stands under a former id against today's rules.

        What passes stays, as it may be nowhere else, unless the user asks to take work off.
        """
        git = self._git
        parts = objects.children(git, clone.commit)
        if HANDOFFS in parts and (
            found := trees.listing(git, parts[HANDOFFS].id, _LONGEST_LISTING)
        ):
            parts[HANDOFFS] = _folder(self.screen.handoffs(parts[HANDOFFS].id, found.files))
        if self._terms.takes_work_off:
            parts.pop(KEPT_WORK, None)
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
        for work_tree, copy in self.copies:
            travelled.note(work_tree, copy, copies.changes_in(copy, work_tree))

    def _parts(self) -> Parts:
        git = self._git
        parts = {}
        handoffs, work = git.resolve(f"{REF}^{{tree}}", WORK)
        if handoffs:
            parts[HANDOFFS] = _folder(
                self.screen.handoffs(handoffs, objects.files_in(git, handoffs))
            )
        if self.copies or (work and self._terms.with_work):
            kept = {copy.name: _folder(copy.tree) for _, copy in self.copies}
            parts[KEPT_WORK] = _folder(objects.make_tree(git, kept))
        if marks := task_marks.to_publish(self._projects[0]):
            empty = objects.store(git, b"")
            parts[MARKS] = _folder(objects.make_tree(git, dict.fromkeys(marks, empty)))
        return parts

    def _copies_of(self, project: Project) -> list[Published]:
        if not consent.of(project).terms_for(self._terms.remote).with_work:
            return []
        latest = ((tree, look.present_copy(tree)) for tree in project.work_trees)
        return [Published(t, c._replace(tree=self.screen.copy(c))) for t, c in latest if c]


def _folder(tree: str) -> TreeEntry:
    return TreeEntry(FOLDER, tree)
