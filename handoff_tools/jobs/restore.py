"""Brings a pruned handoff back into the folder."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handoff_tools.archive import ignoring
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView


class RestoredHandoff(NamedTuple):
    """`was_there` means that nothing had to be done."""

    path: Path
    was_there: bool


def restore(project: Project, name: str, now: datetime) -> RestoredHandoff:
    """Copy a handoff out of the ref, byte for byte. A file in its place is never overwritten."""
    name = WorkTreeView(project, now).archive.find(name)
    with WorkTreeView.locked(project, now) as view:
        path = view.archive.folder / name
        if path.is_symlink() or path.exists():
            return RestoredHandoff(path, was_there=True)
        if name in view.archive.fetched:  # from the folder it would be published as ours
            raise ContinuityError(f"{name} is another clone's. `continuity show {name}` prints it.")
        _, content = next(view.archive.contents([name]))
        if isinstance(content, ContinuityError):
            raise content
        ignoring.hide_name(project, name)
        view.archive.put(name, content)
    return RestoredHandoff(path, was_there=False)
