"""Writes the handoff that a person, a program or a client's hook asks for."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime

from handoff_tools.actions.commit import commit
from handoff_tools.actions.report import Report
from handoff_tools.actions.scribe import Scribe, checked_trigger
from handoff_tools.errors import ContinuityError, explain
from handoff_tools.notes.editor import Editor
from handoff_tools.notes.stamp import refreshed
from handoff_tools.notes.text import one_line
from handoff_tools.notes.vocabulary import Field
from handoff_tools.store import ledger as ledger_file
from handoff_tools.store.archive import Archive
from handoff_tools.store.ledger import Ledger
from handoff_tools.store.project import Project
from handoff_tools.store.transcripts import Transcript, Transcripts


@dataclass(frozen=True)
class Request:
    """What is asked for. Whatever is left empty takes its default."""

    trigger: str = "manual"
    status: str = ""
    session_id: str = ""
    summary: str = ""
    reset: bool = False
    unless_repeated: bool = False


def hand_off(project: Project, request: Request, now: datetime) -> Report:
    """A handoff of the ledger and git's state. It takes no conversation."""
    trigger, report = checked_trigger(request.trigger), Report(project)
    # Holding the lock throughout means that a reset removes only what has been archived.
    with ledger_file.locked(project.ledger) if request.reset else nullcontext():
        ledger = Ledger.read(project, now)
        with Archive.opened(project, now) as archive:
            scribe = Scribe(archive, ledger, report)
            header = scribe.header(trigger, session_id=request.session_id)
            header = replace(header, status=request.status or header.status)
            if not (request.unless_repeated and scribe.is_repeat(header)):
                scribe.write(header, summary=request.summary)
            commit(archive, report, unattended=header.is_automatic)
        if request.reset and ledger:
            editor = Editor(ledger.text)
            editor.remove(editor.state.of(Field.DONE))
            ledger_file.write(ledger.path, refreshed(editor.text, now))
            report.notes.append(f"Emptied Done in {ledger.name}.")
    return report


def hand_off_session(
    project: Project, request: Request, transcript: Transcript | None, now: datetime
) -> Report:
    """A handoff that also takes from a session's transcript, once for each content."""
    report, transcripts = Report(project), Transcripts(project, now)
    recap = transcripts.recap(transcript) if transcript else None
    try:
        ledger = Ledger.read(project, now)
    except (ContinuityError, OSError) as error:  # the session is still worth saving
        ledger, report.error = None, explain(error)
    is_end = request.trigger == "session-end"
    if not recap and not request.summary and (is_end or not ledger or ledger.state.is_empty):
        return report
    with Archive.opened(project, now) as archive:
        scribe = Scribe(archive, ledger, report)
        header = scribe.header(request.trigger, recap, request.session_id)
        has_died = is_end and recap and recap.ending in ("unfinished", "api-error")
        header = replace(
            header, status="interrupted" if has_died else request.status or header.status
        )
        if request.summary or not scribe.is_repeat(header):
            summary = project.redact(request.summary).replace(str(project.root), ".")
            scribe.write(header, recap, one_line(summary, 300))
        commit(archive, report, unattended=True)
    if transcript and recap:
        transcripts.mark_archived(transcript, recap)
    transcripts.remember()
    return report
