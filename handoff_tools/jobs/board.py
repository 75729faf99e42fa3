"""A row for each work tree of each project, with what needs the user first."""

from datetime import datetime
from functools import partial
from typing import get_args

from handoff_tools.briefing.board_row import BoardRow, BoardState, board_row
from handoff_tools.jobs.everywhere import Trouble, in_each_project
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView

_TIMEOUT = 5  # seconds for a work tree


def board(now: datetime) -> list[BoardRow]:
    """Within one state, the last active comes first."""
    rows = [
        BoardRow(row.root, "gone" if row.is_gone else "unreadable", detail=row.message)
        if isinstance(row, Trouble)
        else row
        for row in in_each_project(partial(_row, now), _TIMEOUT, per_work_tree=True)
    ]
    rows.sort(key=lambda row: row.active.timestamp() if row.active else 0, reverse=True)
    return sorted(rows, key=lambda row: get_args(BoardState).index(row.state))


def _row(now: datetime, tree: Project) -> BoardRow:
    return board_row(WorkTreeView(tree, now))
