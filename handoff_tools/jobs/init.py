"""Sets a project up. Run again, it changes only what it is told to."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from handoff_tools.archive import ignoring
from handoff_tools.ledger import file as ledger_file
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.project import files, settings
from handoff_tools.project.places import SETTINGS
from handoff_tools.project.project import Project


@dataclass(frozen=True)
class Setup:
    """The files that were written, and the ledger and sharing that are now in force."""

    written: list[Path]
    ledger: Path
    share: str


def set_up(project: Project, now: datetime, dry_run: bool = False) -> Setup:
    """Make the folders and a ledger, and store the project's flags as its settings."""
    ledger, path = project.ledger, project.path(SETTINGS)
    chosen = {"share": project.settings.share, "ledger": project.relative(ledger)}
    old = files.read_text(path, 2**20) if path.exists() else None
    values = {key: value for key, value in chosen.items() if project.flags.get(key)}
    new = settings.with_values(settings.TEMPLATE if old is None else old, values)
    is_due = {path: new != old, ledger: not ledger.exists()}
    setup = Setup([file for file in is_due if is_due[file]], ledger, project.share)
    if dry_run:
        return setup
    project.prepare()
    # Now is the time: an agent's sandbox may not let its first handoff write to .git.
    ignoring.hide_trigger(project, "manual")
    if new != old:
        files.write(path, new.encode())
    with ledger_file.locked(ledger):
        if not ledger.exists():
            ledger_file.write(ledger, new_ledger(now))
    return setup
