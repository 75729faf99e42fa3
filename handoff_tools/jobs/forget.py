"""Erases the handoffs that hold a text, and keeps that text out from then on."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from handoff_tools.archive import erasure, fetched, projects
from handoff_tools.archive.archive import names_in
from handoff_tools.archive.branch import Waiting
from handoff_tools.archive.fetched import Clone, Fetched
from handoff_tools.archive.ref_names import OURS, SENT, WORK
from handoff_tools.git import history, objects, refs, workspace
from handoff_tools.git.repository import Git
from handoff_tools.handoffs import session_data
from handoff_tools.handoffs.header import LARGEST_HANDOFF
from handoff_tools.kept_work import erasing
from handoff_tools.kept_work.erasing import FileInCopy
from handoff_tools.ledger import originals, shared_rules
from handoff_tools.ledger.updating import draft_of
from handoff_tools.privacy.phrase import Phrase
from handoff_tools.project import cache
from handoff_tools.project.ledger_backup import backup_file
from handoff_tools.project.places import ACTIVE, ARCHIVE, HANDOFF_DRAFT, LEDGERS
from handoff_tools.project.project import Project
from handoff_tools.sync import clone_record, consent, incoming, outcomes
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.text import count
from handoff_tools.view import WorkTreeView

_SHORTEST = 4  # characters


@dataclass
class Whereabouts:
    """Where a text is. We erase it from some places, and the others are the user's to deal with."""

    # Ours:
    files: list[Path] = field(default_factory=list)
    in_ref: dict[str, str] = field(default_factory=dict)  # blobs, by path
    fetched: dict[Clone, list[Fetched]] = field(default_factory=dict)
    kept: list[FileInCopy] = field(default_factory=list)
    fetched_files: dict[Clone, list[FileInCopy]] = field(default_factory=dict)
    originals: list[Path] = field(default_factory=list)  # of ledgers that we replaced
    drafts: list[Path] = field(default_factory=list)  # that killed runs have left
    rules: list[shared_rules.Rule] = field(default_factory=list)  # that the clone keeps
    # The user's:
    ledgers: list[Path] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)  # branches, here and on remotes, and others
    is_history_searched: bool = True
    is_still_in_git: bool = False  # in a pack, or in a commit of the user's
    former_ids: set[str] = field(default_factory=set)  # of this clone, among the `sources`
    synced_to: list[str] = field(default_factory=list)  # addresses that may have it

    @property
    def is_ours_to_erase(self) -> bool:
        """Whether it is in any of the places that we erase it from."""
        return bool(self.names or self.in_copies or self.originals or self.drafts or self.rules)

    @property
    def in_copies(self) -> list[FileInCopy]:
        """The kept files that hold it, fetched ones too."""
        return self.kept + [file for held in self.fetched_files.values() for file in held]

    @property
    def sources(self) -> list[Clone]:
        """The clones from which it has been fetched."""
        return list(dict.fromkeys([*self.fetched, *self.fetched_files]))

    @property
    def names(self) -> list[str]:
        """The handoffs that hold it."""
        others = [each.name for found in self.fetched.values() for each in found]
        return sorted({Path(path).name for path in [*map(str, self.files), *self.in_ref, *others]})


def find(project: Project, text: str) -> Whereabouts:
    """Look for a text in all projects of the repository, and change nothing."""
    return _find(projects.of_repository(project), _phrase_of(text))


def forget(project: Project, text: str, now: datetime) -> Whereabouts:
    """Erase what we can. The trace comes first, so that nothing brings the text back meanwhile."""
    phrase = _phrase_of(text)
    git = project.git
    everyone = projects.of_repository(project)
    addresses = [address for each in everyone for address in consent.of(each).agreed]
    may_sync = git and (addresses or fetched.may_have_any(git))
    with (
        fetched.locked(git) if git and may_sync else nullcontext(),
        WorkTreeView.locked(project, now),
    ):
        found = _find(everyone, phrase)
        project.remember_to_keep_out(phrase)
        for each in everyone:
            _erase_from_project(each, found, now)
        for path in found.drafts:
            with files.locked(path.parent):  # a `save` may be about to put it in place
                path.unlink(missing_ok=True)
        for path in found.originals:
            originals.erase(project, path)
        if git:
            _erase_from_git(git, everyone, found)
    found.synced_to = list(dict.fromkeys(addresses))
    return found


def _phrase_of(text: str) -> Phrase:
    if len((phrase := Phrase.of(text)).words) < _SHORTEST:
        raise ContinuityError(f"Give at least {_SHORTEST} characters: less would match too much.")
    return phrase


