"""The parts of a briefing that give a session's plan and its todo list."""

import re

from handoff_tools.briefing.layout import Line, Part
from handoff_tools.sessions.our_words import Title
from handoff_tools.sessions.session import Session
from handoff_tools.system.text import count, one_line

_FILE = r"(?m)(?<![\w./\[\]-])[\w./\[\]-]{1,160}\.[a-z]{1,5}(?=[`:)*]|$)"
# How long a section of a plan may be, beside the others.
_UP_NEXT = [8, 6, 3]  # the first few that name a file that is yet to be edited, or in hand
_LATER = 1.5
_BACKGROUND = 1  # it names no file
_BEHIND = 0.3  # all of its files have been edited


def plan_parts(task: Session) -> list[Part]:
    """The plan and the todo list."""
    title = Title.PROPOSAL if task.proposal else Title.PLAN
    plan = _sized(_sections(task.proposal or task.plan), list(task.edits))
    return [
        Part(title, plan, weight=5, shortest=30, longest=3000, keeps_ends=False, mark="> "),
        Part(Title.TODOS, _todos(task), weight=3, shortest=110),
    ]


def _sections(plan: str) -> list[str]:
    """A plan a section at a time, so that every heading is kept."""
    sections = re.split(r"\n+(?=#{1,4} )" if "\n#" in plan else r"\n+(?=\d+\. )|\n{2,}", plan)
    return [re.sub(r"\n\s*\n", "\n", section).strip() for section in sections if section.strip()]


def _sized(sections: list[str], edits: list[str]) -> list[Line]:
    """Where a plan must be cut, the steps that the edits have not reached keep the most."""
    up_next = iter(_UP_NEXT)
    lines = []
    for number, section in enumerate(sections):
        # A step names its file at its start.
        files = set(re.findall(_FILE, section[:200]))
        is_preamble = number < 2 and len(sections) > 4
        if not (files and edits) or is_preamble:
            size: float = _BACKGROUND
        elif all(_is_among(file, edits[:-1]) for file in files):
            size = _BEHIND
        else:
            size = next(up_next, _LATER)
        heading = section.partition("\n")[0]
        lines.append(Line(section, size=size, least=min(len(heading.encode()) + 12, 110)))
    return lines


def _is_among(named: str, paths: list[str]) -> bool:
    """A plan may give only the end of a path, or all of it from the root of the disk."""
    if named.startswith("/"):
        return any(named.endswith(f"/{path}") for path in paths)
    return any(f"/{path}".endswith("/" + named.removeprefix("./")) for path in paths)


def _todos(task: Session) -> list[str]:
    """The open todos and, if there are any, one line for the completed ones."""
    still_open = task.open_todos
    lines = [f"[{status.replace('_', ' ')}] {text}" for text, status in still_open.items()]
    done = [one_line(text, 70) for text in task.todos if text not in still_open]
    if lines and done:
        lines.append(f"[completed] {'; '.join(done)}")
    if lines and task.todos_age:
        age = count(task.todos_age, "call")
        lines.insert(0, f"(This list is {age} old, so the work may be further on.)")
    return lines
