"""The user's projects, listed under their state folder. Ordinary use rebuilds the list."""

from handoff_tools.project.places import state_folder
from handoff_tools.system import files
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile
from handoff_tools.system.text import checksum


class _Listed(Record):
    root: str = ""


def note(root: str) -> None:
    """Add a project. Each has a file of its own, so that no lock is needed."""
    _file(f"{checksum(root):08x}").try_to_store(_Listed(root=root))


def drop(root: str) -> None:
    """Take a project off the list."""
    _file(f"{checksum(root):08x}").delete()


def roots() -> list[str]:
    """Every project's folder, whether or not it is still there."""
    names = files.names_in(f"{state_folder()}/projects")
    return sorted({_file(name.removesuffix(".json")).load().root for name in names} - {""})


def _file(name: str) -> RecordFile[_Listed]:
    return RecordFile(f"{state_folder()}/projects", name, _Listed)
