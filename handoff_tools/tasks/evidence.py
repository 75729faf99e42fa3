"""All that is known of one work tree, as the plain data from which its tasks are worked out."""

from datetime import datetime
from typing import NamedTuple

from handoff_tools.sessions.session import Session
from handoff_tools.tasks.files import FileFacts
from handoff_tools.tasks.task import Elsewhere, Plan


class Closing(NamedTuple):
    """A task was closed, or reopened."""

    time: datetime
    is_closed: bool
    teammate: str = ""  # who did that, unless it was the user


class BranchFate(NamedTuple):
    """What has become of a local branch other than the default one."""

    is_deleted: bool = False
    recreated: datetime | None = None  # when another was made under its name
    committed: datetime | None = None  # when it got its own latest commit
    merged: datetime | None = None  # when that reached the default branch


class Evidence(NamedTuple):
    """The sessions are gists, and their branches go by today's names."""

    now: datetime
    sessions: list[Session]
    plans: list[Plan] = []
    files: FileFacts = FileFacts()
    elsewhere: dict[str, Elsewhere] = {}  # by session id
    closings: dict[str, list[Closing]] = {}  # by `Task.closing_keys`
    new_task_at: datetime | None = None  # when `save --new` began the ledger

    def closed_at(self, keys: set[str], teammate: str = "") -> datetime | None:
        """When a task was closed; None if it never was, or has been reopened.

        What a teammate does counts only for that `teammate`'s own task.
        """
        closings = (each for key in keys for each in self.closings.get(key, []))
        latest = max((each for each in closings if each.teammate in ("", teammate)), default=None)
        return latest.time if latest and latest.is_closed else None

    def files_of(self, session: Session) -> FileFacts:
        """What is known of a session's files. Of another work tree, that is what it archived."""
        if session.id not in self.elsewhere:
            return self.files
        return FileFacts(set(session.uncommitted), self.files.commits, ledger=self.files.ledger)

    def work_tree_of(self, session: Session) -> str:
        """The id of a session's work tree; empty for this one."""
        elsewhere = self.elsewhere.get(session.id)
        return elsewhere.work_tree if elsewhere else ""

    def teammate_of(self, session: Session) -> str:
        """Whose session it is; empty for the user's own."""
        elsewhere = self.elsewhere.get(session.id)
        return elsewhere.teammate if elsewhere else ""
