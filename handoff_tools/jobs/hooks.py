"""Installs and removes our hooks in the clients' settings. One bad file does not stop the rest."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handoff_tools.archive import ignoring
from handoff_tools.clients import NAMES, all_clients, client_named
from handoff_tools.clients.base.client import Client
from handoff_tools.git import index
from handoff_tools.install import skill
from handoff_tools.install.settings_file import SettingsFile, clients_here, settings_files
from handoff_tools.project import known
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.text import checksum


class Change(NamedTuple):
    """What became of one client's settings in one place."""

    client: Client
    path: Path
    is_changed: bool = False
    error: str = ""


def install(project: Project, names: list[str], user: bool, dry_run: bool = False) -> list[Change]:
    """Add our hooks: to the user's own settings, or to those of every work tree."""
    if not (names := names or clients_here()):
        raise ContinuityError(
            f"Found none of {', '.join(NAMES)} on this machine. "
            "Name one: `continuity hooks install claude`."
        )
    if not (user or dry_run):
        project.prepare()

    def add(file: SettingsFile, tree: Project) -> bool | None:
        if tree is not project and tree.git and not index.is_untracked(tree.git, str(file.path)):
            return None  # a tracked file reaches the other work trees through git
        # The user's own hooks also serve other projects, which may keep work.
        had_all = user and file.commands().keys() == file.client.moments.keys()
        hook_file = file.client.hook_file(project.settings.keep_work or had_all)
        with file.reading() as text:
            original = known.state().load(_record_of(file))
            if not file.mentions_us:
                original = {"had": hook_file.containers(text), "existed": file.path.exists()}
            new = hook_file.with_hooks(text, file.new_command(), original.get("had", []))
        if new != text and not dry_run:
            known.state().note(_record_of(file), original)
            if not (user or file.path.exists()):
                ignoring.hide_file(tree, file.path)
            file.path.parent.mkdir(parents=True, exist_ok=True)
            files.write(file.path, new.encode(errors="backslashreplace"))
        return new != text

    return _in_each_file(project, names, user, dry_run, add)


def remove(project: Project, names: list[str], user: bool, dry_run: bool = False) -> list[Change]:
    """Take our hooks out, and leave each file as it was before them."""

    def take_out(file: SettingsFile, tree: Project) -> bool | None:
        if not file.mentions_us:
            return None
        original, hook_file = known.state().load(_record_of(file)), file.client.hook_file()
        with file.reading() as text:
            new = hook_file.without_hooks(text, original.get("had", []))
        if new == text or dry_run:
            return new != text or None
        # The user's own settings may be the target of a symlink.
        if new or original.get("existed", user and hook_file.is_shared):
            files.write(
                file.path, (new or ("" if original else "{}\n")).encode(errors="backslashreplace")
            )
        else:
            file.path.unlink()
            if not user:
                ignoring.unhide_file(tree, file.path)
                with suppress(OSError):  # unless something else is in them
                    for folder in file.path.parents[: file.client.project_settings.count("/")]:
                        folder.rmdir()
        known.state().drop(_record_of(file))
        return True

    return _in_each_file(project, names, user, dry_run, take_out)


def _in_each_file(
    project: Project,
    names: list[str],
    user: bool,
    dry_run: bool,
    edit: Callable[[SettingsFile, Project], bool | None],
) -> list[Change]:
    """`edit` says whether it changed a file; None if there is nothing to tell."""
    changes = []
    for tree in [project] if user else project.work_trees:
        for client in [client_named(name) for name in dict.fromkeys(names)] or all_clients():
            try:
                (file,) = settings_files(tree, [client.name], user)
                if (is_changed := edit(file, tree)) is not None:
                    changes.append(Change(client, file.path, is_changed))
                if not dry_run:
                    skill.follow_hooks(tree, client, user)
            except (ContinuityError, OSError) as error:
                changes.append(Change(client, tree.root, error=explain(error)))
    return changes


def _record_of(file: SettingsFile) -> str:
    return f"settings/{checksum(str(file.path)):08x}"
