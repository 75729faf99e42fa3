"""Takes out what runs by itself, and the caches. Ledgers and history stay."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from handoff_tools.clients import all_clients
from handoff_tools.jobs import auto_sync, hooks, schedule
from handoff_tools.project import cache, known
from handoff_tools.project.places import CACHE
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, lines
from handoff_tools.sync import consent
from handoff_tools.system.errors import ContinuityError, explain


@dataclass
class Removal:
    """What was removed, or would be."""

    cron_lines: list[str] = field(default_factory=list)
    schedules: list[Path] = field(default_factory=list)  # the roots that wanted one
    settings: list[hooks.HookEdit] = field(default_factory=list)
    caches: list[Path] = field(default_factory=list)
    auto_syncs: list[str] = field(default_factory=list)  # the labels of their remotes
    errors: list[str] = field(default_factory=list)


def uninstall(root: str, everywhere: bool, dry_run: bool) -> Removal:
    """From the project at `root`, which may be gone, or from all and the user's own settings."""
    removal = Removal()
    roots = [root]
    try:
        if crontab.is_available() and everywhere:
            roots += lines.projects_in(crontab.read())
            removal.cron_lines = schedule.remove_all(dry_run).before
        elif crontab.is_available():
            removal.cron_lines = schedule.remove_lines(Project.last_seen_at(root), dry_run).before
    except ContinuityError as error:
        removal.errors.append(explain(error))
    if everywhere:
        roots += known.roots()
    projects = map(Project.last_seen_at, roots)
    for project in {each.home.root: each for each in projects}.values():
        try:
            _clear(project, removal, dry_run)
        except (ContinuityError, OSError) as error:
            removal.errors.append(f"{project.root}: {explain(error)}")
    if everywhere:
        removal.settings += hooks.remove(
            Project.last_seen_at(root), all_clients(), user=True, dry_run=dry_run
        )
    return removal


def _clear(project: Project, removal: Removal, dry_run: bool) -> None:
    if os.path.isdir(project.root):
        if schedule.end_stand_in(project, dry_run):
            removal.schedules.append(project.root)
        if project.git and (remote := consent.of(project).auto):
            removal.auto_syncs.append(remote)
            if not dry_run:
                auto_sync.end(project)
        # In the home folder, a project's settings would be the user's own.
        if project.has_opted_in or project.root != Path.home():
            removal.settings += hooks.remove(project, all_clients(), user=False, dry_run=dry_run)
        for tree in project.work_trees:
            if tree.path(CACHE).is_dir() and tree.has_own_cache:
                removal.caches.append(tree.path(CACHE))
                if not dry_run:
                    cache.remove(str(tree.root))
    if not dry_run:
        for root in str(project.home.root), *project.former_roots:
            known.drop(root)
