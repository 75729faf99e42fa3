"""Every id under which a clone has synced, or another that stood at its path.

As in `traces.py`, each has a file in the clone, which moves with it, and one in the user's state
folder, which outlives it.
"""

from collections.abc import Iterable

from handoff_tools.git.work_tree import WorkTree
from handoff_tools.project import places
from handoff_tools.system import files
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum


class _Used(Record):
    used: bool = True


def of(tree: WorkTree) -> set[str]:
    """Those that are known."""
    names = (name for folder in _folders(tree) for name in files.names_in(folder))
    return {name.removesuffix(".json") for name in names if name.endswith(".json")}


def note(tree: WorkTree, ids: Iterable[str] = ()) -> None:
    """Keep these too, and each in both places."""
    for id in of(tree).union(ids):
        for folder in _folders(tree):
            RecordFile(folder, id, _Used).try_to_store(_Used())


def _folders(tree: WorkTree) -> list[str]:
    by_path = f"{places.state_folder()}/clones/{checksum(tree.common_dir):08x}"
    return [f"{places.clone_memory_folder(tree.top, tree)}/ids", by_path]
