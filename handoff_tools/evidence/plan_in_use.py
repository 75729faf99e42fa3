"""Which record stands for this work tree now. `load` shows it, and `save` edits it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.git import history, index
from handoff_tools.handoffs.header import Handoff
from handoff_tools.ledger.bookkeeping import bookkeeping_file
from handoff_tools.ledger.file import Ledger
from handoff_tools.project.places import OWN_LEDGER
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 1000  # handoffs


class PlanInUse(NamedTuple):
    """The ledger on disk, or a handoff in its stead, or neither."""

    ledger: Ledger | None = None
    handoff: Handoff | None = None
    written_on: str = ""  # the ledger's branch, if that is not the present one
    offer: Handoff | None = None  # a record of this branch that `resume` would take up


def plan_in_use(view: WorkTreeView, ledger: Ledger | None) -> PlanInUse:
    """A branch gets its own plan back, but the default branch never goes back in time."""
    if not ledger or ledger.is_unused:
        return PlanInUse(handoff=_latest(view))
    here = view.branch_name
    written_on = ledger.written_on if here and ledger.written_on != here else None
    is_ours = ledger.name == OWN_LEDGER
    if written_on and view.git and not index.is_untracked(view.git, str(ledger.path)):
        written_on, is_ours = None, False  # a tracked ledger follows git
    if not written_on:
        since = ledger_coverage(ledger, view).active
        return PlanInUse(
            ledger, offer=_newer_from_elsewhere(view, since, ledger.digest if not is_ours else "")
        )
    own = own_plan(view, here)
    if own and not view.is_on_default_branch and not _predates_branch(own, view):
        return PlanInUse(
            None, own, written_on, _newer_from_elsewhere(view, own.header.ledger_active, "")
        )
    return PlanInUse(
        ledger,
        None,
        written_on,
        _newer_from_elsewhere(view, own and own.header.ledger_active, "") or own,
    )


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
    for handoff in islice(chain.from_iterable(view.archive.newest_first()), _LOOK_BACK):
        header = handoff.header
        if since and header.date and header.date < since:
            return
        is_here = handoff.name in view.archive.in_folder and header.date
        if not view.archive.is_own(header) and (
            header.branch == branch if header.branch else is_here
        ):
            yield handoff


def _latest(view: WorkTreeView) -> Handoff | None:
    here = view.branch_name
    own = own_plan(view)
    if own and own.header.plan_branch != here and not view.is_on_default_branch:
        own = own_plan(view, here) or own
    by_hand = (h for h in islice(view.archive.own(), 50) if not h.header.is_automatic)
    if own := own or next(by_hand, None):
        return _newer_from_elsewhere(view, own.header.ledger_active or own.header.date, "") or own
    if found := next(from_elsewhere(view, here), None):
        return found
    # On the default branch, work that has been merged is this branch's work.
    merged = (
        h
        for h in islice(chain.from_iterable(view.archive.newest_first()), _LOOK_BACK)
        if h.header.date
    )
    found = next(
        (
            h
            for h in merged
            if h.name in view.archive.in_folder and not view.archive.is_own(h.header)
        ),
        None,
    )
    return found if found and (not view.archive.branch or view.is_on_default_branch) else None


def _newer_from_elsewhere(
    view: WorkTreeView, since: datetime | None, digest: str
) -> Handoff | None:
    """The newest handoff from elsewhere, unless it is older, or has been taken up already."""
    others = from_elsewhere(view, view.branch_name, since)
    newest = next((h for h in others if not _is_late_copy(h, view, since)), None)
    taken = bookkeeping_file(view.project).load().resumed
    is_known = newest and (newest.name == taken or (digest and newest.header.ledger == digest))
    return (
        None
        if is_known or (newest and newest.header.date and newest.header.date > view.now)
        else newest
    )


def _is_late_copy(handoff: Handoff, view: WorkTreeView, since: datetime | None) -> bool:
    """Whether another clone's timer has only now archived work that is older than ours."""
    header = handoff.header
    active = max(filter(None, [header.ledger_active, header.session_active]), default=None)
    is_older = since and active and active < since.replace(microsecond=0)
    return bool(is_older and header.is_automatic and handoff.name in view.archive.fetched)


def _predates_branch(handoff: Handoff, view: WorkTreeView) -> bool:
    """Whether it is of an earlier branch with the same name."""
    branch, date = view.archive.branch, handoff.header.date
    return bool(branch and date and date.timestamp() < history.created_at(branch.git, branch.name))
