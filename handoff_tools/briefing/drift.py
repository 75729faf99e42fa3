"""What has happened in the repository since the record was last touched."""

import os
import re
from datetime import datetime, timedelta
from itertools import islice

from handoff_tools.briefing.absent import absent_commits
from handoff_tools.briefing.model import Briefing, Drift
from handoff_tools.git import history, index, reflog
from handoff_tools.git.reflog import Position
from handoff_tools.git.repository import Git
from handoff_tools.handoffs.header import Header, Trigger
from handoff_tools.kept_work.presence import may_have_copies
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import PROMISES, WORKING_SET
from handoff_tools.project.project import Project
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.view import WorkTreeView

_AT_ONCE = timedelta(seconds=2)
_MOST_PATHS = 200


def position_after(view: WorkTreeView, changed: datetime, ledger_digest: str) -> Position | None:
    """Where the work tree stood when its ledger or session last `changed`."""
    first = None  # of the handoffs made since
    for _, header, _ in islice(view.archive.own(), 100):
        if header.ledger != ledger_digest or not header.date or header.date < changed - _AT_ONCE:
            break
        if header.trigger not in (Trigger.SCHEDULED, Trigger.STALE):  # someone was at work then
            return position_in(header)
        first = header
    if first and first.date and first.date - changed <= _AT_ONCE:
        return position_in(first)
    if not view.git:
        return None
    git = view.git
    return (
        reflog.position_at(view.moves, changed, view.branch_name)
        or (position_in(first) if first and first.trigger != Trigger.STALE else None)
        or history.position_by_date(git, changed)
    )


def position_in(header: Header) -> Position:
    """Where the work tree stood when a handoff was written."""
    return Position(header.commit if history.is_commit_id(header.commit) else "", header.branch)


def since(then: Position | None, view: WorkTreeView, briefing: Briefing) -> Drift:
    """How the work tree has moved."""
    drift, accounted_for = _in_copies(view, briefing)
    if not (view.git and view.head):
        return Drift(lost=drift.lost)
    then = then or Position("", "")
    git = view.git
    project = view.project
    if then.branch and project.redact(then.branch) != view.branch_name:
        drift = drift._replace(branches=(project.redact(then.branch), view.branch_name))
    elif then.commit and then.commit != view.head:
        commits = history.commits_since(git, then.commit, project.prefix)
        if commits is not None:
            drift = drift._replace(commits=tuple(map(project.redact, commits)))
        elif git.resolve(f"{then.commit}^{{commit}}")[0]:
            drift = drift._replace(is_rewritten=True)
        else:
            drift = drift._replace(unknown_commit=then.commit)
    if then.commit:
        drift = drift._replace(gone=_gone(briefing.state, then.commit, git, project))
    if told := briefing.choice.told:
        undone = [path for path in told.undone if path not in accounted_for]
        if undone and told.is_settled and not drift.branches:  # a survey sifts only the others
            ignored = index.ignored(git, [project.prefix + path for path in undone])
            undone = [path for path in undone if project.prefix + path not in ignored]
        drift = drift._replace(undone=tuple(undone))
    if absent := absent_commits(briefing.choice.subject, view):
        # It has only not got that far.
        drift = drift._replace(is_rewritten=False, unknown_commit="")
    return drift._replace(absent=absent)


def _in_copies(view: WorkTreeView, briefing: Briefing) -> tuple[Drift, set[str]]:
    """What the copies of uncommitted work show, and the files whose fate they explain."""
    if not (view.project.git and may_have_copies(view.project.git)):
        return Drift(), set()
    from handoff_tools.briefing import lost_work  # only some projects keep work

    lost = []
    try:
        lost = lost_work.lost_work(view, briefing.task.scratch)
    except (ContinuityError, OSError) as error:  # a damaged copy must not cost the whole briefing
        briefing.troubles.append(f"Whether any work is lost is unknown: {explain(error)}")
    drift = Drift(lost=tuple(lost), taken_back=tuple(lost_work.taken_back_lately(view)))
    has_undone = briefing.choice.told and briefing.choice.told.undone
    on_purpose = lost_work.gone_on_purpose(view) if has_undone else set()
    return drift, on_purpose.union(*(each.paths for each in lost))


def _gone(state: State, commit: str, git: Git, project: Project) -> tuple[str, ...]:
    """The files that a ledger names, and that were in `commit`. Any other may be a mere plan."""
    absent = [path for path in _paths_in(state) if not os.path.lexists(project.root / path)]
    if not absent:
        return ()
    known = history.existing_at(git, commit, [project.prefix + path for path in absent])
    return tuple(path.removeprefix(project.prefix) for path in known)


def _paths_in(state: State) -> list[str]:
    text = " ".join(state.texts(*WORKING_SET, *PROMISES))[:100_000]
    words = re.findall(r"`([^`\n]{1,200})`|([\w./@+-]{1,200})", text)
    paths = ((spanned or bare.rstrip(".")).removeprefix("./") for spanned, bare in words)
    named = (p for p in paths if re.search(r"\w[./]\w", p) and p[0] != "/" and ".." not in p)
    return list(dict.fromkeys(path for path in named if path.isprintable()))[:_MOST_PATHS]
