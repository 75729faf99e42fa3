"""A row for each work tree of each project, with what needs the user first."""

from datetime import datetime
from functools import partial
from typing import get_args

from handoff_tools.briefing.board_row import Glance, Standing, glance
from handoff_tools.jobs.everywhere import Trouble, in_each_project
from handoff_tools.project.project import Project
from handoff_tools.view import WorkTreeView

_PATIENCE = 5  # seconds for a work tree


def board(now: datetime) -> list[Glance]:
    """Within one state, the last active comes first."""
    rows = [
        Glance(row.root, "gone" if row.is_gone else "unreadable", detail=row.message)
        if isinstance(row, Trouble)
        else row
        for row in in_each_project(partial(_row, now), _PATIENCE, per_work_tree=True)
    ]
    rows.sort(key=lambda row: row.active.timestamp() if row.active else 0, reverse=True)
    return sorted(rows, key=lambda row: get_args(Standing).index(row.state))


def _row(now: datetime, tree: Project) -> Glance:
    return glance(WorkTreeView(tree, now))
