"""The sessions that are never to be read. `CONTINUITY_OFF` makes one so for good."""

import os

from handoff_tools.git.work_tree import WorkTree
from handoff_tools.project import places
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum
from handoff_tools.system.typed_json import Record


class _OptOut(Record):
    off: bool = True


def is_asked() -> bool:
    """Whether the session that runs this process asks to be left out."""
    return os.environ.get("CONTINUITY_OFF", "").lower() not in ("", "0", "false", "no")


def note(root: str, tree: WorkTree | None, session_id: str) -> None:
    """Remember to leave a session out. In git, that holds before any project has opted in."""
    if not session_id:
        return
    _users_file(key_of(session_id)).try_to_store(_OptOut())
    if tree or places.has_opted_in(root, tree):
        _file(root, tree, key_of(session_id)).try_to_store(_OptOut())


def is_noted(root: str, tree: WorkTree | None, key: str) -> bool:
    """Whether the session with this key is left out, in any project of the repository."""
    return _file(root, tree, key).exists()


def is_noted_by_user(key: str) -> bool:
    """The same for a session that began above the repository, and so was noted elsewhere."""
    return _users_file(key).exists()


def key_of(session_id: str) -> str:
    """A session's id, fit for a file's name."""
    return f"{checksum(session_id):08x}"


def _users_file(key: str) -> RecordFile[_OptOut]:
    from handoff_tools.project.known import state_folder  # which a healthy hook does without

    return RecordFile(f"{state_folder()}/off", key, _OptOut)


def _file(root: str, tree: WorkTree | None, key: str) -> RecordFile[_OptOut]:
    folder = f"{tree.common_dir}/continuity/off" if tree else places.memory_folder(root, tree)
    return RecordFile(folder, key, _OptOut)
