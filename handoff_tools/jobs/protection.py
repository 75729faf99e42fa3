"""What is known to run for a project, which is all that `init` may call protection."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.clients.base.client import Client
from handoff_tools.install.settings_file import files_with_hooks
from handoff_tools.jobs.hook_status import clients_that_will_run
from handoff_tools.project.project import Project
from handoff_tools.schedule import health, wanted


class Protection(NamedTuple):
    """Each list is of clients that have our hooks."""

    hooked: list[Client]  # that run them
    waiting: list[Client]  # for a step of the user's
    here_only: list[Client]  # that would have none in a new work tree
    can_stand_in: bool  # the start of a session, for the snapshot
    has_cron_job: bool
    has_cron_run: bool


def protection_of(project: Project, now: datetime) -> Protection:
    """How a project stands."""
    files = files_with_hooks(project)
    hooked = clients_that_will_run(project)
    clients = dict.fromkeys(file.client for file in files)
    everywhere = {file.client for file in files if file.is_user}
    snapshot = wanted.snapshot(project)
    has_cron_job = bool(snapshot and snapshot.is_in_crontab)
    can_stand_in = bool(snapshot and not snapshot.needs_cron)
    return Protection(
        hooked=hooked,
        waiting=[client for client in clients if client not in hooked],
        here_only=[client for client in clients if project.git and client not in everywhere],
        can_stand_in=can_stand_in,
        has_cron_job=has_cron_job,
        has_cron_run=has_cron_job and _is_cron_running(project, now),
    )


def _is_cron_running(project: Project, now: datetime) -> bool:
    job = health.snapshot_line(project) if health.has_run(project) else None
    return bool(job and not health.trouble(project, job, now, has_stand_in=False))
