"""What git can tell of the user's own work: changed files, and what has happened since a time."""

import re
from datetime import datetime
from typing import NamedTuple

from handoff_tools.git.repository import SUBJECT, Git, Region, literal

_NOTES = {"?": "untracked", "A": "added", "D": "deleted", "U": "in conflict"}
_REFLOG_DEPTH = 500


class FileChange(NamedTuple):
    """A file that git or a transcript shows as touched."""

    path: str
    is_new: bool
    note: str


class Position(NamedTuple):
    """Where HEAD was. Either part may be unknown, and so empty."""

    commit: str
    branch: str


class Status(NamedTuple):
    """The project's uncommitted changes, and how its branch stands to its upstream."""

    changes: list[FileChange]
    upstream: str = ""
    ahead: int = 0
    behind: int = 0


def status(git: Git, region: Region) -> Status:
    """What `git status` says, with paths relative to the region."""
    options = "-z", "--porcelain", "--branch", "--no-renames", "--untracked-files=all"
    branch, *entries = git.records("status", *options, "--", *region.pathspecs)
    changes = []
    for entry in entries:
        note = next((note for letter, note in _NOTES.items() if letter in entry[:2]), "modified")
        path = entry[3 + len(region.prefix) :]
        changes.append(FileChange(path, note in ("untracked", "added"), note))
    counts = dict(re.findall(r"[\[ ](ahead|behind) (\d+)", branch))
    upstream = branch.partition("...")[2].partition(" ")[0]
    return Status(changes, upstream, int(counts.get("ahead", 0)), int(counts.get("behind", 0)))


def last_commits(git: Git, paths: list[str], since: datetime) -> dict[str, int]:
    """When each of these files was last committed or stashed, on any branch, if since then."""
    options = "--no-show-signature", "-z", "--name-only", "--no-renames", "--format=/%ct", "-m"
    where = (
        f"--since={since.isoformat()}",
        "--branches",
        "--glob=refs/stas[h]",
        "HEAD",
        "--",
        *literal(paths),
    )
    times: dict[str, int] = {}
    time = 0
    for record in git.records("log", *options, *where, ok=(0, 128)):
        if record.startswith("/"):
            time = int(record[1:])
        else:
            times[record.lstrip("\n")] = max(time, times.get(record.lstrip("\n"), 0))
    return times


def ignored(git: Git, paths: list[str]) -> list[str]:
    """Those of `paths` that git ignores."""
    stdin = "".join(f"./{path}\0" for path in paths)
    return [
        p[2:] for p in git.records("check-ignore", "-z", "--stdin", stdin=stdin, ok=(0, 1, 128))
    ]


def not_ignored(git: Git, paths: list[str]) -> list[str]:
    """The others."""
    return sorted({*paths} - {*ignored(git, paths)})


def blobs_since(git: Git, since: datetime) -> set[tuple[str, str]]:
    """Each path and blob that was committed since then, or is stashed. A deletion has no blob."""
    options = "--no-show-signature", "-z", "--raw", "--no-abbrev", "--no-renames", "--format=", "-m"
    stashes = git.run("log", "-g", "--format=%H", "refs/stash", "--", ok=(0, 128)).split()
    start = f"--since=@{int(since.timestamp()) - 1}"
    log = git.run(
        "log", *options, "--root", start, "--branches", "HEAD", *stashes, "--", ok=(0, 128)
    )
    changes = re.findall(r":\d+ \d+ \w+ (\w+) (\w)\0([^\0]+)", log)
    return {(path, "" if kind == "D" else id) for id, kind, path in changes}


def position_at(git: Git, time: datetime, branch: str) -> Position | None:
    """Where this work tree stood at `time`, if the reflog goes back that far."""
    options = f"-{_REFLOG_DEPTH}", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs"
    reflog = git.run("log", "--no-show-signature", *options, "HEAD", "--", ok=(0, 128))
    for commit, moved, action in re.findall(r"(?m)^(\w+) HEAD@\{(\d+)\} (.*)", reflog):
        if int(moved) <= time.timestamp():
            return Position(commit, "" if re.fullmatch("[0-9a-f]{40,}", branch) else branch)
        if switch := re.match(r"checkout: moving from (\S+) to ", action):
            branch = switch[1]
    return None


def branch_left_after(git: Git, time: float) -> str:
    """The branch that the first checkout since `time` moved away from."""
    options = f"-{_REFLOG_DEPTH}", "--walk-reflogs", "--date=unix", "--format=%gd %gs"
    reflog = git.run("log", "--no-show-signature", *options, "HEAD", "--", ok=(0, 128))
    moves = re.findall(r"(?m)^HEAD@\{(\d+)\} checkout: moving from (\S+) to ", reflog)
    later = [branch for moved, branch in moves if int(moved) > time] or [b for _, b in moves[:1]]
    return "" if not later or re.fullmatch("[0-9a-f]{40,}", later[-1]) else str(later[-1])


def created_at(git: Git, branch: str) -> int:
    """When a branch was made, if its reflog goes back that far; else 0."""
    options = "--no-show-signature", "--walk-reflogs", "--date=unix", "--format=%gd %gs"
    reflog = git.run("log", *options, f"refs/heads/{branch}", "--", ok=(0, 128))
    return (
        int(made[1]) if (made := re.search(r"@\{(\d+)\} branch: Created from .*\Z", reflog)) else 0
    )


def position_by_date(git: Git, time: datetime) -> Position:
    """The last commit made before `time`, for a clone that is younger than that."""
    before = f"--before={time.isoformat()}"
    return Position(git.run("rev-list", "-1", before, "HEAD", "--", ok=(0, 128)), "")


def commits_since(git: Git, base: str, prefix: str) -> list[str] | None:
    """The user's commits after `base`, newest first; None if HEAD no longer descends from it."""
    options = "--no-show-signature", "--left-right", "--format=%m%h %s"
    if not re.fullmatch("[0-9a-f]{7,64}", base) or not git.resolve(f"{base}^{{commit}}")[0]:
        return None
    where = [f"{base}...HEAD", "--", *literal([prefix] if prefix else [])]
    lines = git.run("log", *options, *where).split("\n")
    theirs = [line for line in lines if line and not line.partition(" ")[2].startswith(SUBJECT)]
    return None if any(line[0] == "<" for line in theirs) else [line[1:] for line in theirs]


def files_in(git: Git, commit: str, paths: list[str]) -> list[str]:
    """Those of `paths` that a commit has."""
    ids = git.resolve(*(f"{commit}:{path}" for path in paths))
    return [path for path, id in zip(paths, ids, strict=True) if id]


def author_of(git: Git, path: str) -> str:
    """Who committed a file on the branch."""
    where = "HEAD", "--", *literal([path])
    return git.run("log", "--no-show-signature", "-1", "--format=%an", *where, ok=(0, 128))
