"""Starts a client on a task. All is worked out first, so that a refusal changes nothing."""

import os
import shutil
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from handoff_tools.clients import NAMES, client_named, resume_command_for, title_of
from handoff_tools.evidence import fetched_code
from handoff_tools.evidence.fetched_code import FetchedCode
from handoff_tools.evidence.repository import Found, find_tasks, surveys_around, tasks_in
from handoff_tools.evidence.tasks import LISTING_TIMEOUT, Survey
from handoff_tools.git import branches, checkout, index
from handoff_tools.git.repository import Region
from handoff_tools.jobs import bring
from handoff_tools.jobs.bring import Delivery
from handoff_tools.jobs.tasks import mark
from handoff_tools.kept_work import ever_ignored
from handoff_tools.project import handovers
from handoff_tools.project.project import Project
from handoff_tools.sessions.words import first_prompt
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import count
from handoff_tools.tasks.task import Asker, Task, last_active
from handoff_tools.view import WorkTreeView


class Candidates(NamedTuple):
    """The open tasks. The one that leads here, if one does, is the first."""

    tasks: list[Found]
    has_lead: bool


class Launch(NamedTuple):
    """All that `continue` will do."""

    task: Task
    client: str
    command: list[str]
    view: WorkTreeView  # of the work tree that it starts in
    folder: Path
    switch_to: str = ""  # a local branch, by git's own name for it
    delivery: Delivery | None = None  # for a task from another clone
    obstacle: str = ""  # to a delivery, which the task can go on without
    is_resume: bool = False


def candidates(project: Project, name: str | None, now: datetime) -> Candidates:
    """The task with this name, or else all that there are to choose from."""
    asker = Asker(folder=project.folder_of("."))
    here = Survey(WorkTreeView(project, now), asker, timeout=LISTING_TIMEOUT)
    if name is not None:
        return Candidates(find_tasks([name], here), has_lead=True)
    tasks = [each for each in tasks_in(surveys_around(here)) if each.task.is_open]
    if not tasks:
        raise ContinuityError("No task is open. `continuity tasks --all` lists the settled ones.")
    lead = here.choice().lead
    # On a machine that has just synced, the user's one task may be on any branch.
    is_weak = lead and (
        lead.teammate or (not lead.sessions and bring.has_only_committed_plan(here))
    )
    own = [t for t, _ in tasks if not t.teammate and not (is_weak and lead and lead.id in t.ids)]
    if len(own) == 1 and (not lead or is_weak):
        lead = own[0]
    tasks.sort(key=lambda each: (not (lead and lead.id in each.task.ids), bool(each.task.teammate)))
    return Candidates(tasks, has_lead=bool(lead) or len(tasks) == 1)


def plan_launch(found: Found, wanted: str | None, arguments: list[str]) -> Launch:
    """How to start the `wanted` client, or the one that fits, with these further arguments."""
    task = found.task
    client = _client_for(found, wanted)
    delivery, switch_to, obstacle = None, "", ""
    if task.elsewhere and (code := fetched_code.of(task, found.survey)):
        view, delivery = _delivery_of(code, found)
    else:
        view, switch_to = _work_tree_for(found)
        try:
            delivery = (
                _late_delivery(found) if view is found.survey.view and not switch_to else None
            )
        except ContinuityError as error:
            obstacle = f"Work that another clone has done on this task has not come. {error}"
    root = view.project.root
    again = resume_command_for(client, task.facts.id)
    is_same = again and client == task.facts.client and root == found.root
    resume_in = _folder_to_resume_in(found) if is_same else None
    command = again if resume_in else client_named(client).start_command(first_prompt(task.id))
    return Launch(
        task,
        client,
        command + arguments,
        view,
        folder=resume_in or _inside(root, task.folder),
        switch_to=switch_to,
        delivery=delivery,
        obstacle=obstacle,
        is_resume=bool(resume_in),
    )


def prepare(launch: Launch, now: datetime) -> list[str]:
    """Bring or switch the branch, reopen the task, and leave word for the hooks. Returns notes."""
    task = launch.task
    project = launch.view.project
    notes = []
    if launch.switch_to and project.git:
        if project.has_opted_in:
            ever_ignored.look(project)  # the branch may lack a rule
        branches.switch_to(project.git, launch.switch_to)
    if launch.delivery:
        notes = bring.deliver(launch.delivery, project, now)
    if launch.delivery and launch.delivery.takes_plan:
        project = Project(project.root, project.tree)  # the commits may have changed its settings
        notes += bring.take_up_plan(task, launch.delivery.code.handoff, project, now)
    if task.settled_by == "closed":
        mark(project, [task], now, is_closed=False)
    if project.has_opted_in:  # else no hook will ask
        _leave_word(launch, now)
    return notes


def _leave_word(launch: Launch, now: datetime) -> None:
    task = launch.task
    project = launch.view.project
    handover = handovers.Handover(task_id=task.id, client=launch.client, time=now.timestamp())
    if launch.is_resume:
        handovers.take_word(project.memory, task.facts.id)
        return
    handovers.await_session(project.work_tree_memory, handover)
    if task.sessions and not task.elsewhere:
        handovers.leave_word(project.memory, task.facts.id, handover)


def start(launch: Launch) -> None:
    """Become the client."""
    program = shutil.which(launch.command[0]) or launch.command[0]
    program = os.path.abspath(program)
    folder = launch.folder if launch.folder.is_dir() else launch.view.project.root
    os.chdir(folder)
    variables = {"PWD": str(folder), handovers.TASK_VARIABLE: launch.task.id}
    os.execve(program, launch.command, os.environ | variables)


