"""What a work tree remembers of its ledger, beyond the text."""

from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import plain
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum

_MOST_REMOVED = 100


class Bookkeeping(Record):
    """How the ledger stood when we last edited it."""

    digest: str = ""
    branch: str = ""  # whose plan that content is
    resumed: str = ""  # the handoff that it was last started from
    removed: list[int] = []  # a checksum of each item that an edit took out

    def was_removed(self, text: str) -> bool:
        """Whether an item left the ledger on purpose, and so is no dropped promise."""
        return checksum(plain(text)) in self.removed

    def note_removals(self, before: State, after: State, project: Project) -> None:
        """Note the items that an edit took out, redacted as a handoff has them."""
        kept = {plain(item.whole) for item in after.items}
        gone = [item.whole for item in before.items if plain(item.whole) not in kept]
        self.removed += [checksum(plain(project.redact(text))) for text in gone[-_MOST_REMOVED:]]
        del self.removed[:-_MOST_REMOVED]


def bookkeeping_file(project: Project) -> RecordFile[Bookkeeping]:
    """Where it is kept."""
    return RecordFile(project.work_tree_memory, "ledger", Bookkeeping)
