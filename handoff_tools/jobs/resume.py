"""Makes a handoff's plan the ledger."""

from datetime import datetime
from itertools import chain

from handoff_tools.capture.outcome import Rewritten
from handoff_tools.capture.rewrite import rewrite
from handoff_tools.evidence.plan_in_use import from_elsewhere, own_plan
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_MOST_NAMED = 6


def resume(project: Project, name: str | None, now: datetime) -> Rewritten:
    """From a handoff, a branch's latest, or by default this branch's newest from elsewhere."""
    view = WorkTreeView(project, now)
    handoff = _named(name, view) if name else _default(view)
    if read_stored(handoff, project).state.is_empty and handoff.header.is_automatic:
        raise ContinuityError(
            f"{handoff.name} holds a session and no ledger, so nothing was changed. "
            f"`continuity load {handoff.name}` briefs from it."
        )
    return rewrite(project, lambda _: None, now, start=handoff)


def _default(view: WorkTreeView) -> Handoff:
    here = view.branch_name
    if found := _newest_plan_from_elsewhere(view, here) or own_plan(view, here):
        return found
    raise ContinuityError(f"This branch has no record to resume. {_candidates(view)}")


def _named(name: str, view: WorkTreeView) -> Handoff:
    if plans := list(
        filter(None, [own_plan(view, name), _newest_plan_from_elsewhere(view, name, named=True)])
    ):
        return max(
            plans,
            key=lambda h: (h.header.ledger_active or h.header.date or view.now, h.order()),
        )
    if not any(known.startswith(name.rpartition("/")[2]) for known in view.archive.names):
        raise ContinuityError(
            f"No handoff or branch with a record is named {name!r}. {_candidates(view)}"
        )
    return view.archive.read(view.archive.find(name))


def _newest_plan_from_elsewhere(
    view: WorkTreeView, branch: str, named: bool = False
) -> Handoff | None:
    found = (h for h in from_elsewhere(view, branch) if h.header.branch or not named)
    return next((h for h in found if h.header.ledger or not h.header.is_automatic), None)


def _candidates(view: WorkTreeView) -> str:
    latest: dict[str, str] = {}
    for number, (name, header, _) in enumerate(chain.from_iterable(view.archive.newest_first())):
        if len(latest) == _MOST_NAMED or number > 500:
            break
        latest.setdefault(header.plan_branch or "no branch", name)
    listed = ", ".join(f"{branch} ({name})" for branch, name in latest.items())
    return f"The latest of each branch: {listed}." if listed else "There are no handoffs yet."
