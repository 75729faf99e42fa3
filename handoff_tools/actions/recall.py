"""Reads one note, or brings a pruned handoff back."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handoff_tools.errors import ContinuityError
from handoff_tools.notes.thinking import without_tags
from handoff_tools.store import files, ignoring
from handoff_tools.store.archive import LARGEST_HANDOFF, Archive
from handoff_tools.store.ledger import LARGEST_LEDGER, Ledger
from handoff_tools.store.places import ARCHIVE
from handoff_tools.store.project import Project


class Restored(NamedTuple):
    """`was_there` means that nothing had to be done."""

    path: Path
    was_there: bool


def read(project: Project, name: str | None, now: datetime) -> str:
    """The ledger, a file, or the handoff with this name or prefix."""
    if name is None:
        if not (ledger := Ledger.read(project, now)):
            raise ContinuityError("There is no ledger. `continuity save --goal …` starts one.")
        text = ledger.text
    elif (path := Path(name).absolute()).is_file():
        if path.is_relative_to(project.root) and ".." not in path.parts:
            project.path(str(path))  # a symlink that came with the clone may not lead out
        is_archived = path.parent == project.root / ARCHIVE
        text = files.read_text(path, LARGEST_HANDOFF if is_archived else LARGEST_LEDGER)
    else:
        archive = Archive(project, now)
        text = archive.read(archive.find(name)).text
    return without_tags(text)


def restore(project: Project, name: str, now: datetime) -> Restored:
    """Copy a handoff out of the ref, byte for byte. A file in its place is never overwritten."""
    name = Archive(project, now).find(name)
    with Archive.opened(project, now) as archive:
        path = archive.folder / name
        if path.is_symlink() or path.exists():
            return Restored(path, was_there=True)
        _, content = next(archive.contents([name]))
        if isinstance(content, ContinuityError):
            raise content
        ignoring.hide_name(project, name)
        archive.put(name, content)
    return Restored(path, was_there=False)
