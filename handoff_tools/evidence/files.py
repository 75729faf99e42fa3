"""Asks git what has become of the files that sessions wrote."""

import os
from contextlib import suppress

from handoff_tools.git import history
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import GitError
from handoff_tools.system.files import could_be_path
from handoff_tools.tasks.files import FileFacts
from handoff_tools.tasks.task import began
from handoff_tools.view import WorkTreeView

_MOST_PATHS = 2_000
_ANY_FILE = 200  # paths, above which it is faster to list all that were committed


def file_facts(
    sessions: list[Session], view: WorkTreeView, ledger: str = "", tips: list[str] | None = None
) -> FileFacts:
    """What git says of them. A commit below one of `tips` counts, though its branch is gone."""
    project = view.project
    writers = [each for each in sessions if each.edits or each.written or each.scripts]
    if not (project.git and (writers or any(each.in_flight for each in sessions))):
        return FileFacts(ledger=ledger)
    prefix = project.prefix
    named = {path for each in writers for path in [*each.edits, *each.written]}
    written = set(filter(_is_inside, named))
    since = min(map(began, writers), default=view.now)
    try:
        changed = {change.path for change in view.status.changes}
        paths = _from_top(written, prefix)
        commits = history.commit_times(project.git, paths, since, tips or [])
        stashings = history.last_stashings(project.git, paths, since) if view.stash else {}
    except GitError:
        return FileFacts(ledger=ledger)
    return FileFacts(
        changed,
        {path.removeprefix(prefix): times for path, times in commits.items()},
        {path.removeprefix(prefix): time for path, time in stashings.items()},
        _modified([*(changed & written), *sorted(changed - written)[:_MOST_PATHS]], view),
        ledger,
    )


def _is_inside(path: str) -> bool:
    """Whether git can be asked about a path, which may have come with a stranger's handoff."""
    is_plain = len(path) < 1_000 and could_be_path(path) and path == os.path.normpath(path) != "."
    return is_plain and not path.startswith(("/", "~", "..", ".git/"))


def _from_top(paths: set[str], prefix: str) -> list[str]:
    return [prefix] if len(paths) > _ANY_FILE else [prefix + path for path in sorted(paths)]


def _modified(paths: list[str], view: WorkTreeView) -> dict[str, float]:
    times = {}
    for path in paths:
        with suppress(OSError):  # it may have been deleted
            times[path] = os.lstat(f"{view.project.root}/{path}").st_mtime
    return times
