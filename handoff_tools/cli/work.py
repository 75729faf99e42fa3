"""The command `work`."""

from typing import Annotated

from typer import Argument

from handoff_tools.cli import options as opt
from handoff_tools.cli.outcomes import kept_lines
from handoff_tools.cli.output import say, say_json, say_table
from handoff_tools.jobs import work
from handoff_tools.kept_work import copies
from handoff_tools.system.text import count

_CAUSES = {
    "asked": "by hand",
    "command": "before a destructive command",
    "stash": "a dropped stash",
    "restore": "before a restore",
}


def list_copies(as_json: opt.AsJson = False, _: opt.Directory = None) -> None:
    """List the copies, the latest first."""
    project = opt.here()[0]
    known = copies.of(project)
    if as_json:
        keys = "name", "branch", "files", "cause", "author"
        say_json([{k: getattr(c, k) for k in keys} | {"date": c.date.isoformat()} for c in known])
        return
    rows = []
    for copy in known:
        whose = f"from {copy.author}" if copy.author else "in another work tree"
        notes = _CAUSES.get(copy.cause), None if copies.was_made_here(copy, project) else whose
        rows.append(
            [copy.name, copy.branch, count(copy.files, "file"), ", ".join(filter(None, notes))]
        )
    if rows:
        say_table(rows, [["cyan", "", "", "dim"]] * len(rows))
    elif project.settings.keep_work:
        say("No work has been kept yet.")
    else:
        say("No work has been kept. `continuity init --keep-work` turns that on.")


def diff(
    name: Annotated[str | None, Argument(help="A copy, or the start of its name.")] = None,
    _: opt.Directory = None,
) -> None:
    """Show a copy's changes. By default, those of the copy that `work restore` would take."""
    project, now = opt.here()
    say(work.diff(project, name, now).removesuffix("\n"))


def save(_: opt.Directory = None) -> None:
    """Keep a copy of the uncommitted files now."""
    result = work.save(*opt.here())
    if not result.is_new:
        say(f"Already kept as {result.name}." if result.name else "There is nothing to keep.")
    for line in kept_lines(result):
        say(line)


def restore(
    words: Annotated[
        list[str] | None, Argument(metavar="[NAME] [PATH]...", help="A copy, and which files.")
    ] = None,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Bring lost files back. Whatever they replace is kept first."""
    project, now = opt.here()
    result = work.restore(project, words or [], now, dry_run)
    if not result or not result.steps:
        say("Nothing to restore: what was kept is on disk or committed.")
        return
    if result.replaced_in:
        say(f"What was there is kept as {result.replaced_in}.")
    whose = f", kept by {result.copy.author}" if result.copy.author else ""
    say(f"{'Would restore' if dry_run else 'Restored'} from {result.copy.name}{whose}:")
    for step in result.steps:
        verb = "written" if step.merged is None else "merged"
        if not step.change.after:
            verb = "deleted"
        say(f"  {verb:8}{step.change.path}")


GROUP = opt.Group(
    "Copies of uncommitted files, and getting them back.",
    {"list": list_copies, "diff": diff, "save": save, "restore": restore},
)
