"""Erases the handoffs that hold a text, and keeps that text out from then on."""

import re
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from handoff_tools.archive import erasure, fetched
from handoff_tools.archive.archive import LARGEST_HANDOFF, names_in
from handoff_tools.archive.branch import Waiting
from handoff_tools.archive.fetched import Clone, Fetched
from handoff_tools.archive.ref_names import OURS, WORK
from handoff_tools.git import history, objects, refs, workspace
from handoff_tools.git.repository import Git
from handoff_tools.handoffs import session_data
from handoff_tools.kept_work import erasing
from handoff_tools.kept_work.erasing import FileInCopy
from handoff_tools.ledger import originals, shared_rules
from handoff_tools.ledger.updating import draft_of
from handoff_tools.project import cache
from handoff_tools.project.ledger_backup import backup_file
from handoff_tools.project.places import ACTIVE, ARCHIVE, HANDOFF_DRAFT, LEDGERS
from handoff_tools.project.project import Project
from handoff_tools.sync import consent
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.text import count
from handoff_tools.view import WorkTreeView

_SHORTEST = 4  # characters


@dataclass
class Whereabouts:
    """Where a text is. We erase it from the first seven; the others are the user's to deal with."""

    files: list[Path] = field(default_factory=list)
    in_ref: dict[str, str] = field(default_factory=dict)  # blobs, by path
    fetched: dict[Clone, list[Fetched]] = field(default_factory=dict)
    kept: list[FileInCopy] = field(default_factory=list)
    originals: list[Path] = field(default_factory=list)  # of ledgers that we replaced
    drafts: list[Path] = field(default_factory=list)  # that killed runs have left
    rules: list[shared_rules.Rule] = field(default_factory=list)  # that the clone keeps
    ledgers: list[Path] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)  # branches, here and on remotes, and others
    is_packed: bool = False
    synced_to: list[str] = field(default_factory=list)  # addresses that have what we erased

    @property
    def is_ours_to_erase(self) -> bool:
        """Whether it is in any of the places that we erase it from."""
        return bool(self.names or self.kept or self.originals or self.drafts or self.rules)

    @property
    def names(self) -> list[str]:
        """The handoffs that hold it."""
        others = [each.name for found in self.fetched.values() for each in found]
        return sorted({Path(path).name for path in [*map(str, self.files), *self.in_ref, *others]})


def find(project: Project, text: str) -> Whereabouts:
    """Look for a text, and change nothing."""
    if len(text) < _SHORTEST:
        raise ContinuityError(f"Give at least {_SHORTEST} characters: less would match too much.")
    pattern = re.compile(_pattern_for(text).encode(errors="replace"))

    def holds(content: bytes) -> bool:
        return bool(pattern.search(session_data.readable(content)))

    def holding(paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if holds(path.read_bytes())]

    found = Whereabouts()
    for tree in project.work_trees:
        folder = tree.path(ARCHIVE)
        found.files += holding(folder / name for name in sorted(names_in(folder)))
        found.ledgers += holding(tree.ledgers())
    kept = (path for tree in project.work_trees for path in originals.all_of(tree))
    found.originals = holding(dict.fromkeys(kept))
    found.rules = shared_rules.with_text(project, holds)
    for path in _drafts(project):
        with suppress(FileNotFoundError):  # its run was alive after all
            found.drafts += holding([path])
    if git := project.git:
        found.in_ref = erasure.holding(git, holds)
        for clone in fetched.clones(git):
            if held := fetched.holding(git, clone, project.prefix, holds, 4 * LARGEST_HANDOFF):
                found.fetched[clone] = held
        found.kept = erasing.holding(git, holds)
        found.refs = _refs_with(git, holds, project)
    return found


def _pattern_for(text: str) -> str:
    """A text as a handoff may have it: wrapped, indented, quoted or in a table."""
    words = (re.escape(word).replace(r"\|", r"\\?\|") for word in text.split())
    return r"(?:\s|<br>|>)+".join(words)


def forget(project: Project, text: str, now: datetime) -> Whereabouts:
    """Erase what we can. The mark comes first, so that nothing brings the text back meanwhile."""
    git = project.git
    addresses = list(consent.of(project).agreed)
    no_sync = fetched.locked(git) if git and addresses else nullcontext()
    with no_sync, WorkTreeView.locked(project, now):
        found = find(project, text)
        project.forgotten.add(text)
        for tree in project.work_trees:
            paths = [path for path in found.files if path.parent == tree.path(ARCHIVE)]
            _remove_files(WorkTreeView(tree, now), paths)
            cache.clear(str(tree.root))
            backup = backup_file(tree.work_tree_memory)
            backup.delete()
            files.delete_drafts(backup.path)
        for path in found.drafts:
            with files.locked(path.parent):  # a `save` may be about to put it in place
                path.unlink(missing_ok=True)
        for path in found.originals:
            originals.erase(_pattern_for(text), path)
        shared_rules.erase(project, found.rules)
        if git:
            _erase_from_git(git, project, found)
    if found.in_ref or found.kept:
        found.synced_to = addresses
    return found


def _drafts(project: Project) -> list[Path]:
    """The handoffs and ledgers that killed runs have written, but not put in place."""
    paths = []
    for tree in project.work_trees:
        paths += [tree.path(ACTIVE) / HANDOFF_DRAFT, *originals.drafts_of_all(tree)]
        paths += map(draft_of, [tree.ledger, *tree.ledgers()])
    return [path for path in dict.fromkeys(paths) if path.is_file() and not path.is_symlink()]


def _erase_from_git(git: Git, project: Project, found: Whereabouts) -> None:
    workspace.clear(git)
    blobs = list(found.in_ref.values())
    if found.in_ref:
        erasure.rewrite(git, project, set(found.in_ref))
    if found.kept:
        erasure.discard(project, git.resolve(WORK)[0])
        erasing.erase(git, found.kept)
    for clone, handoffs in found.fetched.items():
        erasure.erase_fetched(git, project, clone, {each.blob for each in handoffs})
        blobs += [each.blob for each in handoffs]
    erasure.delete_objects(git, project)
    found.is_packed = bool(blobs) and not found.refs and any(git.resolve(*blobs))


def _remove_files(view: WorkTreeView, paths: list[Path]) -> None:
    branch = view.archive.branch
    if branch and (tracked := [path.name for path in paths if path.name in branch.tracked]):
        with suppress(Waiting, GitError):  # then the deletion shows in `git status`
            branch.commit([], tracked, f"forget {count(len(tracked), 'handoff')}", unattended=False)
    for path in paths:
        path.unlink(missing_ok=True)


def _refs_with(git: Git, holds: Callable[[bytes], bool], project: Project) -> list[str]:
    """The user's refs whose history has it. Git is not given the text, as `ps` would show it."""
    places = {"conductor", *LEDGERS, *(tree.relative(tree.ledger) for tree in project.work_trees)}
    paths = [project.prefix + place for place in sorted(places)]
    versions = [each for each in history.versions_of(git, paths, but_refs=OURS) if each.blob]
    blobs = objects.blobs_holding(git, (each.blob for each in versions), holds, LARGEST_HANDOFF)
    return refs.containing(git, [each.commit for each in versions if each.blob in blobs])
