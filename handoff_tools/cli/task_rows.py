"""A task as `tasks`, `continue` and `board` print it."""

import sys
from datetime import datetime
from pathlib import Path

from handoff_tools.briefing.notice import state_text
from handoff_tools.cli import output
from handoff_tools.clients import title_of
from handoff_tools.evidence.repository import Found
from handoff_tools.system.dates import duration
from handoff_tools.system.text import one_line, printable
from handoff_tools.tasks.task import Task, TaskState

STYLES: dict[TaskState, str] = {
    "died": "bold red",
    "limited": "bold magenta",
    "waiting": "bold yellow",
    "running": "green",
    "open": "",
    "settled": "dim",
}
_TITLES = "Task", "State", "Age", "Client", "Branch", "Where", "Title"


def as_json(task: Task, root: Path) -> dict[str, object]:
    """The public keys. One that was last worked on in another clone has no path here."""
    return {
        "id": task.id,
        "title": task.title,
        "state": task.state,
        "branch": task.branch,
        "path": None if task.elsewhere else str(root / task.folder),
        "client": task.facts.client or None,
        "active": task.active.replace(microsecond=0).isoformat(),
        "next_action": task.next_action,
    }


def age(time: datetime, now: datetime) -> str:
    """Such as `5m` or `3d`."""
    number, _, unit = duration(now - time).partition(" ")
    return number + unit[:1]


def say_tasks(tasks: list[Found], here: Path, now: datetime, is_numbered: bool = False) -> None:
    """Print a table of tasks for somebody in the work tree at `here`."""
    if sys.stdout.isatty():
        _draw(tasks, here, now, is_numbered)
        return
    rows = [
        [t.id, state_text(t, now), age(t.active, now), t.facts.client, t.branch, place, t.title]
        for t, place in ((each.task, _place(each, here)) for each in tasks)
    ]
    output.say_table([_TITLES, *rows], [])


def _draw(tasks: list[Found], here: Path, now: datetime, is_numbered: bool) -> None:
    """What does not fit in 80 columns beside the title stands under it."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    if is_numbered:
        table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Task", no_wrap=True, min_width=6)
    table.add_column("State", max_width=19)
    table.add_column("Age", justify="right", no_wrap=True, min_width=4)
    table.add_column("Title", overflow="fold", max_width=max(output.console().width - 40, 20))
    for number, found in enumerate(tasks, 1):
        task = found.task
        client = title_of(task.facts.client) if task.sessions else "a plan"
        about = " · ".join(filter(None, [task.branch, _place(found, here), client]))
        title = Text.assemble((_plain(task.title, 100), "bold"), "\n", (_plain(about, 200), "cyan"))
        if task.state == "waiting" and task.facts.question:
            title.append(f"\n{_plain(task.facts.question, 120)}", "yellow")
        state = Text(state_text(task, now), STYLES[task.state])
        cells = [Text(task.id), state, Text(age(task.active, now)), title]
        table.add_row(*([Text(str(number))] if is_numbered else []), *cells)
    output.console().print(table)


def _place(found: Found, here: Path) -> str:
    """Where a task is, unless that is the root of the work tree at `here`."""
    task = found.task
    if task.elsewhere:
        return f"{task.elsewhere.teammate}'s" if task.elsewhere.teammate else "another checkout"
    if found.root != here:
        return str(found.root / task.folder)
    return task.folder and f"{task.folder}/"


def _plain(text: str, limit: int) -> str:
    return one_line(printable(text), limit)
