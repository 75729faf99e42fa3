"""Which handoffs belong on the branch, which still wait for it, and what keeps them off."""

from itertools import islice, takewhile
from typing import NamedTuple

from handoff_tools.archive import ref_watch
from handoff_tools.archive.branch import Branch
from handoff_tools.archive.ref_names import REF
from handoff_tools.handoffs.header import AUTOMATIC, Handoff, Trigger
from handoff_tools.project.settings import Share
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 400  # handoffs, searched for those that wait where that is not remembered


class Obstacle(NamedTuple):
    """Why the last commit on the branch was not made."""

    message: str = ""
    is_problem: bool = False


class _WaitingRecord(Record):
    seen: str = ""  # the latest handoff that has been considered
    names: list[str] = []
    obstacle: tuple[str, bool] = "", False  # an `Obstacle`, in the shape that format 2 set


def is_shared(share: Share, trigger: str, has_conversation: bool) -> bool:
    """Whether a handoff belongs on the branch. Conversation needs `all`, or a person's asking."""
    if trigger == Trigger.REPLACED:  # it may be another branch's
        return False
    is_by_hand = trigger not in AUTOMATIC
    if share is Share.NO_CONVERSATION:
        return is_by_hand or not has_conversation
    return share is Share.ALL or (share is Share.MANUAL and is_by_hand)


def waiting(view: WorkTreeView, branch: Branch) -> list[Handoff]:
    """The handoffs that are still to be committed, on this branch or another.

    Each is committed only once, so one that the user takes off the branch stays off.
    """
    archive = view.archive
    record = _file(view).load()
    new = takewhile(lambda each: each.name != record.seen, islice(archive.own(), _LOOK_BACK))
    shared = (each.name for each in new if each.header.shared)
    names = set(filter(archive.is_on_disk, [*record.names, *shared]))
    if not names:
        return []
    found = archive.readable(sorted(names - branch.tracked))
    are_just_written = all(each.header.date == view.now.replace(microsecond=0) for each in found)
    if record.seen or are_just_written:
        return found
    deleted = branch.once_held()  # with no record, only the branch's history can tell
    return [each for each in found if each.name not in deleted]


def due_here(handoffs: list[Handoff], view: WorkTreeView) -> list[str]:
    """Those of them that this branch should get, under the settings of today."""
    return [
        name
        for name, header, _ in handoffs
        if is_shared(view.project.share, header.trigger, bool(header.transcript))
        if header.branch in ("", view.branch_name) or not view.branch_name
    ]


def remember(view: WorkTreeView, still_waiting: list[str], obstacle: Obstacle) -> None:
    """Note that no other handoff so far is to be committed."""
    if latest := next(view.archive.own(), None):
        record = _WaitingRecord(seen=latest.name, names=still_waiting, obstacle=(*obstacle,))
        _file(view).try_to_store(record)


def last_obstacle(view: WorkTreeView) -> Obstacle:
    """What the last run met."""
    return Obstacle(*_file(view).load().obstacle)


def problems(view: WorkTreeView) -> list[str]:
    """What is wrong with the commits, and will stay so until the user acts."""
    found = []
    if view.archive.ref and (lost := ref_watch.lost_tip(view.project, view.archive.ref)):
        found.append(
            f"{REF} has vanished, and with it the pruned handoffs; a mirror's `git fetch --prune` "
            f"does that. `git update-ref {REF} {lost}` brings it back; `continuity init` accepts "
            "the loss."
        )
    obstacle = last_obstacle(view)
    if obstacle.is_problem:
        found.append(obstacle.message)
    return found


def _file(view: WorkTreeView) -> RecordFile[_WaitingRecord]:
    return RecordFile(view.project.work_tree_memory, "waiting", _WaitingRecord)
