"""Moves handoffs through a git remote. Each clone writes only its own ref, so nothing is merged."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import CLONE_ID
from handoff_tools.archive.ref_names import CLONES, FROM, REF, WORK
from handoff_tools.git.repository import Git
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.text import one_line, printable

_TO_ANSWER, _TO_TRANSFER = 30, 600  # seconds
_REFS_AT_ONCE = 200
_WANTS_CREDENTIALS = (
    r"could not read (Username|Password)|unable to get password|Authentication failed"
    r"|Permission denied \(|Host key verification failed"
)
_UNREACHABLE = (
    r"Could not resolve|Failed to connect|Couldn't connect|timed out|unreachable|No route to"
    r"|Connection (refused|reset|closed)|unable to (connect|look up)|hung up|early EOF|too slow"
    r"|unexpected disconnect|Empty reply|returned error: 50[234]"
)


class Offline(ContinuityError):
    """The remote cannot be reached just now."""


class NeedsCredentials(ContinuityError):
    """The remote wants what only a person can type."""


class Remote(NamedTuple):
    """`name` is empty where a URL was given."""

    name: str
    url: str

    @property
    def address(self) -> str:
        """Its URL, fit to be shown and stored."""
        return _without_credentials(self.url)

    @property
    def label(self) -> str:
        """What the user calls it."""
        return self.name or self.address


def remote_for(git: Git, given: str) -> Remote:
    """The remote with this name, URL or path."""
    if f"remote.{given}.url" in git.config:
        name, url = given, git.run("remote", "get-url", "--push", "--", given)
    elif ":" in given or "/" in given or os.path.isdir(given):
        name, url = "", given if ":" in given else os.path.abspath(os.path.expanduser(given))
    else:
        raise ContinuityError(
            f"There is no remote named {given!r}. Add it with `git remote add`, or give another "
            "name or a URL: `continuity sync REMOTE`."
        )
    if url.startswith("-"):
        raise ContinuityError("A remote's URL cannot start with a dash. Check `git remote -v`.")
    return Remote(name, url if ":" in url else os.path.normpath(git.top / os.path.expanduser(url)))


class Exchange:
    """One visit to a remote, under `fetched.locked`.

    Git is given the URL and never the name, so that no refspec, mirror setting or
    remote-tracking ref of the user's comes into play.
    """

    def __init__(self, git: Git, remote: Remote, may_prompt: bool) -> None:
        self._git, self._remote, self._may_prompt = git, remote, may_prompt
        self._memory = fetched.memory_of(git)
        listing = self._online("ls-remote", remote.url, f"{CLONES}*", patience=_TO_ANSWER)
        pairs = re.findall(rf"(?m)^([0-9a-f]{{40,64}})\t{CLONES}({CLONE_ID})$", listing)
        self._tips: dict[str, str] = {id: tip for tip, id in pairs}
        record, inode = self._memory.load("clone"), git.common_dir.stat().st_ino
        # The tree of each commit that a remote may hold of ours, by address.
        self._trees = {c: t for sent in record.get("sent", {}).values() for c, t in sent.items()}
        tip = self._tips.get(record.get("id", ""))
        # A disk image keeps its inodes. There, a tip that we never made gives the twin away.
        if record.get("inode") != inode or (tip and tip not in self._trees):
            record |= {"id": os.urandom(6).hex(), "inode": inode, "sent": {}}
            self._memory.store("clone", record)
        self._record, self.id = record, str(record["id"])

    def fetch(self) -> list[str]:
        """Bring the other clones' refs up to date. The ids of those that had changed."""
        have = {clone.id: clone.commit for clone in fetched.clones(self._git)}
        # After `forget`, our copy differs from the tip that it came from.
        got = {id: tip for id, tip in self._record.get("got", {}).items() if id in have}
        new = [
            id
            for id, tip in self._tips.items()
            if id != self.id
            if tip != got.get(id, have.get(id))
        ]
        for start in range(0, len(new), _REFS_AT_ONCE):
            self._online(
                *("fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head"),
                *("--no-recurse-submodules", "--no-auto-gc", "--refmap=", self._remote.url),
                *(f"+{CLONES}{id}:{FROM}{id}" for id in new[start : start + _REFS_AT_ONCE]),
            )
        self._record["got"] = got | {id: self._tips[id] for id in new}
        self._memory.store("clone", self._record)
        return new

    def push(self, with_work: bool) -> bool:
        """Publish what this clone has. False if the remote holds just that already."""
        git, tip = self._git, self._tips.get(self.id, "")
        handoffs, work = git.resolve(f"{REF}^{{tree}}", f"{WORK}^{{tree}}")
        parts = {"handoffs": handoffs, "work": work if with_work else ""}
        entries = "".join(f"040000 tree {id}\t{name}\n" for name, id in parts.items() if id)
        if not entries and not tip:
            return False
        if (tree := git.run("mktree", stdin=entries)) == self._trees.get(tip):
            return False
        if tip and not handoffs and git.resolve(f"{tip}:handoffs")[0]:
            raise ContinuityError(
                f"{REF} has vanished, so the copy on {self._remote.label} was left alone. "
                "`continuity status` says how to bring it back."
            )
        person = git.config.get("committer.name") or git.config.get("user.name", "")
        commit = fetched.commit_of(git, tree, person, "sync", tip * self._only_adds(tip, tree))
        # Noted first, since a push can arrive although its answer is lost.
        known = {tip: self._trees[tip]} if tip else {}
        self._record["sent"][self._remote.address] = known | {commit: tree}
        self._memory.store("clone", self._record)
        self._online(
            *("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"),
            *("--recurse-submodules=no", f"--force-with-lease={CLONES}{self.id}:{tip}"),
            *(self._remote.url, f"{commit}:{CLONES}{self.id}"),
        )
        return True

    def _only_adds(self, tip: str, tree: str) -> bool:
        """A parent keeps the push small, but would keep what was forgotten or has expired."""
        with suppress(GitError):
            return bool(tip) and not self._git.run("diff-tree", "-r", "--diff-filter=a", tip, tree)
        return False

    def _online(self, *args: str, patience: int = _TO_TRANSFER) -> str:
        code, output, errors = self._git.online(args, self._may_prompt, patience)
        if code:
            raise _failure(self._remote, _without_credentials(errors), args[0] == "push")
        return output


