"""Rewrites the ledger from the record that `load` showed. What it replaces is archived first."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from handoff_tools.capture.outcome import Rewritten
from handoff_tools.capture.plan import Cause, Request
from handoff_tools.capture.run import capture
from handoff_tools.evidence.plan_in_use import Record, current_record, own_record
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger import file as ledger_file
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.stamp import refreshed
from handoff_tools.ledger.state import State
from handoff_tools.ledger.templates import ledger_of, new_ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.system.text import unix_lines
from handoff_tools.view import WorkTreeView


def rewrite(
    project: Project,
    change: Callable[[Editor], None],
    now: datetime,
    start: Handoff | None = None,
    is_new_task: bool = False,
    template: Callable[[datetime], str] = new_ledger,
) -> Rewritten:
    """Edit the current record or the handoff `start`, or with `is_new_task` only its rules."""
    result, view = Rewritten(), WorkTreeView(project, now)

    def edited(text: str) -> str:
        nonlocal result
        ledger = Ledger.read(project, now)
        record = Record(ledger) if project.flags.get("ledger") else current_record(view, ledger)
        source = start or record.handoff
        state = _state_of(source, project) if source else State()
        if not start and state.is_empty:  # a handoff that tells only of a session
            source = None
        result = Rewritten(started_from=source.name if source and not is_new_task else "")
        if is_new_task:
            rules = (state if source or not ledger else ledger.state).of(Field.RULES)
            text = ledger_of(State(rules), now, is_new_task=True)
        elif source:
            text = ledger_of(state, now)
        editor = Editor(text if text.strip() else template(now))
        result.before = editor.state
        change(editor)  # before anything is archived, as it may refuse
        result.after = editor.state
        if ledger and not ledger.is_unused and (source or is_new_task or record.written_on):
            result.archived_as = _archived(ledger, view, is_on_purpose=bool(start or is_new_task))
            result.archived_branch = record.written_on
            result.lost_private = bool(source or is_new_task) and project.redact(
                ledger.text
            ) != unix_lines(ledger.text)
        return refreshed(editor.text, now)

    ledger_file.update(project, edited, now)
    if ledger := Ledger.read(project, now):
        noted = bookkeeping_file(project).load()
        noted.digest = ledger.digest
        noted.branch = view.branch_name
        noted.resumed = result.started_from or noted.resumed
        noted.note_removals(result.before, result.after)
        bookkeeping_file(project).try_to_store(noted)
    return result


def _state_of(handoff: Handoff, project: Project) -> State:
    """No conversation is in it. What somebody typed as the summary becomes a note."""
    state, summary = read_stored(handoff, project)
    is_typed = summary and not handoff.header.is_automatic and summary not in state.rest
    return (
        replace(state, rest=f"{state.rest}\n\nLast handoff: {summary}".strip())
        if is_typed
        else state
    )


def _archived(ledger: Ledger, view: WorkTreeView, is_on_purpose: bool) -> str:
    """The name of a handoff that holds the ledger, written now if need be."""
    last = own_record(view, ledger.written_on or view.branch_name)
    if last and last.header.ledger == ledger.digest and not is_on_purpose:
        return last.name
    return (
        capture(ledger.project, Request(Cause.REPLACEMENT, Trigger.REPLACED), ledger.now)
        .written[0]
        .name
    )
