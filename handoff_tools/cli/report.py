"""The command `report`."""

import re
from functools import partial
from typing import Annotated

from typer import Option

from handoff_tools.cli import options as opt
from handoff_tools.cli.output import say, warn
from handoff_tools.jobs import report as job
from handoff_tools.jobs.everywhere import Trouble, in_each_project
from handoff_tools.system.text import code, one_line

_TIMEOUT = 60  # seconds for a project
# Outside a code span: HTML, links and images, and whatever would start a block.
_MARKUP = r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|([<\[`\\]|^[#>+~=-]|^\*(?= )|(?<=^\d)[.)])"


def report(
    since: opt.Since = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Up to the end of this date.")] = None,
    branch: opt.Branch = None,
    everywhere: opt.Everywhere = False,
    _: opt.Directory = None,
) -> None:
    """Print what is done, decided, open and blocked, for a standup or a pull request."""
    project, now = opt.here()
    selection = job.Selection(opt.start_of(since, now), opt.end_of(until, now), branch)
    if not everywhere:
        say(_markdown(job.report(selection, now, project), "##") or "Nothing to report.")
        return
    results = in_each_project(partial(job.report, selection, now), _TIMEOUT)
    warn(f"{each.root}: {each.message}" for each in results if isinstance(each, Trouble))
    parts = [
        f"## {code(one_line(each.root.name, 200))}\n\n{text}"
        for each in results
        if isinstance(each, job.Summary) and (text := _markdown(each, "###"))
    ]
    say("\n\n".join(parts) or "Nothing to report.")


def _markdown(summary: job.Summary, level: str) -> str:
    lists = {
        "Done": list(map(_item, summary.done)),
        "Decided": list(map(_item, summary.decided)),
        "Open": list(map(_item, summary.open)),
        "Blocked": list(map(_item, summary.blocked)),
        "Tasks": list(map(_task_item, summary.tasks)),
    }
    return "\n\n".join(
        "\n".join([f"{level} {title}\n", *items]) for title, items in lists.items() if items
    )


def _task_item(task: job.TaskSummary) -> str:
    branch = f" on {code(one_line(task.branch, 200))}" if task.branch else ""
    commits = (f"  {_item(f'{commit.id} {commit.subject}')}" for commit in task.commits)
    return "\n".join([f"- Task {task.id}{branch}: {task.state}", *commits])


def _item(text: str) -> str:
    return "- " + re.sub(_MARKUP, lambda m: f"\\{m[2]}" if m[2] else m[0], one_line(text, 1000))
