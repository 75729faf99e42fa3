"""What commits and the stash tell of the user's own work."""

import os
import re
from datetime import datetime
from typing import NamedTuple

from handoff_tools.git.objects import SUBJECT
from handoff_tools.git.reflog import Position
from handoff_tools.git.repository import Git, Region, literal, literal_if_few
from handoff_tools.system.errors import GitError

_RECENT_COMMITS = 1_000
_EVERY_BRANCH = "--ignore-missing", "--branches", "--remotes", "HEAD"


class Version(NamedTuple):
    """A file as a commit left it. A deletion has no blob."""

    commit: str
    time: int  # when it was committed
    path: str
    blob: str


class Commit(NamedTuple):
    """One of the user's commits."""

    id: str
    time: int  # when it was written, which a rebase does not change
    subject: str
    paths: list[str]


class Unpushed(NamedTuple):
    """What a commit needs that no remote-tracking branch has."""

    paths: dict[str, str]  # one for each object, by its id; empty for a commit or its tree
    bases: list[str]  # the pushed commits that it builds on


def unpushed(git: Git, commit: str) -> Unpushed:
    """Those of a commit."""
    found = Unpushed({}, [])
    listing = git.run("rev-list", "--objects", "--boundary", commit, "--not", "--remotes", "--")
    for boundary, id, path in re.findall(r"(?m)^(-?)([0-9a-f]{40,64}) ?(.*)$", listing):
        if boundary:
            found.bases.append(id)
        else:
            found.paths[id] = path
    return found


def is_commit_id(text: str) -> bool:
    """Whether a text, which may come from a stranger's file, can be given to git as a commit."""
    return bool(re.fullmatch("[0-9a-f]{7,64}", text))


def commit_times(
    git: Git, paths: list[str], since: datetime, tips: list[str]
) -> dict[str, list[int]]:
    """When each of these files was committed since then, on any branch or below these `tips`.

    A folder stands for its files, and an empty path for all.
    """
    return _changes(git, paths, since, "--ignore-missing", "--branches", "HEAD", *tips)


def last_stashings(git: Git, paths: list[str], since: datetime) -> dict[str, int]:
    """When each of these files last went into an entry that the stash still has, if since then."""
    if not (paths and (entries := stashes(git))):
        return {}
    untracked = [f"{entry}^3" for entry in entries]  # which only some entries have
    options = "--no-walk", "--first-parent", "--ignore-missing"
    changes = _changes(git, paths, since, *options, *entries, *untracked)
    return {path: max(times) for path, times in changes.items()}


def _changes(git: Git, paths: list[str], since: datetime, *commits: str) -> dict[str, list[int]]:
    if not paths:
        return {}
    options = "-z", "--name-only", "--no-renames", "--format=/%ct", "-m", "--root"
    where = f"--since={since.isoformat()}", *commits
    times: dict[str, list[int]] = {}
    time = 0
    pathspecs = literal(list(filter(None, paths)))  # with none, git takes half the time
    for entry in _log(git, *options, *where, "--", *pathspecs).split("\0")[:-1]:
        if entry.startswith("/"):
            time = int(entry[1:])
        else:
            times.setdefault(entry.lstrip("\n"), []).append(time)
    return times


def versions_since(git: Git, paths: list[str], since: datetime) -> list[Version]:
    """Each version of these files that was committed since then, on any branch."""
    start = f"--since=@{int(since.timestamp()) - 1}"
    return _versions_at(git, paths, "--full-history", start, *_EVERY_BRANCH)


def versions_in(git: Git, paths: list[str], commits: list[str]) -> list[Version]:
    """Each version of these files that one of these commits has brought."""
    if not commits:
        return []
    stdin = "".join(f"{commit}\n" for commit in commits)
    return _versions_at(git, paths, "--no-walk", "--ignore-missing", "--stdin", stdin=stdin)


def recent_versions(git: Git, paths: list[str]) -> list[Version]:
    """Each version of these files in the latest commits. A whole history can take minutes."""
    limit = f"--max-count={_RECENT_COMMITS}"
    commits = git.run("rev-list", limit, *_EVERY_BRANCH, "--tags", "--", ok=(0, 128)).split()
    return versions_in(git, paths, commits)


def stashed_versions(git: Git, paths: list[str], entries: list[str]) -> list[Version]:
    """Each version of these files that these entries of a stash hold."""
    return versions_in(git, paths, [*entries, *(f"{entry}^3" for entry in entries)])


