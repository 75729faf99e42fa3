"""Notices that the ref has vanished, which a mirror's `git fetch --prune` can bring about."""

from handoff_tools.archive.ref import Ref
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import refs
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile


class _RefRecord(Record):
    tip: str = ""  # where we last saw it
    lost: str = ""  # where it stood before it vanished


def lost_tip(project: Project, ref: Ref) -> str:
    """Where the ref stood before it vanished, unless it is back or the loss was accepted."""
    record = _file(project).load()
    lost = record.lost or ("" if ref.tip else record.tip)
    if lost and project.git and refs.is_ancestor(project.git, lost, REF):
        return ""
    return lost


def note(project: Project, ref: Ref) -> None:
    """Note where the ref stands. Do that before a commit too, as a new ref would hide a loss."""
    record = _RefRecord(tip=ref.tip, lost=lost_tip(project, ref))
    if record.tip or record.lost:
        _file(project).try_to_store(record)


def accept(project: Project, tip: str) -> None:
    """Take the ref to be whole at `tip`, whatever it held before."""
    _file(project).try_to_store(_RefRecord(tip=tip))


def _file(project: Project) -> RecordFile[_RefRecord]:
    return RecordFile(project.memory, "ref", _RefRecord)
