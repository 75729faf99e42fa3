"""Changes files for a restore or an undo, so that the change counts for no turn of the agent's."""

from contextlib import suppress
from datetime import timedelta

from handoff_tools.kept_work import ever_ignored, steps, turns, watch
from handoff_tools.kept_work.journal import Journal
from handoff_tools.kept_work.keep import keep, store
from handoff_tools.kept_work.look import look_at
from handoff_tools.kept_work.steps import Plan
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_UNSTORED = "now"  # in the place of a copy's name


def change_files(view: WorkTreeView, plan: Plan) -> str:
    """Take a plan's steps. Returns the name of the copy of what they have replaced."""
    project = view.project
    if any(turn.session for turn in turns.of(project)):
        end_turns(view, dry_run=False)
    ever_ignored.look(project)  # one of the steps may take a rule away
    name = steps.take(view, plan)
    if project.keeps_work:
        # It shows that the files are back, even once they are edited. The restore is done without.
        with suppress(ContinuityError, OSError):
            keep(WorkTreeView(project, view.now + timedelta(milliseconds=1)), "restored")
    return name


def end_turns(view: WorkTreeView, dry_run: bool) -> Journal:
    """The journal, with each turn that was under way ended now."""
    project = view.project
    look = look_at(project)
    has_open_turn = any(not turn.end for turn in turns.of(project))
    copy = store(view, look, "turn-end").name if has_open_turn and not dry_run else _UNSTORED
    journal = Journal(view, look, copy, watch.load(project.work_tree_memory))
    journal.leave_all()
    if not dry_run:
        journal.store()
        with watch.opened(project.work_tree_memory) as seen:
            seen.turns = dict.fromkeys(seen.turns)  # so that each session's next call begins one
            seen.written = {}
    return journal
