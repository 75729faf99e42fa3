"""Talks to a remote.

Git is given the URL and never the name, so that no refspec, mirror setting or remote-tracking ref
of the user's comes into play.
"""

import re

from handoff_tools.git.repository import Git

_ANSWER_TIMEOUT = 30  # seconds
_TRANSFER_TIMEOUT = 600
_REFS_AT_ONCE = 200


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


class Connection:
    """The way to one URL. Its methods raise RemoteFailure."""

    def __init__(self, git: Git, url: str, may_prompt: bool) -> None:
        self._git = git
        self._url = url
        self._may_prompt = may_prompt

    def tips_under(self, prefix: str) -> dict[str, str]:
        """The commit of each of its refs with this prefix, by the rest of the ref's name."""
        listing = self._run("ls-remote", self._url, f"{prefix}*", timeout=_ANSWER_TIMEOUT)
        pairs = re.findall(rf"(?m)^([0-9a-f]{{40,64}})\t{re.escape(prefix)}(.+)$", listing)
        return {name: commit for commit, name in pairs}

    def fetch(self, refs: dict[str, str]) -> None:
        """Set refs of ours, the values, to those of its refs that are the keys."""
        refspecs = [f"+{theirs}:{ours}" for theirs, ours in refs.items()]
        for start in range(0, len(refspecs), _REFS_AT_ONCE):
            self._run(
                *("fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"),
                *("--no-recurse-submodules", "--no-auto-gc", "--refmap=", self._url),
                *refspecs[start : start + _REFS_AT_ONCE],
            )

    def push(self, ref: str, new: str, old: str) -> None:
        """Set one of its refs, unless that no longer stands at `old`."""
        self._run(
            *("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"),
            *("--recurse-submodules=no", f"--force-with-lease={ref}:{old}"),
            *(self._url, f"{new}:{ref}"),
        )

    def _run(self, *args: str, timeout: int = _TRANSFER_TIMEOUT) -> str:
        finished = self._git.online(args, self._may_prompt, timeout)
        if finished.code:
            raise RemoteFailure(finished.errors, is_push=args[0] == "push")
        return finished.output
