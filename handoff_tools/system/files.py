"""Whole-file writes, and locks that die with their process."""

import fcntl
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from handoff_tools.system.errors import ContinuityError

AnyPath = str | os.PathLike[str]
Json = dict[str, Any]
_LONGEST_WAIT = 120  # seconds
_LARGEST_JSON = 16 * 2**20


class Changed(Exception):
    """Someone else has written the file since it was read."""


def write(
    path: AnyPath,
    data: bytes,
    draft: AnyPath | None = None,
    durable: bool = True,
    replace: Callable[[AnyPath, AnyPath], None] = os.replace,
    permissions: int = 0,
) -> None:
    """Replace a file so that a reader, or a crash, sees all of the old or all of the new.

    A caller that holds a lock names the `draft`: the next write then clears what a kill left.
    Any other draft has a name of its own, and stays after a kill until `delete_drafts`.
    """
    folder, name = os.path.split(path)
    draft = draft or os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), permissions or os.stat(path).st_mode & 0o777)
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        replace(draft, path)
    except (OSError, Changed) as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, Changed):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    if durable:
        with _opened(folder) as descriptor:
            os.fsync(descriptor)


def delete_drafts(path: AnyPath) -> None:
    """Delete what killed writes of a file have left beside it."""
    folder, name = os.path.split(path)
    with suppress(FileNotFoundError, NotADirectoryError):
        for other in os.listdir(folder):
            if re.fullmatch(rf"\.{re.escape(name)}\.[0-9a-f]{{8}}\.tmp", other):
                os.unlink(os.path.join(folder, other))


def names_in(folder: AnyPath) -> list[str]:
    """What a folder holds; nothing if it cannot be read."""
    with suppress(OSError):
        return os.listdir(folder)
    return []


def read_text(path: AnyPath, limit: int) -> str:
    """A UTF-8 file, with its BOM and line ends as they are."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise ContinuityError(f"{path} is not a regular file. Name a text file.")
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise ContinuityError(
                f"{path} is over the limit of {limit >> 20} MiB. Move its older text elsewhere."
            )
        return decode(file.read(), path)


def read_json(path: AnyPath) -> Json:
    """The object in a small file; empty if there is none."""
    try:
        with open(path, "rb") as file:
            data = json.load(file) if os.fstat(file.fileno()).st_size < _LARGEST_JSON else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def could_be_path(text: str) -> bool:
    """Whether the system would take a text, which may come from a damaged file, as a path."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeError:
        return False


def decode(data: bytes, name: AnyPath) -> str:
    """UTF-8 as text."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ContinuityError(f"{name} is not UTF-8 (line {line}). Save it as UTF-8.") from error


@contextmanager
def locked(folder: AnyPath) -> Iterator[None]:
    """Keep our other runs out. Locking a folder needs no file, so it works on a read-only one."""
    with _opened(folder) as descriptor:
        for _ in range(_LONGEST_WAIT * 50):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        else:
            raise ContinuityError(f"Another run still holds {folder}. Try again when it has ended.")
        yield


@contextmanager
def _opened(folder: AnyPath) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
