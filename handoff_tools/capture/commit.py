"""Commits handoffs: every one to the ref, and the shared ones to the branch as well."""

import heapq
from itertools import islice, takewhile

from handoff_tools.archive import ignoring
from handoff_tools.archive.archive import Archive
from handoff_tools.archive.branch import Branch, Waiting
from handoff_tools.archive.header import Handoff
from handoff_tools.archive.ref import Ref, describe
from handoff_tools.capture.plan import is_shared
from handoff_tools.capture.report import Report
from handoff_tools.project import runs
from handoff_tools.project.errors import explain
from handoff_tools.project.git import GitError
from handoff_tools.project.memory import Memory

_RECHECKED = 8  # of the newest names, in case another work tree or a teammate took the same
_LOOK_BACK = 400  # handoffs, searched for those that wait where that is not remembered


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
            report.ref_commit = _to_ref(archive, archive.ref)
            _to_branch(archive, archive.branch, report, unattended)
        elif archive.ref and not_in_ref(archive):
            report.notes.append("The commits wait: .git is read-only here. A later run makes them.")
    except GitError as error:
        report.commit_failure = explain(error)
    runs.outcome(archive.project, "commit", report.commit_failure, archive.now)


def not_in_ref(archive: Archive) -> list[str]:
    """The handoffs that are only on disk. A teammate's count too: they may prune theirs."""
    return sorted(
        name for name in archive.in_folder.difference(archive.in_ref) if name[0].isdigit()
    )


def not_on_branch(archive: Archive, branch: Branch) -> list[str]:
    """This work tree's handoffs that wait for their commit on this branch."""
    return _for_this_branch(_waiting(archive, branch), archive)


def _waiting(archive: Archive, branch: Branch) -> list[Handoff]:
    """Those that wait for any branch. Each has one turn: one that the user takes off stays off."""
    record = _memory(archive, branch).load(f"waiting-{archive.work_tree_id}")
    new = takewhile(lambda h: h.name != record.get("seen"), islice(archive.own(), _LOOK_BACK))
    names = {*record.get("names", []), *(h.name for h in new if h.header.shared)}
    names &= archive.in_folder
    waiting = archive.readable(sorted(names - branch.tracked)) if names else []
    if not record and any(h.header.date != archive.now.replace(microsecond=0) for h in waiting):
        deleted = branch.once_held()
        return [handoff for handoff in waiting if handoff.name not in deleted]
    return waiting


def _for_this_branch(waiting: list[Handoff], archive: Archive) -> list[str]:
    return [
        name
        for name, header, _ in waiting
        if is_shared(archive.project.share, header.trigger)
        if header.branch in ("", archive.branch_name) or not archive.branch_name
    ]


def _memory(archive: Archive, branch: Branch) -> Memory:
    return Memory(str(branch.git.common_dir), archive.project.prefix)


def _to_ref(archive: Archive, ref: Ref) -> str:
    newest = [name for name in heapq.nlargest(_RECHECKED, archive.in_folder) if name in ref.blobs]
    contents = archive.contents(not_in_ref(archive) + newest)
    return ref.add({name: data for name, data in contents if isinstance(data, bytes)}, archive.now)


def _to_branch(archive: Archive, branch: Branch, report: Report, unattended: bool) -> None:
    waiting, made = _waiting(archive, branch), []
    try:
        if names := _for_this_branch(waiting, archive):
            if ignoring.ignored_by_user(branch.git, branch.paths(names)):
                raise Waiting("you ignore the archive folder")
            report.branch_commit = branch.commit(names, [], describe(names), unattended)
            report.branch, made = branch.name, names
    except (Waiting, GitError) as reason:
        why = str(reason).rstrip(".")
        report.notes.append(f"The commit on the branch waits: {why}. A later run makes it.")
    if latest := next(archive.own(), None):
        record = {"seen": latest.name, "names": [h.name for h in waiting if h.name not in made]}
        _memory(archive, branch).store(f"waiting-{archive.work_tree_id}", record)
