"""The one module that runs git: no user's hook, no optional lock, and offline but for `online`."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from handoff_tools.git.work_tree import WorkTree
from handoff_tools.system.errors import GitError

_CONFIG = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.fsync=committed"),
    "pack.compression=1",  # a small commit's pack is unpacked again at once
)
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "CONTINUITY_NO": "false"}
# A partial clone would fetch what it lacks. Older versions of git know only the second of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_PROMPT = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_NO_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60"}
_BATCH_SSH = "-o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=15"
_FIRE_NO_HOOK = {"config", "cat-file", "ls-tree", "ls-files", "symbolic-ref", "log", "rev-list"}
_ONLY_READ = _FIRE_NO_HOOK | {"status", "check-ignore", "check-attr", "merge-base", "for-each-ref"}
_NO_GIT = "git is not on PATH. Install git, or add its folder to PATH."
# Inside a git hook these point at another repository, index or author.
_INHERITED = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|QUARANTINE_PATH"
    r"|\w*OBJECT_DIRECTOR\w+|AUTHOR_\w+|COMMITTER_\w+|\w+_PATHSPECS)"
)
_PATIENCE = 120  # seconds
_NOBODY = "continuity", "continuity@localhost"
SUBJECT = "continuity: "  # starts the message of each of our commits


class Entry(NamedTuple):
    """A file, as a tree lists it."""

    mode: str
    id: str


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

    def __init__(self, tree: WorkTree) -> None:
        self.top, self.git_dir, self.common_dir = map(Path, tree)

    def run_bytes(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """The output of a git command that exits with a code in `ok`."""
        handle = self._start(args)
        try:
            output, errors = handle.proc.communicate(stdin, timeout=_PATIENCE)
        except subprocess.TimeoutExpired as error:
            handle.proc.terminate()  # unlike SIGKILL, this lets git remove its locks
            raise GitError("git did not answer in time. Check the repository's disk.") from error
        if handle.proc.returncode not in ok:
            with suppress(OSError):
                (self.git_dir / f"fast_import_crash_{handle.proc.pid}").unlink()
            raise GitError(_complaint(errors.decode(errors="replace")))
        return bytes(output)

    def run(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> str:
        """The same, as text."""
        output = self.run_bytes(*args, stdin=os.fsencode(stdin), ok=ok)
        return os.fsdecode(output).removesuffix("\n")

    def records(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The same, for output that ends each record with NUL."""
        return self.run(*args, stdin=stdin, ok=ok).split("\0")[:-1]

    def online(self, args: tuple[str, ...], may_prompt: bool, seconds: int) -> tuple[int, str, str]:
        """The exit code, output and errors of a command that may use the network. For `sync`."""
        ssh = os.environ.get("GIT_SSH_COMMAND") or self.config.get("core.sshcommand")
        ssh = ssh or ("" if "GIT_SSH" in os.environ else "ssh")
        env = _NO_STALL | ({"GIT_TERMINAL_PROMPT": "1"} if may_prompt else _NO_PROMPT)
        # Another program may not know these options. With no terminal it cannot ask either.
        if not may_prompt and re.match(r"(\S*/)?ssh(\s|$)", ssh):
            env["GIT_SSH_COMMAND"] = f"{ssh} {_BATCH_SSH}"
        handle = self._start(args, env, may_prompt)
        process = handle.proc
        try:
            output, errors = process.communicate(b"", timeout=None if may_prompt else seconds)
        except subprocess.TimeoutExpired:
            return 1, "", f"timed out after {seconds} seconds"
        finally:
            if process.poll() is None and not may_prompt:  # its ssh goes with it
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGTERM)
        return process.returncode, os.fsdecode(output), errors.decode(errors="replace")

    def _start(
        self, args: tuple[str, ...], env: dict[str, str] = _OFFLINE, may_prompt: bool = False
    ) -> Any:
        """An object whose `proc` is the running command."""
        unset = [word for name in os.environ if _INHERITED.fullmatch(name) for word in ("-u", name)]
        options = [word for setting in _CONFIG for word in ("-c", setting)]
        # From 2.54, hooks can stand in git's config, where `core.hooksPath` does not reach them.
        for name in () if args[0] in _FIRE_NO_HOOK else self.config:
            if hook := re.fullmatch(r"(hook\..+)\.event", name):
                options.append(f"--config-env={hook[1]}.enabled=CONTINUITY_NO")
        command = [*(["env", *unset] if unset else []), "git", *options, *args]
        if args[0] in _ONLY_READ:
            return SimpleNamespace(proc=self._reader(command, _ENVIRONMENT | env))
        # In a session of its own, git finishes and drops its locks even if we are killed.
        # Only a signer or a password needs the terminal.
        return self._wrapper.execute(
            command,
            istream=subprocess.PIPE,
            as_process=True,
            env=_ENVIRONMENT | env,
            start_new_session="-S" not in args and not may_prompt,
        )

    def _reader(self, command: list[str], env: dict[str, str]) -> "subprocess.Popen[bytes]":
        """Most runs only read, and importing GitPython would be a third of their time."""
        pipe, env = subprocess.PIPE, os.environ | env | {"LC_ALL": "C", "LANGUAGE": "C"}
        try:
            return subprocess.Popen(
                command, cwd=self.top, env=env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except FileNotFoundError as error:
            raise GitError(_NO_GIT) from error

    @cached_property
    def _wrapper(self) -> Any:
        try:
            import git
        except ImportError as error:
            raise GitError(_NO_GIT) from error
        return git.Git(self.top)

    @cached_property
    def config(self) -> dict[str, str]:
        """Its settings, by lower-case name."""
        entries = (entry.partition("\n") for entry in self.records("config", "-z", "--list"))
        return {name: value if has_value else "true" for name, has_value, value in entries}

    @property
    def has_remote(self) -> bool:
        """Whether there is anywhere to push to or pull from."""
        return any(re.fullmatch(r"remote\..+\.url", name) for name in self.config)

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

    def branch(self) -> str:
        """The branch that is checked out; empty if HEAD is detached."""
        return self.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")

    def is_on(self, setting: str) -> bool:
        """Whether a setting is true."""
        return self.config.get(setting, "").lower() not in ("", "false", "no", "off", "0")

    def tracks(self, path: str, but: str = "") -> bool:
        """Whether the index has this file, or any in this folder other than `but`."""
        spared = [f":(exclude,literal){path}/{but}"] if but else []
        return bool(self.run("ls-files", "--", f":(literal,icase){path}", *spared))

    def entries(self, tree: str, paths: list[str] | None = None) -> dict[str, Entry]:
        """The files of a tree or commit, or those at `paths`. Empty if there is no such tree."""
        wanted = set(paths or [])
        where = literal(wanted) if len(wanted) < 500 else []  # a command line has a limit
        lines = self.records("ls-tree", "-r", "-z", tree, "--", *where, ok=(0, 128))
        return {
            path: Entry(*about.split()[::2])
            for about, _, path in (line.partition("\t") for line in lines)
            if paths is None or path in wanted
        }

    def blobs(self, ids: list[str], limit: int) -> Iterator[bytes | None]:
        """The content of each object, one at a time; None for one of over `limit` bytes."""
        for start in range(0, len(ids), 200):  # so many fit into any pipe
            handle = self._start(("cat-file", "--batch"))
            with handle.proc as process:
                process.stdin.write("\n".join([*ids[start : start + 200], ""]).encode())
                process.stdin.close()
                for id in ids[start : start + 200]:
                    size = process.stdout.readline().rpartition(b" ")[2].strip()
                    if not size.isdigit():
                        raise GitError(f"git has lost the object {id}. Run `git fsck`.")
                    content = process.stdout.read(min(int(size), limit))
                    for left in range(int(size) - len(content) + 1, 0, -(2**20)):
                        process.stdout.read(min(left, 2**20))
                    yield content if int(size) <= limit else None

    def make_commit(
        self, parent: str, changes: Mapping[str, bytes | str | Entry | None], what: str
    ) -> str:
        """A commit that no ref points to yet, made without the index.

        Each path gets the given content, or the given blob id or entry, or is deleted.
        """
        message = f"{SUBJECT}{what}\n".encode(errors="replace")
        draft = b"refs/continuity/draft"
        stream = [b"commit " + draft, b"mark :1", b"committer " + self._identity, _data(message)]
        stream += [f"from {parent}".encode()] if parent else []
        for path, change in changes.items():
            if change is None:
                stream.append(b"D " + _quoted(path))
            elif not isinstance(change, bytes):
                mode, id = Entry("100644", change) if isinstance(change, str) else change
                stream.append(f"M {mode} {id} ".encode() + _quoted(path))
            else:
                stream += [b"M 100644 inline " + _quoted(path), _data(change)]
        # Resetting the draft branch means that it is never written.
        stream += [b"", b"get-mark :1", b"reset " + draft, b"", b"done", b""]
        output = self.run_bytes("fast-import", "--quiet", "--done", stdin=b"\n".join(stream))
        return output.decode().strip()

    @cached_property
    def _identity(self) -> bytes:
        try:
            ident = self.run_bytes("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        except GitError:
            nobody = "-c", f"user.name={_NOBODY[0]}", "-c", f"user.email={_NOBODY[1]}"
            ident = self.run_bytes(*nobody, "var", "GIT_COMMITTER_IDENT")
        return ident.strip()


def literal(paths: Iterable[str]) -> list[str]:
    """Pathspecs that mean these paths, whatever characters they hold."""
    return [f":(literal){path}" for path in paths]


def _data(content: bytes) -> bytes:
    return b"data %d\n%s" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda c: b"\\%03o" % c[0][0], os.fsencode(path))


def _complaint(errors: str) -> str:
    reasons = re.findall(r"(?m)^(?:fatal|error): (.+)", errors) or [errors.strip() or "no reason"]
    is_unsafe = "dubious ownership" in errors
    advice = "See `safe.directory` in git's manual" if is_unsafe else "Mend that, then run again"
    return f"git failed: {reasons[0].rstrip('.')}. {advice}."
