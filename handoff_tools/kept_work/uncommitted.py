"""Reads what differs from HEAD, without touching the index, the stash or any file."""

import os
import stat
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.git.objects import EXECUTABLE, FILE, LINK, TreeEntry, blob_id
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.copies import FILE_MODES, LARGEST_FILE, KeptFile, git_of
from handoff_tools.project.project import Project

_NESTED = "it is a repository of its own"
_FILTERED = "git would pass it through a filter, which may encrypt it"


class Uncommitted(NamedTuple):
    """What can be kept, and for each other path the reason why not."""

    changes: list[KeptFile]
    skipped: dict[str, str]


class OnDisk(NamedTuple):
    """A file, or a symlink's target."""

    mode: str
    content: bytes
    permissions: int = 0


def in_work_tree(project: Project) -> Uncommitted:
    """Tracked changes, and untracked files that git does not ignore."""
    git = git_of(project)
    found = Uncommitted([], {})
    in_head, repositories = index.differences(git, project.users_files)
    found.skipped.update(dict.fromkeys(repositories, _NESTED))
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
        elif file and project.forgotten.are_in(file.content):
            found.skipped[path] = "it holds forgotten text"
        elif (after := entry_of(git, file)) != before:
            found.changes.append(KeptFile(path, before, after, file.permissions if file else 0))
    return found


def in_stash(project: Project, stash: str) -> list[KeptFile]:
    """What the commit of a stash entry holds, apart from what `in_work_tree` would skip."""
    git = git_of(project)
    paths = objects.changed_paths(git, f"{stash}^1", stash, project.users_files)
    before = objects.files_in(git, f"{stash}^1", paths)
    after = objects.files_in(git, stash, paths)
    if untracked := git.resolve(f"{stash}^3")[0]:
        added = objects.changed_paths(git, objects.empty_tree(git), untracked, project.users_files)
        after |= objects.files_in(git, untracked, sorted({*added} - index.ignored(git, added)))
    skipped = {path for path, entry in (before | after).items() if entry.mode not in FILE_MODES}
    skipped.update(_filtered(git, list(before | after)))
    ids = {path: entry.id for path, entry in after.items() if path not in skipped}
    contents = objects.contents(git, list(ids.values()), LARGEST_FILE)
    for path, content in zip(ids, contents, strict=True):
        if content is None or project.forgotten.are_in(content):
            skipped.add(path)
    return [KeptFile(p, before.get(p), after.get(p)) for p in sorted({*before, *after} - skipped)]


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
    return OnDisk(EXECUTABLE if mode & stat.S_IXUSR else FILE, content, mode & 0o777)


def entry_of(git: Git, file: OnDisk | None) -> TreeEntry | None:
    """How a tree would list a file, were it stored byte for byte."""
    return file and TreeEntry(file.mode, blob_id(file.content, objects.null_id(git)))


def _filtered(git: Git, paths: list[str]) -> list[str]:
    return [path for path, name in index.filters_of(git, paths).items() if index.may_encrypt(name)]
