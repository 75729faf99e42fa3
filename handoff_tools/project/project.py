"""One project in one work tree: its folders, its settings and its ledger's place."""

import os
import time
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

from handoff_tools import __version__
from handoff_tools.git import index
from handoff_tools.git.repository import Git, Region
from handoff_tools.git.work_tree import WorkTree, work_tree_around
from handoff_tools.privacy.forgotten import Forgotten, Trace
from handoff_tools.privacy.phrase import Phrase
from handoff_tools.privacy.redactor import Redactor
from handoff_tools.project import clone_ids, known, older, places, settings, traces, trust
from handoff_tools.project.identity import Identity
from handoff_tools.project.ledger_backup import LedgerBackup, backup_file
from handoff_tools.project.memo import Memo
from handoff_tools.project.places import ACTIVE, ARCHIVE, CACHE, LEDGERS
from handoff_tools.project.settings import Share, Values
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.spelling import as_stored, real_path
from handoff_tools.system.text import checksum

_CACHE_FORMAT = 11


class _ProjectRecord(Record):
    since: float = 0  # when it opted in
    home: str = ""  # the name of the git folder of the first work tree that we worked in
    settings: Values = {}  # those in force


class Project:
    """`flags` are settings given on the command line; None stands for one that was not.

    Only `prepare` and the methods that say "remember" or "back up" write anything.
    """

    def __init__(
        self, root: Path, tree: WorkTree | None, flags: dict[str, Any] | None = None
    ) -> None:
        self.root = root
        self.tree = tree
        self.flags = flags or {}
        self._memo: Memo | None = None

    @classmethod
    def find(cls, start: str | Path = ".", **flags: Any) -> "Project":
        """The project around `start`."""
        root, tree = places.find_project(os.fspath(start))
        if flags.get("ledger"):  # a path typed on a command line starts where it was typed
            flags["ledger"] = os.path.abspath(flags["ledger"])
        return cls(Path(root), tree, flags)

    @classmethod
    def last_seen_at(cls, folder: str) -> "Project":
        """The project around a folder, or what can be known of one that was there."""
        is_there = os.path.isdir(folder)
        return cls.find(folder) if is_there else cls(Path(os.path.realpath(folder)), None)

    def path(self, relative: str) -> Path:
        """A path that is known to stay inside the project."""
        return Path(places.inside(str(self.root), relative))

    def relative(self, path: Path) -> str:
        """A path as it is shown to people."""
        return os.path.relpath(path, self.root)

    def folder_of(self, path: str) -> str:
        """A folder as a path from the root; empty for the root itself, or for one outside."""
        real = real_path(path)
        return real.removeprefix(f"{self.root}/") if real.startswith(f"{self.root}/") else ""

    @cached_property
    def git(self) -> Git | None:
        """Its repository, if it is in one."""
        return Git(self.tree) if self.tree else None

    @property
    def prefix(self) -> str:
        """Its folder in the repository: empty, or ending in a slash."""
        return f"{self.root}/"[len(self.tree.top) + 1 :] if self.tree else ""

    @property
    def users_files(self) -> Region:
        """Its part of the work tree, without our own files."""
        return Region(
            self.prefix,
            tuple(self.prefix + as_stored(self.root, path) for path in places.OUR_PATHS),
        )

    @cached_property
    def memory(self) -> str:
        """The folder in which the clone remembers it."""
        return places.memory_folder(str(self.root), self.tree)

    @cached_property
    def work_tree_memory(self) -> str:
        """The same, for what concerns this work tree alone."""
        return places.work_tree_memory_folder(str(self.root), self.tree)

    @property
    def _record(self) -> RecordFile[_ProjectRecord]:
        return RecordFile(self.memory, places.PROJECT_RECORD, _ProjectRecord)

    @cached_property
    def identity(self) -> Identity:
        """Which work tree it is in."""
        return Identity(self.git, self.path(ACTIVE) / ".worktree", self.work_tree_memory)

    @property
    def former_roots(self) -> list[str]:
        """Where it stood before its work tree was moved."""
        return [f"{top}/{self.prefix}".rstrip("/") for top in self.identity.former_tops]

    @cached_property
    def other_spellings(self) -> list[str]:
        """Its root with the accents in another Unicode form. To macOS that is the same folder."""
        root = str(self.root)
        forms = {normalize("NFC", root), normalize("NFD", root)} - {root}
        return sorted(form for form in forms if os.path.isdir(form) and self.root.samefile(form))

    @cached_property
    def work_trees(self) -> list["Project"]:
        """This project in every work tree of the repository, the main one first."""
        flags = dict(self.flags)
        if flags.get("ledger"):
            flags["ledger"] = self.relative(flags["ledger"])
        trees = []
        for root in places.counterparts(str(self.root), self.tree):
            if root == str(self.root):
                trees.append(self)
            else:
                trees.append(Project(Path(root), work_tree_around(root), flags))
        if not any(each.tree and each.tree.git_dir == each.tree.common_dir for each in trees):
            # A bare repository has no main work tree, so the first that we worked in stands in.
            first = self._record.load().home
            trees.sort(key=lambda each: each._git_dir_name != first)
        for each in trees:
            each.work_trees = trees  # or each would look for all the others again
        return trees

    @property
    def _git_dir_name(self) -> str:
        return os.path.basename(self.tree.git_dir) if self.tree else ""

    @property
    def home(self) -> "Project":
        """The project in the main work tree, which outlives the others."""
        return next(iter(self.work_trees), self)

    @property
    def has_opted_in(self) -> bool:
        """Whether any of its work trees has, or has had, `conductor/sessions/`."""
        return places.has_opted_in(str(self.root), self.tree)

    @property
    def opted_in_at(self) -> float:
        """When that began."""
        roots = [tree.root for tree in self.work_trees]
        return self._record.load().since or older.opted_in_at(roots, self.git) or time.time()

    @cached_property
    def in_force(self) -> trust.InForce:
        """The settings that hold. A linked work tree with no file follows the main one's."""
        written = trust.written_in(str(self.root), self.git)
        if written is None and self.home is not self:
            return self.home.in_force
        return trust.in_force(written, self._remembered_settings(), str(self.root), self.git)

    def _remembered_settings(self) -> Values | None:
        if not self._record.exists():
            return None
        return settings.checked(self._record.load().settings, self._record.path)

    def despite_bad_settings(self) -> "Project":
        """Itself, under the remembered settings if their file is bad, as it is in a conflict."""
        try:
            in_force = self.in_force
        except ContinuityError:
            in_force = trust.in_force(None, self._remembered_settings(), str(self.root), self.git)
        self.in_force = in_force
        return self

    @cached_property
    def settings(self) -> settings.Settings:
        """Its settings, under the flags."""
        return settings.under_flags(self.in_force.values, self.flags)

    @property
    def keeps_work(self) -> bool:
        """Whether copies of uncommitted work are made without being asked for."""
        return bool(self.git) and self.settings.keep_work

    @property
    def max_age_of_copies(self) -> float:
        """In days. Unlike that of handoffs, it is not shortened by a file that git has brought."""
        return settings.under_flags(self.in_force.to_remember, self.flags).max_age_days

    @property
    def share(self) -> Share:
        """Which handoffs are committed on the branch."""
        if self.settings.share:
            return self.settings.share
        with suppress(GitError):  # where we cannot ask for a remote, the careful default holds
            if not (self.git and self.git.has_remote):
                return Share.NO_CONVERSATION
        return Share.MANUAL

    def ledgers(self) -> list[Path]:
        """The ledgers that exist, the one in use first."""
        names = [self.settings.ledger] if self.settings.ledger else LEDGERS
        paths = (self._ledger_at(name) for name in names if os.path.exists(self.root / name))
        return list(dict.fromkeys(paths))

    @property
    def ledger(self) -> Path:
        """Where the ledger is, or would be."""
        existing = self.ledgers()
        path = existing[0] if existing else self._ledger_at(self.settings.ledger or LEDGERS[0])
        if path.name.startswith(".") and path.suffix != ".md":
            raise ContinuityError(f"{path} cannot be a ledger. Name a markdown file.")
        return path

    def _ledger_at(self, name: str) -> Path:
        """A tracked symlink may lead to a tracked ledger, but not to the user's ignored key."""
        real = Path(places.inside(str(self.root), name, follow_tracked=True))
        if real == self.root / name or (self.git and not index.is_untracked(self.git, str(real))):
            return real
        return self.path(name)

    @cached_property
    def has_own_cache(self) -> bool:
        """Whether git ignores the cache. Else a `git commit -a` could publish what we put there."""
        with suppress(OSError), open(self.path(f"{CACHE}/.gitignore"), errors="replace") as file:
            rules = {line.strip() for line in file.read(1000).split("\n") if line[:1] not in "#"}
            if not rules <= {"*", "!.gitignore"}:
                return False
        with suppress(GitError):
            return not (self.git and self.git.tracks(self.prefix + CACHE, but=".gitignore"))
        return False

    def without_cache(self) -> "Project":
        """Itself, for when there is no time to ask git whether the cache is its own."""
        self.has_own_cache = False
        return self

    @property
    def cache_fingerprint(self) -> int:
        """A checksum of all that decides what the cache holds of a transcript or a note.

        With the inode in it, no cache that came with a clone can pass for ours.
        """
        kept_out = self.settings.redact, self.forgotten.version
        place = str(self.root), self.former_roots, self.root.stat().st_ino
        return checksum(repr([_CACHE_FORMAT, __version__, kept_out, place]))

    @property
    def may_cache(self) -> bool:
        """Whether text may be written to the cache. Not what was read before a `forget`."""
        return self.has_opted_in and self.has_own_cache and not self.forgotten.is_outdated

    @property
    def memo(self) -> Memo:
        """What has been read from its texts. It starts afresh when more is to be kept out."""
        fingerprint = self.cache_fingerprint
        if not self._memo or self._memo.fingerprint != fingerprint:
            self._memo = Memo(str(self.root), fingerprint, lambda: self.has_own_cache)
        return self._memo

    def remember_memo(self) -> None:
        """Store that for later runs, where text may be cached."""
        if self.memo.is_outdated and self.may_cache:
            self.memo.store()

    def prepare(self) -> None:
        """Make the folders, and remember that the project has opted in."""
        if self.tree and not self._record.exists():
            record = _ProjectRecord(since=self.opted_in_at, home=self._git_dir_name)
            record.settings = self.in_force.to_remember
            self._record.try_to_store(record)
        self.remember_settings()
        lost = self.lost_ledger()
        self.path(ARCHIVE).mkdir(parents=True, exist_ok=True)
        for folder in ACTIVE, CACHE:
            places.ignored_folder(str(self.root), folder)
        if lost:
            files.write(self.path(ACTIVE) / lost.name, lost.text.encode())
        self.identity.remember()
        known.note(str(self.home.root))
        traces.spread(str(self.root), self.tree, self.forgotten.traces)
        if self.tree:
            clone_ids.note(self.tree)

    def remember_settings(self) -> None:
        """Make the settings in force outlast their file, in a project that has opted in."""
        if self.git and self._record.exists():
            record = self._record.load()
            with suppress(ContinuityError):  # a bad file is reported by whatever needs a setting
                record.settings = self.in_force.to_remember
            self._record.try_to_store(record)

    def back_up_ledger(self, text: str) -> None:
        """Keep a copy of a ledger that stands where a sparse checkout can delete it."""
        if self.git and self.ledger.parent == self.path(ACTIVE):
            backup = LedgerBackup(name=self.ledger.name, text=self.redact(text))
            backup_file(self.work_tree_memory).try_to_store(backup)

    def lost_ledger(self) -> LedgerBackup | None:
        """That copy, if the ledger's folder has been deleted so. `prepare` puts it back."""
        if not (self.git and self.git.may_be_sparse) or self.path(ACTIVE).exists():
            return None
        backup = backup_file(self.work_tree_memory).load()
        return backup if backup.name else None

    @cached_property
    def forgotten(self) -> Forgotten:
        """What `forget` keeps out."""
        return Forgotten(partial(traces.load, str(self.root), self.tree))

    def remember_to_keep_out(self, phrase: Phrase) -> None:
        """Add a text to that."""
        self.forgotten.reload()
        if not self.forgotten.are_in(phrase.words.encode(errors="replace")):
            traces.add(str(self.root), self.tree, Trace.of(phrase))
            self.forgotten.reload()

    @cached_property
    def redactor(self) -> Redactor:
        """What takes secrets, and all that the user keeps out, from its texts."""
        return Redactor(self.settings.redact, self.forgotten, self._short_paths)

    def _short_paths(self) -> dict[str, str]:
        roots = [str(self.root), *self.other_spellings, *self.former_roots]
        paths = {f"{root}/": "" for root in roots} | dict.fromkeys(roots, ".")
        paths.setdefault(str(Path.home()), "~")
        return paths

    def redact(self, text: str) -> str:
        """`text`, fit to be stored or shown."""
        return self.redactor.redact(text)
