"""`conductor/.cache/`: what can be worked out again, or is no loss."""

import json
import os
from contextlib import suppress

from handoff_tools.project.places import CACHE, ignored_folder, inside
from handoff_tools.system import files
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum
from handoff_tools.system.typed_json import T, to_json


class CacheFile(RecordFile[T]):
    """A record in the cache, with a name such as `runs/snapshot`."""

    def __init__(self, root: str, name: str, kind: type[T]) -> None:
        super().__init__(f"{root}/{CACHE}", name, kind)
        self.path = inside(root, f"{CACHE}/{name}.json")
        self._root = root
        self._folder = os.path.dirname(name)

    def store(self, record: T) -> None:
        """Replace the record, without waiting for the disk."""
        folder(self._root, self._folder)
        data = json.dumps(to_json(record, omit_defaults=True))
        files.write(self.path, data.encode(), durable=False)


def hook_memory(client: str, session_id: str) -> str:
    """The name of what a session's hooks remember."""
    return f"hooks/{client}-{checksum(session_id):08x}"


def hook_memories(client: str) -> str:
    """A glob for those of all of a client's sessions."""
    return f"hooks/{client}-*"


def folder(root: str, name: str = "") -> str:
    """The cache, or a folder in it, made if need be."""
    ignored_folder(root, CACHE)
    path = inside(root, f"{CACHE}/{name}")
    os.makedirs(path, exist_ok=True)
    return path


def clear(root: str) -> None:
    """Delete the files that hold text. Only names of ours go, whatever else is in the folder."""
    for place in CACHE, f"{CACHE}/sessions", f"{CACHE}/failures":
        _delete_our_files(inside(root, place))


def remove(root: str) -> None:
    """Delete the whole cache, but nothing that someone else has put beside it."""
    clear(root)
    for name in "hooks", "sessions", "failures", "runs":
        with suppress(OSError):
            inner = inside(root, f"{CACHE}/{name}")
            _delete_our_files(inner)
            os.rmdir(inner)
    place = inside(root, CACHE)
    if os.listdir(place) == [".gitignore"]:
        os.unlink(f"{place}/.gitignore")
        os.rmdir(place)


def _delete_our_files(place: str) -> None:
    if not os.path.isdir(place):
        return
    for name in os.listdir(place):
        if name.endswith((".json", ".tmp")) or name.startswith(("artifact-index", "continuity")):
            os.unlink(f"{place}/{name}")
