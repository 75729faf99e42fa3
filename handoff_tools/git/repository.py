"""Runs git: with no user's hook and no optional lock, and offline but for `online`.

Only this package calls `run` and its variants. Other packages use what it builds on them.
"""

import os
import re
import signal
import subprocess
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from handoff_tools.git.work_tree import WorkTree
from handoff_tools.system.errors import GitError

_CONFIG = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.fsync=committed"),
    "pack.compression=1",  # a small commit's pack is unpacked again at once
)
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "CONTINUITY_NO": "false"}
# A partial clone would fetch what it lacks. Older versions of git know only the second of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_FIRE_NO_HOOK = {"config", "cat-file", "ls-tree", "ls-files", "symbolic-ref", "log", "rev-list"}
_ONLY_READ = {
    *_FIRE_NO_HOOK,
    *(
        "status",
        "check-ignore",
        "check-attr",
        "merge-base",
        "for-each-ref",
        "diff-tree",
        "patch-id",
    ),
}
_NO_GIT = "git is not on PATH. Install git, or add its folder to PATH."
# Inside a git hook these point at another repository, index or author.
_INHERITED = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|QUARANTINE_PATH"
    r"|\w*OBJECT_DIRECTOR\w+|AUTHOR_\w+|COMMITTER_\w+|\w+_PATHSPECS)"
)
_TIMEOUT = 120  # seconds
_MOST_PATHSPECS = 500


class Finished(NamedTuple):
    """How a command ended."""

    code: int
    output: str
    errors: str


class Author(NamedTuple):
    """In whose name a commit is made. Either part may be unknown."""

    name: str
    address: str = ""


class Region(NamedTuple):
    """A folder of a work tree, without some of the paths in it."""

    prefix: str  # empty, or ending in a slash
    left_out: tuple[str, ...]  # from the top of the work tree

    @property
    def pathspecs(self) -> list[str]:
        """The region, as git's arguments."""
        excluded = (f":(exclude,literal){path}" for path in self.left_out)
        return [*literal([self.prefix or "."]), *excluded]


