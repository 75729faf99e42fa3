"""Tells the next session where the work stands."""

from collections.abc import Iterator
from datetime import datetime

from handoff_tools.archive.archive import Archive
from handoff_tools.briefing.gather import gather, gather_from, gather_ledger
from handoff_tools.briefing.model import Briefing, Reader
from handoff_tools.briefing.render import render
from handoff_tools.capture.plan import Request
from handoff_tools.capture.report import Report
from handoff_tools.capture.run import capture
from handoff_tools.jobs.guide import HookCall
from handoff_tools.project.errors import ContinuityError, explain
from handoff_tools.project.project import Project


def load(project: Project, reader: Reader, now: datetime) -> tuple[Briefing, Report]:
    """The briefing for this work tree. A stale ledger is archived on the way."""
    briefing = gather(Archive(project, now), reader)
    report = Report(project, error=briefing.ledger_error)
    if briefing.origin.is_stale:
        try:
            report = capture(project, Request("briefing", "stale"), now)
        except (ContinuityError, OSError) as error:
            report.error = explain(error)
        briefing.troubles += filter(None, [report.error, report.commit_failure])
    return briefing, report


def load_handoff(project: Project, name: str, now: datetime) -> Briefing:
    """The briefing that one handoff gives."""
    archive = Archive(project, now)
    return gather_from(archive.read(archive.find(name)), archive)


def for_hook(call: HookCall, occasion: str) -> Iterator[str]:
    """The text for a session that is starting, or has been resumed, cleared or compacted.

    It is yielded before a stale ledger is archived, as that may wait for another run's lock.
    """
    project = Project.find(call.root)
    reader = Reader(call.session_id, occasion, call.client.transcript_of(call.payload))
    briefing = gather(Archive(project, call.now), reader)
    yield render(briefing)
    if briefing.origin.is_stale:
        capture(project, Request("briefing", "stale"), call.now)


def in_haste(root: str, now: datetime) -> str:
    """The text for a hook whose time has run out."""
    briefing = gather_ledger(Project.find(root), now)
    briefing.troubles.append(
        "The hook ran out of time, so this is the ledger alone. Run `continuity load`."
    )
    return render(briefing)
