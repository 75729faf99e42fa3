"""Joins sessions into tasks, and ranks those. A task is what the user wants done."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from handoff_tools.evidence.sessions import Reader, recent_sessions
from handoff_tools.git import history
from handoff_tools.sessions import checks, words
from handoff_tools.sessions.session import Session
from handoff_tools.system.dates import instant
from handoff_tools.system.errors import GitError
from handoff_tools.tasks.task import Task
from handoff_tools.view import WorkTreeView

_STILL_OWED = timedelta(days=3)  # for so long, an unfinished task leads a later, settled one
_LONG_AGO = datetime.fromtimestamp(0, UTC)
_MOST_PATHS = 400


def tasks_for(
    view: WorkTreeView, reader: Reader, may_write: bool = True, new_at: datetime | None = None
) -> list[Task]:
    """This work tree's tasks, the one to take up first. Those before `new_at` are settled."""
    sessions, start = recent_sessions(view, reader, may_write), new_at or _LONG_AGO
    before = [each for each in sessions if _active(each) < start]
    since = [_from(each, start) for each in sessions if _active(each) >= start]
    settled = (task._replace(is_settled=True) for task in tasks_of(before, view, reader))
    return [*tasks_of(since, view, reader), *settled]


def _from(session: Session, start: datetime) -> Session:
    """A session that began a new task, from the request that led to it."""
    earlier = [
        n
        for n, said in enumerate(session.said)
        if said.channel == "prompt" and (instant(said.time) or start) < start
    ]
    if not earlier[1:]:
        return session
    line = session.said[earlier[-1]].line
    return replace(
        session,
        said=session.said[earlier[-1] :],
        failures=[f for f in session.failures if f.line > line],
    )


def tasks_of(sessions: list[Session], view: WorkTreeView, reader: Reader) -> list[Task]:
    """The tasks that these sessions make, in that order."""
    files = _Files(sessions, view)
    chains: list[list[Session]] = []
    for session in sorted(sessions, key=lambda each: (_began(each), each.parent, _active(each))):
        if chain := _carried_on(session, chains, files):
            chain.append(session)
        elif session.has_activity:
            chains.append([session])
    tasks = [task for chain in chains if (task := _task(chain, files, reader))]
    tasks.sort(key=_rank, reverse=True)
    if tasks[1:] and tasks[0].is_settled and not tasks[0].is_own:
        second = tasks[1]
        is_recent = _active(tasks[0].facts) - _active(second.facts) < _STILL_OWED
        if (
            is_recent
            and not second.is_settled
            and (second.facts.is_open_ended or second.uncommitted)
        ):
            tasks[:2] = second, tasks[0]
    return tasks


class _Files:
    """What has become of the files that sessions edited."""

    def __init__(self, sessions: list[Session], view: WorkTreeView) -> None:
        self.changed: set[str] | None = None  # None where git cannot tell
        self._committed: dict[str, int] = {}
        project, editors = view.project, [session for session in sessions if session.edits]
        with suppress(GitError):
            if project.git and editors:
                paths = [project.prefix + p for s in editors for p in s.edits][-_MOST_PATHS:]
                times = history.last_commits(project.git, paths, min(map(_began, editors)))
                self._committed = {p.removeprefix(project.prefix): t for p, t in times.items()}
                self.changed = {change.path for change in view.status.changes}

    def uncommitted(self, session: Session) -> list[str]:
        """Its edits that still differ from HEAD, with no commit since it ended."""
        end = _active(session).timestamp()
        changed = session.edits if self.changed is None else self.changed
        return [p for p in session.edits if p in changed and self._committed.get(p, 0) <= end]

    def undone(self, session: Session) -> list[str]:
        """Its edits that are neither on disk nor in a commit."""
        start = int(_began(session).timestamp())
        changed = session.edits if self.changed is None else self.changed
        return [p for p in session.edits if p not in changed and self._committed.get(p, 0) < start]


