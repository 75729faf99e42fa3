"""What `sync --work` publishes of the copies."""

from collections.abc import Collection

from handoff_tools.archive.ref_names import WORK
from handoff_tools.git import objects
from handoff_tools.git.objects import FOLDER, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import LOCAL, SIDES


def tree_to_publish(git: Git, published: Collection[str]) -> str:
    """The latest copy of each work tree, as a tree of copies; empty if the clone has no such ref.

    Those that are `published` already stay while we have them, which keeps the push small.
    """
    if not (root := git.resolve(f"{WORK}^{{tree}}")[0]):
        return ""
    known = copies.of_clone(git)
    latest = {
        (copy.about.project, copy.about.worktree): copy.name
        for copy in reversed(known)
        if copy.is_of_work_tree
    }
    chosen = [copy for copy in known if copy.name in published or copy.name in latest.values()]
    private = copies.trees_in(git, root).keys() - {copy.name for copy in chosen}
    for copy, notes in zip(chosen, copies.notes_of(git, chosen), strict=True):
        private.add(f"{copy.name}/{LOCAL}")
        # People mark a file so because it holds their own settings, or their password.
        private |= {f"{copy.name}/{side}/{path}" for side in SIDES for path in notes.overlooked}
    changes = {"": TreeEntry(FOLDER, root), **dict.fromkeys(sorted(private))}
    return git.resolve(f"{objects.make_commit(git, '', changes, 'publish')}^{{tree}}")[0]
