"""The command `sync`."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say
from handoff_tools.git.remote import Prompts, has_askpass
from handoff_tools.jobs import auto_sync
from handoff_tools.jobs import sync as job
from handoff_tools.jobs.sync import Synced
from handoff_tools.kept_work.copies import git_of
from handoff_tools.project.project import Project
from handoff_tools.sync import consent, outcomes
from handoff_tools.sync.consent import Terms
from handoff_tools.sync.failures import NeedsCredentials
from handoff_tools.sync.remotes import Remote
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import count


def sync(
    remote: Annotated[
        str | None, Argument(help="A git remote or URL; by default the last one, else origin.")
    ] = None,
    yes: opt.Yes = False,
    work: Annotated[
        bool | None,
        Option(
            "--work/--no-work",
            help="Publish uncommitted files and unpushed commits on this remote too, from now on.",
        ),
    ] = None,
    auto: Annotated[
        bool | None,
        Option("--auto/--no-auto", help="Let the scheduled snapshot sync, or only turn that off."),
    ] = None,
    fetch_only: Annotated[bool, Option("--fetch-only", help="Publish nothing.")] = False,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Publish this clone's handoffs on a git remote, and fetch those of the other clones."""
    if fetch_only and (work is not None or auto is not None):
        raise typer.BadParameter("--fetch-only goes with neither --work nor --auto, nor their --no")
    project, now = opt.here()
    if auto is False:
        _turn_off(project, remote, work, dry_run)
        return
    where = job.remote_of(project, remote)
    terms = consent.of(project).terms_for(where, work)
    if dry_run:
        lines = (
            [f"This fetches from {_named(where)}."]
            if fetch_only
            else _in_words(project, terms, now)
        )
        say("\n".join([*lines, "Nothing was published or fetched, as this is a dry run."]))
    elif fetch_only:
        _exchange(partial(job.fetch, project, where, now), project, Terms(where))
        consent.set_default(project, where)
    else:
        _publish(project, _agreed(project, terms, yes, now), now, starts_auto=bool(auto))


def _turn_off(project: Project, remote: str | None, work: bool | None, dry_run: bool) -> None:
    if work:
        raise typer.BadParameter("--no-auto publishes nothing, so give --work in a sync of its own")
    if dry_run:
        say("The scheduled snapshot would no longer sync.")
        return
    git_of(project)
    auto_sync.end(project)
    say("The scheduled snapshot no longer syncs. Nothing was published or fetched.")
    if work is False and consent.of(project).covers(terms := Terms(job.remote_of(project, remote))):
        consent.agree(project, terms)
        say("`continuity sync --no-work` takes off the work that is published.")


def _agreed(project: Project, terms: Terms, yes: bool, now: datetime) -> Terms:
    """Get the user's yes, and remember it. Returns the terms that it covers."""
    choices = consent.of(project)
    without_commits = terms._replace(with_commits=False)
    can_agree = yes or output.can_ask()
    if not choices.covers(terms) and choices.covers(without_commits) and not can_agree:
        output.warn(["Unpushed commits stay here. `continuity sync --work --yes` publishes them."])
        terms = without_commits
    if not choices.covers(terms):
        say("\n".join(_in_words(project, terms, now)))
        if not can_agree:
            raise ContinuityError(
                "Nothing was published, as that needs your yes. Run it in a terminal, or add --yes."
            )
        if not yes:
            typer.confirm("Publish?", abort=True)
    consent.agree(project, terms)
    return terms


def _in_words(project: Project, terms: Terms, now: datetime) -> list[str]:
    contents = job.contents(project, now)
    lines = []
    if contents.filter:
        lines.append(
            f"The ref is not encrypted: `{contents.filter}` covers only the copies on your "
            "branches, so these go out in clear."
        )
    lines += [
        f"This publishes on {_named(terms.remote)}, under refs/continuity/:",
        f"- this clone's handoffs of all branches ({contents.handoffs:,} so far), and later ones",
        "- new handoffs, written now, of what has changed in its ledgers and sessions",
    ]
    if terms.with_work:
        lines.append("- the uncommitted files of each work tree, which are not redacted")
    if terms.with_commits:
        lines.append(
            "- the branches that are checked out or have an open task: their unpushed commits, "
            "and any history that the remote lacks"
        )
    return [
        *lines,
        "Handoffs hold conversation, with the agent's commands and lines of their output. "
        "Anyone who can read that repository can read them.",
    ]


def _named(remote: Remote) -> str:
    return f"{remote.name} ({remote.address})" if remote.name else remote.address


def _publish(project: Project, terms: Terms, now: datetime, starts_auto: bool) -> None:
    remote = terms.remote
    output.warn(job.catch_up(project, now))
    earlier = outcomes.of(project).failure
    run = partial(job.sync, project, remote, now, takes_work_off=terms.takes_work_off)
    with auto_sync.noting_failure(project, remote, now):
        _exchange(run, project, terms)
    consent.set_default(project, remote)
    if not starts_auto:
        output.warn(auto_sync.follow_sync_by_hand(project, remote, earlier, now))
        return
    started = auto_sync.start(project, remote)
    if started.has_job:
        say("The scheduled snapshot syncs from now on. `continuity status` shows how it goes.")
    elif started.trouble:
        output.warn([f"Only `continuity watch` will sync. A cron job could not: {started.trouble}"])
    else:
        say("Automatic sync is on, but needs cron (`continuity schedule install`) or `watch`.")


def _exchange(run: Callable[[Synced, Prompts], None], project: Project, terms: Terms) -> None:
    """Try without a prompt first, as most remotes need none and a spinner would hide it."""
    result = Synced()
    label = terms.remote.label
    try:
        with output.working(f"Syncing with {label}"):
            run(result, Prompts.NONE)
    except NeedsCredentials:
        if not (output.can_ask() or has_askpass(git_of(project))):
            raise
        run(result, Prompts.TERMINAL if output.can_ask() else Prompts.ASKPASS)
    finally:
        _say_what_travelled(result, terms)
    if result.arrived:
        say("`continuity tasks` lists what is open, and `continuity continue` takes a task up.")
    has_pushed = result.has_pushed or result.has_pushed_commits or result.former_ids
    if not (has_pushed or result.has_fetched):
        say(f"Nothing new, here or on {label}.")


def _say_what_travelled(result: Synced, terms: Terms) -> None:
    label = terms.remote.label
    for whose, number in Counter(each.whose for each in result.arrived).items():
        say(f"Fetched {count(number, 'handoff')} from {whose}.")
    if result.has_fetched and not result.arrived:
        say("Fetched the other clones' changes; no handoff is new.")
    if result.has_pushed:
        what = "handoffs and kept work" if terms.with_work else "handoffs"
        say(f"Published this clone's {what} on {label}.")
    if result.has_pushed_commits:
        done = f"This clone's commits on {label} are up to date."
        say(done if terms.with_commits else f"Took this clone's commits off {label}.")
    for id in result.former_ids:
        say(f"Took what must not be published out of this clone's former ref {id}.")
    output.warn(result.warnings)
