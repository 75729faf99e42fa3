"""Each ledger that we have replaced, byte for byte. Its handoff lacks its secrets and private text.

They are kept under git's own folder, from where nothing publishes them.
"""

from pathlib import Path

from handoff_tools.git import index
from handoff_tools.ledger.file import LARGEST_LEDGER, Ledger
from handoff_tools.project import places
from handoff_tools.project.project import Project
from handoff_tools.system import files
from handoff_tools.system.text import checksum

_FOLDER = "ledgers"


def keep(ledger: Ledger) -> None:
    """Keep a ledger's text. Raises OSError rather than let it be replaced without that."""
    project = ledger.project
    if project.git and project.git.is_writable:
        folder = Path(project.memory, _FOLDER)
    else:
        places.ignored_folder(str(project.root), places.ACTIVE)
        folder = _folder_without_git(project)
    folder.mkdir(parents=True, exist_ok=True)
    text = project.forgotten.redact(ledger.text)
    name = _name(ledger.name, ledger.digest, was_tracked=_is_tracked(project))
    files.write(folder / name, text.encode(), permissions=0o600)


def text_of(project: Project, digest: str) -> str | None:
    """The text that the project's ledger had when this was its digest, if that was kept.

    Private notes must not end up in a tracked file that did not have them. So the text of another
    file is never given, nor that of this one from before git tracked it.
    """
    ledger_name = project.relative(project.ledger)
    names = {_name(ledger_name, digest, was_tracked=True)}
    if not _is_tracked(project):
        names.add(_name(ledger_name, digest, was_tracked=False))
    for path in all_of(project):
        if path.name in names:
            return files.read_text(path, 2 * LARGEST_LEDGER)
    return None


def all_of(project: Project) -> list[Path]:
    """Every one that a work tree can see."""
    folders = dict.fromkeys([Path(project.memory, _FOLDER), _folder_without_git(project)])
    paths = (path for folder in folders for path in sorted(folder.glob("*.md")))
    return [path for path in paths if not path.is_symlink()]


def _folder_without_git(project: Project) -> Path:
    """Where they go outside git, or while git's folder is read-only."""
    return project.path(f"{places.MEMORY_WITHOUT_GIT}/{_FOLDER}")


def _is_tracked(project: Project) -> bool:
    return bool(project.git and not index.is_untracked(project.git, str(project.ledger)))


def _name(ledger_name: str, digest: str, *, was_tracked: bool) -> str:
    mark = "-tracked" if was_tracked else ""
    return f"{checksum(ledger_name):08x}-{digest}{mark}.md"
