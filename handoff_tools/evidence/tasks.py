"""Collects what `tasks/` works from: the latest sessions, and what became of their edits."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.coverage import session_coverage
from handoff_tools.git import history
from handoff_tools.handoffs.stored import stored_session
from handoff_tools.ledger.file import Ledger
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import GitError
from handoff_tools.tasks.choosing import tasks_of
from handoff_tools.tasks.task import Asker, FileFacts, Task, began
from handoff_tools.view import WorkTreeView

TIMEOUT = 10  # seconds, for the catalog of someone who waits
_ENOUGH = 8  # sessions in which work was done
_MOST = 100  # sessions and handoffs that are looked at
_MOST_PATHS = 400


def tasks_in(
    view: WorkTreeView,
    catalog: Catalog,
    asker: Asker,
    own: Transcript | None = None,
    ledger: Ledger | None = None,
) -> list[Task]:
    """This work tree's tasks, the one to take up first. `own` is the asker's transcript."""
    found = []
    working = 0  # so many that no run of side questions hides the real work
    for session in _sessions(view, catalog, asker, own):
        found.append(session)
        if not session.is_headless and (session.edits or session.in_flight):
            working += 1
        if working >= _ENOUGH:
            break
    return tasks_of(found, file_facts(found, view), asker, ledger.new_task_at if ledger else None)


def all_tasks_in(view: WorkTreeView, catalog: Catalog) -> list[Task]:
    """The same for someone who looks for an older one, and can wait."""
    found = list(_sessions(view, catalog, Asker(), None))
    return tasks_of(found, file_facts(found, view), Asker())


def file_facts(sessions: list[Session], view: WorkTreeView) -> FileFacts:
    """What git says of the files that these sessions edited."""
    project = view.project
    editors = [session for session in sessions if session.edits]
    if not (project.git and editors):
        return FileFacts()
    paths = [project.prefix + path for each in editors for path in each.edits][-_MOST_PATHS:]
    since = min(map(began, editors))
    try:
        changed = {change.path for change in view.status.changes}
        unchanged = [path for path in paths if path.removeprefix(project.prefix) not in changed]
        committed = history.last_commits(project.git, paths, since)
        stashed = history.last_stashings(project.git, unchanged, since)
    except GitError:
        return FileFacts()
    return FileFacts(changed, _below(project.prefix, committed), _below(project.prefix, stashed))


def _below(prefix: str, times: dict[str, int]) -> dict[str, int]:
    return {path.removeprefix(prefix): time for path, time in times.items()}


def _sessions(
    view: WorkTreeView, catalog: Catalog, asker: Asker, own: Transcript | None
) -> Iterator[Session]:
    """Each once, the latest first: from transcripts, then from handoffs where those are gone."""
    seen = set()
    for transcript in filter(None, [own, *catalog.recent()[:_MOST]]):
        with suppress(OSError):
            session = catalog.session(transcript)
            if transcript == own:
                session.id = asker.session_id
            else:
                session.id = session.id or transcript.path[-40:]
            # A fork may have said nothing yet, and still leads to its parent.
            if (session.has_activity or session.parent) and session.id not in seen:
                seen.add(session.id)
                yield session_coverage(session, transcript, view).session
    for handoff in islice(view.archive.own(), _MOST):
        id = handoff.header.session_id
        if id not in seen and (stored := stored_session(handoff, view.project)):
            seen.add(id)
            yield stored
