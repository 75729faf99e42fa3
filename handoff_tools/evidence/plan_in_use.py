"""Which plan stands for this work tree now. `load` shows it, and `save` edits it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.git import index, reflog
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.file import Ledger, has_private_text, unused_digest
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project.places import OWN_LEDGER
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 1000  # handoffs


class PlanInUse(NamedTuple):
    """The ledger on disk, or a handoff in its stead, or neither."""

    ledger: Ledger | None = None
    handoff: Handoff | None = None
    written_on: str = ""  # the ledger's branch, if that is not the present one
    offer: Handoff | None = None  # a plan of this branch that `resume` would take up


def plan_in_use(view: WorkTreeView, ledger: Ledger | None) -> PlanInUse:
    """The plan in use. A branch gets its own back, but the default one never goes back."""
    if not ledger or ledger.is_unused:
        latest = _latest(view)
        is_empty = latest and holds_session_alone(latest) and view.archive.is_own(latest.header)
        return PlanInUse(handoff=None if is_empty else latest)
    here = view.branch_name
    written_on = ledger.written_on if here and ledger.written_on != here else ""
    may_be_shared = ledger.name != OWN_LEDGER
    if written_on and view.git and not index.is_untracked(view.git, str(ledger.path)):
        written_on = ""  # a tracked ledger follows git
        may_be_shared = True
    if not written_on:
        since = ledger_coverage(ledger, view).active
        digest = ledger.digest if may_be_shared else ""
        newer = _newer_from_elsewhere(view, since, digest)
        if newer and not may_be_shared and _carries_on(newer, ledger, view):
            return PlanInUse(handoff=newer)
        return PlanInUse(ledger, offer=newer)
    own = own_plan(view, here)
    newer = _newer_from_elsewhere(view, own.header.ledger_active if own else None)
    if own and not view.is_on_default_branch and not _predates_branch(own, view):
        return PlanInUse(handoff=own, written_on=written_on, offer=newer)
    return PlanInUse(ledger, written_on=written_on, offer=newer or own)


def holds_session_alone(handoff: Handoff) -> bool:
    """Whether a hook or the timer wrote it of a session, with nothing written in a ledger."""
    header = handoff.header
    has_no_plan = header.ledger in ("", unused_digest())
    return bool(header.transcript) and header.is_automatic and has_no_plan


def own_plan(view: WorkTreeView, branch: str | None = None) -> Handoff | None:
    """This work tree's latest handoff of a ledger: of one branch's, or of any."""
    recent = islice(view.archive.own(), _LOOK_BACK)
    return next(
        (h for h in recent if h.header.ledger and branch in (None, h.header.plan_branch)), None
    )


def from_elsewhere(
    view: WorkTreeView, branch: str, since: datetime | None = None
) -> Iterator[Handoff]:
    """The handoffs of a branch by other work trees and clones, the latest first."""
    for handoff in _recent(view):
        header = handoff.header
        if since and header.date and header.date < since:
            return
        if header.branch:
            is_of_branch = header.branch == branch
        else:  # another tool's, which counts wherever it is checked out
            is_of_branch = bool(header.date) and view.archive.is_on_disk(handoff.name)
        if is_of_branch and not view.archive.is_own(header):
            yield handoff


def _latest(view: WorkTreeView) -> Handoff | None:
    """The handoff that stands for a work tree with no ledger."""
    here = view.branch_name
    own = own_plan(view)
    if own and own.header.plan_branch != here and not view.is_on_default_branch:
        own = own_plan(view, here) or own
    by_hand = (h for h in islice(view.archive.own(), 50) if not h.header.is_automatic)
    if own := own or next(by_hand, None):
        return _newer_from_elsewhere(view, own.header.ledger_active or own.header.date) or own
    return next(from_elsewhere(view, here), None) or _merged(view)


def _merged(view: WorkTreeView) -> Handoff | None:
    """Somebody else's latest in the folder. On the default branch, merged work is its work."""
    archive = view.archive
    for handoff in _recent(view):
        header = handoff.header
        if header.date and archive.is_on_disk(handoff.name) and not archive.is_own(header):
            return handoff if not archive.branch or view.is_on_default_branch else None
    return None


def _recent(view: WorkTreeView) -> Iterator[Handoff]:
    archive = view.archive
    return chain.from_iterable(archive.newest_first(archive.recent_names(_LOOK_BACK)))


def _newer_from_elsewhere(
    view: WorkTreeView, since: datetime | None, digest: str = ""
) -> Handoff | None:
    """The newest handoff from elsewhere, unless it is older, taken up, or holds this `digest`."""
    others = from_elsewhere(view, view.branch_name, since)
    newest = next((h for h in others if not _is_late_copy(h, view, since)), None)
    if not newest or newest.name == bookkeeping_file(view.project).load().resumed:
        return None
    header = newest.header
    is_same_ledger = bool(digest) and header.ledger == digest
    is_from_future = bool(header.date and header.date > view.now)
    return None if is_same_ledger or is_from_future else newest


def _carries_on(handoff: Handoff, ledger: Ledger, view: WorkTreeView) -> bool:
    """Whether the user's other clone has worked on with this very plan, and still has all of it."""
    fetched = view.archive.fetched.get(handoff.name)
    if not (fetched and view.git and fetched.clone.is_users(view.git)):
        return False
    is_changed = handoff.header.ledger not in ("", ledger.digest)
    if not is_changed or has_private_text(ledger.text, view.project):
        return False
    ours, theirs = ledger.state, read_stored(handoff, view.project).state
    lasting = {item.text for item in ours.items if item.field is not Field.NOW}
    has_all = lasting <= {item.text for item in theirs.items} and ours.rest.strip() in theirs.rest
    is_further = _items_of(ours) != _items_of(theirs)
    return bool(lasting) and has_all and is_further and not _goes_back(ours, theirs)


def _items_of(state: State) -> set[tuple[Field, str]]:
    return {(item.field, item.text) for item in state.items}


def _goes_back(ours: State, theirs: State) -> bool:
    """Whether what has been settled here is still open there."""
    settled = ours.of(Field.DONE, Field.DROPPED, Field.RESOLVED)
    return not {(item.field, item.text) for item in settled} <= _items_of(theirs)


def _is_late_copy(handoff: Handoff, view: WorkTreeView, since: datetime | None) -> bool:
    """Whether another clone's timer has only now archived work that is older than ours."""
    header = handoff.header
    active = max(filter(None, [header.ledger_active, header.session_active]), default=None)
    is_older = since and active and active < since.replace(microsecond=0)
    return bool(is_older and header.is_automatic and handoff.name in view.archive.fetched)


def _predates_branch(handoff: Handoff, view: WorkTreeView) -> bool:
    """Whether it is of an earlier branch with the same name."""
    branch = view.archive.branch
    date = handoff.header.date
    return bool(branch and date and date.timestamp() < reflog.created_at(branch.git, branch.name))
