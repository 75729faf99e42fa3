"""Which sessions belong to one task, and what their facts add up to."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from functools import reduce

from handoff_tools.sessions import words
from handoff_tools.sessions.effects import left_after
from handoff_tools.sessions.session import Failure, Said, Session
from handoff_tools.sessions.trail import TrailEntry, after_pass, since_words
from handoff_tools.tasks.task import FileFacts, began, is_side_question, last_active

Group = list[Session]  # the sessions of one task, in the order in which they began
_OVERLAP = timedelta(seconds=5)  # by which a session may begin before the one that it follows ends


def grouped(sessions: list[Session], files: FileFacts) -> list[Group]:
    """The sessions of each task."""
    groups: list[Group] = []
    for session in sorted(sessions, key=lambda each: (began(each), each.parent, last_active(each))):
        if group := _carried_on(session, groups, files):
            group.append(session)
        elif session.has_activity:
            groups.append([session])
    return groups


def _carried_on(session: Session, groups: list[Group], files: FileFacts) -> Group | None:
    """The task that a session carries on, if any."""
    if forked := next((group for group in groups if _is_fork_of(group, session)), None):
        return forked
    ended = [group for group in groups if last_active(group[-1]) - began(session) <= _OVERLAP]
    ended.sort(key=lambda group: last_active(group[-1]), reverse=True)
    if _opens_with_plan(session):
        planner = next((group for group in ended if group[-1].proposal), None)
        return planner or _most_likely_meant(session, ended)
    if words.says_nothing_new(session.request):
        return _most_likely_meant(session, ended)
    if session.is_headless:
        return None
    return next((group for group in ended if _edits_open_work(session, group, files)), None)


def _is_fork_of(group: Group, session: Session) -> bool:
    if session.parent and any(each.id == session.parent for each in group):
        return True
    # Claude Code's fork is a copy under a new id.
    first = group[0]
    return bool(session.began) and (first.began, first.request) == (session.began, session.request)


def _opens_with_plan(session: Session) -> bool:
    return next((said.brings_plan for said in session.said if said.text), False)


def _most_likely_meant(session: Session, ended: list[Group]) -> Group | None:
    """The task that "continue" means: the latest, but real work first, and a person's first."""
    real = [group for group in ended if not all(map(is_side_question, group))]
    by_hand = [group for group in real if session.is_headless or not group[-1].is_headless]
    return next(iter(by_hand or real or ended), None)


def _edits_open_work(session: Session, group: Group, files: FileFacts) -> bool:
    return any(session.edits.keys() & files.uncommitted(each) for each in group)


def combined(group: Group) -> Session:
    """The facts of all of a task's sessions, under the latest's name."""
    return reduce(_joined, sorted(group[1:], key=last_active), group[0])


def _joined(before: Session, after: Session) -> Session:
    """The facts of a task, once a later session has carried it on."""
    said, trail = _added_by(after, before)
    has_moved_on = bool(after.edits or after.passed or after.published)
    calls = after.in_flight if has_moved_on else before.in_flight + after.in_flight
    published = before.published
    if any(not words.says_nothing_new(said.text) for said in after.said):
        published = [each._replace(is_earlier=True) for each in published]
    return replace(
        after,
        began=before.began,
        is_headless=before.is_headless and after.is_headless,
        said=before.said + said,
        assignment=before.assignment or after.assignment,
        trail=_after_passes(before.trail, _went_well(after, before)) + trail,
        calls=before.calls + after.calls,
        plan=after.plan or before.plan,
        proposal=after.proposal or ("" if after.plan or after.edits else before.proposal),
        todos=after.todos or before.todos,
        todos_age=after.todos_age if after.todos else _older_by(before.todos_age, after.calls),
        in_flight=list({call.identity: call for call in calls}.values()),
        failures=_not_retried(before, after) + after.failures,
        passed=before.passed + after.passed,
        is_edited_since_pass=_is_edited_since_pass(before, after),
        published=list({each.command: each for each in published + after.published}.values()),
        edits=before.edits | after.edits,
        files_read=list(dict.fromkeys(before.files_read + after.files_read)),
    )


def _is_copy(after: Session, before: Session) -> bool:
    """Whether the later session repeats the earlier one's history, as a fork does."""
    return bool(after.began) and after.began == before.began


def _added_by(after: Session, before: Session) -> tuple[list[Said], list[TrailEntry]]:
    """The later session's own words and trail, numbered on from the earlier one's."""
    said = after.said
    trail = after.trail
    if _is_copy(after, before):
        said = _not_repeated(said, before.said)
        first = next((each.number for each in said if each.number), 0)
        trail = since_words(trail, first) if first else []
    last = max((each.number for each in before.said), default=0)
    shift = last + 1 - min((each.number for each in said if each.number), default=1)
    said = [each._replace(number=each.number + shift) if each.number else each for each in said]
    trail = [e._replace(number=e.number + shift) if e.kind == "user" else e for e in trail]
    opening = [TrailEntry("session", after.id, client=after.client)] if trail else []
    return said, opening + trail


def _not_repeated(said: list[Said], earlier: list[Said]) -> list[Said]:
    """What is left of some words once each of the earlier ones has been taken out once."""
    known = Counter((each.text, each.channel) for each in earlier)
    left = []
    for each in said:
        if known[each.text, each.channel]:
            known[each.text, each.channel] -= 1
        else:
            left.append(each)
    return left


def _went_well(after: Session, before: Session) -> list[str]:
    """The later session's checks that passed, and its other commands that ended well."""
    _, trail = _added_by(after, before)
    return after.passed + [e.text for e in trail if e.kind == "command" and e.status == "ok"]


def _after_passes(trail: list[TrailEntry], passed: list[str]) -> list[TrailEntry]:
    return [reduce(after_pass, passed, entry) for entry in trail]


def _older_by(age: int | None, calls: int) -> int | None:
    return None if age is None else age + calls


def _is_edited_since_pass(before: Session, after: Session) -> bool:
    if after.passed:
        return after.is_edited_since_pass
    return before.is_edited_since_pass or bool(before.passed and after.edits)


def _not_retried(before: Session, after: Session) -> list[Failure]:
    """The earlier session's failures that the later one has not run again."""
    retries = [*_went_well(after, before), *(failure.command for failure in after.failures)]
    copied = before.edits if _is_copy(after, before) else {}
    has_new_edits = any(path not in copied for path in after.edits)
    return [
        failure._replace(is_edited_since=failure.is_edited_since or has_new_edits)
        for failure in reduce(left_after, retries, before.failures)
    ]
