"""Works out what takes a turn back: each file that changed in it becomes what it was before."""

from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, limits
from handoff_tools.kept_work.copies import FILE_MODES, KeptFile
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.limits import LeftOut, Reason
from handoff_tools.kept_work.steps import Step
from handoff_tools.kept_work.turns import Journal, State, Turn
from handoff_tools.project.project import Project
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError

_EDITED = "it was edited after the turn"
_IGNORED = "git ignored it, so no copy has it"
_FILTERED = "only a filter such as LFS can write it; use `git restore`"


class Undoing(NamedTuple):
    """`left_alone` says why a file that changed in the turn is not taken back, by path."""

    steps: list[Step]
    left_alone: dict[str, str]


class _Files(NamedTuple):
    """All files of a work tree at one time: a commit's, but for these."""

    commit: str
    changes: dict[str, KeptFile]
    left_out: LeftOut


def undoing(turn: Turn, journal: Journal, project: Project) -> Undoing:
    """For one of the journal's turns that has an end."""
    present, look = journal.state, journal.look
    git = copies.git_of(project)
    assert turn.end
    now = _Files(present.commit, {each.path: each for each in look.contents.changes}, look.left_out)
    start = _files_in(turn.start, project)
    end = now if turn.end == present else _files_in(turn.end, project)
    paths = objects.changed_paths(
        git, _tree_of(start, git), _tree_of(end, git), project.users_files
    )
    paths = sorted({*paths, *start.changes, *end.changes})
    were, became, are = (_versions(files, paths, git) for files in (start, end, now))
    disk = Disk(git)
    not_its_own = set(turn.not_its_own)
    found = Undoing([], _unkept(turn, start, end, disk))
    for path in paths:
        was = were[path]
        is_back = are[path].entry == was.entry and not _reason(path, now, are[path], disk)
        if was.entry == became[path].entry or is_back or disk.holds(path, was.entry):
            continue
        if _was_ignored(path, turn):
            found.left_alone[path] = _IGNORED
        elif reason := _reason(path, start, was, disk) or _reason(path, end, became[path], disk):
            if not _is_older(path, turn.start.date.timestamp(), disk):
                found.left_alone[path] = reason.in_words
        elif path in not_its_own or _is_edited_since(became[path], are[path], now, disk):
            found.left_alone[path] = _EDITED
        else:
            found.steps.append(was)
    return _without_filtered(found, git)


def _files_in(state: State, project: Project) -> _Files:
    git = copies.git_of(project)
    copy = copies.named(git, state.copy)
    if (state.copy and not copy) or (state.commit and not git.resolve(state.commit)[0]):
        raise ContinuityError(
            f"The turn of {utc_minute(state.date)} is too old to undo: its copy or commit is gone. "
            "`continuity work list` shows what is left."
        )
    if not copy:
        return _Files(state.commit, {}, {})
    changes = {change.path: change for change in copies.changes_in(copy, project)}
    return _Files(state.commit, changes, copies.left_out_of(git, copy))


def _tree_of(files: _Files, git: Git) -> str:
    return files.commit or objects.empty_tree(git)


def _versions(files: _Files, paths: list[str], git: Git) -> dict[str, Step]:
    """For each path, the step that would make it what it was then."""
    others = [path for path in paths if path not in files.changes]
    committed = objects.files_in(git, _tree_of(files, git), others) if others else {}
    versions = {path: Step(path, committed.get(path), needs_checkout=True) for path in others}
    return versions | {
        p: Step(p, each.after, each.permissions) for p, each in files.changes.items()
    }


def _reason(path: str, files: _Files, version: Step, disk: Disk) -> Reason | None:
    """Why `version` may not be what a file was then."""
    if version.entry and version.entry.mode not in FILE_MODES:
        return Reason.REPOSITORY
    if path in files.changes:
        return None
    reason = limits.reason_for(path, files.left_out)
    # Those of a crowd are untracked. One that is gone is no harm to write.
    if reason is Reason.CROWDED and (version.entry or not disk.exists(path)):
        return None
    return reason


def _unkept(turn: Turn, start: _Files, end: _Files, disk: Disk) -> dict[str, str]:
    """What changed or went in the turn, though no copy has it."""
    changed = {path: end.left_out[path] for path in turn.unkept if path in end.left_out}
    for path in start.left_out.keys() - end.left_out.keys():
        if not _is_older(path, turn.start.date.timestamp(), disk):
            changed[path] = start.left_out[path]
    return {path: reason.in_words for path, reason in sorted(changed.items())}


def _was_ignored(path: str, turn: Turn) -> bool:
    """Whether a file only seems new, since the turn has changed a `.gitignore`."""
    return any(place in turn.ignored for place in [path, *limits.folders_of(path)])


def _is_older(path: str, time: float, disk: Disk) -> bool:
    """Whether a path is there, and shows no change since then. A folder shows none."""
    facts = disk.facts(path)
    return facts.changed < time if facts else disk.exists(path)


def _is_edited_since(became: Step, present: Step, now: _Files, disk: Disk) -> bool:
    path = became.path
    if disk.holds(path, became.entry):
        return False
    # On disk, a committed file can differ from its blob, as by its line ends.
    is_known = bool(became.entry) and not _reason(path, now, present, disk)
    return not (is_known and present.entry == became.entry)


def _without_filtered(found: Undoing, git: Git) -> Undoing:
    committed = [step.path for step in found.steps if step.needs_checkout and step.entry]
    filtered = set(committed) - limits.without_filters(git, committed)
    steps = [step for step in found.steps if step.path not in filtered]
    return Undoing(steps, found.left_alone | dict.fromkeys(sorted(filtered), _FILTERED))
