"""Whose plan a ledger is: that of the task that last wrote it."""

from datetime import datetime
from enum import IntEnum, auto
from typing import NamedTuple

from handoff_tools.sessions.saving import LONGEST_STEP
from handoff_tools.sessions.session import Session
from handoff_tools.sessions.words import says_nothing_new, task_named_in
from handoff_tools.system.text import one_line
from handoff_tools.tasks.evidence import Evidence
from handoff_tools.tasks.ids import id_of_plan
from handoff_tools.tasks.task import LAST_CALL, LONG_AGO, Group, Plan, began, last_active


class Share(NamedTuple):
    """What makes up one task. Either part may be missing."""

    sessions: Group
    plan: Plan | None


class _Claim(IntEnum):
    """Why a session may own a plan, the weakest reason first."""

    WAS_THERE = auto()
    WROTE_EARLIER = auto()
    WAS_STARTED_ON_IT = auto()
    WROTE_LAST = auto()


def step_key(text: str) -> str:
    """What a step in a ledger has in common with the same step on a command line."""
    return one_line(text, LONGEST_STEP).lower().rstrip(".")


def shared_out(groups: list[Group], evidence: Evidence) -> list[Share]:
    """Each group with its plan, and then each plan that belongs to none."""
    plans: dict[int, Plan] = {}  # by the group's position
    alone = []
    taken: dict[str, Plan] = {}  # by id
    for plan in sorted(evidence.plans, key=_precedence, reverse=True):
        if plan.id in taken and _is_unrelated(plan, taken[plan.id]):
            plan = plan._replace(id=id_of_plan("", plan.branch, _work_tree_of(plan)))
        if plan.id in taken:
            continue
        free = {n: group for n, group in enumerate(groups) if n not in plans}
        owner = _owner_of(plan, free, evidence)
        if owner is not None:
            for number, group in free.items():
                if number != owner and (own := _part_of(plan, group, free[owner], evidence)):
                    plans[number] = taken[own.id] = own
                    plan = _without(plan, own)
            plans[owner] = plan
        elif plan.goal or plan.steps or plan.is_blocked:
            alone.append(Share([], plan))
        taken[plan.id] = plan
    return [Share(group, plans.get(n)) for n, group in enumerate(groups)] + alone


def _is_unrelated(plan: Plan, other: Plan) -> bool:
    """Whether two clones' plans have one id only because neither has a goal."""
    if plan.goal or plan.is_replaced or _work_tree_of(plan) == _work_tree_of(other):
        return False
    ours, theirs = ({*map(step_key, each.steps), *each.done} for each in (plan, other))
    return bool(plan.steps) and ours.isdisjoint(theirs)


def _precedence(plan: Plan) -> tuple[bool, bool, bool, datetime]:
    """Of several copies of one plan, the first counts."""
    return plan.is_in_use, not plan.is_replaced, not plan.elsewhere, plan.written


def _owner_of(plan: Plan, groups: dict[int, Group], evidence: Evidence) -> int | None:
    """The position of the group whose plan it is, if it is anybody's."""
    claims = [
        (claim, number)
        for number, group in groups.items()
        for session in group
        if (claim := _claim(session, plan, evidence))
    ]
    return max(claims)[1] if claims else None


def _claim(session: Session, plan: Plan, evidence: Evidence) -> tuple[_Claim, datetime] | None:
    """How strong a session's claim on a plan is, if it has any. The later of two equals wins."""
    is_beside = evidence.work_tree_of(session) == _work_tree_of(plan)
    wrote = _wrote_at(session, plan) if is_beside else LONG_AGO
    if abs(wrote - plan.written) <= LAST_CALL:
        return _Claim.WROTE_LAST, wrote
    if task_named_in(session.request) == plan.id:
        return _Claim.WAS_STARTED_ON_IT, began(session)
    if plan.is_in_use and evidence.new_task_at and last_active(session) < evidence.new_task_at:
        return None
    # Somebody has edited it since, or it has come with a handoff.
    if session.saved.goal and evidence.teammate_of(session) in ("", _teammate_of(plan)):
        return (_Claim.WROTE_EARLIER, wrote) if _is_same(session.saved.goal, plan.goal) else None
    if not is_beside or (session.branch not in ("", plan.branch) and not plan.is_in_use):
        return None
    if LONG_AGO < wrote < plan.written and session.branch in ("", plan.branch):
        return _Claim.WROTE_EARLIER, wrote
    # With no record of the writing, it was there at the time, or was told only to go on.
    was_there = began(session).replace(microsecond=0) <= plan.written <= last_active(session)
    if was_there or _was_sent_to(plan, session):
        return _Claim.WAS_THERE, began(session)
    return None


def _was_sent_to(plan: Plan, session: Session) -> bool:
    request = session.request
    is_bare = says_nothing_new(request) and not task_named_in(request)
    return is_bare and plan.is_in_use and plan.written <= began(session)


def _part_of(plan: Plan, group: Group, owner: Group, evidence: Evidence) -> Plan | None:
    """A task's own steps in a ledger that another has written since.

    It has handed them over, unless the two worked side by side, have different goals, or the other
    has finished a request of its own.
    """
    writers = [each for each in group if each.saved.opened or each.saved.goal]
    if not writers or plan.is_replaced or evidence.work_tree_of(writers[-1]) != _work_tree_of(plan):
        return None
    goal = next((each.saved.goal for each in reversed(writers) if each.saved.goal), "")
    has_other_goal = bool(goal) and not _is_same(goal, plan.goal)
    is_side_by_side = any(began(each) < last_active(writers[-1]) for each in owner)
    is_other_done = owner[-1].ending == "finished" and not says_nothing_new(owner[0].request)
    if not (has_other_goal or is_side_by_side or is_other_done):
        return None
    own = {step_key(step) for each in writers for step in each.saved.opened}
    own -= {step_key(step) for each in owner for step in each.saved.opened}
    steps = tuple(step for step in plan.steps if step_key(step) in own)
    if not steps:
        return None
    written = writers[-1].saved.time or plan.written
    id = id_of_plan(goal, writers[0].id)
    return plan._replace(id=id, written=written, goal=goal, steps=steps, is_blocked=False)


def _without(plan: Plan, part: Plan) -> Plan:
    steps = tuple(step for step in plan.steps if step not in part.steps)
    if part.id != plan.id:
        return plan._replace(steps=steps)
    return plan._replace(id=id_of_plan("", plan.branch), goal="", steps=steps)


def _wrote_at(session: Session, plan: Plan) -> datetime:
    """When a session last wrote the ledger, with a command or by hand."""
    return max(session.saved.time or LONG_AGO, session.written.get(plan.file, LONG_AGO))


def _is_same(goal: str, other: str) -> bool:
    return step_key(goal) == step_key(other)


def _work_tree_of(plan: Plan) -> str:
    return plan.elsewhere.work_tree if plan.elsewhere else ""


def _teammate_of(plan: Plan) -> str:
    return plan.elsewhere.teammate if plan.elsewhere else ""
