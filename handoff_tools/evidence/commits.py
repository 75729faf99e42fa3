"""Which commits hold a task's work."""

from contextlib import suppress

from handoff_tools.evidence.tasks import Survey
from handoff_tools.git import history
from handoff_tools.git.history import Commit
from handoff_tools.system.errors import GitError
from handoff_tools.tasks.files import written_at
from handoff_tools.tasks.task import Task, began


def commits_by_task(tasks: list[Task], survey: Survey) -> dict[str, list[Commit]]:
    """Those of each task, by its id. If its branch is gone, they are sought on the default one."""
    view = survey.view
    found: dict[str, list[Commit]] = {task.id: [] for task in tasks}
    if not (view.git and view.tips):
        return found
    fallback = next(iter(view.tips.default_tips), view.head)
    by_tip: dict[str, list[Task]] = {}
    for task in tasks:
        tip = view.tips.local.get(survey.branches.real_name(task.branch), fallback)
        if tip and task.facts.edits:
            by_tip.setdefault(tip, []).append(task)
    for tip, theirs in by_tip.items():
        since = min(began(task.facts) for task in theirs).replace(microsecond=0)
        with suppress(GitError):
            commits = history.commits_below(view.git, tip, since, view.project.users_files)
            found |= {task.id: _of_task(task, commits, view.project.prefix) for task in theirs}
    return found


def _of_task(task: Task, commits: list[Commit], prefix: str) -> list[Commit]:
    """Those that changed a file of the task's, up to the first after its last edit of that file."""
    start = int(began(task.facts).timestamp())
    awaited = {prefix + path: written_at(path, task.facts) for path in task.facts.edits}
    own = []
    for commit in commits:
        paths = [path for path in commit.paths if path in awaited]
        if paths and commit.time >= start:
            own.append(commit)
            for path in paths:
                if commit.time >= awaited[path]:
                    del awaited[path]
    return own
