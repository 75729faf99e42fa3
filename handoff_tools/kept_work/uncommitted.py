"""Reads what differs from HEAD, without touching the index, the stash or any file."""

import os
import stat
from typing import NamedTuple

from handoff_tools.archive.ref import blob_id
from handoff_tools.git import checkout
from handoff_tools.git.repository import Entry, Git, Region
from handoff_tools.kept_work.copies import FILE_MODES, LARGEST_FILE, LINK, Change, git_of
from handoff_tools.project.project import Project

_NESTED = "it is a repository of its own"
_FILTERED = "git would pass it through a filter, which may encrypt it"


class Uncommitted(NamedTuple):
    """What can be kept, and for each other path the reason why not."""

    changes: list[Change]
    skipped: dict[str, str]


class OnDisk(NamedTuple):
    """A file, or a symlink's target."""

    mode: str
    content: bytes
    permissions: int = 0


def in_work_tree(project: Project) -> Uncommitted:
    """Tracked changes, and untracked files that git does not ignore."""
    git, found = git_of(project), Uncommitted([], {})
    in_head = _differing(git, project.users_files, found.skipped)
    found.skipped.update(dict.fromkeys(_filtered(git, list(in_head)), _FILTERED))
    for path, before in sorted(in_head.items()):
        if path in found.skipped:
            continue
        try:
            file = on_disk(git, path)
        except OSError as error:
            found.skipped[path] = str(error.strerror).lower()
            continue
        if file and len(file.content) > LARGEST_FILE:
            found.skipped[path] = "it is over 5 MiB"
        elif file and project.holds_forgotten(file.content):
            found.skipped[path] = "it holds forgotten text"
        elif (after := entry_of(git, file)) != before:
            found.changes.append(Change(path, before, after, file.permissions if file else 0))
    return found


def in_stash(project: Project, number: int) -> list[Change]:
    """What an entry of the stash holds, apart from what `in_work_tree` would skip."""
    git, name = git_of(project), f"refs/stash@{{{number}}}"
    if not (stash := git.run("rev-parse", "-q", "--verify", name, ok=(0, 1, 128))):
        return []
    where = "--", *project.users_files.pathspecs
    paths = git.records("diff-tree", "-r", "-z", "--name-only", f"{stash}^1", stash, *where)
    before, after = (git.entries(commit, paths) for commit in (f"{stash}^1", stash))
    if untracked := git.resolve(f"{stash}^3")[0]:
        added = git.records("diff-tree", "-r", "-z", "--name-only", "--root", untracked, *where)[1:]
        after |= git.entries(untracked, checkout.not_ignored(git, added))
    others = {path for path, entry in (before | after).items() if entry.mode not in FILE_MODES}
    others.update(_filtered(git, list(before | after)))
    ids = {path: entry.id for path, entry in after.items() if path not in others}
    for path, content in zip(ids, git.blobs(list(ids.values()), LARGEST_FILE), strict=True):
        if content is None or project.holds_forgotten(content):
            others.add(path)
    return [Change(p, before.get(p), after.get(p)) for p in sorted({*before, *after} - others)]


def on_disk(git: Git, path: str) -> OnDisk | None:
    """What stands at a path, unless that is a folder or lies behind a symlink.

    Of a file that is too large to keep, one byte too many is read.
    """
    place = git.top / path
    if os.path.realpath(place.parent) != str(place.parent) or not os.path.lexists(place):
        return None
    mode = place.lstat().st_mode
    if stat.S_ISLNK(mode):
        return OnDisk(LINK, os.readlink(os.fsencode(place)))
    if not stat.S_ISREG(mode):
        return None
    with place.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    return OnDisk("100755" if mode & stat.S_IXUSR else "100644", content, mode & 0o777)


def entry_of(git: Git, file: OnDisk | None) -> Entry | None:
    """How a tree would list a file, were it stored byte for byte."""
    like = "0" * (64 if git.config.get("extensions.objectformat") == "sha256" else 40)
    return file and Entry(file.mode, blob_id(file.content, like))


def _differing(git: Git, region: Region, skipped: dict[str, str]) -> dict[str, Entry | None]:
    """HEAD's version of each path that `git status` lists."""
    options = "-z", "--porcelain=v2", "--no-renames", "--untracked-files=all"
    found: dict[str, Entry | None] = {}
    unstaged = set()  # taken out of the index, and so either gone, untracked or ignored
    for line in git.records("status", *options, "--", *region.pathspecs):
        if line[0] == "?":
            unstaged.discard(path := line[2:])
            if path.endswith("/"):
                skipped[path] = _NESTED
            else:
                found.setdefault(path, None)
        elif line[0] in "1u":
            *cells, path = line.split(" ", 8 if line[0] == "1" else 10)
            mode, id = (cells[3], cells[6]) if line[0] == "1" else (cells[4], cells[8])
            if cells[2].startswith("S"):
                skipped[path] = _NESTED
                continue
            found[path] = Entry(mode, id) if mode in FILE_MODES else None
            unstaged.update([path] if cells[1] == "D." else [])
    ignored = {path for path in unstaged if os.path.isfile(git.top / path)}
    return {path: entry for path, entry in found.items() if path not in ignored}


def _filtered(git: Git, paths: list[str]) -> list[str]:
    if not paths:
        return []
    stdin = "".join(f"{path}\0" for path in paths)
    cells = git.records("check-attr", "-z", "--stdin", "filter", stdin=stdin)
    filters = zip(cells[::3], cells[2::3], strict=True)
    return [path for path, name in filters if name not in ("unspecified", "unset", "lfs")]
