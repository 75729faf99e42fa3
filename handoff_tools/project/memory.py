"""What a clone remembers of a project, where no checkout, stash or `git clean` reaches it."""

import json
import os

from handoff_tools.project import files
from handoff_tools.project.files import Json
from handoff_tools.project.text import checksum


class Memory:
    """Small JSON records in `folder`. A missing one is empty."""

    def __init__(self, common_dir: str, prefix: str) -> None:
        self.folder = f"{common_dir}/continuity/{checksum(prefix):08x}"

    def load(self, name: str) -> Json:
        """The record called `name`."""
        return files.read_json(f"{self.folder}/{name}.json")

    def store(self, name: str, record: Json) -> None:
        """Replace a record, unless it says this already."""
        if record != self.load(name):
            os.makedirs(self.folder, exist_ok=True)
            files.write(f"{self.folder}/{name}.json", json.dumps(record).encode(), durable=False)