def _versions_at(git: Git, paths: list[str], *commits: str, stdin: str = "") -> list[Version]:
    if not paths:
        return []
    wanted = set(paths)
    found = _versions(git, "-m", "--root", *commits, "--", *literal_if_few(wanted), stdin=stdin)
    return [version for version in found if version.path in wanted]


def versions_of(git: Git, paths: list[str], but_refs: str) -> list[Version]:
    """Each version of the files at these paths, in every ref that lacks the prefix `but_refs`."""
    where = "--full-history", f"--exclude={but_refs}*", "--all", "--", *literal(paths)
    return _versions(git, *where, ok=(0,))


def _versions(
    git: Git, *where: str, ok: tuple[int, ...] = (0, 128), stdin: str = ""
) -> list[Version]:
    options = "-z", "--raw", "--no-abbrev", "--no-renames", "--format=%H %ct"
    log = _log(git, *options, *where, ok=ok, stdin=stdin)
    versions = []
    commit, time = "", 0
    for found in re.finditer(r":\d+ \d+ \w+ (\w+) (\w)\0([^\0]+)\0|(\w+) (\d+)\0", log):
        blob, kind, path, next_commit, next_time = found.groups()
        if next_commit:
            commit, time = next_commit, int(next_time)
        else:
            versions.append(Version(commit, time, path, "" if kind == "D" else blob))
    return versions


def committed_at(git: Git, commit: str) -> int:
    """When a commit was made; 0 for one with no date, as a stranger's may be."""
    time = _log(git, "-1", "--format=%ct", commit, "--", ok=(0,))
    return int(time) if time.isdecimal() else 0


def stashes(git: Git) -> list[str]:
    """The commit of each entry of the stash, the latest first."""
    return _log(git, "--walk-reflogs", "--format=%H", "refs/stash", "--").split()


def position_by_date(git: Git, time: datetime) -> Position:
    """The last commit made before `time`, for a clone that is younger than that."""
    before = f"--before={time.isoformat()}"
    return Position(git.run("rev-list", "-1", before, "HEAD", "--", ok=(0, 128)), "")


def commits_since(git: Git, base: str, prefix: str) -> list[str] | None:
    """The user's commits after `base`, newest first; None if HEAD no longer descends from it."""
    if not is_commit_id(base):
        return None
    where = f"{base}...HEAD", "--", *literal([prefix] if prefix else [])
    try:
        lines = _log(git, "--left-right", "--format=%m%h %s", *where, ok=(0,)).split("\n")
    except GitError:
        if git.resolve(f"{base}^{{commit}}")[0]:
            raise
        return None
    users = [line for line in lines if line and not line.partition(" ")[2].startswith(SUBJECT)]
    if any(line.startswith("<") for line in users):
        return None
    return [line.removeprefix(">") for line in users]


def commits_below(git: Git, tip: str, since: datetime, region: Region) -> list[Commit]:
    """Those that have changed a region since then, the oldest first."""
    options = "-z", "--name-only", "--no-renames", "--no-merges", "--format=/%h %at %s"
    where = "--reverse", f"--since={since.isoformat()}", tip, "--", *region.pathspecs
    commits = []
    for entry in _log(git, *options, *where).split("\0")[:-1]:
        if entry.startswith("/"):
            id, time, subject = entry[1:].split(" ", 2)
            commits.append(Commit(id, int(time), subject, []))
        else:
            commits[-1].paths.append(entry.lstrip("\n"))
    return commits


def existing_at(git: Git, commit: str, paths: list[str]) -> list[str]:
    """Those of `paths` that a commit has."""
    ids = git.resolve(*(f"{commit}:{path}" for path in paths))
    return [path for path, id in zip(paths, ids, strict=True) if id]


def deleted_from(git: Git, folder: str) -> set[str]:
    """The names of the files that a commit of this branch has deleted from a folder."""
    options = "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D"
    paths = _log(git, *options, "HEAD", "--", *literal([folder])).split("\0")[:-1]
    return set(map(os.path.basename, paths))


def author_of(git: Git, path: str) -> str:
    """Who committed a file on the branch."""
    return _log(git, "-1", "--format=%an", "HEAD", "--", *literal([path]))


def _log(git: Git, *arguments: str, ok: tuple[int, ...] = (0, 128), stdin: str = "") -> str:
    """By default, a ref that does not exist has an empty log."""
    return git.run("log", "--no-show-signature", *arguments, ok=ok, stdin=stdin)
