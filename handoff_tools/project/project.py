"""One project in one work tree: its folders, its settings and its ledger's place."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from handoff_tools.project import places, settings
from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.git import Git
from handoff_tools.project.places import ACTIVE, ARCHIVE, CACHE, SETTINGS, WorkTree
from handoff_tools.project.redaction import redact
from handoff_tools.project.text import printable, unix_lines

LEDGERS = (f"{ACTIVE}/LEDGER.md", "HANDOFF.md", "CONTINUITY.md")


@dataclass
class Project:
    """`flags` are settings given on the command line; None stands for one that was not."""

    root: Path
    tree: WorkTree | None
    flags: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def find(cls, start: str | Path = ".", **flags: Any) -> "Project":
        """The project around `start`."""
        root, tree = places.find_project(os.fspath(start))
        if flags.get("ledger"):  # a path typed on a command line starts where it was typed
            flags["ledger"] = os.path.abspath(flags["ledger"])
        return cls(Path(root), tree, flags)

    def path(self, relative: str) -> Path:
        """A path that is known to stay inside the project."""
        return Path(places.inside(str(self.root), relative))

    def relative(self, path: Path) -> str:
        """A path as it is shown to people."""
        return os.path.relpath(path, self.root)

    @cached_property
    def settings(self) -> settings.Settings:
        """A linked work tree with no settings file follows the main one's."""
        paths = (project.path(SETTINGS) for project in (self, self.home))
        return settings.load(next(filter(Path.exists, paths), None), self.flags)

    @cached_property
    def git(self) -> Git | None:
        """Its repository, if it is in one."""
        return Git(self.tree) if self.tree else None

    @property
    def prefix(self) -> str:
        """Its folder in the repository: empty, or ending in a slash."""
        return f"{self.root}/"[len(self.tree.top) + 1 :] if self.tree else ""

    @cached_property
    def work_trees(self) -> list["Project"]:
        """This project in every work tree of the repository, the main one first."""
        flags = dict(self.flags)
        if flags.get("ledger"):
            flags["ledger"] = self.relative(flags["ledger"])
        return [
            self
            if root == str(self.root)
            else Project(Path(root), places.find_project(root)[1], flags)
            for root in places.counterparts(str(self.root), self.tree)
        ]

    @property
    def home(self) -> "Project":
        """The project in the main work tree, which outlives the others."""
        return next(iter(self.work_trees), self)

    @property
    def has_opted_in(self) -> bool:
        """Whether any of its work trees has `conductor/sessions/`."""
        return places.has_opted_in(str(self.root), self.tree)

    @property
    def share(self) -> str:
        """Which handoffs are committed on the branch."""
        return self.settings.share or ("manual" if self.git and self.git.has_remote else "all")

    def ledgers(self) -> list[Path]:
        """The ledgers that exist, the one in use first."""
        names = [self.settings.ledger] if self.settings.ledger else LEDGERS
        return list(dict.fromkeys(self.path(n) for n in names if os.path.exists(self.root / n)))

    @property
    def ledger(self) -> Path:
        """Where the ledger is, or would be."""
        path = next(iter(self.ledgers()), None) or self.path(self.settings.ledger or LEDGERS[0])
        # Otherwise a cloned repository could have us commit the user's `.env`.
        if path.name.startswith(".") and path.suffix != ".md":
            raise ContinuityError(f"{path} cannot be a ledger. Name a markdown file.")
        return path

    def prepare(self) -> None:
        """Make the folders."""
        self.path(ARCHIVE).mkdir(parents=True, exist_ok=True)
        for folder in ACTIVE, CACHE:
            places.ignored_folder(str(self.root), folder)

    def redact(self, text: str) -> str:
        """`text` without secrets."""
        return redact(text, self.settings.redact)

    def scrub(self, text: str) -> str:
        """Words from a session, fit to be stored: no secret, escape or path of this machine."""
        text = self.redact(printable(unix_lines(text)))
        for path, short in (f"{self.root}/", ""), (str(self.root), "."), (str(Path.home()), "~"):
            if len(path) > 2 and path in text:
                text = re.sub(rf"(?<![\w/]){re.escape(path)}(?:(?<=/)|(?![\w-]))", short, text)
        return text.strip()
