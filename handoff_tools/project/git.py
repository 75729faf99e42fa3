"""The one module that runs git. It runs no hook of the user's, and takes no optional lock."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.places import WorkTree

_CONFIG = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.fsync=committed"),
    "pack.compression=1",  # a small commit's pack is unpacked again at once
)
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
# Inside a git hook these point at another repository, index or author.
_INHERITED = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|QUARANTINE_PATH"
    r"|\w*OBJECT_DIRECTOR\w+|AUTHOR_\w+|COMMITTER_\w+|\w+_PATHSPECS)"
)
_PATIENCE = 120  # seconds
_NOBODY = "continuity", "continuity@localhost"
SUBJECT = "continuity: "  # starts the message of each of our commits


class GitError(ContinuityError):
    """Git is missing, or refused."""


class Git:
    """A work tree's repository. Paths are relative to the top of the work tree."""

    def __init__(self, tree: WorkTree) -> None:
        self.top, self.git_dir, self.common_dir = map(Path, tree)

    def run_bytes(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """The output of a git command that exits with a code in `ok`."""
        unset = [word for name in os.environ if _INHERITED.fullmatch(name) for word in ("-u", name)]
        options = [word for setting in _CONFIG for word in ("-c", setting)]
        # In a session of its own, git finishes and drops its locks even if we are killed.
        # Only a signer needs the terminal.
        handle = self._wrapper.execute(
            [*(["env", *unset] if unset else []), "git", *options, *args],
            istream=subprocess.PIPE,
            as_process=True,
            env=_ENVIRONMENT,
            start_new_session="-S" not in args,
        )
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

    @cached_property
    def _wrapper(self) -> Any:
        try:
            import git
        except ImportError as error:
            raise GitError("git is not on PATH. Install git, or add its folder to PATH.") from error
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

    def resolve(self, *names: str) -> list[str]:
        """The object id of each name; empty for one that does not exist."""
        stdin = "".join(f"{name}\n" for name in names)
        answers = self.run("cat-file", "--batch-check=%(objectname)", stdin=stdin).split("\n")
        return ["" if " " in answer else answer for answer in answers]

    def branch(self) -> str:
        """The branch that is checked out; empty if HEAD is detached."""
        return self.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")

    def blobs(self, ids: list[str]) -> list[bytes]:
        """The content of each of these objects."""
        output = self.run_bytes("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode())
        contents, position = [], 0
        for id in ids:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise GitError(f"git has lost the object {id}. Run `git fsck`.")
            contents.append(output[start : start + int(size)])
            position = start + int(size) + 1
        return contents

    def make_commit(self, parent: str, changes: Mapping[str, bytes | str | None], what: str) -> str:
        """A commit that no ref points to yet, made without the index.

        Each path gets the given content, or the blob with the given id, or is deleted.
        """
        message = f"{SUBJECT}{what}\n".encode(errors="replace")
        draft = b"refs/continuity/draft"
        stream = [b"commit " + draft, b"mark :1", b"committer " + self._identity, _data(message)]
        stream += [f"from {parent}".encode()] if parent else []
        for path, change in changes.items():
            if change is None:
                stream.append(b"D " + _quoted(path))
            elif isinstance(change, str):
                stream.append(b"M 100644 %s %s" % (change.encode(), _quoted(path)))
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
