"""Publishes this clone's handoffs on a remote, and fetches those of the other clones."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from handoff_tools.archive import erasure, fetched, projects
from handoff_tools.archive.fetched import Fetched
from handoff_tools.archive.ref_names import REF
from handoff_tools.capture.plan import SNAPSHOT
from handoff_tools.capture.run import capture_everywhere
from handoff_tools.evidence.archived import Archived
from handoff_tools.evidence.tasks import Survey
from handoff_tools.git import objects
from handoff_tools.git.remote import Prompts
from handoff_tools.handoffs.stored import has_damaged_session
from handoff_tools.kept_work import ever_ignored, limits
from handoff_tools.kept_work.copies import git_of
from handoff_tools.kept_work.keep import keep
from handoff_tools.project import known
from handoff_tools.project.project import Project
from handoff_tools.sync import clone_record, consent, heads, incoming, outcomes
from handoff_tools.sync.consent import Terms
from handoff_tools.sync.exchange import Exchange, visiting
from handoff_tools.sync.failures import Offline
from handoff_tools.sync.outgoing import Heads, Outgoing
from handoff_tools.sync.remotes import Remote, remote_for
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.view import WorkTreeView

_MOST_CHECKED = 200  # of the handoffs that arrive


class Contents(NamedTuple):
    """What there is to publish. `filter` encrypts the branch's copies, and not ours."""

    handoffs: int
    filter: str


@dataclass
class Synced:
    """What a sync did. What was fetched stays, even if the push then failed."""

    arrived: list[Fetched] = field(default_factory=list)
    has_fetched: bool = False
    has_pushed: bool = False
    has_pushed_commits: bool = False
    former_ids: list[str] = field(default_factory=list)  # whose refs it has replaced
    warnings: list[str] = field(default_factory=list)


def remote_of(project: Project, given: str | None) -> Remote:
    """The remote that is meant, by default the last one."""
    return remote_for(git_of(project), given or consent.of(project).last or "origin")


def contents(project: Project, now: datetime) -> Contents:
    """What there is so far. The ref holds the handoffs of every project in the repository."""
    archive = WorkTreeView(project, now).archive
    in_ref = objects.files_in(git_of(project), REF)
    filter = archive.branch.filter if archive.branch and archive.branch.is_encrypted else ""
    return Contents(len(in_ref) + len(archive.in_folder - archive.in_ref.keys()), filter)


def catch_up(project: Project, now: datetime) -> list[str]:
    """Snapshot first, so that a session which has just died goes along. Returns what went wrong.

    A sync moves no branch, so a handoff that belongs on one gets there with the next snapshot.
    """
    reports = capture_everywhere(project, SNAPSHOT._replace(may_move_branch=False), now)
    failures = (why for report in reports for why in (report.error, report.commit_failure))
    return [f"The latest work may be missing: {why}" for why in failures if why]


def fetch(
    project: Project, remote: Remote, now: datetime, result: Synced, prompts: Prompts
) -> None:
    """Fetch, and publish nothing."""
    with visiting(git_of(project), remote, prompts, {}) as exchange:
        _fetch(exchange, projects.of_repository(project), now, result)
        result.warnings += exchange.warnings
    if exchange.fetch_failure:
        raise exchange.fetch_failure


def sync(
    project: Project,
    remote: Remote,
    now: datetime,
    result: Synced,
    prompts: Prompts = Prompts.NONE,
    *,
    takes_work_off: bool = False,
    is_scheduled: bool = False,
) -> None:
    """Fetch, then push what the user has agreed to, and tell `result` as it goes."""
    variables = consent.of(project).variables if is_scheduled else {}
    with visiting(git_of(project), remote, prompts, variables) as exchange:
        everyone = projects.of_repository(project)
        try:
            _fetch(exchange, everyone, now, result)
            # Read only now, since the user may have narrowed it while this run has waited.
            choices = consent.of(project)
            terms = choices.terms_for(remote)._replace(takes_work_off=takes_work_off)
            if not choices.covers(terms) or (is_scheduled and choices.auto != remote.label):
                return
            outgoing = _outgoing(exchange, everyone, terms, now, result)
            result.has_pushed |= exchange.push(outgoing, signs=not is_scheduled)
            outgoing.remember()
            result.former_ids += exchange.push_former(outgoing, signs=not is_scheduled)
            result.has_pushed_commits |= exchange.push_heads(outgoing)
        finally:
            result.warnings = list(dict.fromkeys(result.warnings + exchange.warnings))
    if exchange.fetch_failure:
        raise exchange.fetch_failure
    outcomes.note_arrival(project, remote, result.warnings, now)


