"""What was done and decided in a period, and what stands open at its end. No conversation."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import CELL_JOINER, State
from handoff_tools.ledger.vocabulary import Field, plain
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView

_LOOK_BACK = 50  # handoffs before the period, which tell what was done already


class Scope(NamedTuple):
    """None sets no limit."""

    since: datetime | None = None
    until: datetime | None = None
    branch: str | None = None


class Summary(NamedTuple):
    """Each item once, the oldest first."""

    root: Path
    done: list[str]
    decided: list[str]
    open: list[str]
    blocked: list[str]


class _Version(NamedTuple):
    date: datetime
    worktree: str
    branch: str
    state: State
    is_live: bool = False


def report(scope: Scope, now: datetime, project: Project) -> Summary:
    """From the ledgers of all work trees, and from the handoffs."""
    done: dict[str, str] = {}
    decided: dict[str, str] = {}
    earlier: set[str] = set()
    latest: dict[str, State] = {}
    for version in chain(_ledgers(project, now), _handoffs(WorkTreeView(project, now), scope)):
        if scope.until and version.date > scope.until:
            continue
        is_earlier = scope.since and version.date < scope.since
        if is_earlier:
            earlier.update(map(_key, version.state.texts(Field.DONE, Field.DECISIONS)))
        if scope.branch not in (None, version.branch):
            continue
        if version.is_live or not is_earlier:
            latest.setdefault(version.worktree, version.state)
        for found, field in (done, Field.DONE), (decided, Field.DECISIONS):
            for text in reversed(version.state.texts(field)):
                found.setdefault(_key(text), text)
    dropped = {_key(text) for state in latest.values() for text in state.texts(Field.DROPPED)}
    told = set(done)

    def standing(*fields: Field) -> list[str]:
        texts = {_key(text): text for state in latest.values() for text in state.texts(*fields)}
        new = [text for key, text in texts.items() if key not in told]
        told.update(texts)
        return new

    blocked = standing(Field.BLOCKED)
    return Summary(
        project.root,
        [text for key, text in reversed(done.items()) if key not in earlier],
        [text for key, text in reversed(decided.items()) if key not in earlier | dropped],
        standing(Field.NOW, Field.NEXT, Field.TIME_SENSITIVE, Field.QUESTIONS),
        blocked,
    )


def _key(text: str) -> str:
    """A handoff words a decision's reason and date in its own way."""
    return plain(text.partition(CELL_JOINER)[0]) or text


def _ledgers(project: Project, now: datetime) -> Iterator[_Version]:
    for tree in project.work_trees:
        if (ledger := Ledger.read(tree, now)) and not ledger.is_unused:
            view = WorkTreeView(tree, now)
            date, id = ledger_coverage(ledger, view).active, tree.identity.id or str(tree.root)
            yield _Version(date, id, ledger.written_on or view.branch_name, ledger.state, True)


def _handoffs(view: WorkTreeView, scope: Scope) -> Iterator[_Version]:
    """The latest first. Of a run of snapshots of one ledger, only one is parsed."""
    last: dict[str, tuple[str, State]] = {}
    before = 0
    for handoff in chain.from_iterable(view.archive.newest_first()):
        header = handoff.header
        if not header.date or (header.transcript and not header.ledger):
            continue
        before += bool(scope.since and header.date < scope.since)
        if before > _LOOK_BACK:
            return
        if not header.ledger or last.get(header.worktree, ("",))[0] != header.ledger:
            last[header.worktree] = header.ledger, read_stored(handoff, view.project).state
        date = header.ledger_active or header.date
        yield _Version(date, header.worktree, header.plan_branch, last[header.worktree][1])
