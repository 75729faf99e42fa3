"""Checks the health of everything that runs unattended."""

import os
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from handoff_tools.archive.ref_names import REF
from handoff_tools.briefing.ledger_history import LedgerHistory
from handoff_tools.capture.commit import not_in_ref
from handoff_tools.clients import all_clients
from handoff_tools.evidence import sharing
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.evidence.tasks import Survey
from handoff_tools.install.settings_file import settings_file, settings_files
from handoff_tools.jobs.hook_status import Level, standing_of
from handoff_tools.jobs.schedule_status import standing_of_schedule
from handoff_tools.kept_work import copies, unkept, upkeep
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.project import runs
from handoff_tools.project.places import CACHE, INDEX, SETTINGS
from handoff_tools.project.project import Project
from handoff_tools.project.settings import setting_in_words
from handoff_tools.search.index import sqlite
from handoff_tools.sync import consent, outcomes
from handoff_tools.system.dates import duration, utc_minute
from handoff_tools.system.errors import ContinuityError, explain
from handoff_tools.system.text import count, one_line
from handoff_tools.view import WorkTreeView

_Lines = Iterator[tuple[Level, str]]
_LONG_DONE = 20


class StatusLine(NamedTuple):
    """One line of the status. Only a `problem` makes it unhealthy."""

    topic: str
    level: Level
    message: str


def status(project: Project, now: datetime) -> list[StatusLine]:
    """Every check. One that fails is itself a problem, and does not hide the others."""
    view = WorkTreeView(project, now)
    survey = cache(partial(Survey, view))
    topics: dict[str, Callable[[WorkTreeView], _Lines]] = {
        "settings": _settings,
        "ledger": _ledger,
        "archive": _archive,
        "commits": _commits,
        "schedule": lambda _: standing_of_schedule(project, now),
        "sessions": lambda _: _sessions(survey()),
        "hooks": partial(_hooks, survey=survey),
        "work": _work,
        "sync": _sync,
        "index": _index,
        "failures": _failures,
    }
    checks: list[StatusLine] = []
    for topic, lines in topics.items():
        try:
            for level, message in lines(view):
                checks.append(StatusLine(topic, level, message))
        except (ContinuityError, OSError, ValueError) as error:
            if all(check.message != explain(error) for check in checks):
                checks.append(StatusLine(topic, "problem", explain(error)))
    return checks


def _settings(view: WorkTreeView) -> _Lines:
    project = view.project
    for key, value in project.in_force.pending.items():
        yield (
            "note",
            f"{SETTINGS} is tracked, and asks for {setting_in_words(key, value)}. That is not in "
            f"force{' for kept work' if key == 'max_age_days' else ''} until you accept it with "
            "`continuity init`.",
        )
    if not view.git_failure and not project.has_own_cache:
        yield "problem", f"Git tracks {CACHE}, or does not ignore it, so it is unused. Remove it."


def _ledger(view: WorkTreeView) -> _Lines:
    project = view.project
    if not (ledger := Ledger.read(project, view.now)):
        yield "note", "There is none. `continuity save --goal …` starts one."
        return
    coverage = ledger_coverage(ledger, view)
    state = ledger.state
    age = f"last active {duration(view.now - coverage.active)} ago"
    if coverage.is_stale:
        yield "note", f"{ledger.name} is stale: {age}."
    else:
        yield "ok", f"{ledger.name}, {'empty' if state.is_empty else age}."
    for other in project.ledgers()[1:]:
        yield (
            "note",
            f"Two ledgers: {project.relative(other)} is ignored. Merge it, or set `ledger`.",
        )
    for warning in ledger.warnings:
        yield "note", warning
    if not state.of(Field.NEXT):
        yield "note", "There is no next action. Add one with `continuity save --next …`."
    if blockers := LedgerHistory(ledger, view, coverage.active).long_blockers():
        others = f" (and {len(blockers) - 1} more)" if len(blockers) > 1 else ""
        yield (
            "note",
            f"Blocked for over 48 hours: {one_line(blockers[0], 80)}{others}. Escalate it.",
        )
    if (done := len(state.of(Field.DONE))) > _LONG_DONE:
        yield (
            "note",
            f"Done has {done} items. `continuity handoff --reset` archives and empties it.",
        )


def _archive(view: WorkTreeView) -> _Lines:
    only_in_ref = len(view.archive.in_ref.keys() - view.archive.in_folder)
    line = f"{count(len(view.archive.in_folder), 'handoff')} in the folder"
    if only_in_ref:
        line += f", {only_in_ref:,} more in git"
    if view.archive.fetched:
        line += f", {len(view.archive.fetched):,} from other clones"
    latest = next(view.archive.own(), None)
    yield "ok", f"{line}; the latest is {latest.name}." if latest else f"{line}."


