"""Works out what bringing a copy back would change, and changes it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handoff_tools.git import history, objects
from handoff_tools.git.objects import LINK, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, uncommitted
from handoff_tools.kept_work.copies import LARGEST_FILE, Copy, KeptFile
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.typed_json import Record


class Step(NamedTuple):
    """What one file is to become. `merged` is its content where that is not the copy's own."""

    change: KeptFile
    merged: bytes | None = None
    is_conflict: bool = False


class LastRestore(Record):
    """The copy that a work tree last restored from, and which files."""

    date: datetime | None = None
    paths: list[str] = []

    def supersedes(self, copy: Copy, path: str) -> bool:
        """Whether it brought back a later version of a copy's file, so that is not missed."""
        return self.date is not None and copy.date < self.date and path in self.paths


def last_restore_file(project: Project) -> RecordFile[LastRestore]:
    """Where that is kept."""
    return RecordFile(project.work_tree_memory, "restored", LastRestore)


def steps_for(changes: list[KeptFile], git: Git) -> list[Step]:
    """A step for each change that is not on disk, merged with what HEAD has gained since."""
    in_head = objects.files_in(git, "HEAD", [change.path for change in changes])
    steps = []
    for change in changes:
        file = uncommitted.on_disk(git, change.path)
        head = in_head.get(change.path)
        if uncommitted.entry_of(git, file) == change.after:
            continue
        step = Step(change) if head in (change.before, change.after) else _merge(change, head, git)
        if not file or file.content != step.merged:
            steps.append(step)
    return steps


def lost_in(copy: Copy, project: Project) -> list[Step]:
    """The steps for those of its changes that are neither on disk nor committed nor stashed."""
    git = copies.git_of(project)
    committed = {(each.path, each.blob) for each in history.versions_since(git, copy.date)}
    missing = [
        change
        for change in copies.changes_in(copy, project)
        if (change.path, change.after.id if change.after else "") not in committed
    ]
    return steps_for(missing, git)


def _merge(change: KeptFile, head: TreeEntry | None, git: Git) -> Step:
    sides = [side for side in (head, change.before, change.after) if side and side.mode != LINK]
    contents = [
        c for c in objects.contents(git, [side.id for side in sides], LARGEST_FILE) if c is not None
    ]
    if len(contents) < 3 or any(b"\0" in content for content in contents):
        return Step(change, is_conflict=True)
    if b"\r\n" in contents[2]:  # as a checkout may have written it
        contents = [text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in contents]
    merged = objects.merged(git, *contents)
    return Step(change, merged, is_conflict=merged is None)


def obstacles(steps: list[Step], safe: set[str], git: Git) -> Iterator[str]:
    """Why the steps cannot be taken. `safe` has the paths whose present content is in git."""
    paths = {step.change.path for step in steps}
    going = {step.change.path for step in steps if not step.change.after}
    writing = paths - going
    for path, _, after, _ in (step.change for step in steps):
        place = git.top / path
        for parent in map(str, Path(path).parents[:-1]):
            above = git.top / parent
            is_no_folder = above.is_symlink() or above.is_file()
            if after and (parent in writing or (is_no_folder and parent not in going)):
                yield f"{parent} is not a folder"
            if os.path.lexists(above / ".git"):
                yield f"{parent} is a repository of its own"
        if uncommitted.on_disk(git, path) and path not in safe:
            yield f"{path} would be replaced, and cannot be kept first"
        if after and place.is_dir() and not place.is_symlink():
            inside = (p for p in place.rglob("*") if p.is_symlink() or not p.is_dir())
            if any(str(each.relative_to(git.top)) not in going for each in inside):
                yield f"{path} is now a folder"
    ids = [step.change.after.id for step in steps if step.change.after]
    if any(content is None for content in objects.contents(git, ids, LARGEST_FILE)):
        yield "the copy holds a file of over 5 MiB"


def take(steps: list[Step], git: Git) -> None:
    """Delete, and then write. Each file is either as it was or whole."""
    for path in (step.change.path for step in steps if not step.change.after):
        (git.top / path).unlink()
        with suppress(OSError):  # as in a checkout, an emptied folder goes too
            for parent in Path(path).parents[:-1]:
                (git.top / parent).rmdir()
    writes = [(step, step.change.after) for step in steps if step.change.after]
    contents = objects.contents(git, [after.id for _, after in writes], LARGEST_FILE)
    for (step, after), content in zip(writes, contents, strict=True):
        data = (content or b"") if step.merged is None else step.merged
        _write(git.top / step.change.path, data, after.mode, step.change.permissions)


def _write(place: Path, content: bytes, mode: str, permissions: int) -> None:
    if os.path.realpath(place.parent) != str(place.parent):  # letter case can hide a symlink
        raise ContinuityError(f"{place.parent} is a symlink. Restore the other files by name.")
    place.parent.mkdir(parents=True, exist_ok=True)
    if place.is_dir() and not place.is_symlink():
        for folder, _, _ in os.walk(place, topdown=False):
            os.rmdir(folder)
    draft = place.parent / ".continuity-restore.tmp"
    if mode == LINK:
        draft.unlink(missing_ok=True)
        os.symlink(content, os.fsencode(draft))
        draft.replace(place)
    else:
        files.write(place, content, draft, permissions=permissions or int(mode[-3:], 8))
