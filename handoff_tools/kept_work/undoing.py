"""Works out what takes a turn back: each file that changed in it becomes what it was before."""

from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.git.repository import Git
from handoff_tools.kept_work import copies, limits, uncovering
from handoff_tools.kept_work.copies import FILE_MODES, KeptFile
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.journal import Journal
from handoff_tools.kept_work.limits import LeftOut, Reason
from handoff_tools.kept_work.steps import Step, plan
from handoff_tools.kept_work.turns import State, Turn
from handoff_tools.project.project import Project
from handoff_tools.system.dates import utc_minute
from handoff_tools.system.errors import ContinuityError
from handoff_tools.view import WorkTreeView

_EDITED = "it was edited after the turn"
_MOVED = "it may have been moved from where no copy had it"
_LEFT_BEHIND = "it had an edit that belongs to the branch that the turn left"
_FILTERED = "only a filter such as LFS can write it; use `git restore`"


class Undoing(NamedTuple):
    """`left_alone` says why a file that changed in the turn is not taken back, by path."""

    steps: list[Step]
    left_alone: dict[str, str]
    already_back: list[str]  # changed in the turn, and by now as they were before it

    def without(self, reasons: dict[str, str]) -> "Undoing":
        """The same, with these files left alone too."""
        steps = [step for step in self.steps if step.path not in reasons]
        return self._replace(steps=steps, left_alone=self.left_alone | reasons)


class _Files(NamedTuple):
    """All files of a work tree at one time: a commit's, but for these."""

    commit: str
    changes: dict[str, KeptFile]
    left_out: LeftOut


def undoing(turn: Turn, journal: Journal, view: WorkTreeView) -> Undoing:
    """For one of the journal's turns that has an end."""
    assert turn.end
    project = view.project
    git = copies.git_of(project)
    disk = Disk(git)
    look = journal.look
    changes = {change.path: change for change in look.contents.changes}
    now = _Files(journal.state.commit or objects.empty_tree(git), changes, look.left_out)
    start = _start_of(turn, project)
    end = now if turn.end == journal.state else _files_in(turn.end, project)
    committed = objects.changed_paths(git, start.commit, end.commit, project.users_files)
    paths = sorted({*committed, *start.changes, *end.changes})
    were, became, are = (_versions(files, paths, git) for files in (start, end, now))
    found = Undoing([], _unkept(turn, start, end, disk), [])
    # These only seem new, since the turn has changed a `.gitignore`.
    uncovered = dict.fromkeys(turn.no_longer_ignored, Reason.IGNORED)
    not_its_own = set(turn.not_its_own)
    for path in (path for path in paths if not _are_alike(were[path], became[path])):
        was = were[path]
        if _is_as_it_was(was, are[path], now, disk):
            if not _is_older(path, turn, disk):  # else a commit has only changed its line ends
                found.already_back.append(path)
        elif limits.reason_for(path, uncovered):
            found.left_alone[path] = Reason.IGNORED.in_words
        elif reason := _reason(start, was, disk) or _reason(end, became[path], disk):
            if not _is_older(path, turn, disk):
                found.left_alone[path] = reason.in_words
        elif path in not_its_own or _is_edited_since(became[path], are[path], now, disk):
            found.left_alone[path] = _EDITED
        else:
            found.steps.append(_step_back(was, became[path]))
    found = found.without(_of_other_branch(found.steps, turn, start, git))
    found = found.without(_moved_from_elsewhere(found.steps, became, turn, start, disk))
    found = found.without(_filtered(found.steps, git))
    # One rule file may go only because another comes back, so each step must be a possible one.
    found = found.without(plan(view, found.steps).obstacles)
    # A file that git saw at the turn's start is no secret, for as long as it is the same.
    ignored = [p for p in look.ignored if not (p in start.changes and _is_on_disk(were[p], disk))]
    return found.without(uncovering.by(found.steps, ignored, look, project))


def _start_of(turn: Turn, project: Project) -> _Files:
    """The files to go back to: the edits from before the turn, on the commit that it checked out.

    Only a checkout takes a checkout back. Edits that the turn committed before it left their
    branch are safe there, and do not come along.
    """
    git = copies.git_of(project)
    start = _files_in(turn.start._replace(commit=turn.arrived_at or turn.start.commit), project)
    if not (turn.left_at and git.resolve(turn.left_at)[0]):
        return start
    committed = objects.files_in(git, turn.left_at, list(start.changes))
    changes = {p: change for p, change in start.changes.items() if change.after != committed.get(p)}
    return start._replace(changes=changes)


def _files_in(state: State, project: Project) -> _Files:
    git = copies.git_of(project)
    copy = copies.named(git, state.copy)
    if (state.copy and not copy) or (state.commit and not git.resolve(state.commit)[0]):
        raise ContinuityError(
            f"The turn of {utc_minute(state.date)} is too old to undo: its copy or commit is gone. "
            "`continuity work list` shows what is left."
        )
    commit = state.commit or objects.empty_tree(git)
    if not copy:
        return _Files(commit, {}, {})
    changes = {change.path: change for change in copies.changes_in(copy, project)}
    return _Files(commit, changes, copies.left_out_of(git, copy))


