"""Turns automatic sync on and off, and keeps `status` true to it after a sync by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.sync import consent, outcomes, unattended
from handoff_tools.sync.failures import Offline, Refused
from handoff_tools.sync.outcomes import Failure
from handoff_tools.sync.remotes import Remote
from handoff_tools.system.errors import ContinuityError, explain


class Started(NamedTuple):
    """Without a cron job it is on even if there is `trouble`, as `watch` has the user's shell."""

    has_job: bool
    trouble: str


def start(project: Project, remote: Remote) -> Started:
    """Turn it on. Raises ContinuityError instead if the project's cron job could not sync."""
    variables = unattended.variables_of_shell()
    started = Started(
        bool(health.installed(project)), unattended.trouble(project, remote, variables)
    )
    if started.has_job and started.trouble:
        raise ContinuityError(
            f"Automatic sync was not turned on, since it would fail under cron. {started.trouble}"
        )
    consent.start_auto(project, remote, variables)
    return started


def end(project: Project) -> None:
    """Turn it off."""
    consent.end_auto(project)
    outcomes.drop_failure(project)


@contextmanager
def noting_failure(project: Project, remote: Remote, now: datetime) -> Iterator[None]:
    """Leave the failure of a sync by hand for `status`, unless its remote may be a typo."""
    choices = consent.of(project)
    try:
        yield
    except ContinuityError as error:
        if isinstance(error, Refused) or remote.label in (choices.last, choices.auto):
            is_offline = isinstance(error, Offline)
            outcomes.note_failure(
                project, explain(error), now, is_offline=is_offline, is_scheduled=False
            )
        raise


def follow_sync_by_hand(
    project: Project, remote: Remote, earlier: Failure | None, now: datetime
) -> list[str]:
    """See whether the scheduled sync, if it has failed, is mended too. Returns warnings.

    It takes on this shell's variables if they work, since an ssh-agent moves with each login.
    """
    auto = consent.of(project).auto
    if not (auto and earlier and earlier.is_scheduled):
        return []
    trouble = earlier.message
    if auto == remote.label:
        variables = unattended.variables_of_shell()
        if not (trouble := unattended.trouble(project, remote, variables)):
            consent.start_auto(project, remote, variables)
            return []
    outcomes.note_failure(project, trouble, now, is_offline=earlier.is_offline, is_scheduled=True)
    return [f"The scheduled sync still fails. {trouble}"]
