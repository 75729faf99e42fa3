"""Prints what a run wrote and committed."""

from collections.abc import Sequence

from handoff_tools.archive.ref_names import REF
from handoff_tools.capture.outcome import Report, Rewritten
from handoff_tools.capture.plan import Due
from handoff_tools.cli.output import FAILED, NEEDS_ATTENTION, complain, say, say_json, shown, warn
from handoff_tools.kept_work.keep import Kept
from handoff_tools.ledger.state import CELL_JOINER
from handoff_tools.system.files import Json
from handoff_tools.system.text import count, one_line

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
        if not quiet:
            for line in [] if as_json else lines_of(report):
                say(where + line)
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
    commits = (report.ref_commit, f"to {REF}"), (report.branch_commit, f"on {report.branch}")
    return [
        *(ledger_lines(report.rewritten) if report.rewritten else ()),
        *(f"Wrote {shown(path)}" for path in report.written),
        *map(_would_write, [] if report.written else report.due),
        *(f"Committed {commit[:7]} {where}" for commit, where in commits if commit),
        *(kept_lines(report.kept) if report.kept else ()),
        *report.notes,
    ]


def kept_lines(kept: Kept) -> list[str]:
    """A new copy of uncommitted work, and what was left out."""
    made = [f"Kept {count(len(kept.paths), 'uncommitted file')} as {kept.name}"] * kept.is_new
    return made + [f"Not kept: {path}, since {why}." for path, why in kept.skipped.items()]


def ledger_lines(rewritten: Rewritten) -> list[str]:
    """What was archived and started from, and each item that was added, moved or removed."""
    of = f" of {rewritten.archived_branch}" if rewritten.archived_branch else ""
    lines = [f"The ledger{of} is archived as {rewritten.archived_as}."] * bool(
        rewritten.archived_as
    )
    lines += ["Its secrets and private text are not in that copy."] * rewritten.lost_private
    lines += [f"Started from {rewritten.started_from}."] * bool(rewritten.started_from)
    before, after = (
        {(item.field, item.text): None for item in state.items}
        for state in (rewritten.before, rewritten.after)
    )
    gone = {
        text.partition(CELL_JOINER)[0]: (field, text)
        for field, text in before
        if (field, text) not in after
    }
    for field, text in (key for key in after if key not in before):
        old = gone.pop(text.partition(CELL_JOINER)[0], None)
        verb = (
            f"Moved from {old[0]} to {field}"
            if old and old[0] is not field
            else f"Added to {field}"
        )
        lines.append(f"{verb}: {one_line(text, 100)}")
    lines += [f"Removed from {field}: {one_line(text, 100)}" for field, text in gone.values()]
    kept = {item.text for item in rewritten.after.placeholders}
    sentences = (item.text for item in rewritten.before.placeholders if len(item.text) > 12)
    return lines + [f"Replaced: {text}" for text in sentences if text not in kept]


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
