"""What a work tree's earlier handoffs say about its ledger."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, islice
from typing import NamedTuple

from handoff_tools.briefing.promises import dropped_promises, not_made_private
from handoff_tools.evidence.coverage import handoffs_of_ledger
from handoff_tools.handoffs.header import UNKNOWN, Handoff, Trigger
from handoff_tools.handoffs.stored import open_parts, read_stored, texts_in
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import Field, plain
from handoff_tools.sessions.session import Session
from handoff_tools.view import WorkTreeView

LONG_BLOCK = timedelta(hours=48)
_MOST_COMPARED = 500_000  # characters in all
_LOOK_BACK = 100  # handoffs, searched for dropped promises: two days of snapshots
_MOST_VERSIONS = 50  # of a ledger, compared for dropped promises


class LedgerHistory(NamedTuple):
    """The versions of a ledger, which was last worked on when it was `active`."""

    ledger: Ledger
    view: WorkTreeView
    active: datetime

    def first_seen(
        self, field: Field, items: list[str], enough: timedelta = timedelta.max
    ) -> dict[str, datetime]:
        """Since when each item has stood in its field with no break, looking back just `enough`."""
        if not items:
            return {}
        now = self.view.now
        since = dict.fromkeys(items, self.active)
        unbroken = {item: plain(item) for item in items}
        digest = self.ledger.digest
        for handoff in handoffs_of_ledger(self.ledger, self.view):
            header = handoff.header
            if header.ledger != digest:
                digest = header.ledger
                listed = set(map(plain, texts_in(handoff, field, self.ledger.project)))
                unbroken = {item: words for item, words in unbroken.items() if words in listed}
            time = min(filter(None, [header.date, header.ledger_active]), default=now)
            since |= {item: min(time, since[item]) for item in unbroken}
            if not unbroken or now - time > enough:
                break
        return since

    def long_blockers(self) -> list[str]:
        """The blockers that have stood for over 48 hours."""
        since = self.first_seen(Field.BLOCKED, self.ledger.state.texts(Field.BLOCKED), LONG_BLOCK)
        return [item for item, time in since.items() if self.view.now - time > LONG_BLOCK]

    def dropped_promises(self, previous: Session | None, current_id: str) -> list[str]:
        """Open items that have left the ledger on this branch since the previous session began."""
        ledger = self.ledger
        recent = islice(self._since_previous_session(previous, current_id), _LOOK_BACK)
        # While the promises stay the same, only the first and the last version are worth parsing.
        runs = [list(run) for _, run in groupby(recent, open_parts)]
        if len(runs) == 1 and runs[0][0].header.ledger == ledger.digest:
            return []
        versions: dict[str, State] = {}
        room = _MOST_COMPARED - len(ledger.text)
        ends = [each for run in runs for each in (run[0], run[-1])]
        for handoff in ends[:-1]:  # before the oldest, nothing can have been dropped
            digest = handoff.header.ledger
            if digest == ledger.digest:
                versions.setdefault(digest, ledger.state)
            elif digest not in versions and len(versions) < _MOST_VERSIONS and room > 0:
                room -= len(handoff.text)
                versions[digest] = read_stored(handoff, ledger.project).state
        noted = bookkeeping_file(ledger.project).load()
        lost = dropped_promises(list(versions.values())[::-1], ledger.state)
        return not_made_private([text for text in lost if not noted.was_removed(text)], ledger.text)

    def _since_previous_session(
        self, previous: Session | None, current_id: str
    ) -> Iterator[Handoff]:
        """Handoffs, the latest first, back to the one that the previous session started from."""
        began = previous.began if previous else None
        session_id = None  # the previous one's, where only the handoffs tell of it
        for handoff in handoffs_of_ledger(self.ledger, self.view):
            header = handoff.header
            if header.plan_branch != self.view.branch_name:
                continue
            if header.trigger == Trigger.REPLACED:  # on purpose, by `resume` or `save --new`
                return
            yield handoff
            if header.trigger == Trigger.STALE or header.session_id == current_id:
                continue
            if began and header.date:
                if header.date < began:
                    return
            elif session_id is None:
                session_id = header.session_id
            elif header.session_id != session_id or (
                session_id == UNKNOWN and header.closes_session
            ):
                return
