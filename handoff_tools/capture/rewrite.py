"""Edits the plan that `load` showed. A ledger that it replaces is archived and kept first."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from handoff_tools.capture.outcome import Rewritten
from handoff_tools.capture.plan import Cause, Request
from handoff_tools.capture.reopening import holds_a_plan, reopened
from handoff_tools.capture.run import capture
from handoff_tools.evidence.plan_in_use import PlanInUse, own_plan, plan_in_use
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.ledger import originals, shared_rules
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.composing import ledger_of
from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.file import Ledger, has_private_text, state_of
from handoff_tools.ledger.stamp import refreshed
from handoff_tools.ledger.state import State
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.ledger.updating import KeepsChanging, update
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project import task_marks
from handoff_tools.project.project import Project
from handoff_tools.tasks.ids import id_of_plan
from handoff_tools.view import WorkTreeView

_MOST_ARCHIVED = 3  # versions of a ledger that another program keeps changing under us


def rewrite(
    project: Project,
    change: Callable[[Editor], None],
    now: datetime,
    start: Handoff | None = None,
    is_new_task: bool = False,
    template: Callable[[datetime], str] = new_ledger,
) -> Rewritten:
    """Edit the plan in use or that of the handoff `start`; with `is_new_task`, only its rules."""
    view = WorkTreeView(project, now)
    attempts = _Attempts(view, change, start, is_new_task, template)
    rules = shared_rules.saved(project, now)
    update(project, attempts.edit, now)
    _remember_branch(attempts.last, view)
    if not (is_new_task or attempts.last.started_from or attempts.last.archived_as):
        _remember_former_id(attempts.last, view)
    with suppress(OSError):  # as in an agent's sandbox
        shared_rules.follow_edit(project, rules, attempts.last.after)
    return attempts.last


@dataclass
class _Attempts:
    """`edit` runs once more whenever the agent has written the ledger meanwhile."""

    view: WorkTreeView
    change: Callable[[Editor], None]
    start: Handoff | None
    is_new_task: bool
    template: Callable[[datetime], str]
    last: Rewritten = field(default_factory=Rewritten)
    archived: int = 0

    def edit(self, ledger: Ledger | None) -> str:
        """The ledger's new text."""
        view = self.view
        project = view.project
        plan = PlanInUse(ledger) if project.flags.get("ledger") else plan_in_use(view, ledger)
        source = self.start
        if not source and plan.handoff and holds_a_plan(plan.handoff, project):
            source = plan.handoff

        outcome = self.last = Rewritten()
        text = ledger.text if ledger else ""
        if source:
            text, private_text = reopened(source, ledger, view)
        if self.is_new_task:
            rules = state_of(text, project).of(Field.RULES)
            text = ledger_of(State(items=rules), view.now, is_new_task=True)
        elif source:
            outcome.started_from = source.name
            outcome.private_text_of_start = private_text

        editor = Editor(text if text.strip() else self.template(view.now))
        outcome.before = editor.state
        self.change(editor)  # before anything is archived, as it may refuse
        outcome.after = editor.state

        is_replaced = bool(source or self.is_new_task)
        if ledger and not ledger.is_unused and (is_replaced or plan.written_on):
            outcome.archived_as = self._archive(ledger)
            outcome.archived_branch = plan.written_on
            outcome.has_private_text = is_replaced and has_private_text(ledger.text, project)
        return refreshed(editor.text, view.now)

    def _archive(self, ledger: Ledger) -> str:
        """Keep a ledger's text, and return the name of its handoff, written now if need be."""
        self.archived += 1
        if self.archived > _MOST_ARCHIVED:
            raise KeepsChanging(ledger.path)
        originals.keep(ledger)
        last = own_plan(self.view, ledger.written_on or self.view.branch_name)
        is_on_purpose = self.start or self.is_new_task  # which only a `replaced` handoff shows
        if last and last.header.ledger == ledger.digest and not is_on_purpose:
            return last.name
        request = Request(Cause.REPLACEMENT, Trigger.REPLACED)
        return capture(ledger.project, request, ledger.now).written[0].name


def _remember_former_id(rewritten: Rewritten, view: WorkTreeView) -> None:
    """A plan's id follows from its goal, and must still work once that is reworded."""
    old, new = (
        id_of_plan(view.project.redact(state.goal or ""), view.branch_name)
        for state in (rewritten.before, rewritten.after)
    )
    if old != new and not rewritten.before.is_empty:
        task_marks.note_new_id(view.project, old, new)


def _remember_branch(rewritten: Rewritten, view: WorkTreeView) -> None:
    """Remember that the ledger, as it stands, is the plan of this branch."""
    if ledger := Ledger.read(view.project, view.now):
        file = bookkeeping_file(view.project)
        noted = file.load()
        noted.digest = ledger.digest
        noted.branch = view.branch_name
        noted.resumed = rewritten.started_from or noted.resumed
        noted.note_removals(rewritten.before, rewritten.after, view.project)
        file.try_to_store(noted)
