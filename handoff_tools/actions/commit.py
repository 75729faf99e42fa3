"""Commits handoffs: every one to the ref, and the shared ones to the branch as well.

Nothing is remembered between runs. What still needs a commit is worked out from the files.
"""

import heapq
import re

from handoff_tools.actions.report import Report
from handoff_tools.errors import explain
from handoff_tools.notes.header import AUTOMATIC
from handoff_tools.store import ignoring, runs
from handoff_tools.store.archive import Archive
from handoff_tools.store.branch import Branch, Waiting
from handoff_tools.store.git import GitError
from handoff_tools.store.ref import Ref, describe

_AUTOMATIC_NAME = re.compile(rf"(?m)^.{{17}}(?:{'|'.join(AUTOMATIC)})(?:-\w+){{0,2}}\.md\n")
_RECHECKED = 8  # of the newest names, in case another work tree or a teammate took the same
_MOST_SHARED = 100  # in one run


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
    share, id = archive.project.share, archive.work_tree_id
    if share == "none" or not id:
        return []
    names = archive.in_folder
    if share == "manual":
        names = set(_AUTOMATIC_NAME.sub("", "\n".join([*names, ""])).split("\n")) & names
    candidates = heapq.nlargest(_MOST_SHARED, names - branch.tracked) if names else []
    dates = {
        name: header.date
        for name, header, _ in archive.readable(candidates)
        if header.shared and header.worktree == id and header.date
        if header.branch in ("", archive.branch_name) or not archive.branch_name
    }
    # One that was restored, or that the user took off the branch, has had its turn.
    earlier = [date for date in dates.values() if date != archive.now.replace(microsecond=0)]
    return sorted(dates.keys() - (branch.once_held(min(earlier)) if earlier else set()))


def _to_ref(archive: Archive, ref: Ref) -> str:
    newest = [name for name in heapq.nlargest(_RECHECKED, archive.in_folder) if name in ref.blobs]
    contents = archive.contents(not_in_ref(archive) + newest)
    return ref.add({name: data for name, data in contents if isinstance(data, bytes)}, archive.now)


def _to_branch(archive: Archive, branch: Branch, report: Report, unattended: bool) -> None:
    try:
        if names := not_on_branch(archive, branch):
            if ignoring.ignored_by_user(branch.git, branch.paths(names)):
                raise Waiting("you ignore the archive folder")
            report.branch_commit = branch.commit(names, [], describe(names), unattended)
            report.branch = branch.name
    except (Waiting, GitError) as reason:
        why = str(reason).rstrip(".")
        report.notes.append(f"The commit on the branch waits: {why}. A later run makes it.")
