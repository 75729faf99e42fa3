"""What was done and decided in a period, and what stands open at its end. No conversation."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from handoff_tools.briefing.notice import state_text
from handoff_tools.evidence.commits import commits_by_task
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.evidence.repository import surveys_around, tasks_in
from handoff_tools.evidence.tasks import LISTING_TIMEOUT, Survey
from handoff_tools.git.history import Commit
from handoff_tools.handoffs.stored import read_stored
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.vocabulary import Field, plain
from handoff_tools.ledger.wording import Wording
from handoff_tools.project.project import Project
from handoff_tools.tasks.task import Task, began
from handoff_tools.view import WorkTreeView

_OPEN = Field.NOW, Field.NEXT, Field.TIME_SENSITIVE, Field.QUESTIONS
_LOOK_BACK = 50  # handoffs before the period, which tell what was done already


class Selection(NamedTuple):
    """None sets no limit."""

    since: datetime | None = None
    until: datetime | None = None
    branch: str | None = None

    def spans(self, time: datetime) -> bool:
        """Whether a time is in the period."""
        return (self.since or time) <= time <= (self.until or time)


class TaskSummary(NamedTuple):
    """A task without its words: a title may be the user's request."""

    id: str
    branch: str
    state: str
    commits: list[Commit]


class Summary(NamedTuple):
    """Each item once, the oldest first."""

    root: Path
    done: list[str]
    decided: list[str]
    open: list[str]
    blocked: list[str]
    tasks: list[TaskSummary]  # only where no ledger has anything to tell


class _Version(NamedTuple):
    date: datetime
    worktree: str
    branch: str
    state: State
    is_live: bool = False


def report(selection: Selection, now: datetime, project: Project) -> Summary:
    """From the ledgers of all work trees and from the handoffs, or else from the tasks."""
    summary = _from_ledgers(selection, now, project)
    if summary.done or summary.decided or summary.open or summary.blocked:
        return summary
    return summary._replace(tasks=_tasks(selection, now, project))


def _from_ledgers(selection: Selection, now: datetime, project: Project) -> Summary:
    closed: dict[str, Item] = {}  # what was done or decided, the latest first
    earlier: set[str] = set()  # what was so before the period
    latest: dict[str, State] = {}  # of each work tree
    for version in chain(_ledgers(project, now), _handoffs(WorkTreeView(project, now), selection)):
        if selection.until and version.date > selection.until:
            continue
        items = version.state.of(Field.DONE, Field.DECISIONS)
        is_earlier = selection.since and version.date < selection.since
        if is_earlier:
            earlier.update(map(_key, items))
        if selection.branch not in (None, version.branch):
            continue
        if version.is_live or not is_earlier:
            latest.setdefault(version.worktree, version.state)
        for item in reversed(items):
            closed.setdefault(_key(item), item)
    new = [item for key, item in reversed(closed.items()) if key not in earlier]
    dropped = {plain(item.text) for state in latest.values() for item in state.of(Field.DROPPED)}
    decided = [i for i in new if i.field is Field.DECISIONS and plain(i.text) not in dropped]
    done = [item for item in closed.values() if item.field is Field.DONE]
    blocked = _unfinished(latest.values(), [Field.BLOCKED], but=done)
    return Summary(
        project.root,
        done=[item.text for item in new if item.field is Field.DONE],
        decided=list(dict.fromkeys(Wording(item.text, item.reason).whole for item in decided)),
        open=[item.text for item in _unfinished(latest.values(), _OPEN, but=done + blocked)],
        blocked=[item.text for item in blocked],
        tasks=[],
    )


def _tasks(selection: Selection, now: datetime, project: Project) -> list[TaskSummary]:
    """Those that are open, or were worked on in the period, the oldest first."""
    here = Survey(WorkTreeView(project, now), timeout=LISTING_TIMEOUT)
    tasks = [each.task for each in tasks_in(surveys_around(here))]
    tasks = [task for task in tasks if task.sessions and not task.is_side_question]
    tasks = [task for task in tasks if selection.branch in (None, task.branch)]
    tasks.sort(key=lambda task: began(task.facts))
    all_commits = commits_by_task(tasks, here)
    summaries = []
    for task in tasks:
        commits = [
            commit._replace(subject=project.redact(commit.subject))
            for commit in all_commits[task.id]
            if selection.spans(datetime.fromtimestamp(commit.time, UTC))
        ]
        if commits or _counts_in(selection, task):
            summaries.append(TaskSummary(task.id, task.branch, state_text(task, now), commits))
    return summaries


def _counts_in(selection: Selection, task: Task) -> bool:
    if selection.until and began(task.facts) > selection.until:
        return False
    return task.is_open or not selection.since or task.active >= selection.since


def _unfinished(states: Iterable[State], fields: Iterable[Field], but: list[Item]) -> list[Item]:
    """The items of these fields, each once, without those that are listed under another title."""
    elsewhere = set(map(_words, but))
    items = {_words(item): item for state in states for item in state.of(*fields)}
    return [item for words, item in items.items() if words not in elsewhere]


def _words(item: Item) -> str:
    """What two spellings of one item share."""
    return plain(item.whole) or item.whole


def _key(item: Item) -> str:
    return f"{item.field}: {_words(item)}"


def _ledgers(project: Project, now: datetime) -> Iterator[_Version]:
    for tree in project.work_trees:
        ledger = Ledger.read(tree, now)
        if ledger and not ledger.is_unused:
            view = WorkTreeView(tree, now)
            yield _Version(
                date=ledger_coverage(ledger, view).active,
                worktree=tree.identity.id or str(tree.root),
                branch=ledger.written_on or view.branch_name,
                state=ledger.state,
                is_live=True,
            )


def _handoffs(view: WorkTreeView, selection: Selection) -> Iterator[_Version]:
    """The latest first. Of a run of snapshots of one ledger, only one is parsed."""
    digests: dict[str, str] = {}  # by work tree, as is `states`
    states: dict[str, State] = {}
    before_period = 0
    for handoff in chain.from_iterable(view.archive.newest_first()):
        header = handoff.header
        if not header.date or (header.transcript and not header.ledger):
            continue
        if selection.since and header.date < selection.since:
            before_period += 1
        if before_period > _LOOK_BACK:
            return
        if not header.ledger or digests.get(header.worktree) != header.ledger:
            digests[header.worktree] = header.ledger
            states[header.worktree] = read_stored(handoff, view.project).state
        date = header.ledger_active or header.date
        yield _Version(date, header.worktree, header.plan_branch, states[header.worktree])
