"""Writes the handoff that a person, a program or a client's hook asks for."""

from datetime import datetime

from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Request
from handoff_tools.capture.rewrite import rewrite
from handoff_tools.capture.run import capture
from handoff_tools.evidence.plan_in_use import plan_in_use
from handoff_tools.handoffs.header import checked_trigger
from handoff_tools.ledger import originals
from handoff_tools.ledger.editor import Editor
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.reader import read
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView


def hand_off(project: Project, request: Request, now: datetime, reset: bool = False) -> Report:
    """A handoff of the plan that `load` shows. With `reset`, Done is emptied afterwards."""
    request = request._replace(trigger=checked_trigger(request.trigger))
    rewritten = rewrite(project, lambda _: None, now) if _is_out_of_place(project, now) else None
    before = Ledger.read(project, now) if reset else None
    report = capture(project, request, now)
    report.rewritten = rewritten
    if before:
        archived = set(read(before.text).texts(Field.DONE))  # not what has been added since

        def empty_done(editor: Editor) -> None:
            editor.remove([item for item in editor.state.of(Field.DONE) if item.text in archived])

        originals.keep(before)  # the handoff has those items only in redacted form
        rewrite(project, empty_done, now)
        report.notes.append(f"Emptied Done in {before.name}.")
    return report


def _is_out_of_place(project: Project, now: datetime) -> bool:
    """Whether the ledger on disk is not the plan of this branch."""
    ledger = Ledger.read(project, now)
    view = WorkTreeView(project, now)
    if project.flags.get("ledger"):
        return False
    if ledger and not ledger.is_unused:
        return ledger.written_on is not None and view.branch_name not in ("", ledger.written_on)
    handoff = plan_in_use(view, ledger).handoff
    return bool(handoff and handoff.header.ledger)
