"""Reads the files of a work tree byte for byte, and never through a symlink."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from handoff_tools.git import index, objects
from handoff_tools.git.objects import EXECUTABLE, FILE, LINK, TreeEntry
from handoff_tools.git.repository import Git, Region
from handoff_tools.kept_work.limits import LARGEST_FILE


class Facts(NamedTuple):
    """What is known of a file or a symlink without reading it."""

    mode: str
    permissions: int  # git's mode keeps only whether a file can be run
    size: int
    modified: float  # when its content last changed; a move keeps that
    changed: float  # when anything about it last did; no program can set that back
    signature: str  # the same for as long as the file is


class Disk:
    """Paths start at the top of the work tree. After any change to its folders, take a new one."""

    def __init__(self, git: Git) -> None:
        self._top = str(git.top)
        self._null_id = objects.null_id(git)
        self._is_real: dict[str, bool] = {}  # by folder

    def facts(self, path: str) -> Facts | None:
        """None if there is no file at a path, or if it lies behind a symlink."""
        place = f"{self._top}/{path}"
        folder = os.path.dirname(place)
        if folder not in self._is_real:
            self._is_real[folder] = os.path.realpath(folder) == folder
        try:
            found = os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not self._is_real[folder]:
            return None
        signature = f"{found.st_ino}-{found.st_size}-{found.st_mtime_ns}-{found.st_ctime_ns}"
        rest = found.st_size, found.st_mtime, found.st_ctime, signature
        if stat.S_ISLNK(found.st_mode):
            return Facts(LINK, 0, *rest)
        if not stat.S_ISREG(found.st_mode):
            return None
        mode = EXECUTABLE if found.st_mode & stat.S_IXUSR else FILE
        return Facts(mode, found.st_mode & 0o777, *rest)

    def read(self, path: str) -> bytes:
        """A file's content, or a symlink's target. Of too large a file, one byte too many."""
        place = os.fsencode(f"{self._top}/{path}")
        if os.path.islink(place):
            return os.readlink(place)
        with open(place, "rb") as file:
            return file.read(LARGEST_FILE + 1)

    def content(self, path: str) -> bytes | None:
        """The same, or None if there is no file that can be read."""
        try:
            return self.read(path) if self.facts(path) else None
        except OSError:
            return None

    def holds(self, path: str, entry: TreeEntry | None) -> bool:
        """Whether just that stands at a path, or with None, no file."""
        facts = self.facts(path)
        if not (facts and entry):
            return not (facts or entry)
        content = self.content(path) if facts.mode == entry.mode else None
        return content is not None and self.id_of(content) == entry.id

    def smallest_first(self, paths: list[str]) -> list[str]:
        """These files, which may be very many, by their size and then by their path."""
        return sorted(sorted(paths), key=self._size_of)

    def _size_of(self, path: str) -> int:
        try:
            return os.lstat(f"{self._top}/{path}").st_size
        except OSError:
            return 0

    def from_top(self, place: str) -> str:
        """The path of a file that is given from the root, perhaps through a symlink."""
        folder, name = os.path.split(place)
        with suppress(ValueError):  # an agent can give a name that no file can have
            folder = os.path.realpath(folder)
        return os.path.relpath(os.path.join(folder, name), self._top)

    def id_of(self, content: bytes) -> str:
        """The blob that holds some content."""
        return objects.blob_id(content, self._null_id)

    def id_with_unix_ends(self, content: bytes) -> str:
        """The blob in which git may have committed it."""
        return self.id_of(content.replace(b"\r\n", b"\n"))

    def exists(self, path: str) -> bool:
        """Whether anything stands at a path, a folder too."""
        return os.path.lexists(f"{self._top}/{path}")


def uncommitted_among(git: Git, paths: list[str]) -> set[str]:
    """Those of these files that differ from HEAD, also where git would not say so."""
    if not paths:
        return set()
    disk = Disk(git)
    everything = Region("", ())
    changed = {*index.differences(git, everything).in_head, *index.overlooked(git, everything)}
    in_head = objects.files_in(git, "HEAD", paths)
    return {path for path in paths if path in changed or (path not in in_head and disk.facts(path))}
