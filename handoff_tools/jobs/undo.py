"""Takes back the agent's latest turn that changed any file."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.git import checkout, index
from handoff_tools.kept_work import copies, steps, turns, unkept
from handoff_tools.kept_work.changing import change_files, end_turns
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.steps import Plan, Step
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
    already_back: list[str] = []
    still_staged: list[str] = []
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
        reached: list[Turn] = []
        for turn in (turn for turn in reversed(journal.turns) if not turn.is_undone):
            reached.append(turn)
            wanted, left_alone, already_back = undoing(turn, journal, view)
            plan = steps.plan(view, wanted)
            if turn.was_tried and not plan.steps:
                continue
            ignored += unkept.destroyed_ignored([turn], Disk(git))
            if not (wanted or left_alone or already_back or turn.has_left_its_commit):
                continue
            still_staged = []
            if not dry_run:
                _take_back(reached, plan, view)
                journal.store()
                still_staged = index.staged_otherwise(git, [step.path for step in plan.steps])
            return Undone(
                turn,
                journal.count,
                ignored,
                plan.steps,
                left_alone | plan.obstacles,
                already_back,
                still_staged,
                checkout.operation_under_way(git),
            )
        return Undone(None, journal.count, ignored)


def _take_back(reached: list[Turn], plan: Plan, view: WorkTreeView) -> None:
    """Undo the last of these turns. The others were passed over on the way to it."""
    if not plan.steps:  # a later run may do better, as on the right branch
        reached[-1].was_tried = True
        return
    replaced_in = change_files(view, plan)
    for turn in reached:
        turn.is_undone = True
        turn.reversed_by = replaced_in
