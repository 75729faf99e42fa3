"""The command `continue`."""

import shlex
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.briefing.absent import absent_commits
from handoff_tools.briefing.git_parts import absent_in_words
from handoff_tools.cli import options as opt
from handoff_tools.cli import output, task_rows
from handoff_tools.cli.output import can_ask, say
from handoff_tools.clients import NAMES, title_of
from handoff_tools.evidence.repository import Found
from handoff_tools.jobs import go_on as job
from handoff_tools.jobs.go_on import Candidates, Launch
from handoff_tools.kept_work import limits
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import count, one_line, printable, some_of

_MOST_OFFERED = 9
_MOST_LISTED = 40  # files


def go_on(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[TASK] [-- ARGS]",
            help="An id, the start of one, or a branch; then arguments for the client.",
        ),
    ] = None,
    client: Annotated[
        str | None,
        Option(
            "--in",
            metavar="CLIENT",
            autocompletion=lambda: list(NAMES),
            help=f"One of {', '.join(NAMES)}; by default the task's own, unless that is limited.",
        ),
    ] = None,
    dry_run: opt.DryRun = False,
    yes: opt.Yes = False,
    _: opt.Directory = None,
) -> None:
    """Start a client on a task, in its folder: by that client's own resume, or briefed on it."""
    name, arguments = _split(words or [])
    project, now = opt.here()
    with output.working("Reading the sessions"):
        candidates = job.candidates(project, name, now)
    found = _chosen(candidates, project.root, now, may_ask=can_ask() and not yes)
    launch = job.plan_launch(found, client, arguments)
    about = f"{launch.task.id} “{one_line(launch.task.title, 60)}” in {title_of(launch.client)}"
    if dry_run:
        say("\n".join([f"Would continue {about}.", *_what_comes(launch), *_steps(launch)]))
        output.warn(_what_is_missing(launch))
        return
    if launch.task.state == "running" and not launch.task.is_held:
        output.warn(["Its last session is running or was killed. If it is running, stop it."])
    if lines := _what_comes(launch):
        say("\n".join([f"The task is {about}.", *lines]))
    output.warn(_what_is_missing(launch))
    if not yes:
        _confirm(launch)
    say("\n".join([*job.prepare(launch, now), f"Continuing {about}."]))
    job.start(launch)


def _split(words: list[str]) -> tuple[str | None, list[str]]:
    """The task and the client's arguments. The parser has dropped the `--` between them."""
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    names = words[: len(words) - len(arguments)]
    if len(names) > 1:
        raise typer.BadParameter("give one task, and put the client's own arguments after --")
    return (names[0] if names else None), arguments


def _chosen(candidates: Candidates, here: Path, now: datetime, may_ask: bool) -> Found:
    tasks = candidates.tasks[:_MOST_OFFERED]
    if len(tasks) == 1 or (candidates.has_lead and not may_ask):
        return tasks[0]
    task_rows.say_tasks(tasks, here, now, is_numbered=may_ask)
    if more := len(candidates.tasks) - len(tasks):
        say(f"`continuity tasks` lists {more} more.")
    if not may_ask:
        raise ContinuityError("No task leads on this branch. Name one: `continuity continue TASK`.")
    choices = {str(number): each for number, each in enumerate(tasks, 1)}
    choices |= {each.task.id: each for each in candidates.tasks}
    while (answer := typer.prompt("Which task?", default="1").strip().lower()) not in choices:
        say(f"Type a number from 1 to {len(tasks)}, or an id.")
    return choices[answer]


def _what_comes(launch: Launch) -> list[str]:
    """What another clone's task would bring into the work tree."""
    if not ((delivery := launch.delivery) and delivery.changes_anything):
        return []
    code, files = delivery.code, delivery.files
    lines = [f"From {code.clone.whose} come:"]
    if delivery.moves_head:
        place = f"the branch {code.branch}" if code.branch else "a detached HEAD"
        new = f", with {count(delivery.new_commits, 'new commit')}" if delivery.new_commits else ""
        lines.append(f"  {place}, at {delivery.commit[:7]}{new}")
    written = [change.path for change in files.brought if change.after]
    deleted = [change.path for change in files.brought if not change.after]
    for verb, paths in (
        ("written", written),
        ("deleted", deleted),
        ("undone or deleted, as there", files.dropped),
    ):
        if paths:
            number = count(len(paths), "uncommitted file")
            lines.append(f"  {number}, to be {verb}: {_listed(paths)}")
    if delivery.takes_plan:
        lines.append("  its plan, in the place of any older one in the ledger")
    if older := files.replaced + files.dropped:
        lines.append(f"These are as they were synced, and get a copy first: {_listed(older)}")
    return lines


def _what_is_missing(launch: Launch) -> list[str]:
    if not (delivery := launch.delivery):
        if launch.obstacle:
            return [launch.obstacle]
        absent = None if launch.switch_to else absent_commits(launch.task, launch.view)
        return [absent_in_words(absent)] if absent else []
    code = delivery.code
    lines = limits.in_words("Not brought", {**code.left_out, **delivery.files.left})
    missing = ["latest commits"] if code.lacks_commits else []
    if paths := [path for path in code.lacks_files if path not in code.left_out]:
        missing.append(f"uncommitted files ({_listed(paths)})")
    if missing:
        lines.append(
            f"The task's {' and '.join(missing)} have not come. `continuity sync --work` there "
            "publishes them, or says why not."
        )
    return lines


def _listed(paths: list[str]) -> str:
    return some_of([one_line(path, 200) for path in paths], _MOST_LISTED)


def _steps(launch: Launch) -> list[str]:
    steps = [f"  Asks first: {question}" for question in _questions(launch)]
    return [*steps, f"  Folder: {launch.folder}", f"  Command: {shlex.join(launch.command)}"]


def _questions(launch: Launch) -> list[str]:
    task = launch.task
    questions = []
    if task.is_held:
        questions.append(f"{title_of(task.facts.client)} still has this task open. Go on anyway?")
    if launch.switch_to:
        questions.append(f"Switch {launch.view.project.root} to the branch {launch.switch_to}?")
    if launch.delivery and launch.delivery.changes_anything:
        questions.append(f"Bring that into {launch.view.project.root}?")
    return questions


def _confirm(launch: Launch) -> None:
    for question in _questions(launch):
        if not can_ask():
            raise ContinuityError(f"{question} Nothing was changed. To agree, add --yes.")
        typer.confirm(printable(question), abort=True)
