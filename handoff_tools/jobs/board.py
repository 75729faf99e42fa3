"""A row for each work tree of each project, with what needs the user first."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import get_args

from handoff_tools.briefing.board_row import BoardRow, BoardState, board_row
from handoff_tools.jobs.everywhere import Trouble, in_each_project
from handoff_tools.project.project import Project
from handoff_tools.tasks.task import distinct, urgency
from handoff_tools.view import WorkTreeView

_TIMEOUT = 5  # seconds for a work tree


def board(now: datetime) -> list[BoardRow]:
    """Within one state, the last active comes first. Each open task stands in one row."""
    rows = []
    projects: dict[Path, list[BoardRow]] = {}
    for result in in_each_project(partial(_row, now), _TIMEOUT, per_work_tree=True):
        if isinstance(result, Trouble):
            state: BoardState = "gone" if result.is_gone else "unreadable"
            rows.append(BoardRow(result.root, state, detail=result.message))
        else:
            home, row = result
            projects.setdefault(home, []).append(row)
    rows += [row for trees in projects.values() for row in _with_open_tasks(trees)]
    rows.sort(key=lambda row: row.active.timestamp() if row.active else 0, reverse=True)
    return sorted(rows, key=lambda row: get_args(BoardState).index(row.state))


def _row(now: datetime, tree: Project) -> tuple[Path, BoardRow]:
    return tree.home.root, board_row(WorkTreeView(tree, now))


def _with_open_tasks(trees: list[BoardRow]) -> list[BoardRow]:
    """The rows of one project, without the tasks that are settled or that another row has."""
    placed = [(row.path, task) for row in trees for task in row.tasks]
    kept = [placed[position] for position in distinct([task for _, task in placed])]
    kept.sort(key=lambda each: urgency(each[1]))
    return [
        row._replace(tasks=tuple(task for path, task in kept if path == row.path and task.is_open))
        for row in trees
    ]
