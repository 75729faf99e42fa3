"""Cron's job: archive whatever is new, and nothing else."""

from datetime import datetime

from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Cause, Request
from handoff_tools.capture.run import capture
from handoff_tools.jobs import sync
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.system.errors import explain


def snapshot_all(
    project: Project, trigger: str, now: datetime, scheduled: bool, dry_run: bool = False
) -> list[Report]:
    """Snapshot every work tree. One that fails does not stop the others."""
    reports = []
    for tree in project.work_trees:
        try:
            reports.append(capture(tree, Request(Cause.TIMER, trigger), now, dry_run=dry_run))
        except Exception as error:
            reports.append(Report(tree, error=explain(error)))
        if tree.has_opted_in and not dry_run:
            runs.note_run(tree, "snapshot", now)
            runs.note_outcome(tree, "snapshot", reports[-1].error, now)
    if scheduled and project.has_opted_in and not dry_run:  # a run by hand proves nothing of cron
        runs.note_run(project.home, "scheduled", now)
        for report in reports[:1]:
            report.notes += sync.on_schedule(project, now)
    return reports
