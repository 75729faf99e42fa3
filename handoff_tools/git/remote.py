"""Talks to a remote.

Git is given the URL and never the name, so that no refspec, mirror setting or remote-tracking ref
of the user's comes into play.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import NamedTuple

from handoff_tools.git.repository import Git

_ANSWER_TIMEOUT = 30  # seconds
_TRANSFER_TIMEOUT = 600
_REFS_AT_ONCE = 200
_NO_PROMPT = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_NO_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60"}
_SSH_TIMEOUTS = "-o ConnectTimeout=20 -o ServerAliveInterval=15"


class Prompts(Enum):
    """How git may ask for a password or a passphrase."""

    NONE = auto()
    ASKPASS = auto()  # through the program that the user has named for that
    TERMINAL = auto()  # there too


class Update(NamedTuple):
    """A remote's ref is to move, unless it no longer stands at `old`. With no `new`, it goes."""

    new: str
    old: str


class RemoteFailure(Exception):
    """A command failed, and this is what git said. It may hold the URL's credentials."""

    def __init__(self, errors: str, is_push: bool) -> None:
        self.errors = errors
        self.is_push = is_push


def push_url(git: Git, name: str) -> str:
    """The URL of the remote with this name; empty if there is none."""
    if f"remote.{name}.url" not in git.config:
        return ""
    return git.run("remote", "get-url", "--push", "--", name)


def has_askpass(git: Git) -> bool:
    """Whether the user has named a program that asks for passwords."""
    variables = map(os.environ.get, ["GIT_ASKPASS", "SSH_ASKPASS"])
    return any([*variables, git.config.get("core.askpass")])


class Connection:
    """The way to one URL, from `connected`. Its methods raise RemoteFailure."""

    def __init__(
        self, git: Git, url: str, prompts: Prompts, env: dict[str, str], options: tuple[str, ...]
    ) -> None:
        self._git = git
        self._url = url
        self._prompts = prompts
        self._env = _NO_STALL | env
        self._options = options

    def tips_under(self, prefix: str) -> dict[str, str]:
        """The object of each of its refs with this prefix."""
        listing = self._run("ls-remote", "--refs", self._url, f"{prefix}*")
        pairs = re.findall(rf"(?m)^([0-9a-f]{{40,64}})\t({re.escape(prefix)}.+)$", listing)
        return {ref: id for id, ref in pairs}

    def fetch(self, refs: Mapping[str, str]) -> None:
        """Set refs of ours, the values, to those of its refs that are the keys."""
        refspecs = [f"+{theirs}:{ours}" for theirs, ours in refs.items()]
        for start in range(0, len(refspecs), _REFS_AT_ONCE):
            self._run(
                *("fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"),
                *("--no-recurse-submodules", "--no-auto-gc", "--refmap=", self._url),
                *refspecs[start : start + _REFS_AT_ONCE],
            )

    def push(self, updates: Mapping[str, Update], dry_run: bool = False) -> None:
        """Move some of its refs."""
        env = {"GIT_NO_LAZY_FETCH": "1"}
        # Git leaves out only the files of a commit's parents, and ours often has none. From a
        # shallow clone, which an empty list makes of this one, it leaves out those of every ref.
        if not (self._git.common_dir / "shallow").exists():
            env["GIT_SHALLOW_FILE"] = os.devnull
        self._run(
            *("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"),
            "--recurse-submodules=no",
            *(["--dry-run"] if dry_run else []),
            *(f"--force-with-lease={ref}:{update.old}" for ref, update in updates.items()),
            self._url,
            *(f"{update.new}:{ref}" for ref, update in updates.items()),
            **env,
        )

    def _run(self, verb: str, *args: str, **env: str) -> str:
        is_quick = verb == "ls-remote" and self._prompts is Prompts.NONE
        finished = self._git.online(
            (*self._options, verb, *args),
            self._env | env,
            needs_terminal=self._prompts is Prompts.TERMINAL,
            timeout=_ANSWER_TIMEOUT if is_quick else _TRANSFER_TIMEOUT,
        )
        if finished.code:
            raise RemoteFailure(finished.errors, is_push=verb == "push")
        return finished.output


@contextmanager
def connected(git: Git, url: str, prompts: Prompts, env: dict[str, str]) -> Iterator[Connection]:
    """A connection whose commands get these further variables.

    Each command would ask anew. So until the end they share one ssh connection, or git's cache of
    credentials, in a folder that only the user can read.
    """
    ssh = _openssh(git, os.environ | env)
    if prompts is Prompts.NONE:
        batch = {"GIT_SSH_COMMAND": f"{ssh} -o BatchMode=yes {_SSH_TIMEOUTS}"} if ssh else {}
        yield Connection(git, url, prompts, env | _NO_PROMPT | batch, ())
        return
    from tempfile import TemporaryDirectory  # slow to import

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        cache = f"--socket={folder}/cache"
        helper = f"credential.helper=cache --timeout={_TRANSFER_TIMEOUT} {shlex.quote(cache)}"
        shared = f"{ssh} -S {shlex.quote(folder.replace('%', '%%'))}/ssh"
        env = env | {"GIT_TERMINAL_PROMPT": str(int(prompts is Prompts.TERMINAL))}
        if ssh:
            sharing = "-o ControlMaster=auto -o ControlPersist=120"
            env["GIT_SSH_COMMAND"] = f"{shared} {sharing} {_SSH_TIMEOUTS}"
        try:
            yield Connection(git, url, prompts, env, ("-c", helper))
        finally:
            git.run("credential-cache", cache, "exit", ok=(0, 1, 128))
            if os.path.exists(f"{folder}/ssh"):
                with suppress(subprocess.TimeoutExpired):
                    end = "sh", "-c", f"{shared} -O exit shared"
                    subprocess.run(end, capture_output=True, timeout=_ANSWER_TIMEOUT, check=False)


def _openssh(git: Git, env: Mapping[str, str]) -> str:
    """The shell words with which git starts ssh; empty for a program that may lack its options."""
    ssh = env.get("GIT_SSH_COMMAND") or git.config.get("core.sshcommand")
    ssh = ssh or shlex.quote(env.get("GIT_SSH", "ssh"))
    return ssh if re.match(r"(\S*/)?ssh(\s|$)", ssh) else ""
