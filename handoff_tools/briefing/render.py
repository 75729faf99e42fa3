"""Puts a briefing into words."""

import re
import shlex

from handoff_tools.briefing import task_parts
from handoff_tools.briefing.layout import BUDGET, Part, lay_out
from handoff_tools.briefing.model import Briefing
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import WORKING_SET, Field
from handoff_tools.sessions.findings import finding_of
from handoff_tools.sessions.session import Session
from handoff_tools.system.dates import duration, utc_minute
from handoff_tools.system.text import code, count, one_line

_SETTLED_BUDGET = 2_900


def render(briefing: Briefing) -> str:
    """The whole text, within its budget."""
    state, old = briefing.state, briefing.long_blockers
    task = Session("") if briefing.is_settled else briefing.task
    blockers = [f"**Blocked for over 48 hours:** {item}" for item in old]
    blockers += [item for item in state.texts(Field.BLOCKED) if item not in old]
    at_work = task_parts.others_at_work(briefing)
    others = [each for each in briefing.tasks[1:] if each not in at_work]
    if any(each.is_own for each in briefing.tasks):  # in mid-task, a script's run is only noise
        others = [each for each in others if not each.facts.is_headless]
    stopped = task_parts.how_it_stopped(briefing) + _lost_work(briefing) + _last_handoff(briefing)
    # A quoted ledger says the rest itself.
    listed = State() if briefing.quote else state
    steps = [] if briefing.quote else briefing.steps
    stopped += [
        f"Another agent may be at work here. {task_parts.task_line(each)}" for each in at_work[:3]
    ]
    in_progress = len(state.of(Field.NOW))
    parts = [
        Part("Another record of this branch", _offer(briefing), is_urgent=True),
        Part("How it stopped", stopped, is_urgent=True, longest=1500),
        Part("Next action", _next_action(briefing), is_urgent=True, longest=1500),
        Part("Deadlines", _deadlines(briefing), is_urgent=True),
        Part("Blockers", blockers, is_urgent=True),
        Part("Goal", listed.texts(Field.GOAL), weight=3),
        task_parts.what_was_said(briefing),
        Part("Rules and dead ends", _rules(briefing) + task_parts.refusals(task), weight=8),
        Part("Also in progress", steps[1:in_progress], weight=2),
        Part("Later steps", steps[max(in_progress, 1) :], weight=2),
        Part(
            "The record, in its own words",
            briefing.quote,
            weight=16,
            shortest=1200,
            longest=6000,
            mark="> ",
        ),
        *task_parts.plan_parts(task),
        Part(
            "Failing",
            list(map(task_parts.failure_text, task.failures[::-1][:3])),
            weight=4,
            shortest=400,
            longest=1100,
        ),
        task_parts.already_done(task),
        task_parts.last_reply(briefing.task)._replace(longest=300 if briefing.is_settled else 1500),
        Part("Git now", _git_now(briefing), weight=1.5, longest=500, keeps_ends=False),
        Part(
            "Dropped promises (no longer listed, and not recorded as done; a note, not an order)",
            briefing.dropped_promises,
            most=5,
        ),
        Part("Recently done", listed.texts(Field.DONE)[::-1], most=8),
        Part("Decisions", listed.texts(Field.DECISIONS)[::-1], most=8),
        Part("Open questions", listed.texts(Field.QUESTIONS)),
        Part("Files", listed.texts(*WORKING_SET), weight=0.5, most=8),
        Part("Other notes", _notes(listed.rest[:100_000]), most=20),
        Part("Other sessions", list(map(task_parts.task_line, others[:4])), shortest=300),
        Part("Faults in the transcript (see `continuity recover`)", _faults(task)),
        Part("Trouble in continuity itself (see `continuity status`)", briefing.troubles, weight=3),
        Part("Where to read more", _read_more(briefing), weight=3),
    ]
    is_short = briefing.is_settled and not (briefing.steps or blockers or briefing.quote)
    return lay_out(*_origin(briefing), parts, _SETTLED_BUDGET if is_short else BUDGET)


