"""The command `tasks`."""

from typing import Annotated

from typer import Argument, Option

from handoff_tools.briefing.notice import state_text
from handoff_tools.cli import options as opt
from handoff_tools.cli import output, task_rows
from handoff_tools.jobs import tasks as job


def list_tasks(
    with_settled: Annotated[bool, Option("--all", help="The settled ones too.")] = False,
    as_json: opt.AsJson = False,
    _: opt.Directory = None,
) -> None:
    """List the open tasks of all branches, work trees and machines."""
    project, now = opt.here()
    with output.working("Reading the sessions"):
        tasks, warnings = job.list_tasks(project, now, with_settled)
    output.warn(warnings)
    if as_json:
        output.say_json([task_rows.as_json(each.task, each.root) for each in tasks])
    elif tasks:
        task_rows.say_tasks(tasks, project.root, now)
    elif with_settled:
        output.say("No task is on record.")
    else:
        output.say("No task is open. `continuity tasks --all` lists the settled ones.")


def close(
    names: Annotated[
        list[str], Argument(metavar="TASK...", help="An id, the start of one, or a branch.")
    ],
    _: opt.Directory = None,
) -> None:
    """Settle tasks as closed, not as done. No file changes, and `continue` reopens one."""
    project, now = opt.here()
    for task in job.close(project, names, now):
        about = f"{task.id} “{task.title}”"
        if task.is_settled:
            output.say(f"{about} is {state_text(task, now)} already.")
        elif task.elsewhere and task.elsewhere.teammate:
            output.say(f"Hid {about} here. It stays open for {task.elsewhere.teammate}.")
        else:
            output.say(f"Closed {about}.")


GROUP = opt.Group(list_tasks.__doc__ or "", {"close": close}, default=list_tasks)
