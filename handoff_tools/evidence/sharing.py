"""Which handoffs belong on the branch, which still wait for it, and what keeps them off."""

from itertools import islice, takewhile
from typing import NamedTuple

from handoff_tools.archive.branch import Branch
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import refs
from handoff_tools.handoffs.header import AUTOMATIC, Handoff
from handoff_tools.project.project import Share
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 400  # handoffs, searched for those that wait where that is not remembered


class Obstacle(NamedTuple):
    """Why the last commit on the branch was not made."""

    message: str = ""
    is_problem: bool = False


def is_shared(share: Share, trigger: str, has_conversation: bool) -> bool:
    """Whether a handoff belongs on the branch. Conversation needs `all`, or a person's asking."""
    if trigger == "replaced":  # it may be another branch's
        return False
    if share == "no-conversation":
        return trigger not in AUTOMATIC or not has_conversation
    return share == "all" or (share == "manual" and trigger not in AUTOMATIC)


def waiting(view: WorkTreeView, branch: Branch) -> list[Handoff]:
    """Those that wait for any branch. Each has one turn: one that the user takes off stays off."""
    record = view.project.identity.memory.load("waiting")
    new = takewhile(lambda h: h.name != record.get("seen"), islice(view.archive.own(), _LOOK_BACK))
    names = {*record.get("names", []), *(h.name for h in new if h.header.shared)}
    names &= view.archive.in_folder
    found = view.archive.readable(sorted(names - branch.tracked)) if names else []
    if not record and any(h.header.date != view.now.replace(microsecond=0) for h in found):
        deleted = branch.once_held()
        return [handoff for handoff in found if handoff.name not in deleted]
    return found


def due_here(handoffs: list[Handoff], view: WorkTreeView) -> list[str]:
    """Those of them that this branch should get, under the settings of today."""
    return [
        name
        for name, header, _ in handoffs
        if is_shared(view.project.share, header.trigger, bool(header.transcript))
        if header.branch in ("", view.branch_name) or not view.branch_name
    ]


def remember(view: WorkTreeView, still_waiting: list[str], obstacle: Obstacle) -> None:
    """Note that every other handoff has had its turn, and where the ref stands."""
    project = view.project
    if latest := next(view.archive.own(), None):
        record = {"seen": latest.name, "names": still_waiting, "obstacle": list(obstacle)}
        project.identity.memory.note("waiting", record)
    if view.archive.ref and view.archive.ref.tip:
        project.memory.note("ref", {"tip": view.archive.ref.tip, "lost": lost_tip(view)})


def last_obstacle(view: WorkTreeView) -> Obstacle:
    """What the last run met."""
    return Obstacle(*view.project.identity.memory.load("waiting").get("obstacle", []))


def lost_tip(view: WorkTreeView) -> str:
    """Where the ref stood before it vanished, unless that has been mended or accepted."""
    record, git = view.project.memory.load("ref"), view.project.git
    if not (view.archive.ref and git):
        return ""
    lost = str(record.get("lost") or ("" if view.archive.ref.tip else record.get("tip", "")))
    is_back = lost and refs.is_ancestor(git, lost, REF)
    return "" if is_back else lost


def problems(view: WorkTreeView) -> list[str]:
    """What is wrong with the commits, and will stay so until the user acts."""
    obstacle, lost = last_obstacle(view), lost_tip(view)
    vanished = (
        f"{REF} has vanished, and with it the pruned handoffs; a mirror's `git fetch --prune` does "
        f"that. `git update-ref {REF} {lost}` brings it back; `continuity init` accepts the loss."
    )
    return [vanished] * bool(lost) + [obstacle.message] * obstacle.is_problem
