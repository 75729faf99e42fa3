"""The steps by which a restore or an undo changes files, and what can stand in their way."""

import os
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from handoff_tools.git import objects, workspace
from handoff_tools.git.objects import LINK, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, limits, replaced
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.replaced import Replaced
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_DRAFT = ".continuity-restore.tmp"


class Step(NamedTuple):
    """What one file is to become. With no `entry` it is deleted."""

    path: str
    entry: TreeEntry | None
    permissions: int = 0  # if they are known
    needs_checkout: bool = False  # the blob is as git stores a file, and not as it was on disk
    merged: bytes | None = None  # the content, where that is not the blob's


class Plan(NamedTuple):
    """The steps that can be taken, and why each of the others cannot, by path."""

    steps: list[Step]
    obstacles: dict[str, str]
    present: Replaced

    @property
    def replaces_edits(self) -> bool:
        """Whether any step replaces what no commit has."""
        return any(step.path in self.present.uncommitted for step in self.steps)


def plan(view: WorkTreeView, steps: list[Step]) -> Plan:
    """Hold steps against the work tree, and change nothing."""
    git = copies.git_of(view.project)
    present = replaced.at(view, [step.path for step in steps])
    obstacles = {
        path: f"it would be replaced, and cannot be kept first: {reason.in_words}"
        for path, reason in present.unkept.items()
    }
    while True:  # a file that has to stay can be in the way of another
        steps = [step for step in steps if step.path not in obstacles]
        if not (more := _obstacles(steps, git.top)):
            break
        obstacles |= more
    return Plan(steps, obstacles, present)


def _obstacles(steps: list[Step], top: Path) -> dict[str, str]:
    going = {step.path for step in steps if not step.entry}
    writing = {step.path for step in steps if step.entry}

    @cache
    def in_the_way(folder: str, is_written_to: bool) -> str:
        place = top / folder
        is_no_folder = place.is_symlink() or place.is_file()
        if is_written_to and (folder in writing or (is_no_folder and folder not in going)):
            return f"{folder} is not a folder"
        if not is_no_folder and os.path.lexists(place / ".git"):
            return f"{folder} is a repository of its own"
        return ""

    found = {}
    for path, entry, *_ in steps:
        above = (in_the_way(each[:-1], bool(entry)) for each in limits.folders_of(path))
        if why := next(filter(None, above), ""):
            found[path] = why
        elif entry and _is_folder_in_use(top, path, going):
            found[path] = "it is now a folder"
    return found


def _is_folder_in_use(top: Path, path: str, going: set[str]) -> bool:
    place = top / path
    if place.is_symlink() or not place.is_dir():
        return False
    inside = (each for each in place.rglob("*") if each.is_symlink() or not each.is_dir())
    return any(str(each.relative_to(top)) not in going for each in inside)


def take(view: WorkTreeView, plan: Plan) -> str:
    """Keep what is there, delete, and then write. Returns the name of that copy.

    Each file is either as it was or whole. The view must be a locked one.
    """
    git = copies.git_of(view.project)
    present = plan.present
    name = replaced.keep(view, [present.files[step.path] for step in plan.steps])
    with workspace.opened(git) as folder:
        ready = _prepare([step for step in plan.steps if step.entry], folder, git)
        for step in sorted(plan.steps, key=lambda step: step.entry is not None):
            was = present.files[step.path]
            if not Disk(git).holds(step.path, was.after):
                raise ContinuityError(
                    f"{step.path} has just changed, so it and the files after it were left as "
                    f"they are. What was replaced so far is kept as {name}. Run the command again."
                )
            if not step.entry:
                _delete(git.top, step.path)
                continue
            # Git does not know that a file is private.
            if was.after and was.after.mode == step.entry.mode != LINK and not step.permissions:
                ready[step.path].chmod(was.permissions)
            _put_in_place(ready[step.path], git.top / step.path)
    return name


def _prepare(steps: list[Step], folder: Path, git: Git) -> dict[str, Path]:
    """Write each file outside the work tree, so that a failure so far has changed nothing."""
    entries = {step.path: step.entry for step in steps if step.entry}
    committed = {s.path: entries[s.path] for s in steps if s.needs_checkout and s.merged is None}
    top = workspace.check_out(git, committed, folder)
    ready = {path: top / path for path in committed}
    kept = [step for step in steps if step.path not in committed]
    contents = objects.contents(git, [entries[step.path].id for step in kept], limits.LARGEST_FILE)
    for number, (step, content) in enumerate(zip(kept, contents, strict=True)):
        if content is None:
            raise ContinuityError(f"{step.path} is over 5 MiB. Restore the other files by name.")
        ready[step.path] = folder / str(number)
        data = content if step.merged is None else step.merged
        _write(ready[step.path], data, entries[step.path].mode, step.permissions)
    return ready


def _write(file: Path, content: bytes, mode: str, permissions: int) -> None:
    if mode == LINK:
        os.symlink(content, os.fsencode(file))
    else:
        file.write_bytes(content)
        file.chmod(permissions or int(mode[-3:], 8))


def _delete(top: Path, path: str) -> None:
    (top / path).unlink(missing_ok=True)
    with suppress(OSError):  # as in a checkout, an emptied folder goes too, unless we stand in it
        for parent in Path(path).parents[:-1]:
            if top / parent != Path.cwd():
                (top / parent).rmdir()


def _put_in_place(file: Path, place: Path) -> None:
    if os.path.realpath(place.parent) != str(place.parent):  # letter case can hide a symlink
        raise ContinuityError(f"{place.parent} is a symlink. Restore the other files by name.")
    place.parent.mkdir(parents=True, exist_ok=True)
    if place.is_dir() and not place.is_symlink():
        for folder, _, _ in os.walk(place, topdown=False):
            os.rmdir(folder)
    draft = place.parent / _DRAFT  # since `.git` may be on another disk
    draft.unlink(missing_ok=True)
    shutil.move(file, draft)
    draft.replace(place)