def _find(everyone: list[Project], phrase: Phrase) -> Whereabouts:
    def holds(content: bytes) -> bool:
        return phrase.is_in(session_data.readable(content))

    def holding(paths: Iterable[Path]) -> list[Path]:
        return [path for path in dict.fromkeys(paths) if holds(path.read_bytes())]

    found = Whereabouts()
    trees = [tree for project in everyone for tree in project.work_trees]
    for tree in trees:
        folder = tree.path(ARCHIVE)
        found.files += holding(folder / name for name in sorted(names_in(folder)))
        found.ledgers += holding(tree.ledgers())
    found.originals = holding(path for tree in trees for path in originals.all_of(tree))
    found.rules = [rule for each in everyone for rule in shared_rules.with_text(each, holds)]
    for path in _drafts(trees):
        with suppress(FileNotFoundError):  # its run was alive after all
            found.drafts += holding([path])
    if git := everyone[0].git:
        _find_in_git(git, everyone, holds, found)
    return found


def _find_in_git(
    git: Git, everyone: list[Project], holds: Callable[[bytes], bool], found: Whereabouts
) -> None:
    found.in_ref = erasure.holding(git, holds)
    found.kept = erasing.holding(git, holds)
    found.former_ids = clone_record.former_ids(git)
    for clone in fetched.clones(git):
        if kept := erasing.holding(git, holds, clone):
            found.fetched_files[clone] = kept
        for project in everyone:
            if held := fetched.holding(git, clone, project.prefix, holds, 4 * LARGEST_HANDOFF):
                found.fetched.setdefault(clone, []).extend(held)
    try:
        found.refs = _refs_with(git, holds, everyone)
    except GitError:  # a partial clone lacks most of its history
        found.is_history_searched = False


def _drafts(trees: list[Project]) -> list[Path]:
    """The handoffs and ledgers that killed runs have written, but not put in place."""
    paths = []
    for tree in trees:
        paths += [tree.path(ACTIVE) / HANDOFF_DRAFT, *originals.drafts_of_all(tree)]
        paths += map(draft_of, [tree.ledger, *tree.ledgers()])
    return [path for path in dict.fromkeys(paths) if path.is_file() and not path.is_symlink()]


def _erase_from_project(project: Project, found: Whereabouts, now: datetime) -> None:
    project.forgotten.reload()
    for tree in project.work_trees:
        paths = [path for path in found.files if path.parent == tree.path(ARCHIVE)]
        _remove_files(WorkTreeView(tree, now), paths)
        cache.clear(str(tree.root))
        backup = backup_file(tree.work_tree_memory)
        backup.delete()
        files.delete_drafts(backup.path)
    shared_rules.erase(project, found.rules)
    is_published = found.in_ref or found.kept
    outcomes.note_forgetting(project, list(consent.of(project).agreed) if is_published else [])


def _erase_from_git(git: Git, everyone: list[Project], found: Whereabouts) -> None:
    project = everyone[0]
    workspace.clear(git)
    refs.delete(git, refs.objects_under(git, SENT))
    if found.in_ref:
        erasure.rewrite(git, project, set(found.in_ref))
    if found.kept:
        erasure.discard(project, git.resolve(WORK)[0])
        erasing.erase(git, found.kept)
    for clone in fetched.clones(git):
        incoming.take_in(everyone, clone)
    erasure.delete_objects(git, project)
    blobs = [*found.in_ref.values(), *(file.blob for file in found.in_copies)]
    blobs += [each.blob for handoffs in found.fetched.values() for each in handoffs]
    found.is_still_in_git = bool(blobs) and not found.refs and any(git.resolve(*blobs))


def _remove_files(view: WorkTreeView, paths: list[Path]) -> None:
    branch = view.archive.branch
    if branch and (tracked := [path.name for path in paths if path.name in branch.tracked]):
        with suppress(Waiting, GitError):  # then the deletion shows in `git status`
            branch.commit([], tracked, f"forget {count(len(tracked), 'handoff')}", unattended=False)
    for path in paths:
        path.unlink(missing_ok=True)


def _refs_with(git: Git, holds: Callable[[bytes], bool], everyone: list[Project]) -> list[str]:
    """The user's refs whose history has it. Git is not given the text, as `ps` would show it."""
    paths = [
        tree.prefix + place
        for project in everyone
        for tree in project.work_trees
        for place in ("conductor", *LEDGERS, tree.relative(tree.ledger))
    ]
    versions = [each for each in history.versions_of(git, paths, but_refs=OURS) if each.blob]
    blobs = objects.blobs_holding(git, (each.blob for each in versions), holds, LARGEST_HANDOFF)
    return refs.containing(git, [each.commit for each in versions if each.blob in blobs])