class Git:
    """A work tree's repository. Paths are relative to the top of the work tree."""

    def __init__(self, tree: WorkTree, env: dict[str, str] | None = None) -> None:
        self.tree = tree
        self.top, self.git_dir, self.common_dir = map(Path, tree)
        self._env = env or {}

    def run_bytes(
        self,
        *args: str,
        stdin: bytes | IO[bytes] = b"",
        ok: tuple[int, ...] = (0,),
        env: dict[str, str] | None = None,
    ) -> bytes:
        """The output of a git command that exits with a code in `ok`."""
        data, file = (stdin, None) if isinstance(stdin, bytes) else (None, stdin)
        process = self.start(args, _OFFLINE | (env or {}), stdin=file)
        try:
            output, errors = process.communicate(data, timeout=_TIMEOUT)
        except subprocess.TimeoutExpired as error:
            process.terminate()  # unlike SIGKILL, this lets git remove its locks
            raise GitError("git did not answer in time. Check the repository's disk.") from error
        if process.returncode not in ok:
            with suppress(OSError):
                (self.git_dir / f"fast_import_crash_{process.pid}").unlink()
            raise GitError(_complaint(errors.decode(errors="replace")))
        return output

    def run(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> str:
        """The same, as text."""
        output = self.run_bytes(*args, stdin=os.fsencode(stdin), ok=ok)
        return os.fsdecode(output).removesuffix("\n")

    def records(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The same, for output that ends each record with NUL."""
        return self.run(*args, stdin=stdin, ok=ok).split("\0")[:-1]

    def run_bounded(self, args: tuple[str, ...], limit: int) -> str | None:
        """The output of a reading command; None if it says over `limit` bytes."""
        with self.start(args) as process:
            assert process.stdout
            output = process.stdout.read(limit + 1)
            if len(output) > limit:
                process.kill()
                return None
            _, errors = process.communicate()
        if process.returncode:
            raise GitError(_complaint(errors.decode(errors="replace")))
        return os.fsdecode(output)

    def online(
        self, args: tuple[str, ...], env: dict[str, str], needs_terminal: bool, timeout: int
    ) -> Finished:
        """Run a command that may use the network. One that has the terminal has no timeout."""
        process = self.start(args, env, needs_terminal)
        try:
            output, errors = process.communicate(b"", timeout=None if needs_terminal else timeout)
        except subprocess.TimeoutExpired:
            return Finished(1, "", f"timed out after {timeout} seconds")
        finally:
            if process.poll() is None and not needs_terminal:  # its ssh goes with it
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGTERM)
        return Finished(process.returncode, os.fsdecode(output), errors.decode(errors="replace"))

    def start(
        self,
        args: tuple[str, ...],
        env: dict[str, str] = _OFFLINE,
        may_prompt: bool = False,
        stdin: IO[bytes] | None = None,
    ) -> subprocess.Popen[bytes]:
        """Start a command, with a pipe for each of its streams unless `stdin` is given."""
        command = ["git", *self._options_for(args[0]), *args]
        source = stdin or subprocess.PIPE
        env = self._env | env
        if inherited := [name for name in os.environ.keys() - env if _INHERITED.fullmatch(name)]:
            command = ["env", *(word for name in inherited for word in ("-u", name)), *command]
        if args[0] in _ONLY_READ:
            return self._start_directly(command, _ENVIRONMENT | env, source)
        needs_terminal = may_prompt or "-S" in args  # for a password, or a signer's
        return self._start_by_gitpython(command, _ENVIRONMENT | env, source, needs_terminal)

    def _options_for(self, verb: str) -> list[str]:
        options = [word for setting in _CONFIG for word in ("-c", setting)]
        if verb in _FIRE_NO_HOOK:
            return options
        # From 2.54, hooks can stand in git's config, where `core.hooksPath` does not reach them.
        for name in self.config:
            if hook := re.fullmatch(r"(hook\..+)\.event", name):
                options.append(f"--config-env={hook[1]}.enabled=CONTINUITY_NO")
        return options

    def _start_directly(
        self, command: list[str], env: dict[str, str], stdin: IO[bytes] | int
    ) -> subprocess.Popen[bytes]:
        """Start a command that only reads, without the slow import of GitPython."""
        pipe = subprocess.PIPE
        env = os.environ | env | {"LC_ALL": "C", "LANGUAGE": "C", "GIT_FLUSH": "0"}
        try:
            return subprocess.Popen(
                command, cwd=self.top, env=env, stdin=stdin, stdout=pipe, stderr=pipe
            )
        except FileNotFoundError as error:
            raise GitError(_NO_GIT) from error

    def _start_by_gitpython(
        self, command: list[str], env: dict[str, str], stdin: IO[bytes] | int, needs_terminal: bool
    ) -> subprocess.Popen[bytes]:
        """Start a command in a session of its own, so that it finishes even if we are killed."""
        try:
            import git
        except ImportError as error:
            raise GitError(_NO_GIT) from error
        launcher: Any = git.Git(self.top)
        handle = launcher.execute(
            command,
            istream=stdin,
            as_process=True,
            env=env,
            start_new_session=not needs_terminal,
        )
        process: subprocess.Popen[bytes] = handle.proc
        handle.proc = None  # or the handle would end the process when it is collected
        return process

    @cached_property
    def config(self) -> dict[str, str]:
        """Its settings, by lower-case name."""
        entries = (entry.partition("\n") for entry in self.records("config", "-z", "--list"))
        return {name: value if has_value else "true" for name, has_value, value in entries}

    @property
    def person(self) -> str:
        """The user's name, as their commits give it."""
        return self.config.get("committer.name") or self.config.get("user.name", "")

    @property
    def author(self) -> Author:
        """The same, with their address."""
        address = self.config.get("committer.email") or self.config.get("user.email")
        return Author(self.person, address or os.environ.get("EMAIL", ""))

    @property
    def has_remote(self) -> bool:
        """Whether there is anywhere to push to or pull from."""
        return any(re.fullmatch(r"remote\..+\.url", name) for name in self.config)

    @property
    def is_partial(self) -> bool:
        """Whether it is a partial clone, which lacks objects that a remote has."""
        return any(name.endswith((".promisor", ".partialclone")) for name in self.config)

    @property
    def is_writable(self) -> bool:
        """False in Codex's sandbox."""
        folders = self.git_dir, self.common_dir, self.common_dir / "objects"
        return all(os.access(folder, os.W_OK) for folder in folders)

    @property
    def may_be_sparse(self) -> bool:
        """Whether this work tree has ever had a sparse checkout, known without running git."""
        return (self.git_dir / "info/sparse-checkout").exists()

    def resolve(self, *names: str) -> list[str]:
        """The object id of each name; empty for one that does not exist."""
        stdin = "".join(f"{name}\n" for name in names)
        answers = self.run("cat-file", "--batch-check=%(objectname)", stdin=stdin).split("\n")
        return ["" if " " in answer else answer for answer in answers]

    def is_on(self, setting: str) -> bool:
        """Whether a setting is true."""
        return self.config.get(setting, "").lower() not in ("", "false", "no", "off", "0")

    def tracks(self, path: str, but: str = "") -> bool:
        """Whether the index has this file, or any in this folder other than `but`."""
        excluded = [f":(exclude,literal){path}/{but}"] if but else []
        return bool(self.run("ls-files", "--", f":(literal,icase){path}", *excluded))


def literal(paths: Iterable[str]) -> list[str]:
    """Pathspecs that mean these paths, whatever characters they hold."""
    return [f":(literal){path}" for path in paths]


def literal_if_few(paths: Collection[str]) -> list[str]:
    """The same, or for more than a command line takes, none: that means every path."""
    return literal(paths) if len(paths) < _MOST_PATHSPECS else []


def _complaint(errors: str) -> str:
    reasons = re.findall(r"(?m)^(?:fatal|error): (.+)", errors) or [errors.strip() or "no reason"]
    is_unsafe = "dubious ownership" in errors
    advice = "See `safe.directory` in git's manual" if is_unsafe else "Mend that, then run again"
    return f"git failed: {reasons[0].rstrip('.')}. {advice}."
