"""Observe, plan, apply, commit: what every handoff goes through, whoever wants it."""

from contextlib import nullcontext
from datetime import datetime

from handoff_tools.capture.apply import write
from handoff_tools.capture.commit import commit
from handoff_tools.capture.observe import observe, put_to_rest, read_sources
from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Observation, Request, plan
from handoff_tools.clients.base.client import Transcript
from handoff_tools.handoffs.header import AUTOMATIC
from handoff_tools.kept_work.keep import keep
from handoff_tools.project.places import SESSIONS
from handoff_tools.project.project import Project
from handoff_tools.system.dates import duration
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.view import WorkTreeView


def capture(
    project: Project,
    request: Request,
    now: datetime,
    transcript: Transcript | None = None,
    dry_run: bool = False,
) -> Report:
    """Write and commit whatever is due in one work tree."""
    sources = read_sources(project, request, transcript, now)
    report = Report(project, error=sources.error)
    is_unused = not (sources.ledger or sources.sessions or (project.root / SESSIONS).is_dir())
    if request.cause == "timer" and is_unused and not project.settings.keep_work:
        report.notes += [] if report.error else [_why_idle(Observation("none"))]
        return report
    with (
        nullcontext(WorkTreeView(project, now))
        if dry_run
        else WorkTreeView.locked(project, now) as view
    ):
        seen = observe(sources, request, view)
        report.due = plan(request, seen)
        if request.cause == "timer" and not report.due and not report.error:
            report.notes.append(_why_idle(seen))
        if dry_run:
            return report
        for due in report.due:
            write(due, sources.ledger, view, report)
            if due.reason == "ledger-stale" and seen.ledger:
                idle = duration(now - seen.ledger.active)
                report.notes.append(f"The ledger is stale: it has been idle for {idle}.")
        commit(view, report, unattended=request.trigger in AUTOMATIC)
        if project.settings.keep_work and request.cause != "briefing":
            _keep_work(view, report)
    put_to_rest(sources, seen)
    ledger = sources.ledger
    if request.cause == "person" and not (
        request.summary or seen.sessions or (ledger and not ledger.state.is_empty)
    ):
        report.warnings.append(
            "This handoff says nothing. Give it --summary or --next, or add --from-session."
        )
    return report


def _keep_work(view: WorkTreeView, report: Report) -> None:
    if view.git and view.git.is_writable:
        try:
            report.kept = keep(view, "handoff")
        except ContinuityError as error:
            report.error = report.error or f"Uncommitted work was not kept: {explain(error)}"


def _why_idle(seen: Observation) -> str:
    if not seen.ledger:
        return "Nothing new: there is no ledger (`continuity save` starts one), nor a new session."
    if seen.ledger.is_stale:
        return "Nothing new: the ledger is stale, and already archived as such."
    return f"Nothing new: the ledger {'is empty' if seen.is_ledger_empty else 'has not changed'}."
