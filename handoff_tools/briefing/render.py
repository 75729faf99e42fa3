"""Puts a briefing into words."""

import re
from functools import partial

from handoff_tools.briefing import git_parts, other_tasks, said_parts, task_parts
from handoff_tools.briefing.layout import BUDGET, Line, Part, lay_out
from handoff_tools.briefing.model import Briefing
from handoff_tools.briefing.plan_parts import plan_parts
from handoff_tools.briefing.trail_part import what_happened_last
from handoff_tools.ledger.state import State
from handoff_tools.ledger.vocabulary import WORKING_SET, Field
from handoff_tools.sessions.meanings import NEXT_STEPS, meaning_of
from handoff_tools.sessions.our_words import Title
from handoff_tools.sessions.session import Session
from handoff_tools.system.dates import duration, utc_minute
from handoff_tools.system.text import code, one_line

_SETTLED_BUDGET = 2_900


def render(briefing: Briefing) -> str:
    """The whole text, within its budget."""
    task = Session(client="") if briefing.is_in_short else briefing.task
    blockers = _blockers(briefing)
    # A quoted ledger says the rest itself.
    listed = State() if briefing.quote else briefing.state
    steps = [] if briefing.quote else briefing.steps
    in_progress = set(briefing.state.texts(Field.NOW))
    progress = State() if briefing.owner_of_record else listed  # or it would pass for this task's
    quote = [Line(passage.text, passage.worth) for passage in briefing.quote]
    failing = list(map(task_parts.failure_text, briefing.failures))
    parts = [
        Part(Title.OFFER, _offer(briefing), is_urgent=True),
        Part(
            Title.STOPPED, _how_it_stopped(briefing), is_urgent=True, longest=1500, is_quoted=True
        ),
        Part(Title.NEXT_ACTION, _next_action(briefing), is_urgent=True, longest=1500),
        Part(Title.DEADLINES, _deadlines(briefing), is_urgent=True),
        Part(Title.BLOCKERS, blockers, is_urgent=True),
        Part(Title.GOAL, [] if briefing.quote else briefing.goal, weight=3),
        said_parts.what_was_said(briefing),
        said_parts.assignment(briefing),
        Part(Title.RULES, _rules(briefing) + said_parts.refusals(task), weight=8),
        Part(Title.IN_PROGRESS, [step for step in steps[1:] if step in in_progress], weight=2),
        Part(Title.LATER, [step for step in steps[1:] if step not in in_progress], weight=2),
        Part(Title.QUOTE, quote, weight=16, shortest=1200, longest=6000, mark="> "),
        *plan_parts(task),
        Part(Title.FAILING, failing, weight=4, shortest=400, longest=1100),
        Part(Title.PASSED, task_parts.latest_pass(task), weight=2, shortest=260),
        task_parts.already_done(task),
        Part(Title.GIT, git_parts.git_now(briefing), weight=1.5, longest=500, keeps_ends=False),
        Part(Title.PROMISES, briefing.dropped_promises, most=5),
        Part(Title.DONE, progress.texts(Field.DONE)[::-1], most=8),
        Part(Title.DECISIONS, listed.texts(Field.DECISIONS)[::-1], most=8),
        Part(Title.QUESTIONS, listed.texts(Field.QUESTIONS)),
        Part(Title.FILES, progress.texts(*WORKING_SET), weight=0.5, most=8),
        Part(Title.NOTES, _notes(listed.rest[:100_000]), most=20),
        other_tasks.second_task(briefing),
        Part(Title.OTHER_SESSIONS, other_tasks.other_sessions(briefing), weight=2, shortest=450),
        Part(Title.FAULTS, _faults(task)),
        Part(Title.TROUBLE, briefing.troubles, weight=3),
        Part(Title.READ_MORE, _read_more(briefing), weight=3),
    ]
    has_little_to_say = briefing.is_in_short and not (briefing.steps or blockers or briefing.quote)
    budget = _SETTLED_BUDGET if has_little_to_say else BUDGET
    trail = partial(what_happened_last, briefing)
    return lay_out(
        _source(briefing) + _subject(briefing), _command_for_more(briefing), parts, trail, budget
    )


