"""One work tree at one moment: what the jobs, the write path and the briefing pass around."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache, cached_property

from handoff_tools.archive.archive import Archive
from handoff_tools.archive.branch import Branch
from handoff_tools.archive.listing import Listing
from handoff_tools.archive.ref import Ref
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import branches, checkout, index, reflog
from handoff_tools.git.branches import Tips
from handoff_tools.git.index import GitStatus
from handoff_tools.git.reflog import Life, Move, Switch
from handoff_tools.git.repository import Git
from handoff_tools.project.places import ARCHIVE
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.system.meanwhile import Meanwhile
from handoff_tools.system.spelling import as_stored


class WorkTreeView:
    """It asks git each thing once, and writes nothing. To write, take one from `locked`."""

    def __init__(self, project: Project, now: datetime) -> None:
        self.project = project
        self.now = now
        self.redact_branch = cache(project.redact)  # the same few names come up again and again
        self.git: Git | None = None  # unless it works here
        self.git_failure = ""  # why it does not; handoffs are still written
        self.head = ""
        self.stash = ""  # the commit of its latest entry
        self._ref_tip = ""
        self._checked_out = ""
        self._asking: Meanwhile[None] | None = None
        if project.git:
            try:
                tips = project.git.resolve(REF, "HEAD", "refs/stash")
                self._ref_tip, self.head, self.stash = tips
                self._checked_out = checkout.current_branch(project.git)
                self.git = project.git
            except GitError as error:
                self.git_failure = explain(error)

    @classmethod
    @contextmanager
    def locked(cls, project: Project, now: datetime) -> Iterator["WorkTreeView"]:
        """A view of a prepared project, with every other run in every work tree kept out."""
        project.prepare()
        with files.locked(project.git.common_dir if project.git else project.path(ARCHIVE)):
            project.identity.reload()  # the run before us may have drawn the id
            project.forgotten.reload()  # or it may have been `forget`
            yield cls(project, now)

    def ask_ahead(self) -> "WorkTreeView":
        """Itself at once, while git is asked what every survey wants to know."""
        self._asking = self._asking or Meanwhile(self._ask)
        return self

    def await_answers(self) -> None:
        """Wait until git has answered all that was asked ahead."""
        if self._asking:
            self._asking.result()

    def _ask(self) -> None:
        """In the order in which a survey needs them."""
        with suppress(ContinuityError, OSError):  # whoever needs the answer will meet it too
            _ = self.project.has_own_cache
            for name in "_reflogs", "tips", "status":
                getattr(self, name)

    @cached_property
    def archive(self) -> Archive:
        """Its handoffs, wherever they are stored."""
        project = self.project
        if not self.git:
            return Archive(project, self.now, ref=None, branch=None)
        folder = project.prefix + as_stored(project.root, project.relative(project.path(ARCHIVE)))
        ref = Ref(self.git, project.prefix, self._ref_tip, Listing(project.memory, "ref"))
        branch = Branch(self.git, self._checked_out, folder, self.now)
        return Archive(project, self.now, ref, branch)

    @cached_property
    def branch_name(self) -> str:
        """The branch that the work is for, as a header gives it; empty if there is none.

        A rebase or bisect detaches HEAD, but the work is still for that branch.
        """
        if not self.git:
            return ""
        return self.redact_branch(self._checked_out or checkout.detached_from(self.git))

    @cached_property
    def tips(self) -> Tips | None:
        """The repository's branches, if git can tell."""
        with suppress(GitError):
            return branches.tips(self.git) if self.git else None
        return None

    @property
    def is_on_default_branch(self) -> bool:
        """Whether the others are merged into the branch that is checked out."""
        return bool(self._checked_out and self.tips and self.tips.default == self._checked_out)

    @cached_property
    def moves(self) -> list[Move]:
        """Those of its HEAD, the latest first."""
        return [move for move in self._reflogs if move.ref == "HEAD"]

    @cached_property
    def switches(self) -> list[Switch]:
        """Its checkouts, the oldest first."""
        return reflog.switches_in(self.moves)

    @cached_property
    def lives(self) -> dict[str, Life]:
        """That of each local branch that has a reflog."""
        return reflog.lives_in([move for move in self._reflogs if move.ref != "HEAD"])

    @cached_property
    def _reflogs(self) -> list[Move]:
        with suppress(GitError):
            return reflog.moves_of(self.git, "HEAD", "--branches") if self.git else []
        return []

    @cached_property
    def status(self) -> GitStatus:
        """What git says of the user's own work. Raises GitError rather than say "no changes"."""
        git = self.project.git
        return index.status(git, self.project.users_files) if git else GitStatus([])
