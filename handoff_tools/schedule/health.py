"""Whether a project's cron jobs are installed, and running."""

import os
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.schedule import crontab, lines
from handoff_tools.schedule.expression import Schedule
from handoff_tools.schedule.lines import CronJob
from handoff_tools.system.dates import utc_minute

_PLACES = "XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM XDG_DATA_HOME XDG_STATE_HOME".split()
_GRACE = timedelta(minutes=1)


def paths_of(project: Project) -> list[Path]:
    """The folders that the project's lines may have been installed for."""
    trees = project.work_trees or [project]
    return [Path(root) for tree in trees for root in (str(tree.root), *tree.former_roots)]


def environment(project: Project) -> dict[str, str]:
    """What cron's git needs in order to see the user's own configuration and filters."""
    config = project.git.config if project.git else {}
    filters = (config[key] for key in config if re.fullmatch(r"filter\..+\.(clean|process)", key))
    words = (word.strip("\"'") for command in filters for word in command.split()[:1])
    found = filter(None, map(shutil.which, ["git", *(word for word in words if "/" not in word)]))
    folders = [*(os.path.dirname(os.path.abspath(path)) for path in found), "/usr/bin", "/bin"]
    paths = {name: os.path.abspath(os.environ[name]) for name in _PLACES if os.environ.get(name)}
    return {"PATH": ":".join(dict.fromkeys(folders))} | paths


def missing_from(job: CronJob, project: Project) -> list[str]:
    """The variables whose lack would make this job's git act unlike the user's."""
    wanted = environment(project)
    given = job.environment
    given.setdefault("XDG_CONFIG_HOME", f"{Path.home()}/.config")
    missing = [name for name in wanted if "CONFIG" in name and given.get(name) != wanted[name]]
    has_filters = set(wanted["PATH"].split(":")[1:]) <= set(given.get("PATH", "").split(":"))
    if not has_filters:
        missing.append("PATH")
    return missing


def installed(project: Project) -> list[CronJob]:
    """The project's jobs in the crontab."""
    if not crontab.is_available():
        return []
    return list(map(CronJob.parse, lines.our_lines(crontab.read(), paths_of(project))))


def trouble(project: Project, job: CronJob, now: datetime) -> str:
    """Why a job is not running; empty if, as far as we can tell, it is."""
    home = project.home
    program = job.program
    folder = job.folder or "/"
    if not os.path.isdir(folder) or folder in home.former_roots:
        return f"The cron job runs in {folder}, which has moved. Run `continuity schedule install`."
    if not os.access(program, os.X_OK):
        return f"The cron job cannot start: {program} is gone. Run `continuity schedule install`."
    signs = [run for kind in ("scheduled", "watched") if (run := runs.last(home, kind))]
    if not signs:  # the cache was deleted, so start counting again
        runs.note_run(home, "watched", now)
        return ""
    since, awake = max(signs)
    awake = min(awake, now - since) - _GRACE
    if awake < Schedule(job.schedule).least_gap:
        return ""
    # We know how long the machine was awake but not when, so two runs must have been missed
    # whether it slept at the end of that time or at the start.
    schedule = Schedule.parse(job.schedule, now)
    if all(schedule.second_after(start) <= start + awake for start in (since, now - awake)):
        return (
            f"The cron job is not running: no run since {utc_minute(since)}. Check that the cron "
            "daemon is up, and try the command in `continuity schedule show` by hand."
        )
    return ""
