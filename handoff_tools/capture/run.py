"""Observe, plan, apply, commit: what every handoff goes through, whoever wants it."""

from contextlib import suppress
from datetime import datetime

from handoff_tools.capture.commit import commit
from handoff_tools.capture.observe import Sources, mark_finished_sessions, observe, read_sources
from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Cause, Observation, Request, plan
from handoff_tools.clients.base.client import Transcript
from handoff_tools.handoffs.header import AUTOMATIC
from handoff_tools.ledger import shared_rules
from handoff_tools.ledger.file import Ledger
from handoff_tools.project import cache, memo
from handoff_tools.project.places import SESSIONS
from handoff_tools.project.project import Project
from handoff_tools.project.settings import Share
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
    forgotten = project.forgotten.version
    sources = read_sources(project, request, transcript, now)
    report = Report(project, error=sources.error)
    if sources.catalog:
        report.warnings += [
            f"Not all of {client.title}'s sessions could be read. `continuity status` says why."
            for client in sources.catalog.alarms.clients
        ]
    if sources.catalog and not dry_run:
        sources.catalog.remember()  # now, in case time runs out at the lock
    if request.cause is Cause.TIMER and _is_unused(project, sources):
        if not report.error:
            report.notes.append(_why_idle(Observation(Share.NONE)))
        return report
    if dry_run:
        _decide(sources, request, WorkTreeView(project, now), report)
        return report
    with WorkTreeView.locked(project, now) as view:
        if project.forgotten.version != forgotten:  # `forget` has run since they were read
            cache.clear(str(project.root))
            sources = read_sources(project, request, transcript, now)
        seen = _decide(sources, request, view, report)
        if report.due:
            _write_due(sources, seen, view, report)
        shared_rules.follow_edits_by_hand(project, now)
        commit(view, report, request.trigger in AUTOMATIC, request.may_move_branch)
        if project.settings.keep_work and request.cause is not Cause.BRIEFING:
            _keep_work(view, report)
        if report.written and sources.ledger and request.cause is not Cause.BRIEFING:
            _read_ahead(sources.ledger, view)
    mark_finished_sessions(sources, seen)
    if request.cause is Cause.PERSON and not _says_something(request, sources, seen):
        report.warnings.append(
            "This handoff says nothing. Give it --summary or --next, or add --from-session."
        )
    return report


def capture_everywhere(
    project: Project, request: Request, now: datetime, dry_run: bool = False
) -> list[Report]:
    """The same in every work tree. One that fails does not stop the others."""
    reports = []
    for tree in project.work_trees:
        try:
            reports.append(capture(tree, request, now, dry_run=dry_run))
        except Exception as error:
            reports.append(Report(tree, error=explain(error)))
    return reports


def _decide(sources: Sources, request: Request, view: WorkTreeView, report: Report) -> Observation:
    """Put what is due, or why nothing is, into the report. Returns what that rests on."""
    seen = observe(sources, request, view)
    report.due = plan(request, seen)
    if request.cause is Cause.TIMER and not report.due and not report.error:
        report.notes.append(_why_idle(seen))
    return seen


def _write_due(sources: Sources, seen: Observation, view: WorkTreeView, report: Report) -> None:
    from handoff_tools.capture.apply import write  # most runs have nothing to write

    for due in report.due:
        write(due, sources.ledger, view, report)
        if due.reason == "ledger-stale" and seen.ledger:
            idle = duration(view.now - seen.ledger.active)
            report.notes.append(f"The ledger is stale: it has been idle for {idle}.")


def _read_ahead(ledger: Ledger, view: WorkTreeView) -> None:
    """Leave a ledger and its latest handoff in the memo. The agent waits for the next briefing."""
    from handoff_tools.handoffs.stored import read_stored  # as with `write`

    if len(ledger.text) < memo.LONGEST_TEXT:
        with suppress(ContinuityError):  # the handoff is safe, whatever becomes of this
            read_stored(next(view.archive.own()), view.project)
            view.project.remember_memo()


def _is_unused(project: Project, sources: Sources) -> bool:
    """Whether a timer should leave a work tree without even our folders."""
    has_folders = (project.root / SESSIONS).is_dir()
    return not (sources.ledger or sources.sessions or has_folders or project.settings.keep_work)


def _says_something(request: Request, sources: Sources, seen: Observation) -> bool:
    has_plan = sources.ledger and not sources.ledger.state.is_empty
    return bool(request.summary or seen.sessions or has_plan)


def _keep_work(view: WorkTreeView, report: Report) -> None:
    from handoff_tools.kept_work.keep import keep  # only some projects ask for it

    if view.git and view.git.is_writable:
        try:
            report.kept = keep(view, "handoff")
        except (ContinuityError, OSError) as error:
            report.error = report.error or f"Uncommitted work was not kept: {explain(error)}"


def _why_idle(seen: Observation) -> str:
    if not seen.ledger:
        return "Nothing new: there is no ledger (`continuity save` starts one), nor a new session."
    if seen.ledger.is_stale:
        return "Nothing new: the ledger is stale, and already archived as such."
    return f"Nothing new: the ledger {'is empty' if seen.is_ledger_empty else 'has not changed'}."
