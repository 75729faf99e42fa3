"""Where the traces of forgotten texts are kept, so that they outlive a clone.

Those in the clone hold for all its projects, and move with it. Those in the user's state folder go
by the path, and so hold for a new clone there. Each has a file of its own, so no lock is needed.
"""

import os

from handoff_tools.git import index
from handoff_tools.git.repository import Git
from handoff_tools.git.work_tree import WorkTree
from handoff_tools.privacy.forgotten import Trace
from handoff_tools.project import places
from handoff_tools.system.files import names_in
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum

_NAME = "forgotten"


class _Traces(Record):
    marks: list[tuple[int, str, str, str]] = []  # each `Trace`, in the shape that format 2 set


def load(root: str, tree: WorkTree | None) -> set[Trace]:
    """All that hold for the project at `root`."""
    files = [file for folder in _folders(root, tree) for file in _files_in(folder)]
    memories = places.clone_memory_folder(root, tree)
    # Format 2 had one file in the memory of each project.
    older = [f"{memories}/{name}" for name in names_in(memories)] if tree else [memories]
    files += [RecordFile(folder, _NAME, _Traces) for folder in older]
    if tree:
        files += _from_before_git(root, tree)
    return {Trace(*mark) for file in files for mark in file.load().marks}


def add(root: str, tree: WorkTree | None, trace: Trace) -> None:
    """Keep one more. Raises OSError if the clone cannot."""
    _file(_folders(root, tree)[0], trace).store(_Traces(marks=[(*trace,)]))
    spread(root, tree, {trace})


def spread(root: str, tree: WorkTree | None, traces: set[Trace]) -> None:
    """Keep these in each place that lacks them, as one does after a move or in a new clone."""
    for folder in _folders(root, tree):
        for trace in traces:
            _file(folder, trace).try_to_store(_Traces(marks=[(*trace,)]))


def _folders(root: str, tree: WorkTree | None) -> list[str]:
    """The clone's own, and then the user's."""
    own = places.clone_memory_folder(root, tree)
    paths = [root, tree.common_dir] if tree else [root]
    by_path = (f"{places.state_folder()}/{_NAME}/{checksum(path):08x}" for path in paths)
    return [f"{own}/{_NAME}", *by_path]


def _from_before_git(root: str, tree: WorkTree) -> list[RecordFile[_Traces]]:
    """Those of the time before `git init`. One that came with a clone could hide every handoff."""
    memory = f"{root}/{places.MEMORY_WITHOUT_GIT}"
    files = [RecordFile(memory, _NAME, _Traces), *_files_in(f"{memory}/{_NAME}")]
    present = [f for f in files if f.exists() and os.path.realpath(f.path) == f.path]
    return [file for file in present if index.is_untracked(Git(tree), file.path)]


def _file(folder: str, trace: Trace) -> RecordFile[_Traces]:
    return RecordFile(folder, f"{checksum(trace.salt + trace.digest):08x}", _Traces)


def _files_in(folder: str) -> list[RecordFile[_Traces]]:
    return [RecordFile(folder, name.removesuffix(".json"), _Traces) for name in names_in(folder)]
