"""The command `forget`."""

import sys
from typing import Annotated

import typer
from typer import Argument

from handoff_tools.cli import options as opt
from handoff_tools.cli import output
from handoff_tools.cli.output import say, shown
from handoff_tools.jobs import forget as job
from handoff_tools.kept_work.copies import AFTER
from handoff_tools.system.errors import ContinuityError
from handoff_tools.system.text import count, unix_lines


def forget(
    text: Annotated[
        str | None,
        Argument(
            help="Leave it out to be asked, or to give it on stdin, and keep it out of history."
        ),
    ] = None,
    dry_run: opt.DryRun = False,
    yes: opt.Yes = False,
    _: opt.Directory = None,
) -> None:
    """Erase every handoff that holds a text, for good, and keep the text out from now on."""
    project, now = opt.here()
    if text is None:
        text = typer.prompt("Text", hide_input=True) if sys.stdin.isatty() else sys.stdin.read()
    text = unix_lines(str(text)).strip()
    if dry_run or not yes:
        found = job.find(project, text)
        _say_what_would_go(found)
    if not (dry_run or yes) and found.is_ours_to_erase:
        if not output.can_ask():
            raise ContinuityError("Nothing was erased, as that cannot be undone. Add --yes.")
        typer.confirm("Erase that for good?", abort=True)
    if not dry_run:
        found = job.forget(project, text, now)
        _say_what_went(found)
    _say_what_stays(found)


def _say_what_would_go(found: job.Whereabouts) -> None:
    say("\n".join(f"Would erase {name}" for name in found.names) or "No handoff holds it.")
    for file in found.in_copies:
        say(f"Would erase the kept file {file.place(AFTER)}")
    if found.originals:
        say(f"Would erase it from {count(len(found.originals), 'replaced ledger')}")
    if found.rules:
        say(f"Would erase {count(len(found.rules), 'rule')} that the clone keeps")
    for draft in found.drafts:
        say(f"Would erase {shown(draft)}, which a killed run has left")


def _say_what_went(found: job.Whereabouts) -> None:
    say(f"Erased {count(len(found.names), 'handoff')}. The text is kept out from now on.")
    if found.in_copies:
        say(f"Erased {count(len(found.in_copies), 'file')} from the copies of uncommitted work.")
    if found.originals:
        say(f"Erased it from {count(len(found.originals), 'replaced ledger')}.")
    if found.rules:
        say(f"Erased {count(len(found.rules), 'rule')} that the clone kept for its work trees.")
    if found.drafts:
        say(f"Erased {count(len(found.drafts), 'file')} that a killed run had left.")


def _say_what_stays(found: job.Whereabouts) -> None:
    for ledger in found.ledgers:
        say(f"It is still in the ledger {shown(ledger)}. Take it out by hand.")
    if found.refs:
        say(f"It is still in the history of {', '.join(found.refs)}. Rewrite that as for any file.")
    if not found.is_history_searched:
        say("The history of your branches was not searched, since this clone lacks parts of it.")
    if found.is_still_in_git:
        say(
            "Git's packs, or a commit of yours, still hold it. `git gc --prune=now` erases what no "
            "commit needs, and dropped stashes too."
        )
    for clone in found.sources:
        if clone.id in found.former_ids:
            say(f"It is published under this clone's former id {clone.id}. Run `continuity sync`.")
        else:
            say(f"It came from {clone.whose}. Run `forget` and `sync` there too.")
    for address in found.synced_to:
        say(f"`continuity sync {address}` takes it out of what this clone has published there.")
    say("Remotes that you pushed it to, and the clients' own transcripts, are not changed.")
