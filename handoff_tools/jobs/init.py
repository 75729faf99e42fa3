"""Sets a project up. Run again, it changes only what it is told to."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from handoff_tools.archive import ignoring, ref_watch
from handoff_tools.handoffs.header import Trigger
from handoff_tools.kept_work import ever_ignored
from handoff_tools.kept_work.keep import Kept, keep
from handoff_tools.ledger.templates import new_ledger
from handoff_tools.ledger.updating import update
from handoff_tools.project import settings, trust
from handoff_tools.project.places import SETTINGS
from handoff_tools.project.project import Project
from handoff_tools.project.settings import Share
from handoff_tools.system import files
from handoff_tools.system.errors import GitError
from handoff_tools.view import WorkTreeView


@dataclass(frozen=True)
class Setup:
    """The files that were written, and the ledger and sharing that are now in force."""

    written: list[Path]
    ledger: Path
    share: Share
    kept: Kept | None = None


def set_up(project: Project, now: datetime, accept: bool = True, dry_run: bool = False) -> Setup:
    """Make the folders and a ledger, and store the project's flags as its settings.

    With `accept`, the tracked settings that were pending come into force.
    """
    chosen = _without_defaults(project.flags)
    if "ledger" in chosen:
        chosen["ledger"] = project.relative(project.ledger)
    before = project.in_force
    changes = (before.pending if accept else {}) | chosen
    values = _without_defaults(before.values | changes)
    project = Project(project.root, project.tree)
    project.in_force = trust.InForce(values, {}, _without_defaults(before.to_remember | changes))

    path = project.path(SETTINGS)
    old = files.read_text(path, 2**20) if path.exists() else None
    # A file that is only stashed or elsewhere comes back with what the clone remembers of it.
    new = settings.with_values(settings.TEMPLATE if old is None else old, chosen if old else values)
    written = [path] if new != old else []
    if not project.ledger.exists() and not project.lost_ledger():
        written.append(project.ledger)
    if dry_run:
        return Setup(written, project.ledger, project.share)
    _apply(project, new if new != old else "", now)
    return Setup(written, project.ledger, project.share, _first_copy(project, now))


def _first_copy(project: Project, now: datetime) -> Kept | None:
    if not (project.keeps_work and project.git and project.git.is_writable):
        return None
    with WorkTreeView.locked(project, now) as view:
        return keep(view, "init")


def _without_defaults(values: settings.Values) -> settings.Values:
    return {key: value for key, value in values.items() if value is not None}


def _apply(project: Project, settings_text: str, now: datetime) -> None:
    project.prepare()
    ref = WorkTreeView(project, now).archive.ref
    if ref:
        with suppress(GitError):
            ever_ignored.look(project)
    if ref and ref_watch.lost_tip(project, ref):
        ref_watch.accept(project, ref.tip)
    # Now is the time: an agent's sandbox may not let its first handoff write to .git.
    ignoring.hide_trigger(project, Trigger.MANUAL)
    files.delete_drafts(project.path(SETTINGS))
    if settings_text:
        files.write(project.path(SETTINGS), settings_text.encode())
    if not project.ledger.exists():
        update(project, lambda ledger: ledger.text if ledger else new_ledger(now), now)
