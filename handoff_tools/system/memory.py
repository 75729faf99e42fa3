"""What a clone remembers, under git's own folder, where no checkout, stash or clean reaches it."""

import json
import os

from handoff_tools.system import files
from handoff_tools.system.files import Json


class Memory:
    """Small JSON records in `folder`. A missing one is empty."""

    def __init__(self, folder: str, may_write: bool = True) -> None:
        self.folder, self._may_write = folder, may_write

    def has(self, name: str) -> bool:
        """Whether there is a record called `name`."""
        return os.path.exists(self._path(name))

    def load(self, name: str) -> Json:
        """The record called `name`."""
        return files.read_json(self._path(name))

    def store(self, name: str, record: Json) -> None:
        """Replace a record, unless it says this already."""
        if self._may_write and record != self.load(name):
            os.makedirs(os.path.dirname(self._path(name)), exist_ok=True)
            files.write(self._path(name), json.dumps(record).encode())

    def note(self, name: str, record: Json) -> None:
        """Store a record if that can be done. In an agent's sandbox, a later run does it."""
        try:
            self.store(name, record)
        except OSError:
            return

    def drop(self, name: str) -> None:
        """Delete a record, if there is one."""
        if self.has(name):
            os.unlink(self._path(name))

    def _path(self, name: str) -> str:
        return f"{self.folder}/{name}.json"
