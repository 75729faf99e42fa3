"""Takes back the agent's latest turn that changed any file."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.git import checkout
from handoff_tools.kept_work import copies, steps, turns, unkept
from handoff_tools.kept_work.changing import change_files, end_turns
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.steps import Step
from handoff_tools.kept_work.turns import Turn
from handoff_tools.kept_work.undoing import undoing
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView


class Undone(NamedTuple):
    """What an undo has done, or would do. `turn` is None if none is left to take back."""

    turn: Turn | None
    turns_so_far: int
    ignored: list[str]  # that this turn has destroyed, or a later one that was passed over
    steps: list[Step] = []
    left_alone: dict[str, str] = {}  # why, by path
    operation: str = ""  # that git is in the middle of, such as "a merge"


def undo(project: Project, now: datetime, dry_run: bool) -> Undone:
    """A turn that is undone already is passed over, so each run goes one further back."""
    git = copies.git_of(project)
    if not (project.keeps_work or turns.of(project)):
        raise ContinuityError(
            "No turn has been recorded. `continuity init --keep-work --hooks` turns that on."
        )
    with WorkTreeView.locked(project, now) as view:
        journal = end_turns(view, dry_run)
        ignored: list[str] = []
        for turn in (turn for turn in reversed(journal.turns) if not turn.is_undone):
            ignored += unkept.destroyed_ignored([turn], Disk(git))
            wanted, left_alone = undoing(turn, journal, project)
            if not (wanted or left_alone or turn.has_left_its_commit):
                continue
            plan = steps.plan(view, wanted)
            if not dry_run:
                turn.reversed_by = change_files(view, plan) if plan.steps else ""
                turn.is_undone = True
                journal.store()
            operation = checkout.operation_under_way(git)
            left_alone |= plan.obstacles
            return Undone(turn, journal.count, ignored, plan.steps, left_alone, operation)
        return Undone(None, journal.count, ignored)
