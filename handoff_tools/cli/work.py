"""The command `work`."""

import shlex
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from typer import Argument

from handoff_tools.cli import options as opt
from handoff_tools.cli.outcomes import kept_lines
from handoff_tools.cli.output import say, say_json, say_table
from handoff_tools.clients import title_of
from handoff_tools.jobs import undo as undo_job
from handoff_tools.jobs import work
from handoff_tools.jobs.undo import Undone
from handoff_tools.kept_work import copies, limits, losses
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.limits import LeftOut
from handoff_tools.kept_work.losses import Loss
from handoff_tools.kept_work.steps import Step
from handoff_tools.kept_work.unkept import ignored_in_words, in_words
from handoff_tools.project.project import Project
from handoff_tools.system.dates import clock_time
from handoff_tools.system.text import code, count, some_of

_CAUSES = {
    "asked": "by hand",
    "init": "at init",
    "sync": "at a sync",
    "session-start": "at a session's start",
    "turn-start": "at a turn's start",
    "turn-end": "at a turn's end",
    "edits": "before a command, after edits",
    "overwrite": "before a file was overwritten",
    "command": "before a destructive command",
    "stash": "an entry of the stash",
    "restore": "what a restore or undo replaced",
    "restored": "after a restore or undo",
}
_MOST_LOSSES = 10  # copies
_MOST_STEPS = 100
_NOTHING_LOST = "each kept file is on disk, or has been edited, committed or stashed since"
_NOTHING_TO_UNDO = (
    "Nothing to undo: no recorded turn has changes left to take back. "
    "`continuity work restore` looks for other lost work."
)
_NO_TURNS = (
    "Nothing to undo: no turn has been recorded. The hooks do that; "
    "`continuity status` says whether they are there."
)


def list_copies(as_json: opt.AsJson = False, _: opt.Directory = None) -> None:
    """List the copies, the latest first."""
    project = _here()[0]
    known = copies.of(project)
    left_out = [notes.left_out for notes in copies.notes_of(copies.git_of(project), known)]
    if as_json:
        say_json(list(map(_json_of, known, left_out)))
    elif known:
        rows = [_row_of(copy, lacks, project) for copy, lacks in zip(known, left_out, strict=True)]
        say_table(rows, [["cyan", "", "", "dim"]] * len(rows))
    else:
        say("No work has been kept yet." if project.keeps_work else work.NONE_KEPT)


def _json_of(copy: Copy, left_out: LeftOut) -> dict[str, object]:
    about = copy.about
    return {
        "name": copy.name,
        "branch": about.branch,
        "files": about.files,
        "cause": about.cause,
        "author": copy.author,
        "date": copy.date.isoformat(),
        "left_out": list(left_out),
    }


def _row_of(copy: Copy, left_out: LeftOut, project: Project) -> list[str]:
    notes = [_CAUSES.get(copy.about.cause, ""), _whose(copy, project)]
    if left_out:
        notes.append(f"without {some_of(list(left_out), 3)}")
    files = count(copy.about.files, "file")
    return [copy.name, copy.about.branch, files, ", ".join(filter(None, notes))]


def _whose(copy: Copy, project: Project) -> str:
    if copy.author:
        return f"from {copy.author}"
    if copies.was_made_here(copy, project):
        return ""
    is_there = any(copies.was_made_here(copy, tree) for tree in project.work_trees)
    return "in another work tree" if is_there else "in a removed work tree"


def diff(
    name: Annotated[str | None, Argument(help="A copy, or the start of its name.")] = None,
    _: opt.Directory = None,
) -> None:
    """Show a copy's changes as a patch. By default, the copy that `work restore` would take."""
    project, now = _here()
    patch = work.diff(project, name, now)
    if sys.stdout.isatty():
        say(patch.decode(errors="replace").removesuffix("\n"))
    else:  # byte for byte, for `git apply`
        sys.stdout.buffer.write(patch)
        sys.stdout.flush()


def save(_: opt.Directory = None) -> None:
    """Keep a copy of the uncommitted files now."""
    result = work.save(*_here())
    if not result.paths:
        say("Nothing could be kept." if result.left_out else "There is nothing to keep.")
    elif not result.is_new:
        say(f"Already kept as {result.name}.")
    for line in kept_lines(result):
        say(line)


