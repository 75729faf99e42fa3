"""Each ledger that we have replaced, byte for byte. Its handoff lacks its secrets and private text.

They are kept under git's own folder, from where nothing publishes them.
"""

from pathlib import Path
from typing import NamedTuple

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
    name = _name(ledger.name, ledger.digest, was_tracked=is_tracked(project))
    files.write(folder / name, text.encode(), permissions=0o600)


def erase(project: Project, path: Path) -> None:
    """Take forgotten texts out of a kept ledger. The rest stays, as it is nowhere else."""
    text = path.read_bytes().decode(errors="replace")
    files.write(path, project.forgotten.redact(text).encode())


class Original(NamedTuple):
    """A ledger's text, and whether git tracked its file then."""

    text: str
    was_tracked: bool


def find(project: Project, digest: str) -> Original | None:
    """What the project's ledger was when this was its digest, if that was kept.

    That of another file is never given, as its private notes were not meant for this one.
    """
    ledger_name = project.relative(project.ledger)
    kept = {path.name: path for path in all_of(project)}
    for was_tracked in True, False:
        if path := kept.get(_name(ledger_name, digest, was_tracked=was_tracked)):
            return Original(files.read_text(path, 2 * LARGEST_LEDGER), was_tracked)
    return None


def all_of(project: Project) -> list[Path]:
    """Those of the whole repository, since a project that is moved leaves its own behind."""
    return _named(project, "*.md")


def drafts_of_all(project: Project) -> list[Path]:
    """Those that a kill has kept from getting their names."""
    return _named(project, ".*.md.????????.tmp")


def _named(project: Project, pattern: str) -> list[Path]:
    paths = sorted(_folder_without_git(project).glob(pattern))
    if git := project.git:
        # A tracked file may have come with a clone, and is not one that we kept.
        paths = [path for path in paths if index.is_untracked(git, str(path))]
        paths += sorted(Path(project.memory).parent.glob(f"*/{_FOLDER}/{pattern}"))
    return [path for path in paths if not path.is_symlink()]


def _folder_without_git(project: Project) -> Path:
    """Where they go outside git, or while git's folder is read-only."""
    return project.path(f"{places.MEMORY_WITHOUT_GIT}/{_FOLDER}")


def is_tracked(project: Project) -> bool:
    """Whether git tracks the project's ledger."""
    return bool(project.git and not index.is_untracked(project.git, str(project.ledger)))


def _name(ledger_name: str, digest: str, *, was_tracked: bool) -> str:
    mark = "-tracked" if was_tracked else ""
    return f"{checksum(ledger_name):08x}-{digest}{mark}.md"