def _how_it_stopped(briefing: Briefing) -> list[str]:
    return [
        *task_parts.how_it_stopped(briefing),
        *other_tasks.whereabouts(briefing),
        *git_parts.unfinished_operation(briefing),
        *git_parts.lost_work(briefing.drift),
        *git_parts.stashed_work(briefing),
        *_last_handoff(briefing),
        *other_tasks.others_at_work(briefing),
    ]


def _blockers(briefing: Briefing) -> list[str]:
    long = briefing.long_blockers
    others = [item for item in briefing.state.texts(Field.BLOCKED) if item not in long]
    return [f"**Blocked for over 48 hours:** {item}" for item in long] + others


def _offer(briefing: Briefing) -> list[str]:
    if not (offer := briefing.offer):
        return []
    about = f"A newer handoff, {offer.author}" if offer.author else "This branch's earlier plan"
    sentences = [f"{about}: {code(offer.name)}."]
    if offer.has_plan:
        command = "continuity resume" if offer.author else f"continuity resume {offer.name}"
        sentences.append(f"{code(command)} makes it the ledger.")
        if offer.next_action:
            sentences.append(f"Its next action: {one_line(offer.next_action, 200)}")
    if offer.author and (offer.last_words or not offer.has_plan):
        sentences.append(f"{code(f'continuity load {offer.name}')} briefs from its session.")
        if offer.last_words:
            sentences.append(f"Last said there: {one_line(offer.last_words, 200)}")
    return [" ".join(sentences)]


def _rules(briefing: Briefing) -> list[str]:
    """The rules, then the latest dead ends. What a short quote holds anyway is not said twice."""
    state = briefing.state
    if briefing.quote and sum(len(passage.text.encode()) for passage in briefing.quote) < 3000:
        return [rule for rule in briefing.rules if rule not in state.texts(Field.RULES)]
    return [
        *briefing.rules,
        *(f"Tried, and it did not work: {text}" for text in reversed(state.texts(Field.TRIED))),
        *(f"Given up: {text}" for text in reversed(state.texts(Field.DROPPED))),
    ]


def _next_action(briefing: Briefing) -> list[str]:
    if briefing.ledger_action:
        lines = [briefing.ledger_action]
    elif briefing.quote:
        pointer = f"Take the open steps from the quotation below: {Title.QUOTE}."
        lines = [*said_parts.latest_request(briefing), pointer]
    else:
        return said_parts.latest_request(briefing)
    spoken = briefing.latest_words[-1].time if briefing.latest_words else None
    if spoken and spoken > briefing.origin.written and not briefing.is_in_short:
        lines.append(
            "The user has spoken since the ledger was written, and their words below come first."
        )
    return lines


def _source(briefing: Briefing) -> str:
    """Where the record comes from."""
    origin = briefing.origin
    if origin.kind == "ledger":
        return _ledger_source(briefing)
    if origin.kind == "sessions":
        return "From this work tree's sessions; nothing is written in a ledger."
    if origin.kind == "nothing" and briefing.lacks_sessions:
        return "There may be earlier work here, but it could not be read: see below."
    if origin.kind == "nothing":
        return (
            "Nothing is recorded for this work tree or branch. `continuity log` lists all handoffs."
        )
    source = f"From the handoff {code(origin.name)}"
    if origin.author:
        return f"{source}, {origin.author}."
    if origin.kind == "named" or briefing.is_asked_for:
        return f"{source}."
    if origin.written_on:
        on_disk = f"the file on disk was last written on the branch {code(origin.written_on)}"
        return f"{source}, this branch's own record ({on_disk}; `save` brings this one back)."
    return f"{source}, the last of this work tree."


