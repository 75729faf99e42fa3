"""Writes the handoffs that a plan calls for into an opened archive."""

from contextlib import suppress
from itertools import islice

from handoff_tools.capture.outcome import Report
from handoff_tools.capture.plan import Due
from handoff_tools.evidence.branches import branch_of
from handoff_tools.evidence.coverage import ledger_coverage
from handoff_tools.git.index import FileChange
from handoff_tools.handoffs.header import Header, Trigger
from handoff_tools.handoffs.writing import Content, completed, render
from handoff_tools.ledger.file import Ledger
from handoff_tools.ledger.state import Item, State
from handoff_tools.ledger.steps import has_our_headings
from handoff_tools.ledger.vocabulary import Field
from handoff_tools.privacy.thinking import without_tags
from handoff_tools.project import runs
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import GitError
from handoff_tools.system.text import count, one_line
from handoff_tools.view import WorkTreeView

_MOST_FILES = 100
_TODO_FIELDS = {"completed": Field.DONE, "in_progress": Field.NOW, "blocked": Field.BLOCKED}


def write(due: Due, ledger: Ledger | None, view: WorkTreeView, report: Report) -> None:
    """Write one handoff, and add it to the report."""
    project = view.project
    content = Content(
        state=ledger.state if ledger else _state_of_todos(due.session),
        changes=_changes(due.session, ledger, view, report),
        session=due.session and _as_it_stands(due.session, view),
        summary=project.redact(without_tags(due.summary)),
    )
    header = completed(_header(due, ledger, view), content)
    # Teammates' crons fire in the same minute, and their files meet in a merge.
    may_collide = header.shared and header.is_automatic and view.git and view.git.has_remote
    mark = f"-{header.worktree[1:5]}" if may_collide else ""
    report.written.append(view.archive.add(header, render(header, content), mark))
    if ledger:
        project.back_up_ledger(ledger.text)
        report.warnings += [w for w in ledger.warnings if w not in report.warnings]
        if without_tags(ledger.text) != ledger.text:
            runs.log(project, f"warning: thinking tags stripped from {ledger.name}", view.now)


def _header(due: Due, ledger: Ledger | None, view: WorkTreeView) -> Header:
    project = view.project
    latest = next(view.archive.own(), None)
    sequence = latest.header.sequence + 1 if latest else 1
    header = Header(
        date=view.now.replace(microsecond=0),
        session_id=one_line(project.redact(due.session_id), 100),
        trigger=due.trigger,
        status=due.status,
        branch=view.branch_name,
        commit=view.head,
        worktree=project.identity.claim(sequence),
        sequence=sequence,
        shared=due.is_shared,
    )
    if ledger:
        coverage = ledger_coverage(ledger, view)
        header = header._replace(
            platform=ledger.value("platform"),
            ledger_file=ledger.name,
            ledger=ledger.digest,
            ledger_foreign=not has_our_headings(ledger.state),
            ledger_stamp=ledger.stamp,
            ledger_active=coverage.active,
            ledger_stale=coverage.is_reported or due.trigger == Trigger.STALE,
        )
        branch = None if ledger.is_unused else ledger.written_on
        if branch and branch != header.branch:
            header = header._replace(ledger_branch=branch)
            if due.trigger == Trigger.REPLACED and project.git and view.archive.ref:
                (tip,) = project.git.resolve(f"refs/heads/{branch}")
                header = header._replace(branch=branch, commit=tip, ledger_branch="")
    if session := due.session:
        header = header._replace(
            platform=session.client,
            transcript=session.position,
            ending=session.ending,
            process=session.process if session.process in ("exited", "gone") else "",
            headless=session.is_headless,
            forked_from=session.parent,
            session_began=session.began,
            session_active=session.active,
        )
    return header


def _as_it_stands(session: Session, view: WorkTreeView) -> Session:
    """A session with what only this work tree can tell of it: its branch and its open files."""
    if not view.git:
        return session
    branch = branch_of(session, view)
    with suppress(GitError):
        changed = {change.path for change in view.status.changes}
        uncommitted = [path for path in {**session.edits, **session.written} if path in changed]
        return session._replace(branch=branch, uncommitted=uncommitted)
    return session._replace(branch=branch)


def _changes(
    session: Session | None, ledger: Ledger | None, view: WorkTreeView, report: Report
) -> list[FileChange]:
    project = view.project
    edits = session.edits.items() if session else ()
    changes = {path: FileChange(path, is_new, "edited in the session") for path, is_new in edits}
    if project.git and view.archive.ref:
        failure = ""
        try:
            changes |= {c.path: c for c in view.status.changes}
        except GitError as error:
            failure = f"The changed files are not listed: {error}"
            changes = {"?": FileChange("?", False, "unknown, since `git status` failed")} | changes
            report.warnings.append(failure)
        runs.note_outcome(project, "git-status", failure, view.now)
    changes.pop(ledger.name if ledger else "", None)
    first = islice(changes.values(), _MOST_FILES)
    listed = [change._replace(path=project.redact(change.path)) for change in first]
    if more := len(changes) - len(listed):
        listed.append(FileChange("…", False, f"and {count(more, 'more file')}"))
    return listed


def _state_of_todos(session: Session | None) -> State:
    """With no ledger, the agent's todo list is the best account of its progress."""
    todos = session.todos.items() if session else ()
    return State(items=[Item(_TODO_FIELDS.get(status, Field.NEXT), text) for text, status in todos])
