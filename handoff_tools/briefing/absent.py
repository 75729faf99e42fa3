"""The commits that another clone has made on a task's branch, and that this work tree lacks."""

from handoff_tools.archive import fetched
from handoff_tools.briefing.model import AbsentCommits
from handoff_tools.git import branches, refs
from handoff_tools.sync import heads
from handoff_tools.tasks.task import Task
from handoff_tools.view import WorkTreeView


def absent_commits(task: Task | None, view: WorkTreeView) -> AbsentCommits | None:
    """Those that the task's clone, or another of the user's, has made on its branch."""
    git = view.git
    if not (git and task and view.head):
        return None
    name = heads.name_for(task.branch, task.elsewhere.work_tree if task.elsewhere else "")
    source = task.elsewhere.clone if task.elsewhere else ""
    for clone in sorted(fetched.clones(git), key=lambda clone: clone.id != source):
        is_tasks = clone.id == source
        if not (is_tasks or (clone.is_users(git) and task.branch == view.branch_name)):
            continue
        commit = heads.fetched_commit(git, clone.id, name)
        # Where both have gone on and the task is here, theirs are another task's.
        if not commit or not (is_tasks or refs.is_ancestor(git, view.head, commit)):
            continue
        if not heads.has_come(git, commit, view.branch_name, view.project.users_files):
            number = branches.count_beyond(git, commit, "HEAD")
            ref = heads.fetched_ref(clone.id, name)
            return AbsentCommits(number, clone.whose, ref, task.id if is_tasks else "")
    return None
