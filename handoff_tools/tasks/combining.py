"""What the facts of a task's sessions add up to."""

from collections import Counter
from datetime import datetime
from functools import reduce

from handoff_tools.sessions import words
from handoff_tools.sessions.clearing import left_after
from handoff_tools.sessions.session import Failure, Said, Session
from handoff_tools.sessions.trail import TrailEntry, after_pass, since_words
from handoff_tools.tasks.task import Group, last_active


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
    return after._replace(
        began=before.began,
        branch=after.branch or before.branch,
        is_headless=before.is_headless and after.is_headless,
        said=before.said + said,
        assignment=before.assignment or after.assignment,
        is_scheduled=(before if before.assignment else after).is_scheduled,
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
        written=before.written | after.written,
        scratch=before.scratch + after.scratch,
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


def after_passes_of_others(facts: Session, passed: list[str]) -> Session:
    """A task's facts, once other tasks' sessions have passed these checks."""
    if not passed:
        return facts
    failures = reduce(left_after, passed, facts.failures)
    return facts._replace(failures=failures, trail=_after_passes(facts.trail, passed))


def since_new_task(session: Session, start: datetime | None) -> Session:
    """A session in which `save --new` began a task, from the request that led to it."""
    if not start or last_active(session) < start:
        return session
    earlier = [
        number
        for number, said in enumerate(session.said)
        if said.channel == "prompt" and said.time and said.time < start
    ]
    if len(earlier) < 2:
        return session
    said = session.said[earlier[-1] :]
    trail = since_words(session.trail, said[0].number)
    failures = [failure for failure in session.failures if failure.line > said[0].line]
    return session._replace(said=said, trail=trail, failures=failures)
