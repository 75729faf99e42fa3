"""Installs, inspects and removes our hooks in the clients' settings."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from handoff_tools.agents import NAMES, all_clients, client_named, settings
from handoff_tools.agents.client import PING, Client, Json
from handoff_tools.errors import ContinuityError
from handoff_tools.store import files, ignoring, programs
from handoff_tools.store.project import Project


class Site(NamedTuple):
    """One settings file that can hold our hooks."""

    client: Client
    path: Path
    is_user: bool


@dataclass(frozen=True)
class Change:
    """What a settings file held, and what it holds afterwards."""

    site: Site
    before: str
    after: str


def sites(project: Project, names: list[str], user: bool) -> list[Site]:
    """The settings files of the named clients, or of all."""
    clients = [client_named(name) for name in dict.fromkeys(names)] or all_clients()
    if user:  # dotfiles are often symlinks, and these are the user's own
        return [Site(c, Path(c.home(), c.user_settings).resolve(), True) for c in clients]
    return [Site(client, project.path(client.project_settings), False) for client in clients]


def clients_here() -> list[str]:
    """The clients that are installed on this machine."""
    return [c.name for c in all_clients() if shutil.which(c.name) or os.path.isdir(c.home())]


def install(project: Project, names: list[str], user: bool, dry_run: bool = False) -> list[Change]:
    """Add our hooks. If one file is malformed, none is changed."""
    if not (names := names or clients_here()):
        raise ContinuityError(
            f"Found none of {', '.join(NAMES)} on this machine. "
            "Name one: `continuity hooks install claude`."
        )
    changes = [_change(site, _command(site)) for site in sites(project, names, user)]
    if not dry_run:
        _write(changes)
        if not user:
            project.prepare()
            _hide_personal(project, changes)
    return changes


def remove(project: Project, names: list[str], user: bool, dry_run: bool = False) -> list[Change]:
    """Take our hooks out."""
    changes = [_change(site, None) for site in sites(project, names, user)]
    if not dry_run:
        _write(changes)
    return changes


def commands_at(site: Site) -> dict[str, str]:
    """Our command for each event. A file that does not mention us is not our business."""
    if not site.path.is_file() or settings.PROGRAM.encode() not in site.path.read_bytes():
        return {}
    return settings.commands(_read(site)[1], site.client)


def trouble(project: Project, site: Site, commands: dict[str, str]) -> str:
    """Why the hooks at a site do not work; empty if they answer."""
    scope = " --user" if site.is_user else ""
    again = f"Run `continuity hooks install {site.client.name}{scope}`."
    if missing := site.client.moments.keys() - commands.keys():
        return f"there is no hook for {', '.join(sorted(missing))}. {again}"
    for command in set(commands.values()):
        # A settings file can come with a clone, so its command is never handed to a shell.
        folder = settings.folder_in(command)
        if folder is None:
            return f"the command has been edited, so it cannot be checked. {again}"
        is_trusted = os.path.isabs(folder) and not _came_with_clone(folder, project)
        folders = [os.environ.get("PATH", ""), *([folder] if is_trusted else [])]
        program = shutil.which(settings.PROGRAM, path=os.pathsep.join(folders))
        if not program or not _answers(program, site.client):
            return f"`{settings.PROGRAM}` does not answer. {again}"
    return ""


def _came_with_clone(folder: str, project: Project) -> bool:
    is_ours = folder == os.path.dirname(programs.path_of(settings.PROGRAM))
    return not is_ours and Path(folder).resolve().is_relative_to(project.root)


def _answers(program: str, client: Client) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        payload = json.dumps({"hook_event_name": PING}).encode()
        run = subprocess.run(
            [program, client.name], input=payload, capture_output=True, timeout=10, check=False
        )
        return PING.encode() in run.stdout
    return False


def _command(site: Site) -> str:
    folder = os.path.dirname(programs.path_of(settings.PROGRAM))
    return settings.command(site.client, folder, site.is_user)


def _read(site: Site) -> tuple[str, Json]:
    text = files.read_text(site.path, 8 * 2**20) if site.path.exists() else ""
    try:
        return text, settings.parse(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise _malformed(site, error) from error


def _change(site: Site, command: str | None) -> Change:
    text, old = _read(site)
    try:
        new = (
            settings.with_hooks(old, site.client, command)
            if command
            else settings.without_hooks(old, site.client)
        )
    except ValueError as error:
        raise _malformed(site, error) from error
    return Change(site, text, text if new == old else settings.dump(new, text) if new else "")


def _malformed(site: Site, error: Exception) -> ContinuityError:
    return ContinuityError(
        f"{site.path} is not plain, well-formed JSON settings ({error}), so nothing was changed. "
        "Correct it, then run again."
    )


def _write(changes: list[Change]) -> None:
    for change in changes:
        path = change.site.path
        if change.after != change.before and change.after:
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write(path, change.after.encode(errors="backslashreplace"))
        elif change.after != change.before and change.site.is_user:
            files.write(path, b"{}\n")  # it may be the target of a symlink
        elif change.after != change.before:
            path.unlink()


def _hide_personal(project: Project, changes: list[Change]) -> None:
    """A `.local` settings file is by convention not committed."""
    for change in changes:
        folder, name = os.path.split(change.site.client.project_settings)
        if ".local." in name and not change.before and project.git and project.git.is_writable:
            ignoring.exclude(project.git, project.prefix + folder, name)
