"""The command `board`."""

import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from handoff_tools.briefing.board_row import BoardRow
from handoff_tools.briefing.notice import state_text
from handoff_tools.cli import options as opt
from handoff_tools.cli import output, task_rows
from handoff_tools.jobs import board as job
from handoff_tools.system.text import one_line, printable

_TITLES = "State", "Project", "Branch", "Age", "Files", "Next action"
_STYLES = {
    "died": "bold red",
    "waiting for you": "bold yellow",
    "blocked": "magenta",
    "running": "green",
}


def board(as_json: opt.AsJson = False, _: opt.Directory = None) -> None:
    """Show every project and work tree, with what needs you first."""
    now = datetime.now(UTC)
    rows = job.board(now)
    if as_json:
        output.say_json(list(map(_json, rows)))
    elif not rows:
        output.say("No projects yet. `continuity init` adds the one that you are in.")
    elif sys.stdout.isatty():
        _draw(rows, now)
    else:
        cells = [list(_TITLES)]
        for row in rows:
            cells.append(_cells(row, str(row.path), now))
            for task in row.tasks:
                about = [task.branch, task_rows.age(task.active, now), "", task.title]
                cells.append([f"· {state_text(task, now)}", task.id, *about])
        output.say_table(cells, [])


def _json(row: BoardRow) -> dict[str, object]:
    return row._asdict() | {
        "active": row.active and row.active.isoformat(),
        "tasks": [task_rows.as_json(task, row.path) for task in row.tasks],
    }


def _cells(row: BoardRow, name: str, now: datetime) -> list[str]:
    age = task_rows.age(row.active, now) if row.active else ""
    words = " · ".join(one_line(each, 90) for each in (row.detail, row.next_action) if each)
    return [row.state, name, row.branch, age, str(row.uncommitted or ""), words]


def _draw(rows: list[BoardRow], now: datetime) -> None:
    """The branch stands under the name, which leaves half of 80 columns to the next action."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("State", width=10)
    table.add_column("Project", max_width=22, no_wrap=True)
    table.add_column("Age", justify="right", no_wrap=True, min_width=4)
    table.add_column("Files", justify="right", no_wrap=True, min_width=5)
    table.add_column("Next action", overflow="fold", max_width=output.console().width - 50)
    names = Counter(row.path.name for row in rows)
    for row in rows:
        if any(task.title == row.next_action for task in row.tasks):  # which would say it twice
            row = row._replace(next_action=None)
        name = row.path.name if names[row.path.name] == 1 else str(Path(*row.path.parts[-2:]))
        state, name, branch, *rest = (
            " ".join(printable(cell).split()) for cell in _cells(row, name, now)
        )
        place = Text.assemble((name, "bold"), (f"\n{branch}" if branch else "", "cyan"))
        *numbers, words = map(Text, rest)
        tasks = [
            Text.assemble(
                (f"{task.id} ", "dim"),
                (f"{state_text(task, now)}: ", task_rows.STYLES[task.state]),
                printable(one_line(task.title, 60)),
            )
            for task in row.tasks
        ]
        lines = Text("\n").join(filter(None, [words, *tasks]))
        table.add_row(Text(state, _STYLES.get(state, "dim")), place, *numbers, lines)
    output.console().print(table)
