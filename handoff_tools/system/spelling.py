"""A path as the disk spells it. On macOS, letter case and the form of an accent do not count."""

import os
from contextlib import suppress
from functools import cache


def real_path(path: str) -> str:
    """`os.path.realpath`, which gives one spelling for one folder on such a disk too."""
    return _as_stored(os.path.realpath(path))


def as_stored(root: os.PathLike[str], relative: str) -> str:
    """A path from a real `root`, as git would find it there: `Conductor/` may stand for ours."""
    return os.path.relpath(_as_stored(os.path.join(root, relative)), root)


@cache
def _as_stored(path: str) -> str:
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = _as_stored(parent)
    path = os.path.join(parent, name)
    if name.isascii() and not os.path.lexists(os.path.join(parent, name.swapcase())):
        return path
    with suppress(OSError):
        if name not in (names := os.listdir(parent)):
            inode = os.lstat(path).st_ino
            paths = (os.path.join(parent, each) for each in names)
            return next((each for each in paths if os.lstat(each).st_ino == inode), path)
    return path
