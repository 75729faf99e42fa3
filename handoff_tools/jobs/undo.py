"""Takes back the agent's latest turn that changed any file."""

from datetime import datetime
from typing import NamedTuple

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
    ignored: list[str]  # that this turn and later ones have destroyed
    steps: list[Step] = []
    left_alone: dict[str, str] = {}  # why, by path
    replaced_in: str = ""  # the copy that reverses it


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
            plan = steps.plan(view, wanted)
            if not (wanted or left_alone):
                continue
            replaced_in = ""
            if not dry_run:
                replaced_in = change_files(view, plan) if plan.steps else ""
                turn.is_undone = True
                turn.reversed_by = replaced_in
                journal.store()
            return Undone(turn, ignored, plan.steps, left_alone | plan.obstacles, replaced_in)
        return Undone(None, ignored)
