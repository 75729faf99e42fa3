"""Whether a project's cron jobs are installed, and running."""

import os
import re
import shutil
import sys
from datetime import datetime, timedelta
from pathlib import Path

from handoff_tools.project import runs
from handoff_tools.project.project import Project
from handoff_tools.project.runs import Run
from handoff_tools.schedule import crontab, lines
from handoff_tools.schedule.expression import Schedule
from handoff_tools.schedule.lines import CronJob
from handoff_tools.system.dates import utc_minute

_PLACES = "XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM XDG_DATA_HOME XDG_STATE_HOME".split()
GRACE = timedelta(minutes=1)  # in which cron may still be starting a job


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


def snapshot_line(project: Project) -> CronJob | None:
    """The one of them that keeps the project safe, unless the user has paused or deleted it."""
    return next((job for job in installed(project) if job.is_snapshot), None)


def trouble(project: Project, job: CronJob, now: datetime, *, has_stand_in: bool) -> str:
    """Why a job is not running. A cron that is merely silent is none if it `has_stand_in`."""
    folder = job.folder or "/"
    if not os.path.isdir(folder) or folder in project.home.former_roots:
        return f"The cron job runs in {folder}, which has moved. {how_to_mend(job)}"
    if (program := job.program) and not os.access(program, os.X_OK):
        return f"The cron job cannot start: {program} is gone. {how_to_mend(job)}"
    if (since := silent_since(project, job, now)) and not has_stand_in:
        access = " and has Full Disk Access" if sys.platform == "darwin" else ""
        return (
            f"The cron job is not running: no run since {utc_minute(since)}. Check that the cron "
            f"daemon is up{access}, and try the command in `continuity schedule show` by hand."
        )
    return ""


def how_to_mend(job: CronJob) -> str:
    """Advice for a line that is out of date. We rewrite only one that plainly runs our job."""
    if job.options is None:
        return "Mend your line with `crontab -e`."
    return "Run `continuity schedule install`."


def has_run(project: Project) -> bool:
    """Whether a timer has ever run the snapshot. That there is a crontab does not prove it."""
    return bool(runs.last(project.home, "scheduled"))


def has_stood_in_for(job: CronJob, project: Project) -> bool:
    """Whether a session has run the snapshot since cron last did or got the line, and still can."""
    at_start = runs.last(project.home, "stood-in") if job.options is not None else None
    return bool(at_start and all(sign.at < at_start.at for sign in _signs_of_cron(project)))


def _signs_of_cron(project: Project) -> list[Run]:
    return [run for kind in ("scheduled", "watched") if (run := runs.last(project.home, kind))]


def watched_since(project: Project, now: datetime) -> Run:
    """When the lines were installed. If the cache has been deleted, counting starts again."""
    if run := runs.last(project.home, "watched"):
        return run
    runs.note_run(project.home, "watched", now)
    return Run(now, timedelta())


def silent_since(project: Project, job: CronJob, now: datetime) -> datetime | None:
    """Cron's last sign of life, if it has since missed two runs while the machine was awake."""
    signs = _signs_of_cron(project)
    since, awake = max(signs) if signs else watched_since(project, now)
    awake = min(awake, now - since) - GRACE
    if awake < Schedule(job.schedule).least_gap:
        return None
    # We know how long the machine was awake but not when, so two runs must have been missed
    # whether it slept at the end of that time or at the start.
    schedule = Schedule.parse(job.schedule, now)
    starts = since, now - awake
    return since if all(schedule.second_after(start) <= start + awake for start in starts) else None