def _commits(view: WorkTreeView) -> _Lines:
    if view.git_failure:
        yield "problem", view.git_failure
        return
    if not (branch := view.archive.branch):
        yield "note", "This folder is not in a git repository, so nothing is committed."
        return
    if missing := not_in_ref(view):
        owed = count(len(missing), "handoff")
        yield "note", f"{REF} still lacks {owed}. `continuity snapshot` commits them."
    else:
        yield "ok", f"{REF} holds every handoff; share is {view.project.share}."
    obstacle = sharing.last_obstacle(view)
    waiting = sharing.due_here(sharing.waiting(view, branch), view)
    if waiting and not obstacle.is_problem:
        yield (
            "note",
            f"Not on the branch: {count(len(waiting), 'handoff')}. {obstacle.message}".strip(),
        )
    for problem in sharing.problems(view):
        yield "problem", problem
    if branch.is_encrypted:
        yield (
            "note",
            f"The filter `{branch.filter}` covers the branch's copies only: {REF} is in clear.",
        )
    if branch.is_outside_cone and branch.tracked:
        yield (
            "problem",
            "Your sparse checkout can delete the ledger. "
            f"Run `git sparse-checkout add {view.project.prefix}conductor`.",
        )


def _sessions(survey: Survey) -> _Lines:
    for alarm in survey.alarms:
        yield "problem", alarm
    if survey.shortfall:
        yield "note", survey.shortfall


def _hooks(view: WorkTreeView, survey: Callable[[], Survey]) -> _Lines:
    project = view.project
    candidates = settings_files(project, user=False) + settings_files(project, user=True)
    if not (found := [file for file in candidates if file.commands()]):
        yield "note", "None. `continuity hooks install` adds them."
    for file in found:
        name = f"{file.client.title} ({'user' if file.is_user else 'project'})"
        level, standing = standing_of(file, project, survey().sessions_begun_here())
        yield level, f"{name}: {standing}"
        if level != "problem" and file.lacks_turns(project):
            yield (
                "note",
                f"{name}: `{file.install_command}` would add a copy of uncommitted work at each "
                "turn's start and end, which makes `work undo` exact.",
            )
    for oddity in runs.oddities(project, view.now):
        yield "note", oddity
    for client in all_clients():
        if any(file.client is client and file.is_user for file in found):
            continue
        trees = project.work_trees
        bare = [t for t in trees if not settings_file(t, client, user=False).mentions_us]
        if 0 < len(bare) < len(trees):
            yield (
                "note",
                f"{client.title} has no hooks in {', '.join(str(t.root) for t in bare[:5])}. Run "
                "`continuity hooks install` there; with --user it covers future work trees too.",
            )


def _work(view: WorkTreeView) -> _Lines:
    project = view.project
    known = copies.of(project) if view.git else []
    local = [copy for copy in known if not copy.author]
    if not (view.git and (project.keeps_work or local)):
        return
    size = upkeep.room_of_all(view.git)
    room = f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{size / 2**10:,.1f} KiB"
    number = "1 copy takes" if len(local) == 1 else f"{len(local):,} copies take"
    line = f"{number} {room}; the latest is {local[0].name}." if local else "No copy so far."
    if project.keeps_work:
        yield "ok", f"Uncommitted files are kept. {line}"
    else:
        yield "note", f"`keep_work` is off. {line}"
    for note in unkept.in_words(unkept.around(view, known, [])):
        yield "note", note


def _sync(view: WorkTreeView) -> _Lines:
    project = view.project
    auto = consent.of(project).auto
    record = outcomes.of(project)
    if not (auto or record.arrived or record.failure or record.owed):
        return
    mode = f"Automatic, with {auto}." if auto else "By hand."
    last = "No sync is known to have arrived."
    if record.arrived:
        last = f"The last sync that arrived: {utc_minute(record.arrived)}, on {record.remote}."
    yield "note" if record.failure or not record.arrived else "ok", f"{mode} {last}"
    if failure := record.failure:
        yield "problem" if failure.is_problem(view.now) else "note", failure.in_words
    for address in record.owed:
        yield "note", f"A forgotten text may be published until `continuity sync {address}`."
    for warning in record.warnings:
        yield "note", warning


def _index(view: WorkTreeView) -> _Lines:
    try:
        sqlite()
    except ContinuityError as error:  # nothing that runs unattended needs it
        yield "note", str(error)
        return
    path = view.project.path(INDEX)
    size = f"{os.path.getsize(path) // 1024:,} kB" if path.exists() else "Not built yet"
    yield "ok", f"{size}; each search brings it up to date."


def _failures(view: WorkTreeView) -> _Lines:
    for failure in runs.failures(view.project, view.now):
        yield "problem", failure
