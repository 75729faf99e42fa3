"""A small typed record in a JSON file. One module owns each kind, and declares its type."""

import json
import os
from contextlib import suppress
from typing import Generic

from handoff_tools.system import files
from handoff_tools.system.typed_json import T, from_json, to_json


class RecordFile(Generic[T]):
    """The file `name`.json in a folder. A missing or damaged one holds the defaults.

    Unless it is `durable`, storing it does not wait for the disk.
    """

    def __init__(self, folder: str, name: str, kind: type[T], durable: bool = True) -> None:
        self.path = f"{folder}/{name}.json"
        self._durable = durable
        self._kind = kind

    def exists(self) -> bool:
        """Whether a record has been stored."""
        return os.path.exists(self.path)

    def load(self) -> T:
        """The record."""
        return from_json(self._kind, files.read_json(self.path))

    def store(self, record: T) -> None:
        """Replace the record, unless the file says this already."""
        data = to_json(record)
        if data != files.read_json(self.path):
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            files.write(self.path, json.dumps(data).encode(), durable=self._durable)

    def try_to_store(self, record: T) -> None:
        """Store the record if that can be done. In an agent's sandbox, a later run does it."""
        with suppress(OSError):
            self.store(record)

    def delete(self) -> None:
        """Delete the file, if there is one."""
        with suppress(FileNotFoundError):
            os.unlink(self.path)
