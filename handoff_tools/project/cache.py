"""Small JSON records in `conductor/.cache/`. A missing or damaged one is simply empty."""

import json
import os
from contextlib import suppress

from handoff_tools.project.places import CACHE, ignored_folder, inside
from handoff_tools.system import files
from handoff_tools.system.files import Json


def folder(root: str, name: str) -> str:
    """A folder of records, made if need be."""
    ignored_folder(root, CACHE)
    os.makedirs(path := inside(root, f"{CACHE}/{name}"), exist_ok=True)
    return path


def load(root: str, name: str) -> Json:
    """The record called `name`, such as `runs/snapshot`."""
    return files.read_json(_path(root, name))


def store(root: str, name: str, record: Json) -> None:
    """Replace a record."""
    folder(root, os.path.dirname(name))
    files.write(_path(root, name), json.dumps(record).encode(), durable=False)


def forget(root: str, name: str) -> None:
    """Delete a record, if there is one."""
    with suppress(FileNotFoundError):
        os.unlink(_path(root, name))


def clear(root: str) -> None:
    """Delete the files that hold text. Only names of ours go, whatever else is in the folder."""
    place = inside(root, CACHE)
    for inner in place, inside(root, f"{CACHE}/sessions"), inside(root, f"{CACHE}/failures"):
        for name in os.listdir(inner) if os.path.isdir(inner) else []:
            if name.endswith((".json", ".tmp")) or name.startswith(
                ("artifact-index", "continuity")
            ):
                os.unlink(f"{inner}/{name}")


def remove(root: str) -> None:
    """Delete the whole cache, but nothing that someone else has put beside it."""
    clear(root)
    for name in "hooks", "sessions", "failures", "runs":
        with suppress(OSError):
            for record in os.listdir(inner := inside(root, f"{CACHE}/{name}")):
                if record.endswith((".json", ".tmp")):
                    os.unlink(f"{inner}/{record}")
            os.rmdir(inner)
    if os.listdir(place := inside(root, CACHE)) == [".gitignore"]:
        os.unlink(f"{place}/.gitignore")
        os.rmdir(place)


def _path(root: str, name: str) -> str:
    return inside(root, f"{CACHE}/{name}.json")
