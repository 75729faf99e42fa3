"""Prints what a run wrote and committed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from handoff_tools.archive.ref_names import REF
from handoff_tools.capture.outcome import PrivateText, Report, Rewritten
from handoff_tools.capture.plan import Due
from handoff_tools.cli.output import FAILED, NEEDS_ATTENTION, complain, say, say_json, shown, warn
from handoff_tools.ledger.changes import Change, changes_between, replaced_sentences
from handoff_tools.project.project import Project
from handoff_tools.system.files import Json
from handoff_tools.system.text import count, one_line

if TYPE_CHECKING:
    from handoff_tools.kept_work.keep import Kept

_LEFT_OUT = "so its secrets and private text were left out. They are in .git/continuity/*/ledgers."
_PRIVATE_TEXT: dict[PrivateText, str] = {
    "handoff-edited": f"That handoff has been edited, {_LEFT_OUT}",
    "now-tracked": f"Git now tracks the ledger, {_LEFT_OUT}",
    "back-in-tracked-file": "Its secrets and private text are back, in a file that git tracks. "
    "Take care not to commit them.",
}
_REASONS = {
    "asked": "it was asked for",
    "ledger-stale": "the ledger is stale",
    "ledger-changed": "the ledger has changed",
    "session-moved": "the session {id} has moved on",
    "session-died": "the session {id} has died",
}


def say_reports(reports: Sequence[Report], quiet: bool = False, as_json: bool = False) -> int:
    """Print what happened in each work tree, and return the exit code."""
    if as_json:
        say_json(list(map(json_of, reports)))
    for report in reports:
        where = f"{report.project.root}: " if len(reports) > 1 else ""
        if not (quiet or as_json):
            for line in lines_of(report):
                say(where + line)
        if not quiet:
            warn(report.warnings)
        if report.error:
            complain(where + report.error)
        if report.commit_failure:
            complain(f"{where}Handoffs are kept on disk but not committed: {report.commit_failure}")
    if any(report.error for report in reports):
        return FAILED
    return NEEDS_ATTENTION if any(report.commit_failure for report in reports) else 0


def lines_of(report: Report) -> list[str]:
    """Each file, commit and ref that a run wrote or would write, and why it did no more."""
    lines = ledger_lines(report.rewritten, report.project) if report.rewritten else []
    lines += [f"Wrote {shown(path)}" for path in report.written]
    if not report.written:
        lines += map(_would_write, report.due)
    if report.ref_commit:
        lines.append(f"Committed {report.ref_commit[:7]} to {REF}")
    if report.branch_commit:
        lines.append(f"Committed {report.branch_commit[:7]} on {report.branch}")
    if report.kept:
        lines += kept_lines(report.kept)
    return lines + report.notes


def kept_lines(kept: "Kept") -> list[str]:
    """A new copy of uncommitted work, and what was left out."""
    from handoff_tools.kept_work.limits import in_words  # only some projects keep work

    lines = []
    if kept.is_new and kept.paths:
        lines.append(f"Kept {count(len(kept.paths), 'uncommitted file')} as {kept.name}")
    return lines + in_words("Not kept", kept.left_out)


def ledger_lines(rewritten: Rewritten, project: Project) -> list[str]:
    """What was archived and started from, and each item that was added, moved or removed."""
    lines = []
    if rewritten.archived_as:
        of = f" of {rewritten.archived_branch}" if rewritten.archived_branch else ""
        lines.append(f"The ledger{of} is archived as {rewritten.archived_as}.")
    if rewritten.has_private_text:
        lines.append("Its secrets and private text are kept apart, on this machine only.")
    if rewritten.started_from:
        lines.append(f"Started from {rewritten.started_from}.")
    if rewritten.private_text_of_start:
        lines.append(_PRIVATE_TEXT[rewritten.private_text_of_start])
    for change in changes_between(rewritten.before, rewritten.after):
        lines.append(_in_words(change, project))
    sentences = replaced_sentences(rewritten.before, rewritten.after)
    return lines + [f"Replaced: {text}" for text in sentences]


def _in_words(change: Change, project: Project) -> str:
    item, was, is_gone = change
    text = one_line(project.redact(item.whole), 100)
    if is_gone:
        return f"Removed from {item.field}: {text}"
    if not was:
        return f"Added to {item.field}: {text}"
    if was.field is not item.field:
        return f"Moved from {was.field} to {item.field}: {text}"
    return f"Changed in {item.field}: {text} (it was: {one_line(project.redact(was.whole), 100)})"


def json_of(report: Report) -> Json:
    """A report, for programs."""
    return {
        "project": report.project.root,
        "written": report.written,
        "ref_commit": report.ref_commit,
        "branch": report.branch,
        "branch_commit": report.branch_commit,
        "kept": report.kept.name if report.kept and report.kept.is_new else "",
        "notes": report.notes,
        "warnings": report.warnings,
        "commit_failure": report.commit_failure,
        "error": report.error,
        "due": [
            {"trigger": d.trigger, "status": d.status, "reason": d.reason, "shared": d.is_shared}
            for d in report.due
        ],
    }


def _would_write(due: Due) -> str:
    where = "the ref and the branch" if due.is_shared else "the ref"
    reason = _REASONS[due.reason].format(id=due.session_id[:13])
    return f"Would write a {due.trigger} handoff ({due.status}) to {where}: {reason}."
