"""Finds a text in the copies, and takes the files that hold it out."""

from collections.abc import Callable
from typing import NamedTuple

from handoff_tools.archive.fetched import KEPT_WORK, Clone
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
    blob: str  # one of its versions that hold the text

    def place(self, folder: str) -> str:
        """Where it stands in the ref, in one of its copy's folders."""
        return f"{self.copy}/{folder}/{self.path}"


def holding(
    git: Git, holds: Callable[[bytes], bool], clone: Clone | None = None
) -> list[FileInCopy]:
    """Each file of our copies, or of a fetched clone's, that holds a text on either side."""
    trees = copies.trees_in(git, f"{clone.commit}:{KEPT_WORK}" if clone else WORK)
    versions = [_versions_among(each) for each in objects.changes_along(git, list(trees.values()))]
    ids = (entry.id for changed in versions for entry in changed.values() if entry)
    blobs = objects.blobs_holding(git, ids, holds, LARGEST_FILE)
    found = {}
    places: dict[str, str] = {}  # that hold it in the copy at hand, with their blobs
    for name, changed in zip(trees, versions, strict=True):
        places = {place: blob for place, blob in places.items() if place not in changed}
        places |= {place: each.id for place, each in changed.items() if each and each.id in blobs}
        # `after` sorts last here, and is the one that no commit of the user's has.
        for place, blob in sorted(places.items(), reverse=True):
            found[name, place.partition("/")[2]] = blob
    return [FileInCopy(name, path, blob) for (name, path), blob in sorted(found.items())]


def _versions_among(places: dict[str, TreeEntry | None]) -> dict[str, TreeEntry | None]:
    return {place: entry for place, entry in places.items() if place.partition("/")[0] in SIDES}


def erase(git: Git, found: list[FileInCopy]) -> None:
    """Take both sides of these out, and leave a mark: else an undo would think they were absent."""
    sides = {file.place(side): None for file in found for side in SIDES}
    copies.change(git, {**sides, **{file.place(ERASED): b"" for file in found}}, "forget")
