"""Whether our hooks work. That they answer proves little: a client may never call them."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from handoff_tools.clients.base.client import Client
from handoff_tools.evidence.alarms import installed_version
from handoff_tools.install.settings_file import SettingsFile, files_with_hooks
from handoff_tools.project import cache
from handoff_tools.project.places import CACHE
from handoff_tools.project.project import Project
from handoff_tools.sessions.session import Session
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError
from handoff_tools.tasks.task import LONG_AGO, began

Level = Literal["ok", "note", "problem"]


def standing_of(file: SettingsFile, project: Project, sessions: list[Session]) -> tuple[Level, str]:
    """How the hooks in one file stand. `sessions` are those of this work tree."""
    client = file.client
    if trouble := file.trouble(project):
        return "problem", trouble
    with file.reading() as text:
        if flaw := client.flaw_in(text, lambda: installed_version(client)):
            return (
                "problem" if flaw.is_fatal else "note",
                f"{flaw.why} Run `{file.install_command}`.",
            )
    installed_at = _modified(file.path)
    ran_at = _last_run(client, project)
    own = (each for each in sessions if each.client == client.name)
    latest = max(own, key=began, default=Session(client=client.name))
    step = f" Left to you: {client.step_left}." if client.step_left else ""
    if began(latest) > max(installed_at, ran_at) and not _have_run_in(latest, project):
        when = utc_minute(began(latest))
        return "note", f"there is no sign that its session of {when} ran them.{step}"
    if ran_at < installed_at:
        return "note", f"they answer, but it has not been seen to run them yet.{step}"
    return "ok", f"it last ran them at {utc_minute(ran_at)}."


def clients_that_will_run(project: Project) -> list[Client]:
    """Those that can be counted on to run our hooks."""
    found = []
    for file in files_with_hooks(project):
        with suppress(ContinuityError):  # `status` tells what is wrong with it
            if _will_run(file, project):
                found.append(file.client)
    return list(dict.fromkeys(found))


def _will_run(file: SettingsFile, project: Project) -> bool:
    """Whether its hooks answer, and their client has run them or needs no leave to."""
    has_run = _last_run(file.client, project) > _modified(file.path)
    return (has_run or not file.client.step_left) and standing_of(file, project, [])[0] != "problem"


def _last_run(client: Client, project: Project) -> datetime:
    memories = project.path(CACHE).glob(f"{cache.hook_memories(client.name)}.json")
    return max(map(_modified, memories), default=LONG_AGO)


def _have_run_in(session: Session, project: Project) -> bool:
    """A client may run its first hook hours before the first prompt, and none after it."""
    return project.path(f"{CACHE}/{cache.hook_memory(session.client, session.id)}.json").exists()


def _modified(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