def _versions(files: _Files, paths: list[str], git: Git) -> dict[str, Step]:
    """For each path, the step that would make it what it was then."""
    others = [path for path in paths if path not in files.changes]
    committed = objects.files_in(git, files.commit, others) if others else {}
    versions = {path: Step(path, committed.get(path), needs_checkout=True) for path in others}
    for path, _, after, permissions in files.changes.values():
        versions[path] = Step(path, after, permissions)
    return versions


def _are_alike(one: Step, other: Step) -> bool:
    """Of a committed version, the permissions are unknown."""
    known = {one.permissions, other.permissions} - {0}
    return one.entry == other.entry and len(known) < 2


def _is_as_it_was(was: Step, present: Step, now: _Files, disk: Disk) -> bool:
    return (_are_alike(present, was) and not _reason(now, present, disk)) or _is_on_disk(was, disk)


def _step_back(was: Step, became: Step) -> Step:
    """Permissions that the turn did not change stay as they are now."""
    return was._replace(permissions=0) if was.permissions == became.permissions else was


def _is_on_disk(version: Step, disk: Disk) -> bool:
    facts = disk.facts(version.path)
    has_other_permissions = facts and version.permissions not in (0, facts.permissions)
    return not has_other_permissions and disk.holds(version.path, version.entry)


def _reason(files: _Files, version: Step, disk: Disk) -> Reason | None:
    """Why `version` may not be what a file was then."""
    if version.entry and version.entry.mode not in FILE_MODES:
        return Reason.REPOSITORY
    if version.path in files.changes:
        return None
    reason = limits.reason_for(version.path, files.left_out)
    # Those of a crowd are untracked. One that is gone is no harm to write.
    if reason is Reason.CROWDED and (version.entry or not disk.exists(version.path)):
        return None
    return reason


def _unkept(turn: Turn, start: _Files, end: _Files, disk: Disk) -> dict[str, str]:
    """What changed, came or went in the turn, though no copy has it."""
    changed = dict(turn.unkept)
    for path in start.left_out.keys() - end.left_out.keys():
        if not _is_older(path, turn, disk):
            changed[path] = start.left_out[path]
    for folder in end.left_out.keys() - start.left_out.keys():
        if folder.endswith("/") and not any(path.startswith(folder) for path in turn.unkept):
            changed[folder] = end.left_out[folder]
    return {path: reason.in_words for path, reason in sorted(changed.items())}


def _is_older(path: str, turn: Turn, disk: Disk) -> bool:
    """Whether a path is there, and shows no change since the turn began. A folder shows none."""
    facts = disk.facts(path)
    return facts.changed < turn.start.date.timestamp() if facts else disk.exists(path)


def _is_edited_since(became: Step, present: Step, now: _Files, disk: Disk) -> bool:
    if disk.holds(became.path, became.entry):
        return False
    # On disk, a committed file can differ from its blob, as by its line ends.
    is_known = bool(became.entry) and not _reason(now, present, disk)
    return not (is_known and present.entry == became.entry)


def _of_other_branch(steps: list[Step], turn: Turn, start: _Files, git: Git) -> dict[str, str]:
    """The files whose earlier edit was made to another version than the new branch has."""
    if not turn.has_left_its_commit:
        return {}
    edits = [start.changes[step.path] for step in steps if step.path in start.changes]
    here = objects.files_in(git, start.commit, [edit.path for edit in edits])
    return {edit.path: _LEFT_BEHIND for edit in edits if here.get(edit.path) != edit.before}


def _moved_from_elsewhere(
    steps: list[Step], became: dict[str, Step], turn: Turn, start: _Files, disk: Disk
) -> dict[str, str]:
    """The files with content that is older than the turn, and that no step puts anywhere.

    An unpacked archive looks the same. So a file still gets its earlier version back, unless
    something that no copy had is gone.
    """
    is_anything_gone = not all(map(disk.exists, [*turn.no_longer_ignored, *start.left_out]))
    written = {step.entry.id for step in steps if step.entry}
    found = {}
    for path in (step.path for step in steps if is_anything_gone or not step.entry):
        facts, entry = disk.facts(path), became[path].entry
        is_older = facts and facts.modified < turn.start.date.timestamp()
        if is_older and entry:
            forms = {entry.id, disk.id_with_unix_ends(disk.content(path) or b"")}
            if forms.isdisjoint(written):
                found[path] = _MOVED
    return found


def _filtered(steps: list[Step], git: Git) -> dict[str, str]:
    committed = [step.path for step in steps if step.needs_checkout and step.entry]
    return dict.fromkeys(sorted({*committed} - limits.without_filters(git, committed)), _FILTERED)