def _client_for(found: Found, wanted: str | None) -> str:
    """The one that ran the task, unless that is limited or missing; else the last one used."""
    installed = [name for name in NAMES if shutil.which(name)]
    listed = f"Installed: {', '.join(installed)}." if installed else "None of them is on PATH."
    if wanted:
        if wanted.lower() not in NAMES:
            raise ContinuityError(f"{wanted!r} is none of {', '.join(NAMES)}. {listed}")
        if wanted.lower() not in installed:
            raise ContinuityError(f"{title_of(wanted.lower())} is not installed. {listed}")
        return wanted.lower()
    if not installed:
        raise ContinuityError(f"No client is installed: none of {', '.join(NAMES)} is on PATH.")
    task = found.task
    by_use = sorted(found.survey.tasks, key=lambda each: last_active(each.facts), reverse=True)
    latest = {each.facts.client: each for each in reversed(by_use)}
    limited = {name for name, each in latest.items() if each.state == "limited"}
    if task.state == "limited":
        limited.add(task.facts.client)
    preferred = [task.facts.client, *(each.facts.client for each in by_use), *installed]
    if client := next((name for name in preferred if name in {*installed} - limited), ""):
        return client
    raise ContinuityError(
        f"{title_of(installed[0])} has hit its usage limit, and no other client is free. "
        f"`continuity continue {task.id} --in {installed[0]}` tries it anyway."
    )


def _folder_to_resume_in(found: Found) -> Path | None:
    """Where the client will find the task's last session; None if it will not."""
    transcript = found.survey.sessions.transcripts.get(found.task.facts.id)
    if not transcript:
        return None
    client = transcript.client
    if client.home_of(transcript.path) != client.data_home():  # another account's
        return None
    folder = found.root / os.path.expanduser(found.task.facts.folder)
    return folder if folder.is_dir() else None


def _work_tree_for(found: Found) -> tuple[WorkTreeView, str]:
    """Where the task's branch is checked out, or else its own work tree and the branch to go to."""
    task, survey = found
    view = survey.view
    branch = survey.branches.real_name(task.branch)
    # Its uncommitted files have come along to the branch that is checked out.
    has_come_along = task.uncommitted and not task.elsewhere
    if not view.git or task.branch in ("", view.branch_name) or has_come_along:
        return view, ""
    if not branch or task.settled_by == "merged":
        return view, ""
    if other := _checked_out(task.branch, view):
        return other, ""
    if obstacle := _activity_in(survey) or _work_in_the_way(survey, set()):
        raise ContinuityError(f"The task is on the branch {task.branch!r}, but {obstacle}.")
    return view, branch


def _delivery_of(code: FetchedCode, found: Found) -> tuple[WorkTreeView, Delivery]:
    """The work tree that has the task's branch, or else this one, and what it would get."""
    task, survey = found
    if (
        other := _checked_out(code.branch, survey.view)
    ) and other.project is not survey.view.project:
        survey = Survey(other)
    delivery = bring.with_plan(bring.plan(code, survey.view), task, survey)
    obstacle = _activity_in(survey) if delivery.changes_anything else ""
    if delivery.moves_head and code.branch != survey.view.branch_name:
        obstacle = obstacle or _work_in_the_way(survey, delivery.files.accounted_for)
    if obstacle:
        raise ContinuityError(f"The task's code is from {code.clone.whose}, but {obstacle}.")
    return survey.view, delivery


def _late_delivery(found: Found) -> Delivery | None:
    """What another clone has done on a task that was touched here before that had come."""
    view = found.survey.view
    code = fetched_code.of(found.task, found.survey)
    if not (code and code.branch == view.branch_name and bring.is_news(code, view)):
        return None
    return _delivery_of(code, found)[1]


def _checked_out(branch: str, view: WorkTreeView) -> WorkTreeView | None:
    views = (WorkTreeView(tree, view.now) for tree in view.project.work_trees if branch)
    return next((each for each in views if each.branch_name == branch), None)


def _activity_in(survey: Survey) -> str:
    """Why a work tree's files must not change just now; empty if they may."""
    git = survey.view.git
    if git and (operation := checkout.operation_under_way(git)):
        return f"{operation} is under way here. Finish it first"
    here = (task for task in survey.tasks if not task.elsewhere)
    at_work = (t for t in here if t.state == "running" or (t.is_held and t.facts.is_open_ended))
    if other := next(at_work, None):
        return f"an agent may be at work on {other.id} here. Let it finish, or close that task"
    return ""


def _work_in_the_way(survey: Survey, but: set[str]) -> str:
    """What a switch would carry to another branch, apart from these files; empty if nothing."""
    view = survey.view
    if not view.git:
        return ""
    of_tasks = {path for task in survey.tasks if not task.elsewhere for path in task.uncommitted}
    changes = index.status(view.git, Region("", view.project.users_files.left_out)).changes
    prefix = view.project.prefix
    in_the_way = [
        c.path
        for c in changes
        if c.note != "untracked" or c.path.removeprefix(prefix) in of_tasks
        if c.path not in but
    ]
    if in_the_way:
        return (
            f"uncommitted work is in the way ({count(len(in_the_way), 'file')}, such as "
            f"{in_the_way[0]}). Commit or stash it first"
        )
    return ""


def _inside(root: Path, folder: str) -> Path:
    """A folder of the project, whose name may have come with a clone; else its root."""
    path = (root / folder).resolve()
    return (
        path if path.is_relative_to(root) and ".git" not in path.relative_to(root).parts else root
    )
