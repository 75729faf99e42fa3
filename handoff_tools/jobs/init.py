"""Sets a project up. Run again, it changes only what it is told to."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from handoff_tools.archive import ignoring
from handoff_tools.evidence import sharing
from handoff_tools.ledger import file as ledger_file
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.project import settings, trust
from handoff_tools.project.places import SETTINGS
from handoff_tools.project.project import Project, Share
from handoff_tools.system import files
from handoff_tools.view import WorkTreeView


@dataclass(frozen=True)
class Setup:
    """The files that were written, and the ledger and sharing that are now in force."""

    written: list[Path]
    ledger: Path
    share: Share


def set_up(project: Project, now: datetime, accept: bool = True, dry_run: bool = False) -> Setup:
    """Make the folders and a ledger, and store the project's flags as its settings.

    With `accept`, the tracked settings that were pending come into force.
    """
    path, before = project.path(SETTINGS), project.in_force
    accepted = {key: value for key, value in before.pending.items() if accept}
    chosen = {key: value for key, value in project.flags.items() if value is not None}
    if "ledger" in chosen:
        chosen["ledger"] = project.relative(project.ledger)
    lasting, values = (
        {key: value for key, value in (each | accepted | chosen).items() if value is not None}
        for each in (before.lasting, before.values)
    )
    project = Project(project.root, project.tree)
    project.in_force = trust.InForce(values, {}, lasting)

    old = files.read_text(path, 2**20) if path.exists() else None
    # A file that is only stashed or elsewhere comes back with what the clone remembers of it.
    new = settings.with_values(settings.TEMPLATE if old is None else old, chosen if old else values)
    is_due = {path: new != old, project.ledger: not project.ledger.exists()}
    if not dry_run:
        _apply(project, new if new != old else "", now)
    return Setup([file for file in is_due if is_due[file]], project.ledger, project.share)


def _apply(project: Project, settings_text: str, now: datetime) -> None:
    project.prepare()
    if project.git:
        record = project.memory.load("project")
        project.memory.note("project", record | {"settings": project.in_force.lasting})
        view = WorkTreeView(project, now)
        if view.archive.ref and sharing.lost_tip(view):  # the user accepts that it has vanished
            project.memory.note("ref", {"tip": view.archive.ref.tip})
    # Now is the time: an agent's sandbox may not let its first handoff write to .git.
    ignoring.hide_trigger(project, "manual")
    if settings_text:
        files.write(project.path(SETTINGS), settings_text.encode())
    if not project.ledger.exists():
        ledger_file.update(project, lambda text: text or new_ledger(now), now)
