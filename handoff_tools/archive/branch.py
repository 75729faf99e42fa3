"""Commits on the user's branch: of our files alone, and only when that can disturb nothing."""

import os
from datetime import datetime
from functools import cached_property
from pathlib import Path

from handoff_tools.git import checkout, history, index, objects, refs
from handoff_tools.git.repository import Git
from handoff_tools.project.places import SAMPLE_HANDOFF
from handoff_tools.system.errors import GitError


class Waiting(Exception):
    """The commit has to wait. That is normal, and the message says why."""


class Declined(Waiting):
    """The way that the repository is set up rules the commit out, so waiting will not help."""


class Branch:
    """The archive `folder` on the checked-out branch. With HEAD detached, `name` is empty."""

    def __init__(self, git: Git, name: str, folder: str, now: datetime) -> None:
        self.git = git
        self.name = name
        self._folder = folder
        self._now = now

    @cached_property
    def tracked(self) -> set[str]:
        """The names in the folder at HEAD."""
        return objects.names_at(self.git, f"HEAD:{self._folder}")

    @cached_property
    def filter(self) -> str:
        """The filter, such as git-crypt, that covers the folder."""
        folders = [self.git.top / part for part in Path(self._folder, "x").parents]
        rules = [folder / ".gitattributes" for folder in folders]
        if not any(map(os.path.exists, [*rules, self.git.common_dir / "info/attributes"])):
            return ""
        sample = f"{self._folder}/{SAMPLE_HANDOFF}"
        return index.filters_of(self.git, [sample]).get(sample, "")

    @property
    def is_encrypted(self) -> bool:
        """Whether the branch's copies of handoffs may be secret. The ref's are not."""
        return index.may_encrypt(self.filter)

    @property
    def is_outside_cone(self) -> bool:
        """Whether a sparse checkout would delete the folders beside ours, once ours is tracked."""
        return checkout.is_outside_cone(self.git, Path(self._folder).parent)

    def paths(self, names: list[str]) -> list[str]:
        """Where these handoffs are in the repository."""
        return [f"{self._folder}/{name}" for name in names]

    def edited(self) -> set[str]:
        """The names that the user has edited or staged.

        A staged deletion does not count: a cleanup leaves one when it is killed half way.
        """
        return index.edited_in(self.git, self._folder)

    def once_held(self) -> set[str]:
        """The names that a commit has deleted from the folder."""
        return history.deleted_from(self.git, self._folder)

    def author_of(self, name: str) -> str:
        """Who committed a handoff on the branch."""
        return history.author_of(self.git, f"{self._folder}/{name}")

    def check(self, unattended: bool) -> str:
        """Raise Waiting unless a commit is safe now. Returns the branch's tip."""
        self._check_idle()
        head, *picks = self.git.resolve("HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
        if any(picks):
            raise Waiting("a cherry-pick or revert is under way")
        if not self.name:
            raise Waiting("HEAD is detached")
        if unattended and not head:
            raise Waiting("the branch has no commit yet")
        self._check_setup(unattended)
        staged = index.staged_outside(self.git, self._folder)
        if staged.has_conflicts:
            raise Waiting("a conflict is unresolved")
        if unattended and staged.has_changes:
            raise Waiting("you have staged changes")
        return head

    def commit(self, add: list[str], remove: list[str], what: str, unattended: bool) -> str:
        """Add these names or remove those, and return the commit. It does all or nothing."""
        git = self.git
        added = self.paths(add)
        removed = self.paths(remove)
        try:
            head = self.check(unattended)
            changes = dict.fromkeys(removed) | objects.store_files(git, added)
            commit = objects.make_commit(git, head, changes, what)
            if self._signs:
                commit = objects.signed_commit(git, commit, head, what)
            self._check_idle()
            if checkout.current_branch(git) != self.name:
                raise Waiting("another branch has just been checked out")
            # The index goes first: the other way round, the user's next commit would undo ours.
            if added:
                index.stage(git, added)
            else:
                index.stage_removal(git, removed)
            try:
                refs.move_branch(git, self.name, commit, head, what)
            except GitError:
                index.unstage(git, added + removed)
                raise
        except GitError as error:
            if ".lock" in str(error) or "cannot lock ref" in str(error):
                raise Waiting("a git command of yours came first") from error
            raise
        return commit

    @property
    def _signs(self) -> bool:
        return self.git.is_on("commit.gpgsign")

    def _check_setup(self, unattended: bool) -> None:
        if unattended and self._signs:
            raise Declined("it would have to be signed, which only a handoff by hand can be")
        if self.is_outside_cone and not self.tracked:
            raise Declined(
                "your sparse checkout would then delete the ledger; "
                f"run `git sparse-checkout add {Path(self._folder).parent.parent}`"
            )
        if self.filter and not any(n.startswith(f"filter.{self.filter}.") for n in self.git.config):
            raise Declined(f"the filter `{self.filter}` that should cover it is not set up here")

    def _check_idle(self) -> None:
        if not self.git.is_writable:
            raise Waiting(".git is read-only here")
        if operation := checkout.operation_under_way(self.git):
            raise Waiting(f"{operation} is under way")
        if (self.git.git_dir / "index.lock").exists():
            raise Waiting("the index is locked")
        if checkout.has_open_command(self.git, self._now):
            raise Waiting("a git command of yours is open")
