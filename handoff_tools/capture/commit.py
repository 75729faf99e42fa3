"""Commits handoffs: every one to the ref, and the shared ones to the branch as well."""

import codecs
import heapq
from collections.abc import Iterator

from handoff_tools.archive import ignoring, ref_watch
from handoff_tools.archive.branch import Branch, Declined, Waiting
from handoff_tools.archive.ref import Ref, describe
from handoff_tools.capture.outcome import Report
from handoff_tools.evidence import sharing
from handoff_tools.evidence.sharing import Obstacle
from handoff_tools.project import runs
from handoff_tools.system.errors import GitError, explain
from handoff_tools.view import WorkTreeView

_RECHECKED = 8  # of the newest names, in case another work tree or a teammate took the same
_PIECE = 2**16  # bytes


def commit(view: WorkTreeView, report: Report, unattended: bool, may_move_branch: bool) -> None:
    """Make the commits that this run or an earlier one owes, and add them to the report."""
    archive = view.archive
    if not view.project.git:
        if report.written:
            report.notes.append("Not committed: this folder is not in a git repository.")
        return
    report.commit_failure = view.git_failure
    try:
        if archive.ref and archive.branch and view.project.git.is_writable:
            report.ref_commit = _to_ref(view, archive.ref)
            if may_move_branch:
                _to_branch(view, archive.branch, report, unattended)
            archive.remember_names()
        elif archive.ref and not_in_ref(view):
            report.notes.append("The commits wait: .git is read-only here. A later run makes them.")
    except GitError as error:
        report.commit_failure = explain(error)
    runs.note_outcome(view.project, "commit", report.commit_failure, view.now)


def _to_ref(view: WorkTreeView, ref: Ref) -> str:
    """Add what the ref lacks. Returns the commit, if one was needed."""
    newest = heapq.nlargest(_RECHECKED, view.archive.in_folder)
    names = _on_disk_only(view) + [name for name in newest if name in ref.blobs]
    if not ref.tip:
        ref_watch.note(view.project, ref)
    made = ref.add(_texts(view, names), view.now)
    ref_watch.note(view.project, ref)
    return made


def not_in_ref(view: WorkTreeView) -> list[str]:
    """The handoffs that are only on disk. A teammate's count too: they may prune theirs."""
    return [name for name, _ in _texts(view, _on_disk_only(view))]


def _on_disk_only(view: WorkTreeView) -> list[str]:
    return sorted(n for n in view.archive.in_folder - view.archive.in_ref.keys() if n[0].isdigit())


def _texts(view: WorkTreeView, names: list[str]) -> Iterator[tuple[str, bytes]]:
    """What is not text, such as ciphertext, must not take a handoff's name in the ref."""
    for name, content in view.archive.contents(names):
        if isinstance(content, bytes) and _is_text(content):
            yield name, content


def _is_text(content: bytes) -> bool:
    """It goes in pieces: with one emoji in it, decoding it whole takes ten times its size."""
    pieces = (content[start : start + _PIECE] for start in range(0, len(content), _PIECE))
    try:
        return bool(content) and all(codecs.iterdecode(pieces, "utf-8"))
    except UnicodeDecodeError:
        return False


def _to_branch(view: WorkTreeView, branch: Branch, report: Report, unattended: bool) -> None:
    waiting = sharing.waiting(view, branch)
    made = []
    obstacle = Obstacle()
    try:
        if names := sharing.due_here(waiting, view):
            if ignoring.ignored_by_user(branch.git, branch.paths(names)):
                raise Declined("you ignore the archive folder")
            report.branch_commit = branch.commit(names, [], describe(names), unattended)
            report.branch = branch.name
            made = names
    except Declined as reason:  # a problem only where the user has also asked for sharing
        advice = "`continuity init --share none` stops the attempts"
        message = f"Not committed on the branch: {reason}. {advice}."
        obstacle = Obstacle(message, is_problem=bool(view.project.settings.share))
    except Waiting as reason:
        obstacle = Obstacle(f"The commit on the branch waits: {reason}. A later run makes it.")
    except GitError as error:
        obstacle = Obstacle(f"Not committed on the branch: {explain(error)}", is_problem=True)
    if obstacle.message:
        report.notes.append(obstacle.message)
    sharing.remember(view, [each.name for each in waiting if each.name not in made], obstacle)
