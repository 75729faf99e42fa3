"""Takes handoffs out of the ref's history, and their objects out of the repository."""

from collections.abc import Callable

from handoff_tools.archive import ref_watch
from handoff_tools.archive.ref_names import REF
from handoff_tools.git import objects, refs
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import LARGEST_HANDOFF
from handoff_tools.project.project import Project
from handoff_tools.system.record import Record
from handoff_tools.system.record_file import RecordFile


class _Erasing(Record):
    """What is to be deleted, so that the next run can finish after a kill."""

    commits: list[str] = []  # with all that only they need
    objects: list[str] = []  # whose deletion has begun


class _ErasedFetches(Record):
    blobs: list[str] = []


def holding(git: Git, holds: Callable[[bytes], bool]) -> dict[str, str]:
    """The blob of each file in the ref that holds a text, by path."""
    ids = {path: entry.id for path, entry in objects.files_in(git, REF).items()}
    blobs = objects.blobs_holding(git, ids.values(), holds, 4 * LARGEST_HANDOFF)
    return {path: id for path, id in ids.items() if id in blobs}


def rewrite(git: Git, project: Project, paths: set[str]) -> None:
    """Make the ref one new commit without these files. Each handoff has its own date anyway."""
    (tip,) = git.resolve(REF)
    kept = {path: entry for path, entry in objects.files_in(git, REF).items() if path not in paths}
    commit = objects.make_commit(git, "", kept, "forget")
    discard(project, tip)
    refs.replace_history(git, REF, commit, tip)
    ref_watch.accept(project, commit)


def erased_by_format_2(project: Project) -> set[str]:
    """The blobs of fetched handoffs. Its traces do not always know a text that was wrapped."""
    return set(RecordFile(project.memory, "forgotten-fetched", _ErasedFetches).load().blobs)


def discard(project: Project, commit: str) -> None:
    """Note a commit for `delete_objects`, before its ref is moved."""
    record = _erasing(project).load()
    record.commits.append(commit)
    _erasing(project).store(record)


def delete_objects(git: Git, project: Project) -> None:
    """Delete the loose objects that only the discarded commits needed."""
    record = _erasing(project).load()
    if not (record.commits or record.objects):
        return
    discarded = objects.needed_by(git, record.commits).union(record.objects)
    ids = sorted(objects.unreachable(git, discarded))
    # Note the objects themselves, since git cannot walk a history that is half deleted.
    _erasing(project).store(_Erasing(objects=ids))
    objects.delete_loose(git, ids)
    _erasing(project).delete()


def _erasing(project: Project) -> RecordFile[_Erasing]:
    return RecordFile(project.memory, "erasing", _Erasing)
