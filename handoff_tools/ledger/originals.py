"""Each ledger that we have replaced, byte for byte. Its handoff lacks its secrets and private text.

They are kept under git's own folder, from where nothing publishes them.
"""

from pathlib import Path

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
    files.write(folder / _name(ledger.name, ledger.digest), text.encode(), permissions=0o600)


def text_of(project: Project, digest: str) -> str | None:
    """The text that the project's ledger had when this was its digest, if that was kept.

    That of another file is never given: its private notes could end up in a tracked one.
    """
    name = _name(project.relative(project.ledger), digest)
    for path in all_of(project):
        if path.name == name:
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


def _name(ledger_name: str, digest: str) -> str:
    return f"{checksum(ledger_name):08x}-{digest}.md"
