"""The command `sync`."""

from datetime import datetime
from typing import Annotated

import typer
from typer import Argument, Option

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say
from handoff_tools.jobs import sync as job
from handoff_tools.jobs.sync import Synced
from handoff_tools.project.project import Project
from handoff_tools.sync import consent
from handoff_tools.sync.consent import Terms
from handoff_tools.sync.exchange import NeedsCredentials
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import count


def sync(
    remote: Annotated[
        str | None, Argument(help="A git remote or URL; by default the last one, else origin.")
    ] = None,
    yes: opt.Yes = False,
    work: Annotated[
        bool | None,
        Option("--work/--no-work", help="Publish kept work on this remote too, from now on."),
    ] = None,
    auto: Annotated[
        bool | None, Option("--auto/--no-auto", help="Let the scheduled snapshot sync.")
    ] = None,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Publish this clone's handoffs on a git remote, and fetch those of the other clones."""
    project, now = opt.here()
    if auto is False and not dry_run:  # before anything that can fail
        job.set_auto(project, None, now)
        say("The scheduled snapshot no longer syncs.")
    terms = job.terms_of(project, remote, work)
    if dry_run or not terms.is_agreed:
        say("\n".join(_in_words(terms, job.contents(project, now))))
    if dry_run:
        say("Nothing was published or fetched, as this is a dry run.")
        return
    if not (terms.is_agreed or yes):
        if not output.can_ask():
            raise ContinuityError(
                "Nothing was published, as that needs your yes. Run it in a terminal, or add --yes."
            )
        typer.confirm("Publish?", abort=True)
    consent.agree(project, terms)
    output.warn(job.catch_up(project, now))
    _exchange(project, terms, now)
    consent.set_default(project, terms.remote)
    if auto:
        job.set_auto(project, terms.remote, now)
        say("The scheduled snapshot syncs from now on. `continuity status` shows whether it runs.")


def _in_words(terms: Terms, contents: job.Contents) -> list[str]:
    remote = terms.remote
    lines = []
    if contents.filter:
        lines.append(
            f"The ref is not encrypted: `{contents.filter}` covers only the copies on your "
            "branches, so these go out in clear."
        )
    where = f"{remote.name} ({remote.address})" if remote.name else remote.address
    lines += [
        f"This publishes on {where}, under refs/continuity/:",
        f"- this clone's handoffs of all branches ({contents.handoffs:,} so far), and later ones",
        "- new handoffs, written now, of what has changed in its ledgers and sessions",
    ]
    if terms.with_work:
        so_far = "" if contents.has_work else " (none so far)"
        lines.append(f"- its kept work{so_far}: uncommitted code, which is not redacted")
    return [
        *lines,
        "Handoffs hold conversation, with the agent's commands and lines of their output. "
        "Anyone who can read that repository can read them.",
    ]


def _exchange(project: Project, terms: Terms, now: datetime) -> None:
    result = Synced()
    label = terms.remote.label
    try:
        with output.working(f"Syncing with {label}"):
            job.sync(project, terms, now, result, may_prompt=False)
    except NeedsCredentials:
        if not output.can_ask():
            raise
        job.sync(project, terms, now, result, may_prompt=True)  # a spinner would hide the prompt
    finally:
        for whose in dict.fromkeys(each.whose for each in result.arrived):
            number = sum(each.whose == whose for each in result.arrived)
            say(f"Fetched {count(number, 'handoff')} from {whose}.")
    if result.has_fetched and not result.arrived:
        say("Fetched the other clones' changes; no handoff is new.")
    if result.has_pushed:
        what = "handoffs and kept work" if terms.with_work else "handoffs"
        say(f"Published this clone's {what} on {label}.")
    if result.arrived:
        say("`continuity log` lists what came, and `continuity load` briefs on this branch.")
    if not (result.has_pushed or result.has_fetched):
        say(f"Nothing new, here or on {label}.")
