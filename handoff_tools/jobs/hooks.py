"""Installs and removes our hooks in the clients' settings."""

import os
from typing import NamedTuple

from handoff_tools.archive import ignoring
from handoff_tools.clients import NAMES
from handoff_tools.clients.installation import SettingsFile, clients_here, settings_files
from handoff_tools.project import files
from handoff_tools.project.errors import ContinuityError
from handoff_tools.project.project import Project


class Change(NamedTuple):
    """What a settings file held, and what it holds afterwards."""

    file: SettingsFile
    before: str
    after: str


def install(project: Project, names: list[str], user: bool, dry_run: bool = False) -> list[Change]:
    """Add our hooks. If one file is malformed, none is changed."""
    if not (names := names or clients_here()):
        raise ContinuityError(
            f"Found none of {', '.join(NAMES)} on this machine. "
            "Name one: `continuity hooks install claude`."
        )
    changes = []
    for file in settings_files(project, names, user):
        with file.reading() as text:
            # The user's own hooks also serve other projects, which may keep work.
            had_all = user and file.commands().keys() == file.client.moments.keys()
            hook_file = file.client.hook_file(project.settings.keep_work or had_all)
            new = hook_file.with_hooks(text, file.new_command())
        changes.append(Change(file, text, new))
    if not dry_run:
        _write(changes)
        if not user:
            project.prepare()
            _hide_personal(project, changes)
    return changes


def remove(project: Project, names: list[str], user: bool, dry_run: bool = False) -> list[Change]:
    """Take our hooks out."""
    changes = []
    for file in settings_files(project, names, user):
        with file.reading() as text:
            changes.append(Change(file, text, file.client.hook_file().without_hooks(text)))
    if not dry_run:
        _write(changes)
    return changes


def _write(changes: list[Change]) -> None:
    for file, before, after in changes:
        if after == before:
            continue
        if after or file.is_user:  # the user's own may be the target of a symlink
            file.path.parent.mkdir(parents=True, exist_ok=True)
            files.write(file.path, (after or "{}\n").encode(errors="backslashreplace"))
        else:
            file.path.unlink()


def _hide_personal(project: Project, changes: list[Change]) -> None:
    """A `.local` settings file is by convention not committed."""
    for change in changes:
        folder, name = os.path.split(change.file.client.project_settings)
        if ".local." in name and not change.before and project.git and project.git.is_writable:
            ignoring.exclude(project.git, project.prefix + folder, name)
