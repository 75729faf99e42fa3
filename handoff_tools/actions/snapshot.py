"""Cron's job: archive whatever is new, and nothing else."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice

from handoff_tools.actions.commit import commit
from handoff_tools.actions.report import Report
from handoff_tools.actions.scribe import Scribe
from handoff_tools.errors import ContinuityError, explain
from handoff_tools.notes.dates import duration
from handoff_tools.recovery.recap import Recap
from handoff_tools.store import runs
from handoff_tools.store.archive import ID_FILE, Archive
from handoff_tools.store.ledger import Ledger
from handoff_tools.store.places import ACTIVE, SESSIONS
from handoff_tools.store.project import Project
from handoff_tools.store.transcripts import Transcript, Transcripts

_LOOK_BACK = 2000  # handoffs; more than a month of half hours


def snapshot_all(project: Project, trigger: str, now: datetime, scheduled: bool) -> list[Report]:
    """Snapshot every work tree. One that fails does not stop the others."""
    reports = []
    for tree in project.work_trees:
        try:
            report = snapshot(tree, trigger, now)
        except Exception as error:
            report = Report(tree, error=explain(error))
        if tree.has_opted_in:
            runs.record(tree, "snapshot", now)
            runs.outcome(tree, "snapshot", report.error, now)
        reports.append(report)
    if scheduled and project.has_opted_in:  # a run by hand does not show that cron is alive
        runs.record(project.home, "scheduled", now)
    return reports


def snapshot(project: Project, trigger: str, now: datetime) -> Report:
    """Snapshot one work tree."""
    report, transcripts = Report(project), Transcripts(project, now)
    try:
        ledger = Ledger.read(project, now)
    except (ContinuityError, OSError) as error:  # sessions and owed commits are still saved
        ledger, report.error = None, explain(error)
    sessions = _unarchived(project, transcripts, now)
    if ledger or sessions or (project.root / SESSIONS).is_dir():
        with Archive.opened(project, now) as archive:
            scribe = Scribe(archive, ledger, report)
            _write_stale(scribe)
            for transcript, recap in sessions:
                _write_session(scribe, trigger, transcript, recap)
                transcripts.mark_archived(transcript, recap)
            if ledger and scribe.standing and scribe.standing.is_new and not ledger.state.is_empty:
                scribe.write(scribe.header(trigger))
            if not report.written and not report.error:
                report.notes.append(f"Nothing new: {_why_idle(scribe)}.")
            commit(archive, report, unattended=True)
    elif not report.error:
        report.notes.append("Nothing new: there is no ledger. `continuity save` starts one.")
    transcripts.remember()
    return report


def archive_stale(project: Project, now: datetime) -> Report:
    """Only the part of a snapshot that `load` also does."""
    report = Report(project)
    with Archive.opened(project, now) as archive:
        _write_stale(Scribe(archive, Ledger.read(project, now), report))
        commit(archive, report, unattended=True)
    return report


def _write_stale(scribe: Scribe) -> None:
    if (standing := scribe.standing) and standing.is_stale and not standing.is_reported:
        scribe.write(scribe.header("stale"))
        idle = duration(scribe.archive.now - standing.active)
        scribe.report.notes.append(f"The ledger is stale: it has been idle for {idle}.")


def _write_session(scribe: Scribe, trigger: str, transcript: Transcript, recap: Recap) -> None:
    header = scribe.header(trigger, recap)
    recent = (handoff.header for handoff in islice(scribe.archive.own(), _LOOK_BACK))
    last = next((h for h in recent if h.session_id == header.session_id and h.transcript), None)
    if not last or last.transcript != header.transcript:
        has_died = recap.ending == "unfinished" and transcript.client.is_gone(recap.id)
        scribe.write(replace(header, status="interrupted") if has_died else header, recap)


def _unarchived(
    project: Project, transcripts: Transcripts, now: datetime
) -> list[tuple[Transcript, Recap]]:
    """Sessions since the project opted in, the oldest first. Of earlier ones, only today's last."""
    markers = [tree.root / ACTIVE / ".gitignore" for tree in project.work_trees]
    markers += [project.git.git_dir / ID_FILE] if project.git else []  # it outlives `git clean`
    times = [datetime.fromtimestamp(m.stat().st_mtime, UTC) for m in markers if m.exists()]
    opted_in, recent = min(times, default=now), transcripts.recent()
    eligible = [transcript for transcript in recent if transcript.modified >= opted_in]
    eligible = eligible or [t for t in recent[:1] if now - t.modified < timedelta(days=1)]
    sessions = transcripts.recaps(eligible[::-1])
    return [session for session in sessions if not transcripts.is_archived(*session)]


def _why_idle(scribe: Scribe) -> str:
    if not scribe.standing:
        return "there is no ledger, and no session has moved"
    if scribe.standing.is_stale:
        return "the ledger is stale, and already archived as such"
    return "the ledger is empty" if scribe.standing.is_new else "the ledger has not changed"
