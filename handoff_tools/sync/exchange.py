"""Moves handoffs through a git remote. Each clone writes only its own ref, so nothing is merged."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from handoff_tools.archive import fetched
from handoff_tools.archive.fetched import CLONE_ID, MARKS
from handoff_tools.archive.ref_names import CLONES, FROM, REF
from handoff_tools.git import objects
from handoff_tools.git.objects import FOLDER, TreeEntry
from handoff_tools.git.remote import Connection, RemoteFailure, push_url
from handoff_tools.git.repository import Git
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import one_line, printable
from handoff_tools.system.typed_json import Record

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
    name = ""
    if url := push_url(git, given):
        name = given
    elif ":" in given:
        url = given
    elif "/" in given or os.path.isdir(given):
        url = os.path.abspath(os.path.expanduser(given))
    else:
        raise ContinuityError(
            f"There is no remote named {given!r}. Add it with `git remote add`, or give another "
            "name or a URL: `continuity sync REMOTE`."
        )
    if url.startswith("-"):
        raise ContinuityError("A remote's URL cannot start with a dash. Check `git remote -v`.")
    return Remote(name, url if ":" in url else os.path.normpath(git.top / os.path.expanduser(url)))


class _CloneRecord(Record):
    id: str = ""
    inode: int = 0  # of git's folder, which a copy does not share
    sent: dict[str, dict[str, str]] = {}  # by address: the tree of each commit that it may hold
    got: dict[str, str] = {}  # by clone: the tip last fetched, which `forget` may have rewritten


class Exchange:
    """One visit to a remote, under `fetched.locked`."""

    def __init__(self, git: Git, remote: Remote, may_prompt: bool) -> None:
        self._git = git
        self._remote = remote
        self._connection = Connection(git, remote.url, may_prompt)
        with _explained(remote):
            tips = self._connection.tips_under(CLONES)
        self._tips = {id: tip for id, tip in tips.items() if re.fullmatch(CLONE_ID, id)}
        self._file = RecordFile(fetched.sync_folder(git), "clone", _CloneRecord)
        self._record = self._file.load()
        sent = self._record.sent.values()
        self._trees = {commit: tree for trees in sent for commit, tree in trees.items()}
        if self._needs_new_id():
            inode = git.common_dir.stat().st_ino
            self._record = _CloneRecord(id=os.urandom(6).hex(), inode=inode, got=self._record.got)
            self._file.store(self._record)

    def _needs_new_id(self) -> bool:
        """Whether this clone has never synced, or is a copy of one that has."""
        if self._record.inode != self._git.common_dir.stat().st_ino:
            return True
        # A disk image keeps its inodes. There, a tip that we never made gives the copy away.
        tip = self._tips.get(self._record.id)
        return bool(tip) and tip not in self._trees

    def fetch(self) -> list[str]:
        """Bring the other clones' refs up to date. The ids of those that had changed."""
        record = self._record
        got = {each.id: record.got.get(each.id, each.commit) for each in fetched.clones(self._git)}
        new = {id: tip for id, tip in self._tips.items() if id != record.id and tip != got.get(id)}
        with _explained(self._remote):
            self._connection.fetch({CLONES + id: FROM + id for id in new})
        record.got = got | new
        self._file.store(record)
        return list(new)

    def published_copies(self) -> set[str]:
        """The names of this clone's copies of uncommitted work that the remote has."""
        tip = self._tips.get(self._record.id)
        return objects.names_at(self._git, f"{tip}:work") if tip else set()

    def push(self, work: str, marks: list[str]) -> bool:
        """Publish the handoffs, and any tree of copies. False if the remote has just that."""
        git = self._git
        tip = self._tips.get(self._record.id, "")
        (handoffs,) = git.resolve(f"{REF}^{{tree}}")
        parts = {"handoffs": handoffs, "work": work}
        if marks:
            parts[MARKS] = objects.make_tree(git, dict.fromkeys(marks, objects.empty_file(git)))
        entries = {name: TreeEntry(FOLDER, id) for name, id in parts.items() if id}
        if not entries and not tip:
            return False
        tree = objects.make_tree(git, entries)
        if tree == self._trees.get(tip):
            return False
        if tip and not handoffs and git.resolve(f"{tip}:handoffs")[0]:
            raise ContinuityError(
                f"{REF} has vanished, so the copy on {self._remote.label} was left alone. "
                "`continuity status` says how to bring it back."
            )
        # A parent keeps the push small, but would keep what was forgotten or has expired.
        parent = tip if tip and objects.only_adds(git, tip, tree) else ""
        commit = objects.commit_in_name_of(git, git.person, tree, "sync", parent)
        # Noted first, since a push can arrive although its answer is lost.
        known = {tip: self._trees[tip]} if tip else {}
        self._record.sent[self._remote.address] = known | {commit: tree}
        self._file.store(self._record)
        with _explained(self._remote):
            self._connection.push(CLONES + self._record.id, commit, tip)
        return True


@contextmanager
def _explained(remote: Remote) -> Iterator[None]:
    """Turn what git said of a failure into its cause and the next step."""
    try:
        yield
    except RemoteFailure as failure:
        raise _failure(remote, _without_credentials(failure.errors), failure.is_push) from None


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
