"""A redacted copy of the ledger, under git's own folder.

A sparse checkout deletes a tracked folder outside its cone, our ignored ledger and all.
"""

from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile


class LedgerBackup(Record):
    """The ledger's name in its folder, and its text."""

    name: str = ""
    text: str = ""


def backup_file(work_tree_memory: str) -> RecordFile[LedgerBackup]:
    """Where a work tree keeps it."""
    return RecordFile(work_tree_memory, "spare-ledger", LedgerBackup)
