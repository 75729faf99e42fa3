"""Gathers what a briefing is made of: this work tree's own record, or else its branch's."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.actions import drift, history
from handoff_tools.actions.history import PastSession
from handoff_tools.notes.dates import duration
from handoff_tools.notes.deadlines import is_relative
from handoff_tools.notes.state import State
from handoff_tools.notes.text import code, one_line
from handoff_tools.notes.vocabulary import Field
from handoff_tools.recovery.recap import Recap
from handoff_tools.store import checkout
from handoff_tools.store.archive import Archive, Handoff
from handoff_tools.store.checkout import Position
from handoff_tools.store.git import GitError
from handoff_tools.store.ledger import Ledger, state_of
from handoff_tools.store.transcripts import Transcript, Transcripts

MOST_DEADLINES = 500  # that are read for their date
_LOOK_BACK = 1000  # handoffs, searched for one of this branch


class Recipient(NamedTuple):
    """The session that is being briefed. `source` is why: startup, clear, resume or compact."""

    session_id: str = ""
    source: str = "startup"
    transcript: Transcript | None = None

    @property
    def carries_on(self) -> bool:
        """Whether it has a past of its own."""
        return self.source in ("resume", "compact", "fork")


@dataclass
class Record:
    """Everything that a briefing is made of."""

    source: str
    more: str
    written: datetime
    state: State = field(default_factory=State)
    sessions: list[PastSession] = field(default_factory=list)
    position: Position | None = None
    long_blockers: list[str] = field(default_factory=list)
    deadlines_written: dict[str, datetime] = field(default_factory=dict)
    broken_promises: list[str] = field(default_factory=list)


def own_record(archive: Archive, ledger: Ledger | None, recipient: Recipient) -> Record | None:
    """From this work tree's ledger, handoffs and transcripts, if it has any."""
    sessions = _sessions(archive, recipient)
    if ledger and (not ledger.state.is_empty or any(ledger.handoffs(archive))):
        record = _ledger_record(archive, ledger, sessions, recipient)
    elif handoff := _last_own_handoff(archive):
        record = record_of(handoff, archive, ", the last of this work tree")
    elif sessions:
        source = "From this work tree's sessions; nothing is written in a ledger."
        record = Record(source, "`continuity log`", sessions[0].active)
    else:
        return None
    record.sessions = sessions
    changed = max([record.written, *(session.active for session in sessions if session.recap)])
    if not record.position or changed > record.written:
        with suppress(GitError):
            record.position = drift.position_after(
                archive, changed, ledger.digest if ledger else ""
            )
    return record


def _ledger_record(
    archive: Archive, ledger: Ledger, sessions: list[PastSession], recipient: Recipient
) -> Record:
    standing, state = ledger.compare_with(archive), ledger.state
    age = f"last active {duration(archive.now - standing.active)} ago"
    source = f"From the ledger {code(ledger.name)}, {'stale, ' if standing.is_stale else ''}{age}"
    source += ", and this work tree's sessions." if sessions else "."
    relative = list(filter(is_relative, state.texts(Field.TIME_SENSITIVE)[:MOST_DEADLINES]))
    previous = next((session for session in sessions if session.id != recipient.session_id), None)
    return Record(
        source,
        "`continuity show`",
        standing.active,
        state,
        long_blockers=history.long_blockers(ledger, archive),
        deadlines_written=history.first_seen(
            ledger, archive, Field.TIME_SENSITIVE, relative, timedelta.max
        ),
        broken_promises=history.broken_promises(ledger, archive, previous, recipient.session_id),
    )


def _last_own_handoff(archive: Archive) -> Handoff | None:
    """The last of a ledger, or else the last by hand. The others only tell of their session."""
    recent = list(islice(archive.own(), 50))
    by_hand = (handoff for handoff in recent if not handoff.header.is_automatic)
    return next(chain((handoff for handoff in recent if handoff.header.ledger), by_hand), None)


def borrowed_record(archive: Archive) -> Record:
    """The latest handoff of this branch, for a work tree that has done nothing yet."""
    merged, branch, name = None, archive.branch, archive.branch_name
    batches = (sorted(b, key=Handoff.position, reverse=True) for b in archive.newest_first())
    for handoff in islice(chain.from_iterable(batches), _LOOK_BACK):
        if handoff.header.worktree and handoff.header.worktree == archive.work_tree_id:
            continue  # another session's, which one that has just been compacted must not get
        is_here = handoff.name in archive.in_folder and handoff.header.date
        if handoff.header.branch == name if handoff.header.branch else is_here:
            return record_of(handoff, archive, _whose(handoff, archive))
        merged = merged or (handoff if is_here else None)
    # On the default branch, work that has been merged is this branch's work.
    if merged and (not branch or branch.is_default):
        return record_of(merged, archive, _whose(merged, archive))
    source = (
        "Nothing is recorded for this work tree or branch. `continuity log` lists all handoffs."
    )
    return Record(source, "`continuity log`", archive.now)


def _whose(handoff: Handoff, archive: Archive) -> str:
    author = ""
    if branch := archive.branch:
        author = checkout.author_of(branch.git, branch.paths([handoff.name])[0])
    by = f"committed by {one_line(author, 60)}" if author else "written elsewhere"
    return f", {by}; this work tree has no record of its own"


def record_of(handoff: Handoff, archive: Archive, whose: str) -> Record:
    """From one handoff. `whose` continues the sentence that names it."""
    header, state = handoff.header, state_of(handoff.text, archive.project)
    written = header.ledger_active or header.date or archive.now
    is_long = archive.now - written > history.LONG_BLOCK
    return Record(
        f"From the handoff {code(handoff.name)}{whose}.",
        code(f"continuity show {handoff.name}"),
        written,
        state,
        sessions=[] if header.trigger == "stale" else [history.session_in(handoff, archive)],
        position=drift.position_in(header),
        long_blockers=state.texts(Field.BLOCKED) if is_long else [],
    )


def _sessions(archive: Archive, recipient: Recipient) -> list[PastSession]:
    """The last three. A session that carries on comes first, and after a compaction, alone."""
    transcripts = Transcripts(archive.project, archive.now)
    own = [recipient.transcript] if recipient.transcript and recipient.carries_on else []
    others = [] if recipient.source == "compact" else transcripts.recent()
    recaps: dict[str, tuple[Transcript, Recap]] = {}
    for transcript, recap in transcripts.recaps(own + others):
        if recipient.carries_on or recap.id != recipient.session_id:
            id = recipient.session_id if transcript in own else recap.id
            recaps.setdefault(id or transcript.path, (transcript, replace(recap, id=id)))
        if len(recaps) == 3:
            break
    transcripts.remember()
    sessions = history.past_sessions(archive, list(recaps.values()))
    sessions.sort(key=lambda session: session.id != recipient.session_id)
    return [s for s in sessions if recipient.source != "compact" or s.id == recipient.session_id][
        :3
    ]
