"""The sessions that are never to be read. `CONTINUITY_OFF` makes one so for good."""

import os

from handoff_tools.git.work_tree import WorkTree
from handoff_tools.project import places
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum


class OptOut(Record):
    """A session is off."""

    off: bool = True
    since: float = 0  # its earlier words were said in the open, before it was resumed or forked


def is_asked() -> bool:
    """Whether the session that runs this process asks to be left out."""
    return os.environ.get("CONTINUITY_OFF", "").lower() not in ("", "0", "false", "no")


def note(root: str, tree: WorkTree | None, key: str, since: float = 0) -> OptOut:
    """Remember to leave a session out, in any project. The first note of it holds."""
    record = noted(root, tree, key) or OptOut(since=since)
    for folder in folders(tree):
        RecordFile(folder, key, OptOut).try_to_store(record)
    if not tree and places.has_opted_in(root, tree):
        RecordFile(places.memory_folder(root, tree), key, OptOut).try_to_store(record)
    return record


def noted(root: str, tree: WorkTree | None, key: str) -> OptOut | None:
    """The note of the session with this key, if it is left out."""
    return next((file.load() for file in _files(root, tree, key) if file.exists()), None)


def paths(root: str, tree: WorkTree | None, key: str) -> list[str]:
    """Where that note may be."""
    return [file.path for file in _files(root, tree, key)]


def has_any(root: str, tree: WorkTree | None) -> bool:
    """False if no session can be off."""
    return any(map(os.path.isdir, [*folders(tree), f"{root}/{places.MEMORY_WITHOUT_GIT}"]))


def folders(tree: WorkTree | None) -> list[str]:
    """Where notes go: the user's outlive a clone, and the clone's hold under any environment."""
    users = f"{places.state_folder()}/off"
    return [users, f"{tree.common_dir}/continuity/off"] if tree else [users]


def key_of(session_id: str) -> str:
    """A session's id, fit for a file's name."""
    return f"{checksum(session_id):08x}"


def _files(root: str, tree: WorkTree | None, key: str) -> list[RecordFile[OptOut]]:
    all_folders = *folders(tree), f"{root}/{places.MEMORY_WITHOUT_GIT}"
    return [RecordFile(folder, key, OptOut) for folder in all_folders]