def _without_credentials(text: str) -> str:
    """Over HTTP the user's name is often the token. Over ssh it is part of the address."""
    text = re.sub(r"(?i)(https?://)[^/\s]*@", r"\1", text)
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1@", text)


def _failure(remote: Remote, errors: str, is_push: bool) -> ContinuityError:
    lines = [line.strip() for line in printable(errors.replace("\r", "\n")).split("\n")]
    lines = [line for line in lines if line and not line.startswith(("To ", "Warning:"))]

    def cause(pattern: str) -> str:
        line = next((line for line in lines if re.search(pattern, line)), "")
        return one_line(re.sub(r"^(?:(?:remote|fatal|error): *)+", "", line), 200).rstrip(".")

    if why := cause(_WANTS_CREDENTIALS):
        return NeedsCredentials(
            f"{remote.label} wants credentials ({why}). Run `continuity sync` in a terminal, or "
            "set up a credential helper or an ssh key that needs no prompt."
        )
    if why := cause(_UNREACHABLE):
        return Offline(
            f"Cannot reach {remote.label} ({why}). Nothing is lost; sync again when it is back."
        )
    if is_push:
        return ContinuityError(
            f"{remote.label} refused the push ({cause('^remote: +.') or cause('.')}). Check that "
            "you may write refs/continuity/ there, or sync through another remote."
        )
    return ContinuityError(
        f"Cannot read from {remote.label} ({cause('.') or 'no reason given'}). "
        "Check its URL and your access, then sync again."
    )
