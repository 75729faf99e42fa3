"""Writes handoffs of a ledger, a session and git's state into an opened archive."""

import re
from dataclasses import replace
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from handoff_tools.actions.report import Report
from handoff_tools.errors import ContinuityError
from handoff_tools.notes.header import AUTOMATIC, UNKNOWN, Header
from handoff_tools.notes.state import FileChange, Item, Shape, State
from handoff_tools.notes.text import count, one_line, printable
from handoff_tools.notes.thinking import without_tags
from handoff_tools.notes.vocabulary import Field
from handoff_tools.store import checkout, runs
from handoff_tools.store.archive import Archive
from handoff_tools.store.git import GitError
from handoff_tools.store.ledger import Ledger

if TYPE_CHECKING:
    from handoff_tools.recovery.recap import Recap

_MOST_FILES = 100
_TODO_FIELDS = {"completed": Field.DONE, "in_progress": Field.NOW, "blocked": Field.BLOCKED}


def checked_trigger(trigger: str) -> str:
    """A trigger that is safe in a file name."""
    if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", trigger, re.ASCII):
        raise ContinuityError(
            f"{trigger!r} cannot be a trigger. Use a short word such as manual or track-complete; "
            "a sentence goes in the summary."
        )
    return trigger.lower()


class Scribe:
    """One run's writing. What it does goes into `report`."""

    def __init__(self, archive: Archive, ledger: Ledger | None, report: Report) -> None:
        self.archive, self.ledger, self.report = archive, ledger, report
        self.project = archive.project
        self.standing = ledger.compare_with(archive) if ledger else None

    def header(self, trigger: str, recap: "Recap | None" = None, session_id: str = "") -> Header:
        """The header that a handoff of this trigger would get."""
        ledger, ref = self.ledger, self.archive.ref
        session_id = (
            session_id or (recap and recap.id) or (ledger and ledger.value("session_id")) or ""
        )
        # While git does not work we cannot ask for a remote, so take the careful default.
        share = self.project.share if ref else self.project.settings.share or "manual"
        header = Header(
            date=self.archive.now.replace(microsecond=0),
            session_id=one_line(self._clean(session_id), 100) or UNKNOWN,
            trigger=trigger,
            status=AUTOMATIC.get(trigger, "complete"),
            branch=self._clean(self.archive.branch_name),
            commit=ref.head if ref else "",
            platform=recap.client if recap else ledger.value("platform") if ledger else "",
            shared=share == "all" or (share == "manual" and trigger not in AUTOMATIC),
            transcript=recap.digest if recap else "",
        )
        if not ledger or not self.standing:
            return header
        return replace(
            header,
            ledger_file=ledger.name,
            ledger=ledger.digest,
            ledger_stamp=ledger.stamp,
            ledger_active=self.standing.active,
            ledger_stale=self.standing.is_reported or trigger == "stale",
        )

    def is_repeat(self, header: Header) -> bool:
        """Whether this session has a handoff of this trigger and content already."""
        recent = (handoff.header for handoff in islice(self.archive.own(), 50))
        return any(
            (old.trigger, old.status, old.session_id, old.transcript)
            == (header.trigger, header.status, header.session_id, header.transcript)
            for old in takewhile(lambda old: old.ledger == header.ledger, recent)
        )

    def write(self, header: Header, recap: "Recap | None" = None, summary: str = "") -> None:
        """Write one handoff."""
        from handoff_tools.notes.handoff import Content, render  # an idle run never gets here

        archive, ledger = self.archive, self.ledger
        latest = next(archive.own(), None)
        sequence = latest.header.sequence + 1 if latest else 1
        header = replace(header, worktree=archive.ensure_work_tree_id(), sequence=sequence)
        content = Content(
            state=ledger.state if ledger else _state_of_todos(recap),
            changes=self._changes(recap),
            transcript=recap.lines() if recap else [],
            request=recap.first_request if recap else "",
            summary=self._clean(without_tags(summary)),
        )
        # Teammates' crons fire in the same minute, and their files meet in a merge.
        git = self.project.git if archive.ref else None
        may_collide = header.shared and header.is_automatic and git and git.has_remote
        mark = f"-{header.worktree[1:5]}" if may_collide else ""
        self.report.written.append(archive.add(header, render(header, content), mark))
        if ledger and self.standing:
            self.standing = self.standing._replace(is_new=False, is_reported=header.ledger_stale)
            self.report.warnings += [w for w in ledger.warnings if w not in self.report.warnings]
            if without_tags(ledger.text) != ledger.text:
                runs.log(
                    self.project, f"warning: thinking tags stripped from {ledger.name}", archive.now
                )

    def _changes(self, recap: "Recap | None") -> list[FileChange]:
        edits = recap.edits.items() if recap else ()
        changes = {
            path: FileChange(path, is_new, "edited in the session") for path, is_new in edits
        }
        if self.project.git and self.archive.ref:
            try:
                seen = checkout.changed_files(self.project.git, self.project.prefix)
                changes |= {change.path: change for change in seen}
            except GitError as error:
                self.report.warnings.append(f"The changed files are not listed: {error}")
        changes.pop(self.ledger.name if self.ledger else "", None)
        listed = [
            change._replace(path=self._clean(change.path))
            for change in islice(changes.values(), _MOST_FILES)
        ]
        if more := len(changes) - len(listed):
            listed.append(FileChange("…", False, f"and {count(more, 'more file')}"))
        return listed

    def _clean(self, text: str) -> str:
        return self.project.redact(printable(text))


def _state_of_todos(recap: "Recap | None") -> State:
    """With no ledger, the agent's todo list is the best account of its progress."""
    todos = recap.todos.items() if recap else ()
    return State(
        [Item(_TODO_FIELDS.get(status, Field.NEXT), text, Shape.BULLET) for text, status in todos]
    )
