"""Finds the project, and names the places in it. It is on a hook's path."""

import os

from handoff_tools.git.work_tree import WorkTree, work_tree_around
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.spelling import real_path
from handoff_tools.system.text import checksum

SESSIONS = "conductor/sessions"
ACTIVE = "conductor/sessions/active"
ARCHIVE = "conductor/sessions/archive"
CACHE = "conductor/.cache"
INDEX = f"{CACHE}/artifact-index.db"
SETTINGS = "conductor/continuity.toml"
OWN_LEDGER = f"{ACTIVE}/LEDGER.md"
HANDOFF_DRAFT = ".handoff.tmp"  # in the active folder, which git ignores
MEMORY_WITHOUT_GIT = f"{ACTIVE}/.memory"
PROJECT_RECORD = "project"  # in the memory folder; that it exists is the opt-in
LEDGERS = OWN_LEDGER, "HANDOFF.md", "CONTINUITY.md"  # the first that exists is the ledger
OUR_PATHS = SESSIONS, CACHE, SETTINGS  # no part of the user's own work
SAMPLE_HANDOFF = "2000-01-01-00-00-manual.md"  # to ask git how it would treat a handoff
ANY_MINUTE = "????-??-??-??-??-"  # in each of our lines in git's `info/exclude`
IGNORE_ALL = "# Made by continuity.\n*\n"


def find_project(start: str) -> tuple[str, WorkTree | None]:
    """The root of the project around `start`, and the work tree that it is in."""
    folders = [real_path(start)]
    tree = work_tree_around(folders[0])
    while folders[-1] != (tree.top if tree else "/"):
        folders.append(os.path.dirname(folders[-1]))
    for folder in folders:
        if os.path.isdir(f"{folder}/{SESSIONS}"):
            return folder, tree
    # A new work tree has none of the ignored folders, but it has the same projects.
    known = (folder for folder in folders if has_opted_in(folder, tree))
    return next(known, tree.top if tree else folders[0]), tree


def counterparts(root: str, tree: WorkTree | None) -> list[str]:
    """The same project's folder in every work tree that has it, the main one first."""
    folders = [top + root[len(tree.top) :] for top in tree.siblings()] if tree else [root]
    return [path for path in folders if os.path.isdir(path) and os.path.realpath(path) == path]


def has_opted_in(root: str, tree: WorkTree | None) -> bool:
    """Whether any work tree keeps sessions for this project, or the clone remembers so."""
    if os.path.isdir(f"{root}/{SESSIONS}"):
        return True
    if tree and os.path.exists(f"{memory_folder(root, tree)}/{PROJECT_RECORD}.json"):
        return True
    return any(os.path.isdir(f"{folder}/{SESSIONS}") for folder in counterparts(root, tree))


def clone_memory_folder(root: str, tree: WorkTree | None) -> str:
    """Where a clone remembers what holds for all its projects."""
    return f"{tree.common_dir}/continuity" if tree else memory_folder(root, tree)


def memory_folder(root: str, tree: WorkTree | None) -> str:
    """Where a clone remembers a project, for all its work trees.

    That is under git's own folder, which no checkout, stash or clean reaches.
    """
    if not tree:
        return inside(root, MEMORY_WITHOUT_GIT)
    return f"{tree.common_dir}/continuity/{checksum(root[len(tree.top) :]):08x}"


def work_tree_memory_folder(root: str, tree: WorkTree | None) -> str:
    """The same, for what concerns one work tree alone."""
    memory = memory_folder(root, tree)
    return f"{tree.git_dir}/continuity/{os.path.basename(memory)}" if tree else memory


def state_folder() -> str:
    """Where we remember things for the user, beyond any one project."""
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.local/state")
    return f"{base}/continuity"


def inside(root: str, path: str, follow_tracked: bool = False) -> str:
    """Where a path in the project really leads. A clone may not lead us out, or astray."""
    written = os.path.normpath(os.path.join(root, path))
    real = os.path.realpath(written)
    if not real.startswith(root.rstrip("/") + "/") or "/.git/" in f"{real[len(root) :]}/".lower():
        raise ContinuityError(
            f"{path} leads outside the project's own files ({root}). "
            "Use a path inside the project, or replace the symlink."
        )
    if real != written and not follow_tracked and (link := tracked_link(root, written)):
        raise ContinuityError(
            f"{link} is a symlink that came with the repository, so it is not followed. "
            "Put a real folder or file in its place."
        )
    return real


def tracked_link(root: str, path: str) -> str:
    """The first symlink between `root` and `path` that git tracks, in a submodule too."""
    from handoff_tools.git.repository import Git  # too slow to import for every hook

    link = root
    for part in path.removeprefix(root).split("/"):
        link = os.path.join(link, part) if part else link
        if not os.path.islink(link):
            continue
        folder = os.path.realpath(os.path.dirname(link))
        tree = work_tree_around(folder)
        if tree and Git(tree).tracks(os.path.relpath(f"{folder}/{part}", tree.top)):
            return link
    return ""


def ignored_folder(root: str, path: str) -> str:
    """Make a folder that git ignores, with no change to any file of the user's."""
    folder = inside(root, path)
    marker = f"{folder}/.gitignore"
    # An empty marker is one that a kill or a full disk cut short.
    if not os.path.lexists(marker) or not os.lstat(marker).st_size:
        os.makedirs(folder, exist_ok=True)
        with open(marker, "w") as file:
            file.write(IGNORE_ALL)
    return folder
