"""The parts of a briefing that tell of the repository: how it stands, and how it has moved."""

import shlex
from collections.abc import Sequence

from handoff_tools.briefing.model import AbsentCommits, Briefing, Drift, LostWork
from handoff_tools.git.index import GitStatus
from handoff_tools.system.text import code, count, one_line

_MOST_PATHS = 8


def lost_work(drift: Drift) -> list[str]:
    """Edits that are no longer in the work tree, and how to get them back."""
    lines = [absent_in_words(drift.absent)] if drift.absent else []
    lines += map(_lost_in_copy, drift.lost)
    if drift.taken_back:
        lines.append(
            "The latest changes to these files were taken back on purpose, with "
            f"`continuity work undo`: {_listed(drift.taken_back, _MOST_PATHS)}. "
            "Ask before you make them again."
        )
    if drift.undone:
        lines.append(
            f"Recorded edits are gone without a commit: {_listed(drift.undone, most=8)}. "
            "`continuity work restore` brings them back only if a copy was kept."
        )
    return lines


def absent_in_words(absent: AbsentCommits) -> str:
    """Commits that have been fetched, and how to get them."""
    lacks = (
        f"This work tree lacks {count(absent.number, 'commit')} from {one_line(absent.whose, 80)}."
    )
    merge = f"`git merge --ff-only {absent.ref}`"
    if not absent.task_id:
        return f"{lacks} Unless they were dropped here on purpose, {merge} brings them."
    return (
        f"{lacks} Get them before you edit: the user can run `continuity continue "
        f"{absent.task_id}`, which brings the uncommitted files too, or you can try {merge} on the "
        "task's branch."
    )


def _lost_in_copy(lost: LostWork) -> str:
    what = "Uncommitted edits are gone without a commit"
    if lost.author:
        what = f"Uncommitted work by {one_line(lost.author, 80)} is not in this work tree"
    elif lost.is_stash:
        what = "An entry of the stash was dropped, and its changes are not in the work tree"
    words = ["continuity", "work", "restore", lost.copy]
    effect = "brings back what was kept"
    # The rest of the copy could undo later work, and a file that conflicts has to be named.
    if not lost.is_whole or lost.conflicts:
        words += [f"./{path}" for path in lost.paths[:_MOST_PATHS]]
        if len(lost.paths) > _MOST_PATHS:
            effect = "brings back those, and `continuity work restore` the rest"
    if lost.replaces_edits or lost.conflicts:
        effect += f", in the place of later changes: see `continuity work diff {lost.copy}` first"
    return f"{what}: {_listed(lost.paths, _MOST_PATHS)}. {code(shlex.join(words))} {effect}."


def stashed_work(briefing: Briefing) -> list[str]:
    """Edits that have been put aside, and that no check sees while they are."""
    stashed = briefing.choice.told.stashed if briefing.choice.told else []
    if not stashed:
        return []
    paths = _listed(stashed, most=8)
    return [
        f"Changes to these files are in the stash, and not in the work tree: {paths}. "
        "A check that runs now does not see them. `git stash list` shows the entries."
    ]


def unfinished_operation(briefing: Briefing) -> list[str]:
    """A merge, a rebase or the like, which must be ended before other work goes on."""
    if not briefing.operation:
        return []
    return [f"Git is in the middle of {briefing.operation}. `git status` says how to go on."]


def git_now(briefing: Briefing) -> list[str]:
    """The branch and what is uncommitted, then what has changed since the record."""
    drift = briefing.drift
    edited = [] if briefing.is_in_short else list(briefing.task.edits)
    lines = []
    if briefing.git:
        lines.append(_status(briefing.git, briefing.branch, edited))
    if drift.branches and not briefing.origin.written_on:
        then, now = drift.branches
        lines.append(
            f"Another branch: this record is from {code(then)}; you are on {_branch(now)}."
        )
    if drift.is_rewritten:
        lines.append("The branch has had its history rewritten (a squash, rebase or reset).")
    if drift.unknown_commit:
        lines.append(
            f"This record was made at {drift.unknown_commit[:7]}, a commit that this clone lacks. "
            "It has not been pushed and fetched, or has been rewritten."
        )
    if drift.commits:
        latest = "; ".join(one_line(commit, 80) for commit in drift.commits[:3])
        lines.append(f"{count(len(drift.commits), 'new commit')}, latest first: {latest}")
    if drift.gone:
        lines.append(f"Named, but gone: {', '.join(map(code, drift.gone))}")
    return lines


def _status(status: GitStatus, branch: str, edited: list[str]) -> str:
    place = f"On {_branch(branch)}"
    distances = {"ahead of": status.ahead, "behind": status.behind}
    if gaps := [f"{commits} {side}" for side, commits in distances.items() if commits]:
        place += f", {' and '.join(gaps)} {code(status.upstream)}"
    if not status.changes:
        return f"{place}; nothing uncommitted."
    paths = [change.path for change in status.changes]
    is_said_above = len(paths) > 3 and set(paths) == set(edited)
    names = "the ones that were edited." if is_said_above else _listed(paths, most=12)
    return f"{place}; {count(len(paths), 'file')} uncommitted: {names}"


def _branch(name: str) -> str:
    return code(name) if name else "a detached HEAD"


def _listed(paths: Sequence[str], most: int) -> str:
    shown = ", ".join(map(code, paths[:most]))
    return f"{shown}, …" if len(paths) > most else shown
