"""Cron's job: archive whatever is new, and nothing else."""

from datetime import datetime

from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Cause, Request
from handoff_tools.capture.run import capture_everywhere
from handoff_tools.handoffs.header import Trigger
from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.sync import consent


def snapshot_all(
    project: Project, trigger: Trigger, now: datetime, scheduled: bool, dry_run: bool = False
) -> list[Report]:
    """Snapshot every work tree, and note how that went for `status`."""
    reports = capture_everywhere(project, Request(Cause.TIMER, trigger), now, dry_run)
    if dry_run or not project.has_opted_in:
        return reports
    for report in reports:
        runs.note_run(report.project, "snapshot", now)
        runs.note_outcome(report.project, "snapshot", report.error, now)
    if scheduled and reports:  # a run by hand proves nothing of cron
        runs.note_run(project.home, "scheduled", now)
        if consent.of(project).auto:
            from handoff_tools.jobs.sync import on_schedule  # slow to import

            reports[0].notes += on_schedule(project, now)
    return reports
