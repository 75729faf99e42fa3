"""Where a draft is besides its copy: in a commit, in the stash or on disk."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from handoff_tools.git import checkout, history, objects, reflog
from handoff_tools.git.history import Version
from handoff_tools.git.objects import TreeEntry
from handoff_tools.kept_work import copies, merging, replaced
from handoff_tools.kept_work.copies import AFTER, Copy
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.drafts import Draft
from handoff_tools.kept_work.limits import LARGEST_FILE
from handoff_tools.view import WorkTreeView

_LATEST_RESTORES = 20
_ByPath = dict[str, list[Version]]


class Whereabouts:
    """Of some drafts from one work tree's `line` of copies. It asks git each thing once."""

    def __init__(self, view: WorkTreeView, line: list[Copy], drafts: list[Draft]) -> None:
        self._view = view
        self._git = copies.git_of(view.project)
        self._disk = Disk(self._git)
        self._line = line
        self._drafts = drafts
        self._paths = sorted({draft.path for draft in drafts})
        self._since = min(draft.copy.date for draft in drafts)

    def is_put_away(self, draft: Draft) -> bool:
        """Whether its file was since committed, stashed, or replaced by a restore or an undo."""
        if self._is_committed_since(draft):
            return True
        replaced_at = self._replaced.get((draft.path, draft.blob))
        if replaced_at and replaced_at >= draft.copy.date:
            return True
        forms = self._forms_of(draft)
        if self._head_of(draft.path) in forms - {draft.base}:
            return True
        second = draft.copy.second
        if any(each.time > second and each.blob in forms for each in self._reachable[draft.path]):
            return True
        return any(each.time > second or each.blob in forms for each in self._stashed[draft.path])

    def is_in_a_commit(self, draft: Draft) -> bool:
        """Whether a commit has just this version of its file."""
        return not self._forms_of(draft).isdisjoint(self._committed_blobs(draft.path))

    def is_as_merged(self, draft: Draft) -> bool:
        """Whether it is what a merge under way had written, which the merge can write again."""
        return draft.path in self._merged.get(draft.copy.name, ())

    def is_in_its_file(self, draft: Draft) -> bool:
        """Whether the file on disk has its changes, perhaps among others."""
        if (content := self._disk.content(draft.path)) is None:
            return False
        if self._disk.id_of(content) == draft.blob:
            return True
        is_as_before = draft.path in self._unchanged and self._head_of(draft.path) == draft.base
        if is_as_before or not draft.base:
            return False
        return merging.merged(self._git, content, draft.base, draft.blob) == content

    def has_gone_back(self, path: str) -> bool:
        """Whether a file is missing, or holds only what a commit holds."""
        if path in self._unchanged or not (facts := self._disk.facts(path)):
            return True
        head = self._in_head.get(path)
        if (head and head.mode != facts.mode) or (content := self._disk.content(path)) is None:
            return False
        ids = {self._disk.id_of(content), self._disk.id_with_unix_ends(content)}
        return not ids.isdisjoint(self._committed_blobs(path))

    def _is_committed_since(self, draft: Draft) -> bool:
        """Whether its work tree has committed the file since, and no reset has taken that back."""
        second = draft.copy.second
        if not any(version.time >= second for version in self._reachable[draft.path]):
            return False
        changed = (version for version in self._own[draft.path] if version.blob != draft.base)
        # Within one second, only what HEAD holds now can tell which came first.
        return any(
            version.time > second
            or (version.time == second and version.blob == self._head_of(draft.path))
            for version in changed
        )

    def _forms_of(self, draft: Draft) -> set[str]:
        """The blobs in which a commit could hold it."""
        return {draft.blob, self._unix_forms.get(draft.blob, draft.blob)}

    def _committed_blobs(self, path: str) -> set[str]:
        versions = [*self._recent[path], *self._reachable[path]]
        return {self._head_of(path), *(version.blob for version in versions)}

    def _head_of(self, path: str) -> str:
        return self._in_head[path].id if path in self._in_head else ""

    @cached_property
    def _uncommitted(self) -> list[Draft]:
        """Most are settled by a later commit, and need no more of git."""
        return [draft for draft in self._drafts if not self._is_committed_since(draft)]

    @cached_property
    def _unix_forms(self) -> dict[str, str]:
        """Git may have changed the line ends of what it has committed or stashed."""
        known = (
            d for d in self._uncommitted if d.base or self._recent[d.path] or self._stashed[d.path]
        )
        blobs = list({draft.blob for draft in known})
        contents = objects.contents(self._git, blobs, LARGEST_FILE)
        return {
            blob: self._disk.id_with_unix_ends(content or b"")
            for blob, content in zip(blobs, contents, strict=True)
        }

    @cached_property
    def _in_head(self) -> dict[str, TreeEntry]:
        return objects.files_in(self._git, "HEAD", self._paths)

    @cached_property
    def _unchanged(self) -> set[str]:
        return replaced.unchanged_among(self._view, self._in_head)

    @cached_property
    def _reachable(self) -> _ByPath:
        return _by_path(history.versions_since(self._git, self._paths, self._since))

    @cached_property
    def _own(self) -> _ByPath:
        """The commits of the line's work tree. Only of our own can the reflog tell them apart."""
        if not (copies.was_made_here(self._line[0], self._view.project) and self._view.moves):
            return self._reachable
        moves = [move for move in self._view.moves if move.time >= int(self._since.timestamp())]
        return _by_path(history.versions_in(self._git, self._paths, reflog.own_commits(moves)))

    @cached_property
    def _recent(self) -> _ByPath:
        paths = sorted({draft.path for draft in self._uncommitted})
        return _by_path(history.recent_versions(self._git, paths))

    @cached_property
    def _stashed(self) -> _ByPath:
        entries = history.stashes(self._git) if self._view.stash else []
        entries += checkout.autostashes(self._git)
        return _by_path(history.stashed_versions(self._git, self._paths, entries))

    @cached_property
    def _merged(self) -> dict[str, set[str]]:
        """The files that a merge had written, by the name of their copy."""
        found = list({draft.copy.name: draft.copy for draft in self._uncommitted}.values())
        notes = copies.notes_of(self._git, found)
        return {copy.name: set(each.merged) for copy, each in zip(found, notes, strict=True)}

    @cached_property
    def _replaced(self) -> dict[tuple[str, str], datetime]:
        """When a restore last replaced each blob, by path and blob."""
        restores = [copy for copy in self._line if copy.about.cause == "restore"]
        return {
            (path, entry.id): copy.date
            for copy in reversed(restores[:_LATEST_RESTORES])
            for path, entry in copies.side_of(self._git, copy, AFTER).items()
            if copy.about.format >= copies.FORMAT  # an older one holds all that was uncommitted
        }


def _by_path(versions: Iterable[Version]) -> _ByPath:
    found: _ByPath = defaultdict(list)
    for version in versions:
        found[version.path].append(version)
    return found
