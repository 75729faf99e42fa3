"""Commits on the user's branch: of our files alone, and only when that can disturb nothing."""

import os
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from handoff_tools.git.repository import SUBJECT, Git, literal
from handoff_tools.system.errors import GitError

_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "SQUASH_MSG": "a squash merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "sequencer": "a cherry-pick or revert",
    "BISECT_LOG": "a bisect",
}
_MOVES_THE_BRANCH = {
    *(b"commit", b"merge", b"rebase", b"pull", b"am", b"cherry-pick", b"revert"),
    *(b"reset", b"checkout", b"switch", b"stash"),
}
_LONGEST_EDIT = 3600  # seconds that a commit message is taken to stay open, where we cannot see


class Waiting(Exception):
    """The commit has to wait. That is normal, and the message says why."""


class Declined(Waiting):
    """The way that the repository is set up rules the commit out, so waiting will not help."""


class Branch:
    """The checked-out branch, and the archive `folder` on it."""

    def __init__(self, git: Git, folder: str, now: datetime) -> None:
        self.git, self._folder, self._now = git, folder, now
        self.name = git.branch()

    @cached_property
    def tracked(self) -> set[str]:
        """The names in the folder at HEAD."""
        where = f"HEAD:{self._folder}"
        return set(self.git.records("ls-tree", "-z", "--name-only", where, ok=(0, 128)))

    @property
    def name_at_work(self) -> str:
        """The branch that the work is for, even while a rebase or bisect has detached HEAD."""
        notes = "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"
        for note in () if self.name else notes:
            with suppress(OSError):
                name = (self.git.git_dir / note).read_text(errors="replace").strip()
                return "" if " " in name else name.removeprefix("refs/heads/")
        return self.name

    @property
    def is_default(self) -> bool:
        """Whether it is the branch that the others are merged into."""
        form = "--format=%(refname) %(symref)"
        listing = self.git.run("for-each-ref", form, "refs/heads", "refs/remotes/*/HEAD")
        refs = dict(line.split(" ") for line in listing.splitlines())
        if target := refs.get("refs/remotes/origin/HEAD") or max(refs.values(), default=""):
            return target.split("/", 3)[-1] == self.name
        usual = self.git.config.get("init.defaultbranch"), "main", "master", "trunk"
        default = next((name for name in usual if f"refs/heads/{name}" in refs), None)
        return self.name == default if default else list(refs) == [f"refs/heads/{self.name}"]

    @cached_property
    def filter(self) -> str:
        """The filter, such as git-crypt, that covers the folder."""
        folders = [self.git.top / part for part in Path(self._folder, "x").parents]
        rules = [folder / ".gitattributes" for folder in folders]
        if not any(map(os.path.exists, [*rules, self.git.common_dir / "info/attributes"])):
            return ""
        sample = self.paths(["2000-01-01-00-00-manual.md"])
        name = self.git.records("check-attr", "-z", "filter", "--", *sample)[2]
        return "" if name in ("unspecified", "unset", "set") else name

    @property
    def is_encrypted(self) -> bool:
        """Whether the branch's copies of handoffs may be secret. The ref's are not."""
        return self.filter not in ("", "lfs")

    @property
    def is_outside_cone(self) -> bool:
        """Whether a sparse checkout would delete the folders beside ours, once ours is tracked."""
        settings = "core.sparsecheckout", "core.sparsecheckoutcone"
        if not self.git.may_be_sparse or not all(map(self.git.is_on, settings)):
            return False
        text = (self.git.git_dir / "info/sparse-checkout").read_text(errors="surrogateescape")
        cone = set(text.replace("\\", "").split("\n"))
        parent, *higher = Path(self._folder).parents
        whole = (f"/{each}/" in cone and f"!/{each}/*/" not in cone for each in higher)
        return f"/{parent}/" not in cone and not any(whole)

    def paths(self, names: list[str]) -> list[str]:
        """Where these handoffs are in the repository."""
        return [f"{self._folder}/{name}" for name in names]

    def changed(self) -> set[str]:
        """The names in the folder that the user has edited or staged."""
        options = "-z", "--porcelain", "--no-renames", "--untracked-files=no"
        entries = self.git.records("status", *options, "--", *literal([self._folder]))
        # A staged deletion is what a cleanup leaves when it is killed half way.
        return {os.path.basename(entry[3:]) for entry in entries if entry[:2] != "D "}

    def once_held(self) -> set[str]:
        """The names that a commit has deleted from the folder."""
        options = "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D"
        where = "HEAD", "--", *literal([self._folder])
        return set(map(os.path.basename, self.git.records("log", *options, *where, ok=(0, 128))))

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
        if unattended and self._signs:
            raise Declined("it would have to be signed, which only a handoff by hand can be")
        if self.is_outside_cone and not self.tracked:
            raise Declined(
                "your sparse checkout would then delete the ledger; "
                f"run `git sparse-checkout add {Path(self._folder).parent.parent}`"
            )
        if self.filter and not any(n.startswith(f"filter.{self.filter}.") for n in self.git.config):
            raise Declined(f"the filter `{self.filter}` that should cover it is not set up here")
        outside = f":(exclude,literal){self._folder}"
        options = "--cached", "-z", "--name-status", "--no-renames", "--no-ext-diff"
        statuses = self.git.records("diff", *options, "--", ".", outside)[::2]
        if "U" in statuses:
            raise Waiting("a conflict is unresolved")
        if unattended and statuses:
            raise Waiting("you have staged changes")
        return head

    def commit(self, add: list[str], remove: list[str], what: str, unattended: bool) -> str:
        """Commit these names, and return the commit. After an exception, nothing has changed."""
        git = self.git
        added, removed = self.paths(add), self.paths(remove)
        paths = "".join(f"{path}\0" for path in added + removed)
        try:
            head = self.check(unattended)
            blobs = git.run("hash-object", "-w", "--", *added).split() if added else []
            changes = dict.fromkeys(removed) | dict(zip(added, blobs, strict=True))
            commit = git.make_commit(head, changes, what)
            if self._signs:
                parents = ["-p", head] if head else []
                message = f"{SUBJECT}{what}\n"
                commit = git.run("commit-tree", "-S", *parents, f"{commit}^{{tree}}", stdin=message)
            self._check_idle()
            if git.branch() != self.name:
                raise Waiting("another branch has just been checked out")
            # The index goes first: the other way round, the user's next commit would undo ours.
            git.run(
                "update-index", "--add" if add else "--force-remove", "-z", "--stdin", stdin=paths
            )
            try:
                git.run("update-ref", "-m", SUBJECT + what, f"refs/heads/{self.name}", commit, head)
            except GitError:
                from_stdin = "--pathspec-from-file=-", "--pathspec-file-nul"
                git.run("--literal-pathspecs", "reset", "-q", *from_stdin, stdin=paths)
                raise
        except GitError as error:
            if ".lock" in str(error) or "cannot lock ref" in str(error):
                raise Waiting("a git command of yours came first") from error
            raise
        return commit

    @property
    def _signs(self) -> bool:
        return self.git.is_on("commit.gpgsign")

    def _check_idle(self) -> None:
        if not self.git.is_writable:
            raise Waiting(".git is read-only here")
        for name, operation in _OPERATIONS.items():
            if (self.git.git_dir / name).exists():
                raise Waiting(f"{operation} is under way")
        if (self.git.git_dir / "index.lock").exists():
            raise Waiting("the index is locked")
        # An open `git commit` holds no lock, yet it fails if the branch moves under it.
        if self._git_is_running() if Path("/proc/self/cwd").exists() else self._message_is_open():
            raise Waiting("a git command of yours is open")

    def _git_is_running(self) -> bool:
        for process in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if os.readlink(f"/proc/{process}/cwd") == str(self.git.top):
                    program, *words = Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")
                    if os.path.basename(program) == b"git" and _MOVES_THE_BRANCH & {*words}:
                        return True
        return False

    def _message_is_open(self) -> bool:
        """Without /proc, as on macOS, the sign is a message newer than HEAD's last move."""
        written, *moves = (
            path.stat().st_mtime if (path := self.git.git_dir / name).exists() else 0
            for name in ("COMMIT_EDITMSG", "logs/HEAD", "reftable/tables.list")
        )
        return written > max(*moves, self._now.timestamp() - _LONGEST_EDIT)
