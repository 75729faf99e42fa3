"""What a work tree's earlier handoffs say about its ledger and its sessions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from itertools import islice

from handoff_tools.agents import NAMES, client_named
from handoff_tools.notes.dates import instant, utc_minute
from handoff_tools.notes.header import UNKNOWN, section_of, summary_of
from handoff_tools.notes.promises import dropped_promises
from handoff_tools.notes.state import State
from handoff_tools.notes.text import one_line
from handoff_tools.notes.vocabulary import Field, plain
from handoff_tools.recovery.recap import IN_FLIGHT, Recap, how_it_ended
from handoff_tools.store.archive import Archive, Handoff
from handoff_tools.store.ledger import Ledger, state_of
from handoff_tools.store.transcripts import Transcript

LONG_BLOCK = timedelta(hours=48)
_MOST_VERSIONS = 50  # of a ledger, compared for dropped promises
_LOOK_BACK = 100  # handoffs, searched for sessions


@dataclass
class PastSession:
    """A session, known from its transcript or else from its last handoff."""

    id: str
    platform: str
    active: datetime
    ending: str  # completes "The session ..."
    about: str
    began: datetime | None = None
    is_settled: bool = True
    lines: list[str] = field(default_factory=list)
    recap: Recap | None = None

    @property
    def title(self) -> str:
        """Which session this is."""
        client = client_named(self.platform).title if self.platform in NAMES else self.platform
        id = "" if self.id == UNKNOWN else self.id[:13]
        return f"{' '.join(filter(None, [client, 'session', id]))} of {utc_minute(self.active)}"

    @property
    def in_flight(self) -> list[str]:
        """The lines about commands that had not come back."""
        return [line for line in self.lines if line.startswith(IN_FLIGHT)]


def past_sessions(archive: Archive, recaps: list[tuple[Transcript, Recap]]) -> list[PastSession]:
    """This work tree's last few sessions, the latest first."""
    handoffs = list(islice(_last_of_each_session(archive), 4))
    sessions = []
    for transcript, recap in recaps:
        last = next((h for h in handoffs if h.header.session_id == recap.id), None)
        has_exited = last and (last.header.trigger, last.header.transcript) == (
            "session-end",
            recap.digest,
        )
        is_gone = bool(has_exited) or transcript.client.is_gone(recap.id)
        session = PastSession(
            id=recap.id,
            platform=recap.client,
            active=instant(recap.active) or transcript.modified,
            ending=how_it_ended(recap.ending, is_gone),
            about=recap.first_request,
            began=instant(recap.began),
            is_settled=recap.ending == "finished",
            lines=recap.lines(),
            recap=recap,
        )
        sessions.append(session)
    known = {session.id for session in sessions}
    sessions += [session_in(h, archive) for h in handoffs if h.header.session_id not in known]
    return sorted(sessions, key=lambda session: session.active, reverse=True)


def session_in(handoff: Handoff, archive: Archive) -> PastSession:
    """A session as one of its handoffs describes it."""
    header = handoff.header
    context = section_of(handoff.text, "Context for Next Session") if header.transcript else ""
    return PastSession(
        id=one_line(header.session_id, 100),
        platform=one_line(header.platform, 30),
        active=header.date or archive.now,
        ending=one_line(f"last wrote a {header.trigger} handoff (status: {header.status})", 120),
        about=archive.project.redact(summary_of(handoff.text)),
        is_settled=header.status == "complete",
        lines=state_of(context, archive.project).texts(Field.TRANSCRIPT) if context else [],
    )


def _last_of_each_session(archive: Archive) -> Iterator[Handoff]:
    """Without an id, only a handoff that closes a session tells it from the next."""
    seen = set()
    for handoff in islice(archive.own(), _LOOK_BACK):
        header = handoff.header
        if header.session_id == UNKNOWN:
            if header.closes_session:
                yield handoff
        elif header.trigger != "stale" and header.session_id not in seen:
            seen.add(header.session_id)
            yield handoff


def first_seen(
    ledger: Ledger, archive: Archive, field: Field, items: list[str], enough: timedelta
) -> dict[str, datetime]:
    """Since when each item has stood in its field without a break, looking back just `enough`."""

    @cache
    def keys_in(section: str) -> set[str]:
        return set(map(plain, state_of(section, ledger.project).texts(field)))

    since = dict.fromkeys(items, ledger.compare_with(archive).active)
    standing = {item: plain(item) for item in items}
    for _, header, text in ledger.handoffs(archive) if items else ():
        keys = keys_in(section_of(text, field))
        standing = {item: key for item, key in standing.items() if key in keys}
        time = min(filter(None, [header.date, header.ledger_active]), default=archive.now)
        since |= {item: min(time, since[item]) for item in standing}
        if not standing or archive.now - time > enough:
            break
    return since


def long_blockers(ledger: Ledger, archive: Archive) -> list[str]:
    """The blockers that have stood for over 48 hours."""
    since = first_seen(
        ledger, archive, Field.BLOCKED, ledger.state.texts(Field.BLOCKED), LONG_BLOCK
    )
    return [item for item, time in since.items() if archive.now - time > LONG_BLOCK]


def broken_promises(
    ledger: Ledger, archive: Archive, previous: PastSession | None, current_id: str
) -> list[str]:
    """Open items that have left the ledger on this branch since the previous session began."""
    versions: dict[str, State] = {}
    for _, header, text in _since_previous_session(ledger, archive, previous, current_id):
        if header.ledger not in versions and len(versions) < _MOST_VERSIONS:
            is_current = header.ledger == ledger.digest
            versions[header.ledger] = ledger.state if is_current else state_of(text, ledger.project)
    return dropped_promises(list(versions.values())[::-1], ledger.state)


def _since_previous_session(
    ledger: Ledger, archive: Archive, previous: PastSession | None, current_id: str
) -> Iterator[Handoff]:
    """Handoffs, the latest first, back to the one that the previous session started from."""
    session = None
    for handoff in ledger.handoffs(archive):
        header = handoff.header
        if header.branch != archive.branch_name:
            continue
        yield handoff
        if header.trigger == "stale" or header.session_id == current_id:
            continue
        if previous and previous.began and header.date:
            if header.date < previous.began:
                return
        elif session is None:
            session = header.session_id
        elif header.session_id != session or (session == UNKNOWN and header.closes_session):
            return