def _offer(briefing: Briefing) -> list[str]:
    if not (offer := briefing.offer):
        return []
    about = f"A newer handoff, {offer.author}" if offer.author else "This branch's earlier plan"
    action = f" Its next action: {one_line(offer.next_action, 200)}" if offer.next_action else ""
    name = "" if offer.author else f" {offer.name}"
    ways = [f"{code(f'continuity resume{name}')} makes it the ledger.{action}"] * offer.has_plan
    if offer.author and (offer.last_words or not ways):
        ways.append(f"{code(f'continuity load {offer.name}')} briefs from its session.")
        ways += [f"Last said there: {one_line(offer.last_words, 200)}"] * bool(offer.last_words)
    return [" ".join([f"{about}: {code(offer.name)}.", *ways])]


def _rules(briefing: Briefing) -> list[str]:
    """The latest dead ends first. What a short quote holds anyway is not said twice."""
    state, leads = (
        briefing.state,
        {Field.TRIED: "Tried, and it did not work: ", Field.DROPPED: "Given up: "},
    )
    if briefing.quote and sum(len(line.text.encode()) for line in briefing.quote) < 3000:
        return []
    return state.texts(Field.RULES) + [
        leads[f] + text for f in leads for text in state.texts(f)[::-1]
    ]


def _next_action(briefing: Briefing) -> list[str]:
    if not briefing.steps:
        return task_parts.latest_request(briefing)
    spoken = briefing.latest_words[-1].time if briefing.latest_words else None
    is_outdated = spoken and spoken > briefing.origin.written and not briefing.is_settled
    note = "The user has spoken since the ledger was written, and their words below come first."
    return briefing.steps[:1] + [note] * bool(is_outdated)


def _origin(briefing: Briefing) -> tuple[str, str]:
    """Where the record comes from, and the command that shows all of it."""
    origin = briefing.origin
    branch = f"last written on the branch {code(origin.written_on)}"
    if origin.kind == "ledger":
        idle = duration(briefing.now - origin.written)
        age = f"{'stale, ' * origin.is_stale}last active {idle} ago"
        also = ", and this work tree's sessions" * bool(briefing.tasks)
        note = f" It was {branch}." * bool(origin.written_on)
        return f"From the ledger {code(origin.name)}, {age}{also}.{note}", "`continuity show`"
    if origin.kind == "sessions":
        return "From this work tree's sessions; nothing is written in a ledger.", "`continuity log`"
    if origin.kind == "nothing":
        nothing = "Nothing is recorded for this work tree or branch."
        return f"{nothing} `continuity log` lists all handoffs.", "`continuity log`"
    own = f", this branch's own record (the file on disk was {branch}; `save` brings this one back)"
    whose = {
        "own": own if origin.written_on else ", the last of this work tree",
        "borrowed": f", {origin.author}",
        "named": f", {origin.author}" * bool(origin.author),
    }.get(origin.kind, "")
    return f"From the handoff {code(origin.name)}{whose}.", code(f"continuity show {origin.name}")


def _last_handoff(briefing: Briefing) -> list[str]:
    if not briefing.last_handoff or (briefing.tasks and not briefing.last_handoff.summary):
        return []
    header, summary = briefing.last_handoff
    when = f" of {utc_minute(header.date)}" if header.date else ""
    about = one_line(f"a {header.trigger} handoff{when} (status: {header.status})", 150)
    return [f"Work was last handed off in {about}{f': {summary}' if summary else '.'}"]


def _read_more(briefing: Briefing) -> list[str]:
    if not briefing.tasks or briefing.is_settled:
        return []
    stored = [f"All that is kept of it: {code(f'continuity show {briefing.task_handoff}')}"]
    # The recipient is in its own session already, and another machine's transcript is not here.
    is_foreign = briefing.origin.author and not briefing.task_handoff
    can_resume = briefing.task.id != briefing.recipient.session_id and not is_foreign
    resume = task_parts.resume_command(briefing.task) if can_resume else []
    return stored * bool(briefing.task_handoff) + resume


