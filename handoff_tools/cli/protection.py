"""The end of `init`: what protects the project, and what is left to do."""

from collections.abc import Iterator
from datetime import datetime

from handoff_tools.cli.output import say
from handoff_tools.jobs.protection import Protection, protection_of
from handoff_tools.project.project import Project


def say_protection(project: Project, now: datetime) -> None:
    """Print it."""
    protection = protection_of(project, now)
    say("")
    protected = list(_protected(protection, project))
    for line in protected:
        say(f"Protected: {line}")
    if not protected:
        say("Nothing is known to run by itself yet.")
    if protection.has_cron_job and not protection.has_cron_run:
        say("Not yet seen to run: cron. `continuity status` shows when it has.")
    for line in _left(protection, project):
        say(f"Left to you: {line}")


def _protected(protection: Protection, project: Project) -> Iterator[str]:
    if protection.hooked:
        *others, last = (client.title for client in protection.hooked)
        titles = f"{', '.join(others)} and {last}" if others else last
        yield f"sessions of {titles} are briefed, and saved as they end."
    if protection.has_cron_run:
        yield "cron saves the ledger and killed sessions."
    elif protection.hooked and protection.can_stand_in:
        yield "the start of a session saves the ledger and killed sessions, when that is due."
    if project.keeps_work and protection.hooked:
        yield "uncommitted files can be restored, and the agent's turns undone."
    elif project.keeps_work and protection.has_cron_run:
        yield "uncommitted files can be restored as the last snapshot found them."


def _left(protection: Protection, project: Project) -> Iterator[str]:
    for client in protection.waiting:
        yield f"{client.step_left or f'see `continuity status` for the hooks of {client.title}'}."
    has_hooks = protection.hooked or protection.waiting
    if not has_hooks:
        yield "`continuity hooks install` briefs each new session of your agent."
    if not (protection.has_cron_job or protection.can_stand_in):
        yield "`continuity init --cron` saves the work of killed sessions."
    elif not (has_hooks or protection.has_cron_job):
        yield "without hooks or cron, only `continuity watch` keeps the schedule."
    if project.git and not project.keeps_work:
        yield "`continuity init --keep-work` also keeps uncommitted files."
    elif project.git and not (has_hooks or protection.has_cron_job):
        yield "without hooks or cron, only `continuity work save` and handoffs make a copy."
    if protection.here_only:
        names = " ".join(client.name for client in protection.here_only)
        command = f"continuity hooks install {names} --user"
        yield f"a work tree that is added later has no hooks; `{command}` covers those too."
        if project.prefix:
            yield "a client that starts below this package may find no hooks; that covers it too."
