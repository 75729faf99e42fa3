"""The tasks of a work tree, each with its one state."""

from datetime import datetime, timedelta

from handoff_tools.sessions.clearing import left_after
from handoff_tools.sessions.session import Session
from handoff_tools.sessions.words import only_asks_for_commit, only_thanks
from handoff_tools.tasks.combining import after_passes_of_others, combined, since_new_task
from handoff_tools.tasks.evidence import BranchFate, Evidence
from handoff_tools.tasks.files import has_committed
from handoff_tools.tasks.joining import grouped, ids_of
from handoff_tools.tasks.plans import Share, shared_out
from handoff_tools.tasks.task import (
    LAST_CALL,
    Asker,
    Group,
    Settlement,
    Task,
    TaskState,
    began,
    has_worked,
    is_side_question,
    last_active,
    last_spoken,
)

# For so long, a client whose exit is not on record may still be open, and a limit with no time
# of its reset may still hold.
_A_WHILE = timedelta(hours=24)
_TO_ANSWER = timedelta(days=3)  # a question that closes a reply, with nothing else left open
_MOST_PASSES = 60  # of one branch, that a failure is held against
_Passes = dict[str, dict[str, datetime]]  # by branch: when each check last passed, the latest first


def tasks_of(evidence: Evidence, asker: Asker) -> list[Task]:
    """The tasks, in no order. What has become of their branches is still to be applied."""
    passes = _passes_in(evidence)
    shares = shared_out(grouped(evidence), evidence)
    return [task for share in shares if (task := _task(share, evidence, passes, asker))]


def settled_by_branch(task: Task, fate: BranchFate) -> Task:
    """A task, settled if its branch was merged or deleted and nothing of it is left behind."""
    if task.uncommitted or task.stashed or task.undone or task.state == "running":
        return task
    if _was_cut_off_in_later_work(task):
        return task
    if fate.is_deleted or (fate.recreated and task.active < fate.recreated):
        return _settled(task, "deleted")
    start = began(task.facts).replace(microsecond=0)
    has_contributed = task.facts.edits or has_committed(task.facts) or not task.sessions
    has_own_commits = has_contributed and fate.committed and start <= fate.committed
    if has_own_commits and fate.merged and not _has_gone_on(task, fate.merged):
        return _settled(task, "merged")
    return task


def facts_of(sessions: Group, passed_by_others: list[str], new_task_at: datetime | None) -> Session:
    """What these sessions of one task add up to; nothing, if there are none."""
    if not sessions:
        return Session(client="")
    facts = combined([since_new_task(each, new_task_at) for each in sessions])
    return after_passes_of_others(facts, passed_by_others)


def _was_cut_off_in_later_work(task: Task) -> bool:
    """Whether it stopped short in a request that came after all edits, and so is in no commit."""
    facts = task.facts
    asked = last_spoken(facts)
    last_edit = max(facts.written.values(), default=None)
    if not (last_edit and last_edit < asked):
        return False
    if facts.in_flight:
        return True
    end = last_active(facts) + LAST_CALL
    has_led_to_commit = int(asked.timestamp()) <= task.committed_at <= end.timestamp()
    request = facts.said[-1].text if facts.said else ""
    is_met = only_thanks(request) or (has_led_to_commit and only_asks_for_commit(request))
    return task.state in ("died", "limited") and not is_met


def _task(share: Share, evidence: Evidence, passes: _Passes, asker: Asker) -> Task | None:
    sessions, plan = share
    ids = ids_of(sessions) + ([plan.id] if plan else [])
    is_own = any(each.id == asker.session_id for each in sessions)
    if not asker.has_past:  # a session that has only just begun is here to learn of the others
        sessions = [each for each in sessions if each.id != asker.session_id or has_worked(each)]
    sessions = [each for each in sessions if each.has_activity]
    if not (sessions or plan):
        return None
    facts = facts_of(sessions, [], evidence.new_task_at)
    task = Task(id=ids[0], ids=set(ids), facts=facts, sessions=sessions, plan=plan, is_own=is_own)
    if plan and plan.written >= last_active(facts):
        task.branch, task.elsewhere = plan.branch or facts.branch, plan.elsewhere
    else:
        task.branch, task.elsewhere = facts.branch, evidence.elsewhere.get(facts.id)
    task.is_side_question = not task.steps and bool(sessions) and _are_side_questions(task)
    _add_files(task, evidence)
    if not task.stashed:  # or no check has seen its edits
        task.passed_by_others = _passed_since(facts, passes.get(task.branch, {}))
        task.facts = after_passes_of_others(facts, task.passed_by_others)
    if settlement := _settlement(task, evidence):
        return _settled(task, settlement)
    task.state = _state_of(task.facts, evidence.now)
    return task