def restore(
    words: Annotated[
        list[str] | None, Argument(metavar="[NAME] [PATH]...", help="A copy, and which files.")
    ] = None,
    dry_run: opt.DryRun = False,
    _: opt.Directory = None,
) -> None:
    """Bring back lost uncommitted code, not a plan or a handoff.

    Without a name or a path, it deletes nothing and replaces no edit.
    """
    project, now = _here()
    result = work.restore(project, words or [], now, dry_run)
    if result.replaced_in:
        say(f"What was there is kept as {result.replaced_in}.")
    for copy, steps, _conflicts in result.sources:
        whose = f", kept by {copy.author}" if copy.author else ""
        say(f"{'Would restore' if dry_run else 'Restored'} from {copy.name}{whose}:")
        _say_steps(steps, dry_run)
    if result.other_losses:
        _say_losses(result.other_losses, bool(result.sources), project)
    elif not result.sources:
        why = "those files are as they were kept" if words else _NOTHING_LOST
        say(f"Nothing to restore: {why}.")
    for line in in_words(result.unkept):
        say(line)


def _say_steps(steps: list[Step], dry_run: bool) -> None:
    shown = steps if dry_run else steps[:_MOST_STEPS]
    for step in shown:
        verb = "written" if step.merged is None else "merged"
        say(f"  {verb if step.entry else 'deleted':8}{step.path}")
    if len(steps) > len(shown):
        say(f"  and {len(steps) - len(shown):,} more")


def _say_losses(found: list[Loss], has_restored: bool, project: Project) -> None:
    say("Also lost:" if has_restored else "Nothing was restored by itself, but these are lost:")
    groups = losses.by_copy(found)
    for group in groups[:_MOST_LOSSES]:
        copy = group[0].copy
        names = [f"{loss.path} (edited since)" if loss.is_edited else loss.path for loss in group]
        kind = "from the stash" if copy.about.cause == "stash" else ""
        place = " ".join(filter(None, [copy.about.branch, kind, _whose(copy, project)]))
        say(f"  {copy.name}  {place}: {some_of(names, 5)}")
    if groups[_MOST_LOSSES:]:
        say(f"  and files in {len(groups) - _MOST_LOSSES:,} older copies")
    say("`continuity work restore NAME PATH...` brings one back, and keeps what it replaces.")


def undo(dry_run: opt.DryRun = False, _: opt.Directory = None) -> None:
    """Take back the agent's latest turn that changed any file. Each run goes one further back."""
    project, now = _here()
    result = undo_job.undo(project, now, dry_run)
    if not (turn := result.turn):
        say(_NOTHING_TO_UNDO if result.turns_so_far else _NO_TURNS)
    else:
        which = f"the turn that {title_of(turn.client)} began at {clock_time(turn.start.date, now)}"
        if later := result.turns_so_far - turn.number:
            which += f", {count(later, 'turn')} before the latest"
        if result.steps:
            say(f"{'Would undo' if dry_run else 'Undid'} {which}:")
        else:
            say(f"No file can be taken back from {which}.")
        _say_steps(result.steps, dry_run)
    for line in _after_undo(result, dry_run):
        say(line)


def _after_undo(result: Undone, dry_run: bool) -> Iterator[str]:
    yield from limits.in_words("Not taken back", result.left_alone)
    yield from ignored_in_words(result.ignored)
    if not (turn := result.turn) or not turn.end:
        return
    if result.already_back and not result.steps:
        yield f"Already as before that turn: {some_of(result.already_back, 8)}."
    if result.steps and turn.is_cut_off:
        yield "That turn has no recorded end, so edits that you made after it may be among these."
    start, end = turn.start, turn.end
    if start.branch != end.branch and start.commit:
        back = shlex.join(["git", "checkout", start.branch or start.commit[:12]])
        place = end.branch or "a detached HEAD"
        yield f"That turn switched to {place}. An undo moves no branch; {code(back)} goes back."
    elif start.commit != end.commit:
        yield f"In that turn HEAD moved to {end.commit[:7]}, and stays. An undo moves no branch."
        if result.steps:
            yield "To commit these files would revert what that turn committed or pulled."
    if result.still_staged:
        names = some_of(result.still_staged, 8)
        yield f"Still staged in another version: {names}. Check `git status` before you commit."
    if result.operation:
        yield f"Git is in the middle of {result.operation}. `git status` says how to end it."
    if dry_run:
        return
    if result.steps:
        yield f"To reverse this: continuity work restore {turn.reversed_by}"
    else:
        yield "Another `continuity work undo` takes back the turn before."


def _here() -> tuple[Project, datetime]:
    """Work must come back in the middle of a conflict too."""
    project, now = opt.here()
    return project.despite_bad_settings(), now


GROUP = opt.Group(
    "Copies of uncommitted files, and getting them back.",
    {"undo": undo, "restore": restore, "list": list_copies, "diff": diff, "save": save},
)
