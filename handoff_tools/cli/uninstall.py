"""The command `uninstall`."""

import typer

from handoff_tools.cli import options as opt
from handoff_tools.cli.hooks import say_removals
from handoff_tools.cli.output import FAILED, complain, say, shown
from handoff_tools.install.settings_file import settings_files
from handoff_tools.jobs import uninstall as job
from handoff_tools.project.project import Project
from handoff_tools.system.text import count

_WHAT_STAYS = """\
Ledgers, handoffs and kept work stay. To erase those too, delete conductor/sessions in each
work tree and .git/continuity in the main one, which holds replaced ledgers unredacted, and run:
  git for-each-ref --format='delete %(refname)' refs/continuity | git update-ref --stdin"""
_WHAT_STAYS_WITHOUT_GIT = (
    "Ledgers and handoffs stay. To erase those too, delete conductor/sessions."
)


def uninstall(
    everywhere: opt.Everywhere = False, dry_run: opt.DryRun = False, folder: opt.AnyDirectory = "."
) -> None:
    """Remove the schedule, hooks, skills and caches, and end automatic sync. History stays."""
    removal = job.uninstall(folder, everywhere, dry_run)
    verb = "Would remove" if dry_run else "Removed"
    if removal.cron_lines:
        say(f"{verb} {count(len(removal.cron_lines), 'line')} from your crontab")
    elif removal.schedules:
        say(f"{'Would end' if dry_run else 'Ended'} the schedule for the start of a session")
    for remote in removal.auto_syncs:
        say(f"{'Would end' if dry_run else 'Ended'} automatic sync with {remote}")
    has_failed = say_removals(removal.settings, dry_run)
    for path in removal.caches:
        say(f"{verb} {shown(path)}")
    schedules = removal.cron_lines or removal.schedules
    if not (schedules or removal.caches or removal.settings or removal.auto_syncs):
        say("Nothing of ours was installed.")
    users_files = [] if everywhere else settings_files(Project.last_seen_at(folder), user=True)
    if any(file.mentions_us for file in users_files):
        say("The hooks in your own settings still act here. --everywhere removes them too.")
    say(_WHAT_STAYS if Project.last_seen_at(folder).git or everywhere else _WHAT_STAYS_WITHOUT_GIT)
    for error in removal.errors:
        complain(error)
    raise typer.Exit(FAILED if has_failed or removal.errors else 0)
