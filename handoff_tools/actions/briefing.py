"""Tells the next session where the work stands."""

import re
from contextlib import suppress
from datetime import datetime

from handoff_tools.actions import drift, schedule
from handoff_tools.actions.history import PastSession
from handoff_tools.actions.record import (
    MOST_DEADLINES,
    Recipient,
    Record,
    borrowed_record,
    own_record,
    record_of,
)
from handoff_tools.actions.report import Report
from handoff_tools.errors import ContinuityError, explain
from handoff_tools.notes.briefing import Part, lay_out
from handoff_tools.notes.dates import duration
from handoff_tools.notes.deadlines import deadline_of
from handoff_tools.notes.text import code, one_line
from handoff_tools.notes.vocabulary import WORKING_SET, Field
from handoff_tools.store import runs
from handoff_tools.store.archive import Archive
from handoff_tools.store.git import GitError
from handoff_tools.store.ledger import Ledger
from handoff_tools.store.project import Project

# What a handoff quotes of its ledger's frontmatter, and the summary that we made of its fields.
_BOOKKEEPING = re.compile(
    r"(?m)\n>(?: (?:updated|session_id|platform): .*)?$"
    r"|^## Summary\n\n.*\d (?:done|in progress|blocked|next|files? changed)\)?$"
)


def brief(project: Project, recipient: Recipient, now: datetime) -> tuple[str, Report]:
    """The briefing for this work tree. A stale ledger is archived on the way."""
    archive, report, ledger = Archive(project, now), Report(project), None
    try:
        ledger = Ledger.read(project, now)
        standing = ledger and ledger.compare_with(archive)
        if standing and standing.is_stale and not standing.is_reported:
            from handoff_tools.actions.snapshot import archive_stale

            report = archive_stale(project, now)
    except (ContinuityError, OSError) as error:
        report.error = explain(error)
    record = own_record(archive, ledger, recipient) or borrowed_record(archive)
    report.warnings = ledger.warnings if ledger else []
    troubles = [report.error, *_failures(archive), *report.warnings]
    return _text(record, archive, recipient, list(filter(None, troubles))), report


def brief_from(project: Project, name: str, now: datetime) -> str:
    """The briefing that one handoff gives."""
    archive = Archive(project, now)
    record = record_of(archive.read(archive.find(name)), archive, "")
    return _text(record, archive, Recipient(), _failures(archive))


def _failures(archive: Archive) -> list[str]:
    project, now, lines = archive.project, archive.now, [archive.git_failure]
    with suppress(ContinuityError, OSError, ValueError):
        lines += runs.failures(project, now)
        lines += [schedule.trouble(project, line, now) for line in schedule.installed(project)[:1]]
    return list(filter(None, lines))


def _text(record: Record, archive: Archive, recipient: Recipient, troubles: list[str]) -> str:
    state, sessions = record.state, record.sessions
    latest = next((session for session in sessions if session.lines), None)
    recap = latest.recap if latest else None
    moves = []
    with suppress(GitError):
        if record.position:
            moves = drift.drift(archive, record.position, state, list(recap.edits) if recap else [])
    steps, long_blockers = state.texts(Field.NEXT), set(record.long_blockers)
    blockers = sorted(state.texts(Field.BLOCKED), key=lambda item: item not in long_blockers)
    recent = list(dict.fromkeys(map(_session_line, sessions)))
    blockers = [
        f"**Blocked for over 48 hours:** {b}" if b in long_blockers else b for b in blockers
    ]
    parts = [
        _last_session(sessions, recipient),
        Part("Next action", steps[:1], is_urgent=True),
        Part("Deadlines", _deadlines(record, archive.now), is_urgent=True),
        Part("Blockers", blockers, is_urgent=True),
        Part("Goal", state.texts(Field.GOAL)),
        Part("In progress", state.texts(Field.NOW)),
        _from_transcript(latest),
        Part(
            "Dropped promises (left the ledger unfinished; do them, or `save --drop` them)",
            record.broken_promises,
        ),
        Part("Drift since this was recorded", moves),
        Part("Recent sessions", recent if len(recent) > 1 else []),
        Part(
            "Faults in the transcript (see `continuity recover`)", recap.findings if recap else []
        ),
        Part("Later steps", steps[1:]),
        Part("Recently done", state.texts(Field.DONE)[::-1], most=8),
        Part("Decisions", state.texts(Field.DECISIONS)[::-1], most=8),
        Part("Open questions", state.texts(Field.QUESTIONS)),
        Part("Files", state.texts(*WORKING_SET), most=8),
        Part("Other notes", _notes(state.rest), most=20),
        Part("Trouble in continuity itself (see `continuity status`)", troubles),
    ]
    return lay_out(record.source, parts, record.more)


def _last_session(sessions: list[PastSession], recipient: Recipient) -> Part:
    if not sessions:
        return Part("Last session", [])
    if (
        recipient.source == "compact"
    ):  # a call that looks open is only one that the file lags behind
        return Part("This session", ["Its context has just been compacted."], is_urgent=True)
    last = sessions[0]
    title = "This session so far" if last.id == recipient.session_id else "Last session"
    summary = [] if last.recap else [f"Its summary: {last.about}"]
    lines = ["\n".join([f"The {last.title} {last.ending}.", *last.in_flight]), *summary]
    return Part(title, lines, is_urgent=True)


def _from_transcript(session: PastSession | None) -> Part:
    if not session:
        return Part("", [])
    lines = [line for line in session.lines if line not in session.in_flight]
    if session.recap and session.recap.edits:
        lines.append(f"Files edited: {', '.join(map(code, session.recap.edits))}")
    return Part(f"From the transcript of the {session.title}", lines)


def _session_line(session: PastSession) -> str:
    """A session that ended badly keeps its details here, whatever has happened since."""
    kept = ("In flight", "Last request", "Last failed command")
    details = [] if session.is_settled else [x for x in session.lines if x.startswith(kept)]
    parts = [f"The {session.title} {session.ending}.", session.about, *details]
    return " ".join(one_line(part, 200) for part in parts)


def _deadlines(record: Record, now: datetime) -> list[str]:
    """Overdue ones first, then the nearest. One whose date is in doubt is shown as typed."""
    items = record.state.texts(Field.TIME_SENSITIVE)
    dates = {
        item: due
        for item in items[:MOST_DEADLINES]
        if (due := deadline_of(item, record.deadlines_written.get(item, record.written)))
    }
    dated = [
        f"**Overdue by {duration(now - due)}:** {item}"
        if due < now
        else f"{item}: due in {duration(due - now)}"
        for item, due in sorted(dates.items(), key=lambda entry: entry[1])
    ]
    return dated + [item for item in items if item not in dates]


def _notes(rest: str) -> list[str]:
    """Text that fits no field, a paragraph at a time, each under its own heading."""
    notes, heading = [], ""
    text = re.sub(r"(?s)<!--.{0,5000}?-->", "", rest)
    for paragraph in re.split(r"\n{2,}|\n(?=#+ )", _BOOKKEEPING.sub("", text)):
        if title := re.match(r"#+ (.*)\n?", paragraph):
            heading, paragraph = f"{title[1]}: ", paragraph[title.end() :]
        paragraph = paragraph.strip()
        is_label = "\n" not in paragraph and paragraph.rstrip("* ").endswith(":")
        is_placeholder = re.match(r"[\w -]+: \W*(?i:no(?:ne|thing)\b)", paragraph)
        if paragraph and not is_label and not is_placeholder:
            gap = "\n" if heading and "\n" in paragraph else ""
            notes.append(heading + gap + paragraph)
            heading = ""
    return notes