def _are_side_questions(task: Task) -> bool:
    return all(map(is_side_question, task.sessions)) and not (task.plan and task.plan.goal)


def _add_files(task: Task, evidence: Evidence) -> None:
    uncommitted = (path for s in task.sessions for path in evidence.files_of(s).uncommitted(s))
    task.uncommitted = list(dict.fromkeys(uncommitted))
    here = [each for each in task.sessions if each.id not in evidence.elsewhere]
    if here:  # the edits of the others may never have been in this work tree
        facts = task.facts if len(here) == len(task.sessions) else combined(here)
        task.undone = evidence.files.undone(facts)
        task.committed_at = evidence.files.committed_at(facts)
        task.stashed = evidence.files.stashed(facts)


def _passes_in(evidence: Evidence) -> _Passes:
    here = (each for each in evidence.sessions if each.id not in evidence.elsewhere)
    passed = [(time, each.branch, check) for each in here for check, time in each.passed_at.items()]
    passes: _Passes = {}
    for time, branch, check in sorted(passed, reverse=True):
        passes.setdefault(branch, {}).setdefault(check, time)
    return passes


def _passed_since(facts: Session, passes: dict[str, datetime]) -> list[str]:
    """The checks that have passed since, and that clear one of these failures."""
    clearing = []
    for failure in facts.failures:
        failed = failure.time or last_active(facts)
        later = [check for check, time in passes.items() if time > failed]
        likely = [check for check in later if check == failure.command] + later[:_MOST_PASSES]
        clearing += [next((check for check in likely if not left_after([failure], check)), "")]
    return list(dict.fromkeys(filter(None, clearing)))


def _settlement(task: Task, evidence: Evidence) -> Settlement | None:
    closed = evidence.closed_at(task.closing_keys, task.teammate)
    if closed and not _has_gone_on(task, closed):
        return "closed"
    plan = task.plan
    if plan and not task.sessions:
        if plan.is_replaced:
            return "replaced"
        return "finished" if plan.done and not (plan.steps or plan.is_blocked) else None
    is_planned = task.steps or (plan and plan.is_blocked and not plan.is_replaced)
    has_work_left = is_planned or task.uncommitted or task.stashed
    return "finished" if _has_ended_well(task.facts, evidence.now) and not has_work_left else None


def _has_gone_on(task: Task, time: datetime) -> bool:
    """Whether the user has spoken in a task, or its plan was written, after that time."""
    return last_spoken(task.facts) > time or bool(task.plan and task.plan.written > time)


def _has_ended_well(facts: Session, now: datetime) -> bool:
    """Whether the client has left after a whole turn, with nothing open."""
    is_long_silent = facts.process == "unknown" and now - last_active(facts) > _A_WHILE
    has_left = facts.process in ("exited", "gone") or is_long_silent
    is_asking = facts.question and now - last_active(facts) < _TO_ANSWER
    is_open = facts.open_todos or is_asking or facts.failures or facts.proposal
    return facts.ending == "finished" and has_left and not is_open


def _settled(task: Task, settlement: Settlement) -> Task:
    return task._replace(state="settled", settled_by=settlement)


def _state_of(facts: Session, now: datetime) -> TaskState:
    if facts.is_limited:
        return "limited" if now < (facts.limit_resets or last_active(facts) + _A_WHILE) else "open"
    if (facts.question or facts.proposal) and not facts.has_died:
        return "waiting"
    if facts.seems_dead(now):
        return "died"
    if facts.ending == "api-error" and facts.process == "running":
        return "waiting"
    return "running" if facts.is_open_ended else "open"
