"""Commits handoffs: every one to the ref, and the shared ones to the branch as well."""

import heapq
from collections.abc import Iterator
from contextlib import suppress

from handoff_tools.archive import ignoring, sharing
from handoff_tools.archive.archive import Archive
from handoff_tools.archive.branch import Branch, Declined, Waiting
from handoff_tools.archive.ref import describe
from handoff_tools.archive.sharing import Obstacle
from handoff_tools.capture.outcome import Report
from handoff_tools.project import runs
from handoff_tools.system.errors import GitError, explain

_RECHECKED = 8  # of the newest names, in case another work tree or a teammate took the same


def commit(archive: Archive, report: Report, unattended: bool) -> None:
    """Make the commits that this run or an earlier one owes, and add them to the report."""
    git = archive.project.git
    if not git:
        if report.written:
            report.notes.append("Not committed: this folder is not in a git repository.")
        return
    report.commit_failure = archive.git_failure
    try:
        if archive.ref and archive.branch and git.is_writable:
            if lost := sharing.lost_tip(archive):  # noted before a new ref can hide it
                archive.project.memory.note("ref", {"lost": lost})
            newest = [
                n for n in heapq.nlargest(_RECHECKED, archive.in_folder) if n in archive.in_ref
            ]
            report.ref_commit = archive.ref.add(
                _texts(archive, _on_disk_only(archive) + newest), archive.now
            )
            _to_branch(archive, archive.branch, report, unattended)
        elif archive.ref and not_in_ref(archive):
            report.notes.append("The commits wait: .git is read-only here. A later run makes them.")
    except GitError as error:
        report.commit_failure = explain(error)
    runs.outcome(archive.project, "commit", report.commit_failure, archive.now)


def not_in_ref(archive: Archive) -> list[str]:
    """The handoffs that are only on disk. A teammate's count too: they may prune theirs."""
    return [name for name, _ in _texts(archive, _on_disk_only(archive))]


def _on_disk_only(archive: Archive) -> list[str]:
    return sorted(n for n in archive.in_folder.difference(archive.in_ref) if n[0].isdigit())


def _texts(archive: Archive, names: list[str]) -> Iterator[tuple[str, bytes]]:
    """What is not text, such as ciphertext, must not take a handoff's name in the ref."""
    for name, content in archive.contents(names):
        with suppress(UnicodeDecodeError):
            if isinstance(content, bytes) and content.decode():
                yield name, content


def _to_branch(archive: Archive, branch: Branch, report: Report, unattended: bool) -> None:
    waiting, made, obstacle = sharing.waiting(archive, branch), [], Obstacle()
    try:
        if names := sharing.due_here(waiting, archive):
            if ignoring.ignored_by_user(branch.git, branch.paths(names)):
                raise Declined("you ignore the archive folder")
            report.branch_commit = branch.commit(names, [], describe(names), unattended)
            report.branch, made = branch.name, names
    except Declined as reason:  # a problem only where the user has also asked for sharing
        advice = "`continuity init --share none` stops the attempts"
        message = f"Not committed on the branch: {reason}. {advice}."
        obstacle = Obstacle(message, bool(archive.project.settings.share))
    except Waiting as reason:
        obstacle = Obstacle(f"The commit on the branch waits: {reason}. A later run makes it.")
    except GitError as error:
        obstacle = Obstacle(f"Not committed on the branch: {explain(error)}", is_problem=True)
    report.notes += filter(None, [obstacle.message])
    sharing.remember(archive, [each.name for each in waiting if each.name not in made], obstacle)
