"""Which sessions belong to one task. In doubt, they stay apart."""

from collections import deque
from datetime import datetime, timedelta

from handoff_tools.sessions.session import Session
from handoff_tools.sessions.words import is_bare_answer, says_nothing_new, task_named_in
from handoff_tools.tasks.evidence import Evidence
from handoff_tools.tasks.ids import id_of_session
from handoff_tools.tasks.plans import step_key
from handoff_tools.tasks.task import Group, began, is_side_question, last_active

_OVERLAP = timedelta(seconds=5)  # by which a session may begin before the one that it follows ends
_MOST_EDITORS = 8


def grouped(evidence: Evidence) -> list[Group]:
    """The sessions of each task."""
    joiner = _Joiner(evidence)
    for session in sorted(evidence.sessions, key=lambda s: (began(s), s.parent, last_active(s))):
        joiner.add(session)
    return joiner.groups


def ids_of(group: Group) -> list[str]:
    """The ids that a task has from its sessions, the one to show first."""
    ids = ((task_named_in(each.request), id_of_session(each.id)) for each in group)
    return list(dict.fromkeys(id for pair in ids for id in pair if id))


def ended_at(group: Group) -> datetime:
    """When the last of these sessions was active."""
    return max(map(last_active, group))


class _Joiner:
    """Takes sessions in the order in which they began."""

    def __init__(self, evidence: Evidence) -> None:
        self.groups: list[Group] = []
        self._evidence = evidence
        self._by_id: dict[str, Group] = {}  # of the task
        self._by_opening: dict[tuple[datetime | None, str], Group] = {}
        self._group_of: dict[str, Group] = {}  # by a session's own id
        self._by_file: dict[str, deque[Session]] = {}  # the latest that edited it
        self._by_step: dict[str, list[Session]] = {}

    def add(self, session: Session) -> None:
        group = self._for_certain(session)
        if not group and not task_named_in(session.request):  # else it takes up a plan alone
            group = self._by_evidence(session)
        if group:
            group.append(session)
        elif session.has_activity:
            self.groups.append(group := [session])
        else:
            return
        self._by_id |= dict.fromkeys(ids_of([session]), group)
        self._by_opening.setdefault((session.began, session.request), group)
        self._group_of[session.id] = group
        for path in session.edits:
            self._by_file.setdefault(path, deque(maxlen=_MOST_EDITORS)).append(session)
        for step in session.saved.opened:
            self._by_step.setdefault(step_key(step), []).append(session)

    def _for_certain(self, session: Session) -> Group | None:
        """The task that `continue` started it on, or that it was forked from."""
        if named := self._by_id.get(task_named_in(session.request)):
            return named
        if session.parent and (parent := self._group_of.get(session.parent)):
            return parent
        # Claude Code's fork is a copy under a new id.
        return self._by_opening.get((session.began, session.request)) if session.began else None

    def _by_evidence(self, session: Session) -> Group | None:
        if _opens_with_plan(session):
            ended = self._free_for(session, self.groups)
            planner = next((group for group in ended if group[-1].proposal), None)
            return planner or self._most_likely_meant(session, ended)
        if session.is_headless and not says_nothing_new(session.request):
            return None
        sharing = self._sharing_work_with(session)
        if not sharing and says_nothing_new(session.request):
            return self._most_likely_meant(session, self._free_for(session, self.groups))
        if not sharing and is_bare_answer(session.request):
            meant = self._most_likely_meant(session, self._free_for(session, self.groups))
            return meant if meant and (meant[-1].question or meant[-1].proposal) else None
        return sharing

    def _sharing_work_with(self, session: Session) -> Group | None:
        """The task whose uncommitted files it edits or commits, or whose steps it takes up."""
        saved = session.saved
        steps = set(map(step_key, saved.opened + saved.closed))
        files = self._evidence.files_of
        paths = [*session.edits, *self._evidence.files.committed_by(session)]
        of_files = (earlier for path in paths for earlier in self._by_file.get(path, ()))
        of_steps = (earlier for step in steps for earlier in self._by_step.get(step, []))
        found = [
            earlier
            for earlier in {each.id: each for each in of_files}.values()
            if self._is_nearby(earlier, session) and files(earlier).carries_on(session, earlier)
        ]
        found += [e for e in of_steps if not saved.goal or e.saved.goal in ("", saved.goal)]
        groups = (self._group_of[each.id] for each in sorted(found, key=began))
        distinct = list({id(group): group for group in groups}.values())
        return next(iter(self._free_for(session, distinct)), None)

    def _free_for(self, session: Session, groups: list[Group]) -> list[Group]:
        """Those that a session could have carried on, the last ended first."""
        free = [group for group in groups if self._is_free(group, session)]
        return sorted(free, key=ended_at, reverse=True)

    def _is_free(self, group: Group, session: Session) -> bool:
        evidence = self._evidence
        ended = ended_at(group)
        if ended - began(session) > _OVERLAP:
            return False
        if evidence.new_task_at and ended < evidence.new_task_at <= last_active(session):
            return False
        teammate = evidence.teammate_of(group[-1])
        if evidence.teammate_of(session) not in ("", teammate):
            return False
        closed = evidence.closed_at({id_of_session(group[-1].id)}, teammate)
        return not (closed and ended <= closed <= began(session))

    def _most_likely_meant(self, session: Session, ended: list[Group]) -> Group | None:
        """The task that "continue" means: the one that the session will have been briefed on."""

        def rank(group: Group) -> tuple[bool, ...]:
            last = group[-1]
            is_real = not all(map(is_side_question, group))
            return (
                self._evidence.teammate_of(last) == self._evidence.teammate_of(session),
                is_real,
                last.branch == session.branch or self._has_files_open(group, session),
                last.is_open_ended or self._was_left_open(group, session),
                last.folder == session.folder,
                session.is_headless or not last.is_headless,
            )

        nearby = [group for group in ended if self._is_nearby(group[-1], session)]
        meant = max(nearby, key=rank, default=None)
        return None if meant and self._is_outranked_by_plan(meant, session) else meant

    def _is_nearby(self, earlier: Session, session: Session) -> bool:
        work_tree_of = self._evidence.work_tree_of
        return work_tree_of(earlier) == work_tree_of(session) or earlier.branch == session.branch

    def _is_outranked_by_plan(self, group: Group, session: Session) -> bool:
        """Whether a plan was written after a task was finished, and so is what came next."""
        if group[-1].is_open_ended or self._was_left_open(group, session):
            return False
        ended = ended_at(group) + _OVERLAP
        plans = self._evidence.plans
        return any(p.is_in_use and p.steps and ended < p.written <= began(session) for p in plans)

    def _was_left_open(self, group: Group, session: Session) -> bool:
        last = group[-1]
        if last.ending != "finished" or last.question or last.proposal or last.saved.opened:
            return True
        return bool(last.failures or last.open_todos) or self._has_files_open(group, session)

    def _has_files_open(self, group: Group, session: Session) -> bool:
        start = began(session).timestamp()
        return any(self._evidence.files_of(each).left_open(each, start) for each in group)


def _opens_with_plan(session: Session) -> bool:
    return next((said.brings_plan for said in session.said if said.text), False)