def on_schedule(project: Project, now: datetime) -> list[str]:
    """Sync if `--auto` is on, and note how that went. Returns notes."""
    if not (label := consent.of(project).auto):
        return []
    result = Synced()
    try:
        remote = remote_of(project, label)
        if not consent.of(project).covers(Terms(remote)):
            raise ContinuityError(
                f"{label} has a new URL, so nothing was published. Run `continuity sync {label}`."
            )
        sync(project, remote, now, result, is_scheduled=True)
    except Exception as error:  # nobody is there to see it
        is_offline = isinstance(error, Offline)
        outcomes.note_failure(
            project, explain(error), now, is_offline=is_offline, is_scheduled=True
        )
        return [f"Not synced: {explain(error)}"]
    return result.warnings


def _fetch(exchange: Exchange, everyone: list[Project], now: datetime, result: Synced) -> None:
    project = everyone[0]
    git = git_of(project)
    project.forgotten.reload()  # `forget` may have had the lock before us
    before = {each.blob for each in WorkTreeView(project, now).archive.fetched.values()}
    has_fetched = exchange.fetch()
    record = exchange.record
    for clone in fetched.clones(git):
        if record.checked.get(clone.id) != f"{clone.commit} {project.forgotten.version}":
            result.warnings += incoming.take_in(everyone, clone)
    record.checked = {c.id: f"{c.commit} {project.forgotten.version}" for c in fetched.clones(git)}
    clone_record.store(git, record)
    erasure.delete_objects(git, project)
    if not has_fetched:
        return
    result.has_fetched = True
    view = WorkTreeView(project, now)
    new = {name: each for name, each in view.archive.fetched.items() if each.blob not in before}
    result.arrived += [new[name] for name in sorted(new)]
    result.warnings += _faults_in(sorted(new)[-_MOST_CHECKED:], view)
    if new:
        known.note(str(project.home.root))  # for the board
    Archived(view).remember()  # so that the next briefing need not read them all


def _faults_in(names: list[str], view: WorkTreeView) -> list[str]:
    """A line for each fetched handoff of which a part is passed over."""
    lines = []
    for handoff in view.archive.readable(names):
        whose = view.archive.fetched[handoff.name].whose
        if has_damaged_session(handoff):
            lines.append(incoming.passed_over([handoff.name], whose, "its session is damaged"))
        if handoff.header.branch.startswith("-"):
            lines.append(incoming.passed_over([handoff.header.branch], whose, "it is no branch"))
    return lines


def _outgoing(
    exchange: Exchange, everyone: list[Project], terms: Terms, now: datetime, result: Synced
) -> Outgoing:
    """A sync of one project publishes new work of another only if that one's schedule would."""
    remote = terms.remote
    at_work = []
    candidates: Heads = {}
    for project in everyone:
        choices = consent.of(project)
        agreed = choices.terms_for(remote)
        if project is not everyone[0] and terms.takes_work_off and agreed.with_work:
            result.warnings.append(f"The work of {project.root} stays. Give --no-work there too.")
        if project is not everyone[0] and choices.auto != remote.label:
            if agreed.with_commits:
                candidates = (
                    _still_here(exchange.heads_of(exchange.record.id), project) | candidates
                )
            continue
        if agreed.with_work:
            at_work.append(project)
        for tree in project.work_trees:
            if agreed.with_commits:
                result.warnings += _keep_work(tree, now)
                candidates |= _heads_of(WorkTreeView(tree, now))
            elif tree.has_opted_in:
                with suppress(GitError):  # for the day that work is published
                    ever_ignored.look(tree)
    outgoing = Outgoing(everyone, terms, at_work, exchange.published_copies(), now)
    outgoing.add_heads(exchange.record.id, candidates)
    alive = clone_record.living_originals(exchange.record)
    for clone in exchange.former_clones():
        outgoing.add_former(clone, exchange.heads_of(clone.id), clone.id in alive)
    result.warnings += limits.in_words("Not published", outgoing.screen.withheld)
    return outgoing


def _still_here(published: Heads, project: Project) -> Heads:
    """Those that can be screened again."""
    return {name: tip for name, tip in published.items() if git_of(project).resolve(tip)[0]}


def _keep_work(tree: Project, now: datetime) -> list[str]:
    """Have the latest copy go with the commits, also without `keep_work`. Returns what it lacks."""
    try:
        tree.forgotten.reload()
        with WorkTreeView.locked(tree, now) as view:
            return limits.in_words("Not published", keep(view, "sync").left_out)
    except (ContinuityError, OSError) as error:
        return [f"The latest work may be missing: {explain(error)}"]


def _heads_of(view: WorkTreeView) -> Heads:
    """What a work tree has checked out, and the branches of its open tasks."""
    id = view.project.identity.id
    found = {heads.name_for("", id): view.head} if view.head and id and not view.branch_name else {}
    local = view.tips.local if view.tips else {}
    branches = {view.branch_name}
    with suppress(ContinuityError):
        survey = Survey(view)
        survey.remember()
        branches |= {task.branch for task in survey.tasks if task.is_open and not task.elsewhere}
    return found | {heads.name_for(name, id): local[name] for name in branches if name in local}
