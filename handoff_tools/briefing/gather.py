"""Gathers a briefing: from this work tree's own record, or else from its branch's."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain, islice

from handoff_tools.archive import sharing
from handoff_tools.archive.archive import Archive
from handoff_tools.archive.coverage import handoffs_of, ledger_coverage
from handoff_tools.archive.header import Handoff
from handoff_tools.archive.stored import read_stored, stored_session
from handoff_tools.briefing import drift, history
from handoff_tools.briefing.model import Briefing, LastHandoff, Origin, Reader
from handoff_tools.briefing.tasks import tasks_for, tasks_of
from handoff_tools.ledger.deadlines import deadline_of, is_relative
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project import checkout, runs
from handoff_tools.project.dates import instant
from handoff_tools.project.errors import ContinuityError, GitError, explain
from handoff_tools.project.project import Project
from handoff_tools.schedule import health
from handoff_tools.sessions.session import Session

_MOST_DEADLINES = 500  # that are read for their date
_LOOK_BACK = 1000  # handoffs, searched for one of this branch


def gather(archive: Archive, reader: Reader, may_write: bool = True) -> Briefing:
    """The briefing for this work tree. It writes only the cache of sessions, and only if it may."""
    ledger, error = None, ""
    try:
        ledger = Ledger.read(archive.project, archive.now)
    except (ContinuityError, OSError) as failure:
        error = explain(failure)
    tasks = tasks_for(archive, reader, may_write)
    sessions = [task.facts for task in tasks]
    if briefing := _own(archive, ledger, sessions, reader):
        briefing.tasks, briefing.last_handoff = tasks, _last_handoff(archive, sessions)
        own = (h for h in islice(archive.own(), 100) if h.header.transcript)
        stored = (h.name for h in own if h.header.session_id == briefing.task.id)
        briefing.task_handoff = next(stored, "") if tasks else ""
        changed = max(
            [briefing.origin.written, *filter(None, (instant(s.active) for s in sessions[:1]))]
        )
        with suppress(GitError):
            then = drift.position_after(archive, changed, ledger.digest if ledger else "")
            briefing.drift = drift.since(then, archive, briefing)
    else:
        briefing = _borrowed(archive)
    briefing.reader, briefing.ledger_error = reader, error
    try:
        briefing.branch, briefing.git = archive.branch_name, _redacted_status(archive)
    except GitError as failure:
        briefing.troubles.append(f"What is uncommitted is unknown: {failure}")
    troubles = [
        *briefing.troubles,
        error,
        *_failures(archive),
        *(ledger.warnings if ledger else []),
    ]
    briefing.troubles = list(filter(None, troubles))
    return briefing


def gather_ledger(project: Project, now: datetime) -> Briefing:
    """What can be said at once, with no transcript, handoff or git."""
    briefing = Briefing(Origin("nothing", now), now)
    if ledger := Ledger.read(project, now):
        written = ledger.stamp or ledger.modified
        briefing = Briefing(Origin("ledger", written, ledger.name), now, state=ledger.state)
        briefing.deadlines = dict.fromkeys(ledger.state.texts(Field.TIME_SENSITIVE))
    return briefing


def gather_from(handoff: Handoff, archive: Archive) -> Briefing:
    """The briefing that one handoff gives."""
    briefing = _of_handoff(handoff, archive, Origin("named", archive.now))
    briefing.troubles = list(filter(None, _failures(archive)))
    return briefing


def _own(
    archive: Archive, ledger: Ledger | None, sessions: list[Session], reader: Reader
) -> Briefing | None:
    if ledger and (not ledger.state.is_empty or any(handoffs_of(ledger, archive))):
        return _of_ledger(ledger, archive, sessions, reader)
    # The last of a ledger, or else the last by hand. The others only tell of their session.
    recent = list(islice(archive.own(), 50))
    by_hand = (handoff for handoff in recent if not handoff.header.is_automatic)
    if handoff := next(chain((h for h in recent if h.header.ledger), by_hand), None):
        return _of_handoff(handoff, archive, Origin("own", archive.now))
    if sessions:
        return Briefing(Origin("sessions", instant(sessions[0].active) or archive.now), archive.now)
    return None


def _of_ledger(
    ledger: Ledger, archive: Archive, sessions: list[Session], reader: Reader
) -> Briefing:
    coverage = ledger_coverage(ledger, archive)
    origin = Origin("ledger", coverage.active, ledger.name, is_stale=coverage.is_stale)
    items = ledger.state.texts(Field.TIME_SENSITIVE)
    relative = list(filter(is_relative, items[:_MOST_DEADLINES]))
    written = history.first_seen(ledger, archive, Field.TIME_SENSITIVE, relative, timedelta.max)
    previous = next((session for session in sessions if session.id != reader.session_id), None)
    return Briefing(
        origin,
        archive.now,
        state=ledger.state,
        deadlines=_deadlines({item: written.get(item, coverage.active) for item in items}),
        long_blockers=history.long_blockers(ledger, archive),
        dropped_promises=history.broken_promises(ledger, archive, previous, reader.session_id),
    )


def _of_handoff(handoff: Handoff, archive: Archive, origin: Origin) -> Briefing:
    header, (state, summary) = handoff.header, read_stored(handoff, archive.project)
    written = header.ledger_active or header.date or archive.now
    sessions = list(filter(None, [stored_session(handoff, archive.project)]))
    is_long = archive.now - written > history.LONG_BLOCK
    briefing = Briefing(
        origin._replace(written=written, name=handoff.name),
        archive.now,
        state=state,
        tasks=[task._replace(undone=[]) for task in tasks_of(sessions, archive, Reader())],
        last_handoff=None if header.trigger == "stale" else LastHandoff(header, summary),
        deadlines=_deadlines(dict.fromkeys(state.texts(Field.TIME_SENSITIVE), written)),
        long_blockers=state.texts(Field.BLOCKED) if is_long else [],
    )
    with suppress(GitError):
        briefing.drift = drift.since(drift.position_in(header), archive, briefing)
    return briefing


def _borrowed(archive: Archive) -> Briefing:
    """From the latest handoff of this branch, for a work tree that has done nothing yet."""
    found, merged, branch = None, None, archive.branch
    for handoff in islice(chain.from_iterable(archive.newest_first()), _LOOK_BACK):
        header = handoff.header
        if archive.is_own(header):
            continue  # another session's, which one that has just been compacted must not get
        is_here = handoff.name in archive.in_folder and header.date
        if header.branch == archive.branch_name if header.branch else is_here:
            found = handoff
            break
        merged = merged or (handoff if is_here else None)
    # On the default branch, work that has been merged is this branch's work.
    if not found and merged and (not branch or branch.is_default):
        found = merged
    if not found:
        return Briefing(Origin("nothing", archive.now), archive.now)
    author = ""
    with suppress(GitError):  # a partial clone may lack the trees
        author = checkout.author_of(branch.git, branch.paths([found.name])[0]) if branch else ""
    return _of_handoff(found, archive, Origin("borrowed", archive.now, author=author))


def _last_handoff(archive: Archive, sessions: list[Session]) -> LastHandoff | None:
    """The latest that says more than its session does, unless a later session has begun."""
    began = instant(sessions[0].began) if sessions else None
    for handoff in islice(archive.own(), 100):
        header = handoff.header
        if began and header.date and header.date < began.replace(microsecond=0):
            break
        is_stuck = header.trigger == "scheduled" and header.status == "interrupted"
        if not header.is_automatic or (
            not header.transcript and (header.closes_session or is_stuck)
        ):
            return LastHandoff(header, read_stored(handoff, archive.project).summary)
    return None


def _redacted_status(archive: Archive) -> checkout.Status | None:
    if not archive.ref:
        return None
    status, redact = archive.status, archive.project.redact
    named = [change._replace(path=redact(change.path)) for change in status.changes[:20]]
    return status._replace(changes=named + status.changes[20:], upstream=redact(status.upstream))


def _deadlines(written: dict[str, datetime]) -> dict[str, datetime | None]:
    dated = islice(written.items(), _MOST_DEADLINES)
    return dict.fromkeys(written) | {item: deadline_of(item, time) for item, time in dated}


def _failures(archive: Archive) -> list[str]:
    project, now, lines = archive.project, archive.now, [archive.git_failure]
    with suppress(ContinuityError, OSError, ValueError):
        lines += sharing.problems(archive) + runs.failures(project, now)
        lines += [health.trouble(project, line, now) for line in health.installed(project)[:1]]
    return lines
