"""The parts of a briefing that tell of the task: what was said, planned, broken and done."""

import re
import shlex

from handoff_tools.briefing.layout import Line, Part
from handoff_tools.briefing.model import Briefing, is_filler
from handoff_tools.clients import NAMES, client_named, title_of
from handoff_tools.sessions import words
from handoff_tools.sessions.findings import finding_of
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.session import Failure, Said, Session, how_it_ended
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.text import both_ends, code, count, fenced, one_line
from handoff_tools.tasks.task import Task

_FITS_ON_TOP = 700  # characters of the latest words, which then need not be said twice
_IN_FLIGHT = {
    "main": "In flight, outcome unknown (check before repeating)",
    "stopped": "Stopped by the user while it ran, so it may be half done",
    "background": "Started in the background, and never reported back",
    "subagent": "In flight in a subagent, outcome unknown (check before repeating)",
}
_CHANNELS = {"mid-turn": "(in mid-turn) ", "goal": "Set as the goal: "}


def title(session: Session) -> str:
    """Which session this is."""
    active, kind = session.active, "headless run" if session.is_headless else "session"
    when = f"of {utc_minute(active)}" if active else ""
    return " ".join(filter(None, [title_of(session.client), kind, session.id[:13], when]))


def call_text(call: OpenCall) -> str:
    """A call with its target."""
    return (
        code(call.command)
        if call.command
        else f"{call.tool} {call.target and code(call.target)}".strip()
    )


def failure_text(failure: Failure) -> str:
    """A failure with its reasons."""
    edited = " (files were edited after this run, so run it again)" * failure.is_edited_since
    return code(one_line(failure.command, 200)) + edited + fenced(failure.output)


def open_calls(briefing: Briefing) -> list[OpenCall]:
    """The calls in flight, but for the recipient's own: those lag, or asked for this briefing."""
    task, recipient = briefing.task, briefing.recipient
    is_reading = task.id == recipient.session_id and recipient.source != "resume"
    return [call for call in task.in_flight if not is_reading or call.place == "background"]


def how_it_stopped(briefing: Briefing) -> list[str]:
    """The task's last session, and any other agent that is at work here."""
    task, recipient, lines = briefing.task, briefing.recipient, []
    if recipient.source == "compact":
        lines.append("This is your own task. Your context has just been compacted.")
    elif briefing.tasks and task.id == recipient.session_id and recipient.source != "resume":
        lines.append("This is your own task.")
    elif briefing.tasks:
        lines.append(f"The {title(task)} {how_it_ended(task)}.{_remark(briefing.tasks[0])}")
    if briefing.is_settled:
        return lines
    if task.question:
        lines.append(
            f"It awaits the user's answer to this, so do not decide it yourself: {task.question}"
        )
    lines += [f"{_IN_FLIGHT[call.place]}: {call_text(call)}" for call in open_calls(briefing)]
    lines += [f"The API said: {task.error}"] if task.error else []
    lines += ["Its transcript is not yet read to the end. Run `continuity load`."] * task.is_partial
    for fault in [fault for fault in task.faults if fault.kind in ("lost", "stuck")][-2:]:
        lines.append(f"{code(fault.subject or fault.tool)}: {finding_of(fault).meaning}")
    return lines


def others_at_work(briefing: Briefing) -> list[Task]:
    """The other tasks whose agent may be running now."""
    others = briefing.tasks[1:]
    return [
        t for t in others if t.facts.ending == "unfinished" and t.facts.may_be_at_work(briefing.now)
    ]


def _remark(task: Task) -> str:
    if task.is_settled:
        return " Its task is settled."
    if task.facts.process == "running" and not task.is_own:
        return " That is another agent at work here: leave this task to it, unless the user asks."
    return f" The task has had {task.sessions} sessions." if task.sessions > 1 else ""


def latest_request(briefing: Briefing) -> list[str]:
    """The next action where there is no ledger: the latest request, with what came after it."""
    task, latest = briefing.task, briefing.latest_words
    if briefing.is_settled or not latest:
        return []
    if task.question:
        lead = "Wait for the user's answer. Their latest request was"
    elif task.ending == "finished":
        lead = "The agent has replied to the latest request, so see what is left before redoing it"
    elif task.ending == "stopped":
        lead = "The user stopped the work on this request, so ask before going on"
    else:
        lead = "Go on with the user's latest request"
    first, *later = (
        both_ends(said_text(said, 0), 450) if not _fits(latest) else said_text(said, 0)
        for said in latest
    )
    lines = [
        "\n".join(
            [
                f"{lead}: {first}",
                *(f"Then, which overrides it where they differ: {text}" for text in later[-3:]),
            ]
        )
    ]
    if latest[0].channel == "prompt" and latest[0].about:
        lines.append(f"That answered this from the agent: {latest[0].about}")
    return lines


def _fits(latest: list[Said]) -> bool:
    return (
        len(latest) <= 4 and sum(len(said_text(said, 0).encode()) for said in latest) < _FITS_ON_TOP
    )


