"""Keeps the `handoff` skill in step with the hooks. A user's own of that name is left alone."""

import os
from pathlib import Path

from handoff_tools.archive import ignoring
from handoff_tools.clients import all_clients, skill
from handoff_tools.clients.client import Client
from handoff_tools.clients.installation import settings_files
from handoff_tools.project import trust
from handoff_tools.project.project import Project


def follow_hooks(project: Project, client: Client, user: bool) -> None:
    """The skill is there just while some client that reads its folder has our hooks."""
    path = _path(project, client, user)
    readers = [each.name for each in all_clients() if each.skills_folder == client.skills_folder]
    is_wanted = any(file.mentions_us for file in settings_files(project, readers, user))
    is_tracked = not user and project.git and not trust.is_own(str(path), project.git)
    if is_tracked or (os.path.lexists(path) and not skill.is_ours(path)):
        return
    if is_wanted:
        if not user:
            ignoring.hide_file(project, path)
        skill.write(path)
    elif path.exists():
        skill.delete(path)
        if not user:
            ignoring.unhide_file(project, path)


def _path(project: Project, client: Client, user: bool) -> Path:
    if not user:
        return project.path(f"{client.skills_folder}/{skill.PLACE}")
    is_shared = client.skills_folder == Client.skills_folder
    return (Path.home() / client.skills_folder if is_shared else Path(client.home())) / skill.PLACE
