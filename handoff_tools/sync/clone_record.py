"""What a clone remembers of its syncs: its ids, and what it has sent and got."""

import os

from handoff_tools.archive import fetched
from handoff_tools.git.repository import Git
from handoff_tools.project import clone_ids
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile


class CloneRecord(Record):
    """Change it only under `fetched.locked`."""

    id: str = ""
    inode: int = 0  # of git's folder, which a copy does not share
    path: str = ""  # of git's folder
    originals: list[str] = []  # the same for each clone that this one is a copy of
    sent: dict[str, dict[str, str]] = {}  # by address: the tree of each commit that it may hold
    got: dict[str, str] = {}  # by clone: the tip last fetched, which we may have rewritten
    checked: dict[str, str] = {}  # by clone: our copy of its ref, once `incoming.py` has seen it

    def tree_of(self, commit: str) -> str:
        """That of a commit that this clone has sent; empty for any other."""
        return next((trees[commit] for trees in self.sent.values() if commit in trees), "")


def load(git: Git) -> CloneRecord:
    """The record."""
    return _file(git).load()


def store(git: Git, record: CloneRecord) -> None:
    """Replace the record."""
    record.path = str(git.common_dir)
    clone_ids.note(git.tree, filter(None, [load(git).id, record.id]))
    _file(git).store(record)


def former_ids(git: Git) -> set[str]:
    """Those from before the clone was moved, restored from a backup or cloned anew."""
    return clone_ids.of(git.tree) - {load(git).id}


def with_own_id(git: Git, record: CloneRecord, tip: str) -> CloneRecord:
    """The record under a new id, if this clone has never synced or is a copy of one that has.

    `tip` is where a remote has the ref of its present id.
    """
    inode = git.common_dir.stat().st_ino
    # A disk image keeps its inodes. There, a tip that we never made gives the copy away.
    if record.inode == inode and (not tip or record.tree_of(tip)):
        return record
    originals = [path for path in [*record.originals, record.path] if path]
    id = os.urandom(6).hex()
    return CloneRecord(id=id, inode=inode, originals=originals, got=record.got)


def living_originals(record: CloneRecord) -> set[str]:
    """The ids of the clones that this one is a copy of, and that are still on this machine."""
    folders = (f"{path}/{fetched.SYNC_FOLDER}" for path in record.originals)
    return {RecordFile(folder, "clone", CloneRecord).load().id for folder in folders}


def _file(git: Git) -> RecordFile[CloneRecord]:
    return RecordFile(fetched.sync_folder(git), "clone", CloneRecord)
