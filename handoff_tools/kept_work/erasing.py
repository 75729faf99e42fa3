"""Finds a text in the copies, and takes the files that hold it out."""

from collections.abc import Callable
from typing import NamedTuple

from handoff_tools.archive.ref_names import WORK
from handoff_tools.git import objects
from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies
from handoff_tools.kept_work.copies import ERASED, SIDES
from handoff_tools.kept_work.limits import LARGEST_FILE


class FileInCopy(NamedTuple):
    """One file of one copy."""

    copy: str
    path: str

    def place(self, folder: str) -> str:
        """Where it stands in the ref, in one of its copy's folders."""
        return f"{self.copy}/{folder}/{self.path}"


def holding(git: Git, holds: Callable[[bytes], bool]) -> list[FileInCopy]:
    """Each kept file that holds a text, before or after its change. Each blob is read once."""
    trees = copies.trees_in(git, WORK)
    versions = [_versions_among(each) for each in objects.changes_along(git, list(trees.values()))]
    ids = (entry.id for changed in versions for entry in changed.values() if entry)
    blobs = objects.blobs_holding(git, ids, holds, LARGEST_FILE)
    found = set()
    places: set[str] = set()  # that hold it, in the copy at hand
    for name, changed in zip(trees, versions, strict=True):
        places -= changed.keys()
        places |= {place for place, entry in changed.items() if entry and entry.id in blobs}
        found |= {FileInCopy(name, place.partition("/")[2]) for place in places}
    return sorted(found)


def _versions_among(places: dict[str, TreeEntry | None]) -> dict[str, TreeEntry | None]:
    return {place: entry for place, entry in places.items() if place.partition("/")[0] in SIDES}


def erase(git: Git, found: list[FileInCopy]) -> None:
    """Take both sides of these out, and leave a mark: else an undo would think they were absent."""
    sides = {file.place(side): None for file in found for side in SIDES}
    copies.change(git, {**sides, **{file.place(ERASED): b"" for file in found}}, "forget")
