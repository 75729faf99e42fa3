"""The folders in which hooks have seen each client keep its sessions.

Cron knows of a second one, such as that of the user's other account, only from this.
"""

from handoff_tools.clients.base.client import Client
from handoff_tools.system.record_file import RecordFile

_Homes = dict[str, list[str]]  # by the client's name
_MOST = 10


def homes_of(client: Client, memory_folder: str) -> set[str]:
    """Its usual folder, and those that were seen in this project."""
    return {client.data_home(), *_file(memory_folder).load().get(client.name, [])}


def note_home(client: Client, transcript_path: str, memory_folder: str) -> None:
    """Note the folder that one of its transcripts is in."""
    home = client.home_of(transcript_path) or client.data_home()
    homes = _file(memory_folder).load()
    homes[client.name] = sorted({*homes.get(client.name, [])[1 - _MOST :], home})
    _file(memory_folder).try_to_store(homes)


def _file(memory_folder: str) -> RecordFile[_Homes]:
    return RecordFile(memory_folder, "homes", _Homes)