def _subject(briefing: Briefing) -> str:
    lead = briefing.choice.lead
    return f" The task's id is {code(lead.id)}." if lead and not lead.is_side_question else ""


def _ledger_source(briefing: Briefing) -> str:
    origin = briefing.origin
    clauses = [f"From the ledger {code(origin.name)}"]
    if origin.is_stale:
        clauses.append("stale")
    clauses.append(f"last active {duration(briefing.now - origin.written)} ago")
    if briefing.choice.told:
        clauses.append("and this work tree's sessions")
    source = ", ".join(clauses) + "."
    if origin.written_on:
        source += f" It was last written on the branch {code(origin.written_on)}."
    return source


def _command_for_more(briefing: Briefing) -> str:
    origin = briefing.origin
    if origin.kind == "sessions":
        return "`continuity transcript`"
    if origin.kind == "ledger":
        return "`continuity show`"
    return code(f"continuity show {origin.name}") if origin.name else "`continuity log`"


def _last_handoff(briefing: Briefing) -> list[str]:
    if not briefing.last_handoff or (briefing.choice.told and not briefing.last_handoff.summary):
        return []
    header, summary = briefing.last_handoff
    when = f" of {utc_minute(header.date)}" if header.date else ""
    about = one_line(f"a {header.trigger} handoff{when} (status: {header.status})", 150)
    ending = f": {summary}" if summary else "."
    return [f"Work was last handed off in {about}{ending}"]


def _read_more(briefing: Briefing) -> list[str]:
    if not (briefing.choice.told and briefing.choice.told.sessions) or briefing.is_in_short:
        return []
    lines = task_parts.transcript_command(briefing.choice.told)
    if briefing.task_handoff:
        lines.append(f"Its latest handoff: {code(f'continuity show {briefing.task_handoff}')}")
    # The recipient is in its own session already, and another machine's transcript is not here.
    is_foreign = briefing.choice.told.elsewhere or (
        briefing.origin.author and not briefing.task_handoff
    )
    if briefing.task.id != briefing.recipient.session_id and not is_foreign:
        lines += task_parts.resume_command(briefing.task)
    return lines


def _faults(task: Session) -> list[str]:
    lines = []
    for fault in task.faults:
        kind, grade, words = meaning_of(fault)
        if grade != "advice":
            lines.append(f"{kind} at line {fault.line}: {words} {NEXT_STEPS[kind]}")
    return lines[:3]


def _deadlines(briefing: Briefing) -> list[str]:
    """Overdue ones first, then the nearest. One whose date is in doubt is shown as typed."""
    lines = []
    for due, item in sorted((due, item) for item, due in briefing.deadlines.items() if due):
        if due < briefing.now:
            lines.append(f"**Overdue by {duration(briefing.now - due)}:** {item}")
        else:
            lines.append(f"{item}: due in {duration(due - briefing.now)}")
    return lines + [item for item, due in briefing.deadlines.items() if not due]


def _notes(rest: str) -> list[str]:
    """Text that fits no field, a paragraph at a time, each under its own heading."""
    notes = []
    heading = ""
    text = re.sub(r"(?s)<!--.{0,5000}?-->", "", rest)
    for paragraph in re.split(r"\n{2,}|\n(?=#+ )", text):
        if title := re.match(r"#+ (.*)\n?", paragraph):
            heading = f"{title[1]}: "
            paragraph = paragraph[title.end() :]
        paragraph = paragraph.strip()
        is_label = "\n" not in paragraph and paragraph.rstrip("* ").endswith(":")
        is_placeholder = re.match(r"[\w -]+: \W*(?i:no(?:ne|thing)\b)", paragraph)
        if paragraph and not is_label and not is_placeholder:
            gap = "\n" if heading and "\n" in paragraph else ""
            notes.append(heading + gap + paragraph)
            heading = ""
    return notes
