"""One project in one work tree: its folders, its settings and its ledger's place."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

from handoff_tools.git import index
from handoff_tools.git.repository import Git, Region
from handoff_tools.git.work_tree import WorkTree
from handoff_tools.privacy import privacy
from handoff_tools.privacy.redaction import redact
from handoff_tools.project import known, places, settings, trust
from handoff_tools.project.identity import ID_FILE, Identity
from handoff_tools.project.places import ACTIVE, ARCHIVE, CACHE, LEDGERS
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.memory import Memory
from handoff_tools.system.text import printable, unix_lines

Share = Literal["all", "no-conversation", "manual", "none"]


@dataclass
class Project:
    """`flags` are settings given on the command line; None stands for one that was not."""

    root: Path
    tree: WorkTree | None
    flags: dict[str, Any] = field(default_factory=dict)
    may_write: bool = True  # False for a mere look, which must not even update what we remember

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
        return Region(self.prefix, tuple(self.prefix + path for path in places.OUR_PATHS))

    @cached_property
    def memory(self) -> Memory:
        """What the clone remembers of it."""
        return Memory(places.memory_of(str(self.root), self.tree).folder, self.may_write)

    @cached_property
    def identity(self) -> Identity:
        """Which work tree it is in."""
        return Identity(self.git, self.path(ACTIVE) / ".worktree", self.memory)

    @property
    def former_roots(self) -> list[str]:
        """Where it stood before its work tree was moved."""
        return [f"{top}/{self.prefix}".rstrip("/") for top in self.identity.former_tops]

    @cached_property
    def work_trees(self) -> list["Project"]:
        """This project in every work tree of the repository, the main one first."""
        flags = dict(self.flags)
        if flags.get("ledger"):
            flags["ledger"] = self.relative(flags["ledger"])
        trees = [
            self
            if root == str(self.root)
            else Project(Path(root), places.find_project(root)[1], flags, self.may_write)
            for root in places.counterparts(str(self.root), self.tree)
        ]
        if not any(each.tree and each.tree.git_dir == each.tree.common_dir for each in trees):
            # A bare repository has no main work tree, so the first that we worked in stands in.
            first = self.memory.load("project").get("home")
            trees.sort(
                key=lambda each: not each.tree or os.path.basename(each.tree.git_dir) != first
            )
        for each in trees:
            each.work_trees = trees  # or each would look for all the others again
        return trees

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
        """When that began. Format 1 left only the times of its files to tell."""
        if since := self.memory.load("project").get("since"):
            return float(since)
        markers = [tree.root / ACTIVE / ".gitignore" for tree in self.work_trees]
        markers += [self.git.git_dir / ID_FILE] if self.git else []
        return min((m.stat().st_mtime for m in markers if m.exists()), default=time.time())

    @cached_property
    def in_force(self) -> trust.InForce:
        """A linked work tree with no settings file follows the main one's."""
        root, record = str(self.root), self.memory.load("project")
        written = trust.written_in(root, self.git)
        if written is None and self.home is not self:
            return self.home.in_force
        found = trust.in_force(written, record, root, self.git)
        if record and self.git:
            self.memory.note("project", record | {"settings": found.lasting})
        return found

    @cached_property
    def settings(self) -> settings.Settings:
        """Its settings, under the flags."""
        return settings.under_flags(self.in_force.values, self.flags)

    @property
    def share(self) -> Share:
        """Which handoffs are committed on the branch."""
        if self.settings.share:
            return cast(Share, self.settings.share)
        with suppress(GitError):  # where we cannot ask for a remote, the careful default holds
            return "manual" if self.git and self.git.has_remote else "no-conversation"
        return "manual"

    def ledgers(self) -> list[Path]:
        """The ledgers that exist, the one in use first."""
        names = [self.settings.ledger] if self.settings.ledger else LEDGERS
        return list(
            dict.fromkeys(self._ledger_at(n) for n in names if os.path.exists(self.root / n))
        )

    @property
    def ledger(self) -> Path:
        """Where the ledger is, or would be."""
        path = next(iter(self.ledgers()), None) or self._ledger_at(
            self.settings.ledger or LEDGERS[0]
        )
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

    def prepare(self) -> None:
        """Make the folders, and remember that the project has opted in."""
        if not self.memory.has("project") and self.tree:
            home = os.path.basename(self.tree.git_dir)
            record = {"since": self.opted_in_at, "home": home, "settings": self.in_force.lasting}
            self.memory.note("project", record)
        self.path(ARCHIVE).mkdir(parents=True, exist_ok=True)
        for folder in ACTIVE, CACHE:
            places.ignored_folder(str(self.root), folder)
        self.identity.remember()
        known.note(str(self.home.root))

    @cached_property
    def forgotten(self) -> list[privacy.Forgotten]:
        """The marks of what `forget` keeps out."""
        return [privacy.Forgotten(*mark) for mark in self.memory.load("forgotten").get("marks", [])]

    def holds_forgotten(self, content: bytes) -> bool:
        """Whether any text that `forget` keeps out is in `content`."""
        return any(next(mark.places_in(content), None) is not None for mark in self.forgotten)

    @cached_property
    def _patterns(self) -> privacy.Patterns:
        return privacy.Patterns(self.settings.redact)

    def redact(self, text: str, conversation: bool = False) -> str:
        """`text` without control codes, secrets, or what the user keeps out."""
        text = privacy.without_private(printable(unix_lines(text)))
        text = redact(privacy.without_forgotten(text, self.forgotten), conversation=conversation)
        return self._patterns.redact(text)

    def scrub(self, text: str) -> str:
        """Words from a session, fit to be stored: no secret, and no path of this machine."""
        text = self.redact(text, conversation=True)
        for path, short in self._short_paths:
            if len(path) > 2 and path in text:
                text = re.sub(rf"(?<![\w/]){re.escape(path)}(?:(?<=/)|(?![\w-]))", short, text)
        return text.strip()

    @cached_property
    def _short_paths(self) -> list[tuple[str, str]]:
        roots = [str(self.root), *self.former_roots]
        return [
            *((f"{r}/", "") for r in roots),
            *((r, ".") for r in roots),
            (str(Path.home()), "~"),
        ]
