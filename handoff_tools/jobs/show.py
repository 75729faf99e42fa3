"""Reads the ledger, or one handoff."""

from datetime import datetime
from pathlib import Path

from handoff_tools.handoffs.header import LARGEST_HANDOFF
from handoff_tools.ledger.file import LARGEST_LEDGER, Ledger
from handoff_tools.privacy.thinking import without_tags
from handoff_tools.project.places import ARCHIVE
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView


def read(project: Project, name: str | None, now: datetime) -> tuple[str, str]:
    """The ledger, a file, or the handoff with this name or prefix; and whose, if fetched."""
    whose = ""
    if name is None:
        if not (ledger := Ledger.read(project, now)):
            raise ContinuityError("There is no ledger. `continuity save --goal …` starts one.")
        text = ledger.text
    elif (path := Path(name).absolute()).is_file():
        if path.is_relative_to(project.root) and ".." not in path.parts:
            project.path(str(path))  # a symlink that came with the clone may not lead out
        is_archived = path.parent == project.root / ARCHIVE
        text = files.read_text(path, LARGEST_HANDOFF if is_archived else LARGEST_LEDGER)
    else:
        view = WorkTreeView(project, now)
        text = view.archive.read(name := view.archive.find(name), whole=True).text
        whose = view.archive.fetched[name].whose if name in view.archive.fetched else ""
    return without_tags(text), whose
