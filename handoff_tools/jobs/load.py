"""Tells the next session where the work stands."""

from datetime import datetime

from handoff_tools.briefing.gather import gather, gather_from
from handoff_tools.briefing.model import Briefing, Recipient
from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import STALE_LEDGER
from handoff_tools.capture.run import capture
from handoff_tools.evidence.repository import NoSuchTask, find_tasks
from handoff_tools.evidence.tasks import LISTING_TIMEOUT, Survey
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.view import WorkTreeView


def load(project: Project, recipient: Recipient, now: datetime) -> tuple[Briefing, Report]:
    """The briefing for this work tree. A stale ledger is archived on the way."""
    survey = Survey(WorkTreeView(project, now), recipient.asker, recipient.transcript)
    briefing = gather(survey, recipient)
    report = Report(project, error=briefing.ledger_error)
    if briefing.origin.is_stale:
        try:
            report = capture(project, STALE_LEDGER, now)
        except (ContinuityError, OSError) as error:
            report.error = explain(error)
        briefing.troubles += filter(None, [report.error, report.commit_failure])
    return briefing, report


def load_named(project: Project, name: str, recipient: Recipient, now: datetime) -> Briefing:
    """The briefing that one handoff gives, or else the one on a task."""
    view = WorkTreeView(project, now)
    if view.archive.has_name_like(name):
        return gather_from(view.archive.read(view.archive.find(name)), view)
    try:
        (found,) = find_tasks([name], Survey(view, recipient.asker, timeout=LISTING_TIMEOUT))
    except NoSuchTask as error:
        raise ContinuityError(
            f"No handoff is named {name!r}; `continuity log` lists them. {error}"
        ) from error
    briefing = gather(found.survey, recipient, found.task)
    if found.root != project.root:
        briefing.other_work_tree = str(found.root)
    return briefing
