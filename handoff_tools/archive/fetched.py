"""The handoffs that `sync` has fetched. They are a stranger's, so every name is checked."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

from handoff_tools.archive.ref import MONTH
from handoff_tools.archive.ref_names import FROM
from handoff_tools.git import objects, refs
from handoff_tools.git.objects import FILE, FOLDER, TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import LARGEST_HANDOFF, handoff_names
from handoff_tools.system import files
from handoff_tools.system.text import one_line, printable

# The parts of what a clone publishes.
HANDOFFS = "handoffs"
KEPT_WORK = "work"
MARKS = "tasks"
LINEAGE = "lineage.json"  # a file, as in `kept_work/travelled.py`

SYNC_FOLDER = "continuity-sync"  # in git's own
CLONE_ID = "[0-9a-z][0-9a-z-]{0,39}"
# A name is shown inside commands that an agent may run.
_PATH = re.compile(rf"{MONTH}/\w[\w.+-]{{0,180}}")
_MOST_MONTHS = 240
_LARGEST_LINEAGE = 4 * 2**20


class Clone(NamedTuple):
    """Another clone, as it was when last fetched."""

    id: str
    commit: str
    person: str

    @property
    def whose(self) -> str:
        """Who it says it is. One person often has several clones."""
        return f"{self.person or 'someone'}, clone {self.id[:8]}"

    def is_users(self, git: Git) -> bool:
        """Whether it says that it is the user's own."""
        return self.person == plain_name(git.person)


class Fetched(NamedTuple):
    """One of its handoffs."""

    name: str
    blob: str
    clone: Clone

    @property
    def whose(self) -> str:
        """Who it says it is from."""
        return self.clone.whose


def sync_folder(git: Git) -> str:
    """Where a clone remembers its syncing. All its projects share that, as they share the refs."""
    return f"{git.common_dir}/{SYNC_FOLDER}"


def may_have_any(git: Git) -> bool:
    """False where `sync` has never run. It is known without running git."""
    return os.path.isdir(sync_folder(git))


def locked(git: Git) -> AbstractContextManager[None]:
    """Keep other syncs out. It is not the archive's lock, so no hook waits for the network."""
    os.makedirs(sync_folder(git), exist_ok=True)
    return files.locked(sync_folder(git))


def clones(git: Git) -> list[Clone]:
    """The fetched clones."""
    if not may_have_any(git):
        return []
    return [
        Clone(id, commit, plain_name(person))
        for id, commit, person in refs.tips_under(git, FROM)
        if re.fullmatch(CLONE_ID, id)
    ]


def plain_name(person: str) -> str:
    """A person's name as it is shown and compared."""
    return one_line(re.sub(r"[^\w .'@-]", "", printable(person)), 40)


def marks_of(git: Git, clone: Clone) -> list[str]:
    """The names under which a clone has published that it closed or reopened tasks."""
    return list(objects.children(git, f"{clone.commit}:{MARKS}"))


def lineage_of(git: Git, clone: Clone) -> bytes:
    """That file of a clone's; empty if it is missing or too large."""
    (blob,) = git.resolve(f"{clone.commit}:{LINEAGE}")
    return (blob and next(objects.contents(git, [blob], _LARGEST_LINEAGE))) or b""


def handoffs_of(git: Git, clone: Clone, prefix: str) -> list[Fetched]:
    """One project's handoffs."""
    entries = _in_months(git, clone, prefix)
    return [Fetched(path.partition("/")[2], entries[path].id, clone) for path in _plain(entries)]


def odd_ones(git: Git, clone: Clone, prefix: str) -> list[str]:
    """The paths of what stands among them and cannot be read."""
    entries = _in_months(git, clone, prefix)
    plain = _plain(entries)
    sizes = objects.sizes_of(git, [entries[path].id for path in plain])
    readable = {path for path, size in zip(plain, sizes, strict=True) if size <= LARGEST_HANDOFF}
    return [path for path in entries if path not in readable]


def _in_months(git: Git, clone: Clone, prefix: str) -> dict[str, TreeEntry]:
    """No recursion, as a few nested trees can list millions of paths."""
    root = f"{clone.commit}:{HANDOFFS}/{prefix}"
    months = [
        name
        for name, entry in objects.children(git, root).items()
        if entry.mode == FOLDER and re.fullmatch(MONTH, name, re.ASCII)
    ]
    return objects.children(git, root, months[-_MOST_MONTHS:]) if months else {}


def _plain(entries: dict[str, TreeEntry]) -> list[str]:
    paths = [path for path, each in entries.items() if each.mode == FILE and _PATH.fullmatch(path)]
    names = handoff_names([path.partition("/")[2] for path in paths])
    return [path for path in paths if path.partition("/")[2] in names]


def holding(
    git: Git, clone: Clone, prefix: str, holds: Callable[[bytes], bool], limit: int
) -> list[Fetched]:
    """Those of a clone's handoffs that hold a text."""
    found = handoffs_of(git, clone, prefix)
    blobs = objects.blobs_holding(git, (each.blob for each in found), holds, limit)
    return [each for each in found if each.blob in blobs]


def without(git: Git, handoffs: str, prefix: str, blobs: set[str]) -> str:
    """A clone's tree of handoffs, without these of one project."""

    def without_blobs(tree: str, folders: list[str]) -> str:
        kept = {}
        for name, entry in objects.children(git, tree).items():
            if entry.mode == FOLDER and folders and re.fullmatch(folders[0], name):
                kept[name] = entry._replace(id=without_blobs(entry.id, folders[1:]))
            elif entry.id not in blobs and "/" not in name:
                kept[name] = entry
        return objects.make_tree(git, kept)

    return without_blobs(handoffs, [*map(re.escape, prefix.split("/")[:-1]), MONTH])
