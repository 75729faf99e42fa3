"""Which record stands for this work tree now. `load` shows it, and `save` edits it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.archive.archive import Archive
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.git import checkout
from handoff_tools.handoffs.header import Handoff
from handoff_tools.ledger.file import Ledger
from handoff_tools.project import trust
from handoff_tools.project.places import OWN_LEDGER
from handoff_tools.system.errors import GitError

_LOOK_BACK = 1000  # handoffs


class Record(NamedTuple):
    """The ledger on disk, or a handoff in its stead, or neither."""

    ledger: Ledger | None = None
    handoff: Handoff | None = None
    written_on: str = ""  # the ledger's branch, if that is not the present one
    offer: Handoff | None = None  # a record of this branch that `resume` would take up


def current_record(archive: Archive, ledger: Ledger | None) -> Record:
    """A branch gets its own plan back, but the default branch never goes back in time."""
    if not ledger or ledger.is_unused:
        return Record(handoff=_latest(archive))
    here = archive.branch_name
    written_on = ledger.written_on if here and ledger.written_on != here else None
    is_ours = ledger.name == OWN_LEDGER
    if written_on and archive.branch and not trust.is_own(str(ledger.path), archive.branch.git):
        written_on, is_ours = None, False  # a tracked ledger follows git
    if not written_on:
        since = ledger_coverage(ledger, archive).active
        return Record(ledger, offer=_news(archive, since, ledger.digest if not is_ours else ""))
    own = own_record(archive, here)
    if own and not _is_default(archive) and not _predates_branch(own, archive):
        return Record(None, own, written_on, _news(archive, own.header.ledger_active, ""))
    return Record(
        ledger, None, written_on, _news(archive, own and own.header.ledger_active, "") or own
    )


def own_record(archive: Archive, branch: str | None = None) -> Handoff | None:
    """This work tree's latest handoff of a ledger: of one branch's, or of any."""
    recent = islice(archive.own(), _LOOK_BACK)
    return next(
        (h for h in recent if h.header.ledger and branch in (None, h.header.plan_branch)), None
    )


def from_elsewhere(
    archive: Archive, branch: str, since: datetime | None = None
) -> Iterator[Handoff]:
    """The handoffs of a branch by other work trees and clones, the latest first."""
    for handoff in islice(chain.from_iterable(archive.newest_first()), _LOOK_BACK):
        header = handoff.header
        if since and header.date and header.date < since:
            return
        is_here = handoff.name in archive.in_folder and header.date
        if not archive.is_own(header) and (header.branch == branch if header.branch else is_here):
            yield handoff


def _latest(archive: Archive) -> Handoff | None:
    here = archive.branch_name
    own = own_record(archive)
    if own and own.header.plan_branch != here and not _is_default(archive):
        own = own_record(archive, here) or own
    by_hand = (h for h in islice(archive.own(), 50) if not h.header.is_automatic)
    if own := own or next(by_hand, None):
        return _news(archive, own.header.ledger_active or own.header.date, "") or own
    if found := next(from_elsewhere(archive, here), None):
        return found
    # On the default branch, work that has been merged is this branch's work.
    merged = (
        h for h in islice(chain.from_iterable(archive.newest_first()), _LOOK_BACK) if h.header.date
    )
    found = next(
        (h for h in merged if h.name in archive.in_folder and not archive.is_own(h.header)), None
    )
    return found if found and (not archive.branch or _is_default(archive)) else None


def _news(archive: Archive, since: datetime | None, digest: str) -> Handoff | None:
    """The newest handoff from elsewhere, unless it is older, or has been taken up already."""
    others = from_elsewhere(archive, archive.branch_name, since)
    newest = next((h for h in others if not _is_late_copy(h, archive, since)), None)
    taken = archive.project.identity.memory.load("ledger").get("resumed")
    is_known = newest and (newest.name == taken or (digest and newest.header.ledger == digest))
    return (
        None
        if is_known or (newest and newest.header.date and newest.header.date > archive.now)
        else newest
    )


def _is_late_copy(handoff: Handoff, archive: Archive, since: datetime | None) -> bool:
    """Whether another clone's timer has only now archived work that is older than ours."""
    header = handoff.header
    active = max(filter(None, [header.ledger_active, header.session_active]), default=None)
    is_older = since and active and active < since.replace(microsecond=0)
    return bool(is_older and header.is_automatic and handoff.name in archive.fetched)


def _is_default(archive: Archive) -> bool:
    with suppress(GitError):
        return bool(archive.branch and archive.branch.is_default)
    return False


def _predates_branch(handoff: Handoff, archive: Archive) -> bool:
    """Whether it is of an earlier branch with the same name."""
    branch, date = archive.branch, handoff.header.date
    return bool(branch and date and date.timestamp() < checkout.created_at(branch.git, branch.name))
