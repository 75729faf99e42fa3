"""The changes that an agent has made and then taken back itself, which nobody misses."""

from handoff_tools.kept_work.copies import KeptFile
from handoff_tools.project.project import Project
from handoff_tools.sessions.destruction import is_named_by
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile

_MOST = 1_000


class _Authorship(Record):
    """Whose the uncommitted files were at a hook's last copy. Versions are blobs, by path."""

    agents: dict[str, str] = {}
    others: list[str] = []
    discarded: dict[str, str] = {}


def note(
    project: Project,
    changes: list[KeptFile],
    *,
    are_agents: bool,
    written: set[str],
    removing: list[str],
) -> None:
    """Take in a hook's copy. `are_agents` says whether an agent was at work since the last one.

    Its tools have `written` some files since, and its command is about to be `removing` others.
    """
    old = _file(project).load()
    blobs = {change.path: change.after.id for change in changes if change.after}
    if are_agents:
        others = blobs.keys() & old.others
    else:
        others = {path for path, blob in blobs.items() if blob != old.agents.get(path)}
    agents = {path: blob for path, blob in blobs.items() if path not in others}
    undone = {path: old.agents[path] for path in (old.agents.keys() & written) - blobs.keys()}
    made = (change.path for change in changes if change.path in agents and not change.before)
    removed = {path: agents[path] for path in made if is_named_by(path, removing)}
    discarded = dict(list((old.discarded | undone | removed).items())[-_MOST:])
    _file(project).try_to_store(
        _Authorship(agents=agents, others=sorted(others), discarded=discarded)
    )


def versions(project: Project) -> dict[str, str]:
    """The blob that was discarded, by path."""
    return _file(project).load().discarded


def _file(project: Project) -> RecordFile[_Authorship]:
    return RecordFile(project.work_tree_memory, "work/authorship", _Authorship, durable=False)
