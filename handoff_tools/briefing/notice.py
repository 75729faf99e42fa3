"""The one line by which the person sees what their agent was briefed on."""

from datetime import datetime

from handoff_tools.briefing.model import Briefing
from handoff_tools.clients import title_of
from handoff_tools.sessions.session import how_it_ended
from handoff_tools.system.dates import clock_time, duration
from handoff_tools.system.text import count, one_line, printable
from handoff_tools.tasks.task import Task


def notice_of(briefing: Briefing, tasks: list[Task]) -> str:
    """Which task, how it ended, how many of `tasks` are open too, and any failure of ours."""
    lead = briefing.choice.lead
    others = [task for task in tasks if task.is_open and not (lead and task.id in lead.ids)]
    sentences = []
    if lead and (lead.is_open or briefing.is_asked_for):
        title = f"“{one_line(lead.title, 60)}” ({lead.id})"
        sentences.append(f"briefed on {title}{_ending(lead, briefing)}.")
    elif others:
        sentences.append("no task to take up here.")
    if others:
        sentences.append(f"{count(len(others), 'other task')} open: see `continuity tasks`.")
    if briefing.troubles:
        sentences.append(f"Trouble: {one_line(briefing.troubles[0], 200)}")
    return printable(" ".join(sentences))


def state_text(task: Task, now: datetime) -> str:
    """A task's state for people, with the end of its limit or the reason why it is settled."""
    if task.state == "limited" and task.facts.limit_resets:
        return f"limited until {clock_time(task.facts.limit_resets, now)}"
    return f"settled ({task.settled_by})" if task.settled_by else task.state


def _ending(task: Task, briefing: Briefing) -> str:
    facts = task.facts
    age = duration(briefing.now - task.active)
    if not task.sessions:
        return f", a plan written {age} ago"
    if facts.id == briefing.recipient.session_id:
        return ", this session's own task"
    if task.state == "waiting":
        return f". {title_of(facts.client)} was waiting for you ({age} ago)"
    return f". {title_of(facts.client)} {how_it_ended(facts)} ({age} ago)"