def said_text(said: Said, context: int = 130) -> str:
    """The user's words in quotes, with what they were about."""
    quoted = f"“{said.text}”"
    if said.channel == "refusal":
        return f"Refusing {code(one_line(said.about, 120))}: {quoted}"
    if said.channel == "answer":
        return f"Asked “{one_line(said.about, 160)}”: {quoted}"
    if context and (question := words.question_in(said.about)):
        return f"Asked “{both_ends(' '.join(question.split()), context)}”: {quoted}"
    return _CHANNELS.get(said.channel, "") + quoted


def what_was_said(briefing: Briefing) -> Part:
    """All of it in order. What is short of room is the oldest that sets no rule."""
    spoken = [said for said in briefing.task.said if said.text and not is_filler(said)]
    latest, heading = (
        briefing.latest_words,
        "What the user said (oldest first; later words override earlier ones)",
    )
    is_on_top = latest and not briefing.steps and not briefing.is_settled and _fits(latest)
    if briefing.is_settled:
        ends = dict.fromkeys([*spoken[:1], *spoken[-1:]])
        return Part(
            "What the user had asked for (dealt with)", list(map(said_text, ends)), longest=300
        )
    spoken, lines = spoken[: len(spoken) - len(latest)] if is_on_top else spoken, []
    for number, said in enumerate(spoken):
        is_end = number == 0 or said in latest
        lasts = said.channel != "prompt" or words.sounds_like_a_rule(said.text)
        rank = number / len(spoken) + 3 * is_end + lasts + (number >= len(spoken) - 3)
        rank -= words.is_short(said.text) and not lasts and not is_end
        context = 900 if said in latest and briefing.steps else 130
        lines.append(Line(said_text(said, context), rank, 4 if is_end else 1.5 if lasts else 1))
    if lines and is_on_top:
        lines.append(Line("(Their latest words are above, under Next action.)", 9))
    return Part(heading, lines, weight=8, shortest=170, longest=3000)


def refusals(task: Session) -> list[str]:
    """Calls that were refused with no reason. One with a reason is among the user's words."""
    calls = [said.about for said in task.said if said.channel == "refusal" and not said.text]
    return [f"The user refused {code(one_line(call, 160))}" for call in calls[::-1] if call][:5]


def plan_parts(task: Session) -> list[Part]:
    """The plan, a section at a time, so that every heading is kept."""
    plan = task.proposal or task.plan
    sections = re.split(r"\n+(?=#{1,4} )" if "\n#" in plan else r"\n+(?=\d+\. )|\n{2,}", plan)
    lines = [re.sub(r"\n\s*\n", "\n", section).strip() for section in sections if section.strip()]
    heading = "The proposed plan (not approved)" if task.proposal else "The approved plan"
    todos = [f"[{status.replace('_', ' ')}] {text}" for text, status in task.open_todos.items()]
    done = [one_line(text, 70) for text in task.todos if text not in task.open_todos]
    todos += [f"[completed] {'; '.join(done)}"] if done and todos else []
    pending = (
        [re.sub(r"\n\s*", "\n", re.sub(r"(?m)^\d+\. (?=.*:$)", "", task.pending))]
        if task.pending
        else []
    )
    return [
        Part(heading, lines, weight=5, shortest=90, longest=3000, keeps_ends=False, mark="> "),
        Part("Todo list", todos, weight=3, shortest=110),
        Part(
            "Pending at the last compaction, by the client's summary",
            pending,
            weight=2.5,
            longest=2500,
        ),
    ]


def already_done(task: Session) -> Part:
    """What must not be repeated, and the files that were edited."""
    lines = [
        f"Do not repeat: {code(each.command)}" for each in task.published if not each.is_earlier
    ]
    if earlier := [code(one_line(each.command, 90)) for each in task.published if each.is_earlier][
        -2:
    ]:
        lines.append(f"Before the latest request: {', '.join(earlier)}")
    if task.edits:
        lines.append(
            f"Files edited, the latest first: {', '.join(map(code, reversed(task.edits)))}"
        )
    return Part("Already done", lines, weight=3, longest=1200, keeps_ends=False)


def last_reply(task: Session) -> Part:
    """The agent's last words, without the question that stands on top."""
    reply = task.reply.removesuffix(task.question).strip()
    return Part(
        "The agent's last words",
        [re.sub(r"\n\s*\n", "\n", reply)] if reply else [],
        weight=2,
        longest=1500,
    )


def task_line(task: Task) -> str:
    """Another task. One that ended badly keeps its calls in flight."""
    facts = task.facts
    calls = ", ".join(one_line(call_text(call), 120) for call in facts.in_flight[-2:])
    details = [f"In flight: {calls}."] if calls and not task.is_settled else []
    details += [f"{count(len(task.uncommitted), 'file')} uncommitted."] if task.uncommitted else []
    return " ".join(
        [f"The {title(facts)} {how_it_ended(facts)}: “{one_line(facts.request, 140)}”", *details]
    )


def resume_command(task: Session) -> list[str]:
    """The client's own command, where the id is one that it could have given."""
    if task.client not in NAMES or not re.fullmatch(r"\w[\w-]*", task.id):
        return []
    command = shlex.join(client_named(task.client).resume_command(task.id))
    return [f"To take the session itself up again: {code(command)}"]