def _carried_on(
    session: Session, chains: list[list[Session]], files: _Files
) -> list[Session] | None:
    """The sessions of the task that this one carries on, if any."""
    for chain in chains:
        # Claude Code's fork is a copy under a new id.
        is_copy = session.began and (chain[0].began, chain[0].request) == (
            session.began,
            session.request,
        )
        if is_copy or session.parent in {each.id for each in chain}:
            return chain
    earlier = [
        chain for chain in chains if _active(chain[-1]) <= _began(session) + timedelta(seconds=5)
    ]
    earlier.sort(key=lambda chain: _active(chain[-1]), reverse=True)
    opens_with_plan = session.plan and session.request.startswith("Implement the following plan")
    if words.goes_on(session.request) or opens_with_plan:
        planners = [chain for chain in earlier if opens_with_plan and chain[-1].proposal]
        real = [chain for chain in earlier if not all(map(_is_aside, chain))]
        by_hand = [chain for chain in real if session.is_headless or not chain[-1].is_headless]
        return next(iter(planners[:1] or by_hand or real or earlier), None)
    if not session.is_headless:
        for chain in earlier:
            if any(session.edits.keys() & files.uncommitted(each) for each in chain):
                return chain
    return None


def _task(chain: list[Session], files: _Files, reader: Reader) -> Task | None:
    is_own = any(each.id == reader.session_id for each in chain)
    if is_own and not reader.carries_on:
        # A session that has only just begun is here to learn of the others.
        others = [each for each in chain if each.id != reader.session_id or _has_worked(each)]
        chain, is_own = others, bool(others)
    if not (chain := [each for each in chain if each.has_activity]):
        return None
    facts = chain[0]
    for later in sorted(chain[1:], key=_active):
        facts = _joined(facts, later)
    uncommitted = list(dict.fromkeys(p for each in chain for p in files.uncommitted(each)))
    is_open = facts.open_todos or facts.question or facts.failures or facts.proposal or uncommitted
    return Task(
        facts,
        sessions=len(chain),
        is_own=is_own,
        is_aside=all(map(_is_aside, chain)),
        is_settled=(facts.ending, facts.process) == ("finished", "exited") and not is_open,
        uncommitted=uncommitted,
        undone=files.undone(facts),
    )


def _joined(before: Session, after: Session) -> Session:
    """The facts of a task, once a later session has carried it on."""
    known = {said[:2] for said in before.said}
    retries = [*after.passed, *(failure.command for failure in after.failures)]
    standing = [
        failure._replace(
            is_edited_since=failure.is_edited_since
            or bool(after.edits.keys() - before.edits.keys())
        )
        for failure in before.failures
        if not any(checks.supersedes(later, failure.command, failure.output) for later in retries)
    ]
    has_moved_on = after.edits or after.passed or after.published
    is_new_request = any(not words.says_nothing_new(said.text) for said in after.said)
    published = [
        each._replace(is_earlier=each.is_earlier or is_new_request) for each in before.published
    ]
    return replace(
        after,
        began=before.began,
        is_headless=before.is_headless and after.is_headless,
        said=before.said + [said for said in after.said if said[:2] not in known],
        plan=after.plan or before.plan,
        proposal=after.proposal or ("" if after.plan or after.edits else before.proposal),
        pending=after.pending or ("" if has_moved_on else before.pending),
        todos=after.todos or before.todos,
        in_flight=list(
            {
                c[:3]: c for c in ([] if has_moved_on else before.in_flight) + after.in_flight
            }.values()
        ),
        failures=standing + after.failures,
        passed=before.passed + after.passed,
        published=list({each.command: each for each in published + after.published}.values()),
        edits=before.edits | after.edits,
    )


def _has_worked(session: Session) -> bool:
    return bool(
        session.edits or session.plan or session.proposal or session.failures or session.published
    )


def _is_aside(session: Session) -> bool:
    """A side question, or a headless run that ended well."""
    if session.is_headless:
        return session.ending == "finished"
    is_brief = len(session.said) <= 2 and not (session.in_flight or session.open_todos)
    return is_brief and session.ending != "unfinished" and not _has_worked(session)


def _rank(task: Task) -> tuple[bool, bool, bool, bool, datetime]:
    """Work comes before talk, and what a person asked for before a headless run."""
    facts = task.facts
    has_worked = not task.is_aside or _has_worked(facts)
    return task.is_own, not task.is_aside, has_worked, not facts.is_headless, _active(facts)


def _active(session: Session) -> datetime:
    return instant(session.active) or _LONG_AGO


def _began(session: Session) -> datetime:
    return instant(session.began) or _active(session)
