"""Collects what `tasks/` works from: the latest sessions, and what became of their edits."""

from collections.abc import Iterable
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
    sessions = _from_transcripts(view, catalog, asker, own)
    if not _are_enough(sessions.values()):
        sessions |= _from_handoffs(view, but=set(sessions))
    found = list(sessions.values())
    return tasks_of(found, file_facts(found, view), asker, ledger.new_task_at if ledger else None)


def file_facts(sessions: list[Session], view: WorkTreeView) -> FileFacts:
    """What git says of the files that these sessions edited."""
    project = view.project
    editors = [session for session in sessions if session.edits]
    if not (project.git and editors):
        return FileFacts()
    paths = [project.prefix + path for each in editors for path in each.edits][-_MOST_PATHS:]
    try:
        times = history.last_commits(project.git, paths, since=min(map(began, editors)))
        changed = {change.path for change in view.status.changes}
    except GitError:
        return FileFacts()
    return FileFacts(changed, {path.removeprefix(project.prefix): times[path] for path in times})


def _from_transcripts(
    view: WorkTreeView, catalog: Catalog, asker: Asker, own: Transcript | None
) -> dict[str, Session]:
    """The latest sessions by id: so many that no run of side questions hides the real work."""
    found: dict[str, Session] = {}
    for transcript in filter(None, [own, *catalog.recent()[:_MOST]]):
        with suppress(OSError):
            session = catalog.session(transcript)
            if transcript == own:
                session.id = asker.session_id
            else:
                session.id = session.id or transcript.path[-40:]
            # A fork may have said nothing yet, and still leads to its parent.
            if (session.has_activity or session.parent) and session.id not in found:
                found[session.id] = session_coverage(session, transcript, view).session
        if _are_enough(found.values()):
            break
    return found


def _from_handoffs(view: WorkTreeView, but: set[str]) -> dict[str, Session]:
    """The same for sessions whose transcripts are gone."""
    found: dict[str, Session] = {}
    for handoff in islice(view.archive.own(), _MOST):
        id = handoff.header.session_id
        if id in but or id in found:
            continue
        if session := stored_session(handoff, view.project):
            found[id] = session
        if _are_enough(found.values()):
            break
    return found


def _are_enough(sessions: Iterable[Session]) -> bool:
    working = [each for each in sessions if not each.is_headless and (each.edits or each.in_flight)]
    return len(working) >= _ENOUGH
