"""Installs and removes our hooks in the clients' settings. One bad file does not stop the rest."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from handoff_tools.archive import ignoring
from handoff_tools.clients import NAMES
from handoff_tools.clients.base.client import Client
from handoff_tools.git import index
from handoff_tools.install import skill
from handoff_tools.install.settings_file import BeforeUs, SettingsFile, clients_here, settings_file
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError, explain


class HookEdit(NamedTuple):
    """What became of one client's settings in one place."""

    client: Client
    path: Path
    is_changed: bool = False
    error: str = ""


class _Result(Enum):
    CHANGED = auto()
    ALREADY_RIGHT = auto()
    NOTHING_TO_TELL = auto()


def install(
    project: Project, clients: list[Client], *, user: bool, dry_run: bool
) -> list[HookEdit]:
    """Add our hooks: to the user's own settings, or to those of every work tree."""
    if not (user or dry_run):
        project.prepare()

    def add(file: SettingsFile, tree: Project) -> _Result:
        if tree is not project and tree.git and not index.is_untracked(tree.git, str(file.path)):
            return _Result.NOTHING_TO_TELL  # a tracked file reaches other work trees through git
        return _add(file, tree, project.keeps_work, dry_run)

    return _in_each_file(project, clients, add, user=user, dry_run=dry_run)


def remove(project: Project, clients: list[Client], *, user: bool, dry_run: bool) -> list[HookEdit]:
    """Take our hooks out, and leave each file as it was before them."""

    def take_out(file: SettingsFile, tree: Project) -> _Result:
        return _take_out(file, tree, dry_run)

    return _in_each_file(project, clients, take_out, user=user, dry_run=dry_run)


def clients_to_set_up() -> list[Client]:
    """The clients to install for when the user names none."""
    if not (clients := clients_here()):
        raise ContinuityError(
            f"Found none of {', '.join(NAMES)} on this machine. "
            "Name one: `continuity hooks install claude`."
        )
    return clients


def _add(file: SettingsFile, tree: Project, keeps_work: bool, dry_run: bool) -> _Result:
    # The user's own hooks also serve other projects, which may keep work.
    hook_file = file.client.hook_file(keeps_work or (file.is_user and file.serves_kept_work))
    with file.reading() as text:
        if file.mentions_us:
            before = file.before_us.load()
        else:
            before = BeforeUs(had=hook_file.containers(text), existed=file.path.exists())
        new = hook_file.with_hooks(text, file.new_command(), before.had)
    result = _Result.ALREADY_RIGHT if new == text else _Result.CHANGED
    if dry_run:
        return result
    is_our_file = not file.path.exists() or (file.before_us.exists() and not before.existed)
    if new != text:
        if not file.mentions_us:
            file.before_us.try_to_store(before)
        file.path.parent.mkdir(parents=True, exist_ok=True)
        files.write(file.path, new.encode(errors="backslashreplace"))
    if is_our_file and not file.is_user:
        ignoring.hide_file(tree, file.path)
    return result


def _take_out(file: SettingsFile, tree: Project, dry_run: bool) -> _Result:
    if not file.mentions_us:
        return _Result.NOTHING_TO_TELL
    hook_file = file.client.hook_file()
    before = file.before_us.load()
    with file.reading() as text:
        new = hook_file.without_hooks(text, before.had)
    if new == text:
        return _Result.NOTHING_TO_TELL
    if dry_run:
        return _Result.CHANGED
    if new or before.existed:
        files.write(file.path, new.encode(errors="backslashreplace"))
    elif file.is_user and hook_file.is_shared and not file.before_us.exists():
        files.write(file.path, b"{}\n")  # in doubt it stays: it may be the target of a symlink
    else:
        _delete(file, tree)
    file.before_us.delete()
    return _Result.CHANGED


def _delete(file: SettingsFile, tree: Project) -> None:
    if file.is_user:
        file.path.unlink()
        return
    ignoring.delete_hidden_file(tree, file.path)
    with suppress(OSError):  # its folders go too, unless something else is in them
        for folder in file.path.parents[: file.client.project_settings.count("/")]:
            folder.rmdir()


def _in_each_file(
    project: Project,
    clients: list[Client],
    edit: Callable[[SettingsFile, Project], _Result],
    *,
    user: bool,
    dry_run: bool,
) -> list[HookEdit]:
    edits = []
    trees = [project] if user else project.work_trees
    for tree in trees:
        for client in clients:
            try:
                file = settings_file(tree, client, user=user)
                result = edit(file, tree)
                if result is not _Result.NOTHING_TO_TELL:
                    edits.append(HookEdit(client, file.path, result is _Result.CHANGED))
                if not dry_run:
                    files.delete_drafts(file.path)
                    skill.follow_hooks(tree, client, user)
            except (ContinuityError, OSError) as error:
                edits.append(HookEdit(client, tree.root, error=explain(error)))
    return edits
