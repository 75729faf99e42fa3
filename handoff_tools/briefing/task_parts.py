"""The parts of a briefing that tell of the task: how it stopped, and what is done."""

import shlex

from handoff_tools.briefing.layout import Part
from handoff_tools.briefing.model import Briefing
from handoff_tools.clients import resume_command_for, title_of
from handoff_tools.sessions.meanings import meaning_of
from handoff_tools.sessions.open_calls import OpenCall
from handoff_tools.sessions.our_words import Title
from handoff_tools.sessions.reads import changes_nothing
from handoff_tools.sessions.session import Failure, Session, how_it_ended
from handoff_tools.sessions.trail import kind_of
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.text import code, fenced, one_line
from handoff_tools.tasks.task import Task

_IN_FLIGHT = {
    "main": "In flight, outcome unknown (check before repeating)",
    "stopped": "Stopped by the user while it ran, so it may be half done",
    "background": "Started in the background, and its end is not on record",
    "subagent": "In flight in a subagent, outcome unknown (check before repeating)",
}


def name_of(session: Session) -> str:
    """Which session this is."""
    active = session.active
    kind = "headless run" if session.is_headless else "session"
    when = f"of {utc_minute(active)}" if active else ""
    return " ".join(filter(None, [title_of(session.client), kind, session.id[:13], when]))


def call_text(call: OpenCall) -> str:
    """A call with its target."""
    if call.command:
        return code(call.command)
    return f"{call.tool} {code(call.target)}".strip() if call.target else call.tool


def failure_text(failure: Failure) -> str:
    """A failure with its reasons."""
    text = code(one_line(failure.command, 200))
    if failure.is_edited_since:
        text += " (files were edited after this run, so run it again)"
    return text + fenced(failure.output)


def open_calls(briefing: Briefing) -> list[OpenCall]:
    """The calls in flight, but for the recipient's own: those lag, or asked for this briefing."""
    task = briefing.task
    recipient = briefing.recipient
    is_reading = task.id == recipient.session_id and recipient.source != "resume"
    return [call for call in task.in_flight if not is_reading or call.place == "background"]


def how_it_stopped(briefing: Briefing) -> list[str]:
    """How the task's last session ended, and what it left open."""
    task = briefing.task
    told = briefing.choice.told if task.id else None  # a plan may have had no session
    recipient = briefing.recipient
    lines = []
    if recipient.source == "compact":
        lines.append("This is your own task. Your context has just been compacted.")
    elif told and task.id == recipient.session_id and recipient.source != "resume":
        lines.append("This is your own task.")
    elif told:
        lines.append(f"The {name_of(task)} {how_it_ended(task)}.{_remark(told, briefing)}")
    if briefing.is_in_short:
        return lines
    if task.question:
        lines.append(
            f"It awaits the user's answer to this, so do not decide it yourself: {task.question}"
        )
    lines += _in_flight(open_calls(briefing))
    if task.error:
        lines.append(f"The API said: {task.error}")
    if task.is_partial:
        lines.append("Its transcript is not yet read to the end. Run `continuity load`.")
    for fault in [fault for fault in task.faults if fault.kind in ("lost", "stuck")][-2:]:
        lines.append(f"{code(fault.subject or fault.tool)}: {meaning_of(fault).words}")
    return lines


def _in_flight(calls: list[OpenCall]) -> list[str]:
    """A line for each call that may have changed something, and then one for the reads."""
    calls = list(filter(kind_of, calls))
    looking = [call for call in calls if kind_of(call) == "read" or changes_nothing(call.command)]
    acting = [call for call in calls if call not in looking]
    acting.sort(key=lambda call: call.place == "background")
    lines = list(dict.fromkeys(f"{_IN_FLIGHT[call.place]}: {call_text(call)}" for call in acting))
    if reads := [call for call in looking if call.place != "background"]:
        lines.append(f"In flight, and only reading: {', '.join(map(call_text, reads[-2:]))}")
    return lines


def _remark(task: Task, briefing: Briefing) -> str:
    if briefing.is_in_short:
        return " Its task is settled."
    if task.is_held and not task.is_own:
        return " That is another agent at work here: leave this task to it, unless the user asks."
    if briefing.choice.lead and task is not briefing.choice.lead:
        return f" Its task is {code(task.id)}, which the ledger may or may not be about."
    sessions = len(task.sessions)
    return f" The task has had {sessions} sessions." if sessions > 1 else ""


def latest_pass(task: Session) -> list[str]:
    """The latest check that passed, and whether that still says anything."""
    if not task.passed or any(failure.command == task.passed[-1] for failure in task.failures):
        return []
    is_edited = task.is_edited_since_pass
    since = "Files were edited since." if is_edited else "No edit is on record since."
    return [f"{code(one_line(task.passed[-1], 200))}. {since}"]


def already_done(task: Session) -> Part:
    """What must not be repeated, and the files that were edited."""
    recent = [each.command for each in task.published if not each.is_earlier]
    earlier = [each.command for each in task.published if each.is_earlier]
    lines = [f"Do not repeat: {code(command)}" for command in recent]
    if earlier:
        commands = ", ".join(code(one_line(command, 90)) for command in earlier[-2:])
        lines.append(f"Before the latest request: {commands}")
    if task.edits:
        paths = ", ".join(map(code, reversed(task.edits)))
        lines.append(f"Files edited, the latest first: {paths}")
    return Part(Title.NOT_TO_REPEAT, lines, weight=3, longest=1200, keeps_ends=False)


def transcript_command(task: Task) -> list[str]:
    """How to read the whole of a task."""
    command = code(f"continuity transcript {task.id}")
    return [f"All that was said and done: {command} (`--find TEXT` searches it)"]


def resume_command(task: Session) -> list[str]:
    """The client's own command, where the id is one that it could have given."""
    if not (words := resume_command_for(task.client, task.id)):
        return []
    return [f"To take the session itself up again: {code(shlex.join(words))}"]
