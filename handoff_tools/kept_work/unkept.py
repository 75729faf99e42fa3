"""What no copy can bring back, so that nobody takes it for safe."""

from datetime import timedelta
from typing import NamedTuple

from handoff_tools.kept_work import copies, limits, turns
from handoff_tools.kept_work.copies import Copy
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.limits import LeftOut, Reason
from handoff_tools.view import WorkTreeView

STILL_MISSED = timedelta(days=7)


class Unkept(NamedTuple):
    """Paths start at the top of the work tree."""

    left_out: LeftOut
    gone: LeftOut  # left out by a recent copy, and no longer on disk
    ignored: list[str]  # gone in a recent turn of the agent's


def around(view: WorkTreeView, known: list[Copy], sources: list[Copy]) -> Unkept:
    """What the work tree's latest copy and these `sources` have left out, and what is gone."""
    git = copies.git_of(view.project)
    disk = Disk(git)
    own = [c for c in known if copies.was_made_here(c, view.project) and c.is_of_work_tree]
    recent = [copy for copy in own if view.now - copy.date < STILL_MISSED]
    gone = {path: why for path, why in _left_out_of(recent, view).items() if not disk.exists(path)}
    left_out = _left_out_of([*own[:1], *sources], view)
    missed = [t for t in turns.of(view.project) if view.now - t.start.date < STILL_MISSED]
    return Unkept(
        left_out={path: why for path, why in left_out.items() if path not in gone},
        gone=gone,
        ignored=destroyed_ignored(missed, disk),
    )


def destroyed_ignored(among: list[turns.Turn], disk: Disk) -> list[str]:
    """The ignored files and folders that went in these turns, and are still gone."""
    paths = {path for turn in among for path in turn.ignored_at_risk}
    # A single file near the top is the likeliest to be someone's work.
    return sorted(
        (path for path in paths if not disk.exists(path)),
        key=lambda path: (path.endswith("/"), path.count("/"), path),
    )


def why_not_in(copy: Copy, path: str, view: WorkTreeView) -> str:
    """A clause that says why a copy has left a path out; empty if it has not."""
    left_out = copies.left_out_of(copies.git_of(view.project), copy)
    reason = limits.reason_for(path, left_out) or left_out.get(f"{path}/")
    return f": it was left out, since {reason.in_words}" if reason else ""


def in_words(found: Unkept) -> list[str]:
    """A line for each kind."""
    return [
        *limits.in_words("Not kept", found.left_out),
        *limits.in_words("Gone, and not kept", found.gone),
        *ignored_in_words(found.ignored),
    ]


def ignored_in_words(paths: list[str]) -> list[str]:
    """A line about destroyed files that git ignored, if there are any."""
    return limits.in_words("Gone, and not kept", dict.fromkeys(paths, Reason.IGNORED))


def _left_out_of(found: list[Copy], view: WorkTreeView) -> LeftOut:
    notes = copies.notes_of(copies.git_of(view.project), found)
    return {path: why for each in notes for path, why in each.left_out.items()}
