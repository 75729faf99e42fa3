"""Edits the plan that `load` showed. A ledger that it replaces is archived and kept first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from handoff_tools.capture.outcome import Rewritten
from handoff_tools.capture.plan import Cause, Request
from handoff_tools.capture.run import capture
from handoff_tools.evidence.plan_in_use import PlanInUse, own_plan, plan_in_use
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger import originals
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.file import Ledger, state_of
from handoff_tools.ledger.stamp import refreshed
from handoff_tools.ledger.state import State
from handoff_tools.ledger.templates import ledger_of, new_ledger, with_notes
from handoff_tools.ledger.updating import KeepsChanging, update
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.system.text import unix_lines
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
    update(project, attempts.edit, now)
    _remember_branch(attempts.last, view)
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
        plan = PlanInUse(ledger) if view.project.flags.get("ledger") else plan_in_use(view, ledger)
        source = self.start or plan.handoff
        if source and not self.start and not _holds_a_plan(source, view.project):
            source = None
        text = self._text_to_edit(ledger, source)
        editor = Editor(text if text.strip() else self.template(view.now))
        self.last = Rewritten(before=editor.state)
        self.change(editor)  # before anything is archived, as it may refuse
        self.last.after = editor.state
        if source and not self.is_new_task:
            self.last.started_from = source.name
        is_replaced = bool(source or self.is_new_task)
        if ledger and not ledger.is_unused and (is_replaced or plan.written_on):
            self.last.archived_as = self._archive(ledger)
            self.last.archived_branch = plan.written_on
            self.last.has_private_text = is_replaced and _has_private_text(ledger)
        return refreshed(editor.text, view.now)

    def _text_to_edit(self, ledger: Ledger | None, source: Handoff | None) -> str:
        project = self.view.project
        text = ledger.text if ledger else ""
        if source:
            text = _ledger_from(source, ledger, self.view)
        if not self.is_new_task:
            return text
        rules = state_of(text, project).of(Field.RULES)
        return ledger_of(State(rules), self.view.now, is_new_task=True)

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


def _ledger_from(handoff: Handoff, on_disk: Ledger | None, view: WorkTreeView) -> str:
    """The ledger that a handoff was made from: its own text if we have that, else one like it.

    A summary that a person gave the handoff becomes a note in it.
    """
    header = handoff.header
    state, summary = read_stored(handoff, view.project)
    if on_disk and on_disk.digest == header.ledger:
        text = on_disk.text
    else:
        text = originals.text_of(view.project, header.ledger) or ledger_of(state, view.now)
    if _is_worth_a_note(summary, handoff) and summary not in state.rest:
        text = with_notes(text, f"Last handoff: {summary}")
    return refreshed(text, view.now, heartbeat_too=True)  # taking it up again is activity


def _holds_a_plan(handoff: Handoff, project: Project) -> bool:
    """Whether a handoff tells of more than a session."""
    state, summary = read_stored(handoff, project)
    return not state.is_empty or _is_worth_a_note(summary, handoff)


def _is_worth_a_note(summary: str, handoff: Handoff) -> bool:
    """Whether a person gave the summary. A hook's may quote the conversation."""
    return bool(summary) and not handoff.header.is_automatic


def _has_private_text(ledger: Ledger) -> bool:
    return ledger.project.redact(ledger.text) != unix_lines(ledger.text)


def _remember_branch(rewritten: Rewritten, view: WorkTreeView) -> None:
    """Remember that the ledger, as it stands, is the plan of this branch."""
    if ledger := Ledger.read(view.project, view.now):
        file = bookkeeping_file(view.project)
        noted = file.load()
        noted.digest = ledger.digest
        noted.branch = view.branch_name
        noted.resumed = rewritten.started_from or noted.resumed
        noted.note_removals(rewritten.before, rewritten.after)
        file.try_to_store(noted)