def _faults(task: Session) -> list[str]:
    found = map(finding_of, task.faults)
    return [f"{f.kind} at line {f.line}: {f.meaning} {f.next_step}" for f in found if f.matters][:3]


def _lost_work(briefing: Briefing) -> list[str]:
    if not (drift := briefing.drift).undone:
        return []
    paths = ", ".join(map(code, drift.undone[:8])) + ", …" * (len(drift.undone) > 8)
    what = "Recorded edits are gone without a commit"
    if drift.kept_by:
        what = f"Uncommitted work by {one_line(drift.kept_by, 80)} is not in this work tree"
    command = shlex.join(["continuity", "work", "restore", drift.kept_as, *drift.only])
    remedy = f"{code(command)} brings back what was kept."
    if not drift.kept_as:
        remedy = "`continuity work restore` brings them back only if a copy was kept."
    return [f"{what}: {paths}. {remedy}"]


def _git_now(briefing: Briefing) -> list[str]:
    drift, lines = briefing.drift, []
    if git := briefing.git:
        gaps = [
            f"{n} {side}" for side, n in {"ahead of": git.ahead, "behind": git.behind}.items() if n
        ]
        gap = f", {' and '.join(gaps)} {code(git.upstream)}" if gaps else ""
        paths = ", ".join(code(change.path) for change in git.changes[:12]) + ", …" * (
            len(git.changes) > 12
        )
        changes = (
            f"{count(len(git.changes), 'file')} uncommitted: {paths}"
            if paths
            else "nothing uncommitted."
        )
        lines.append(
            f"On {code(briefing.branch) if briefing.branch else 'a detached HEAD'}{gap}; {changes}"
        )
    if drift.branches and not briefing.origin.written_on:
        then, now = drift.branches
        here = code(now) if now else "a detached HEAD"
        lines.append(f"Another branch: this record is from {code(then)}; you are on {here}.")
    if drift.is_rewritten:
        lines.append("The branch has had its history rewritten (a squash, rebase or reset).")
    if drift.commits:
        latest = "; ".join(one_line(commit, 80) for commit in drift.commits[:3])
        lines.append(f"{count(len(drift.commits), 'new commit')}, latest first: {latest}")
    if drift.gone:
        lines.append(f"Named, but gone: {', '.join(map(code, drift.gone))}")
    return lines


def _deadlines(briefing: Briefing) -> list[str]:
    """Overdue ones first, then the nearest. One whose date is in doubt is shown as typed."""
    now, deadlines = briefing.now, briefing.deadlines.items()
    dated = [
        f"**Overdue by {duration(now - due)}:** {item}"
        if due < now
        else f"{item}: due in {duration(due - now)}"
        for due, item in sorted((due, item) for item, due in deadlines if due)
    ]
    return dated + [item for item, due in deadlines if not due]


def _notes(rest: str) -> list[str]:
    """Text that fits no field, a paragraph at a time, each under its own heading."""
    notes, heading = [], ""
    text = re.sub(r"(?s)<!--.{0,5000}?-->", "", rest)
    for paragraph in re.split(r"\n{2,}|\n(?=#+ )", text):
        if title := re.match(r"#+ (.*)\n?", paragraph):
            heading, paragraph = f"{title[1]}: ", paragraph[title.end() :]
        paragraph = paragraph.strip()
        is_label = "\n" not in paragraph and paragraph.rstrip("* ").endswith(":")
        is_placeholder = re.match(r"[\w -]+: \W*(?i:no(?:ne|thing)\b)", paragraph)
        if paragraph and not is_label and not is_placeholder:
            gap = "\n" if heading and "\n" in paragraph else ""
            notes.append(heading + gap + paragraph)
            heading = ""
    return notes
