"""A briefing as data. `render.py` turns it into English."""

from datetime import datetime
from typing import Literal, NamedTuple

from handoff_tools.clients.base.client import Transcript
from handoff_tools.clients.base.hook_event import Source
from handoff_tools.git.index import GitStatus
from handoff_tools.handoffs.header import Header
from handoff_tools.ledger.state import State
from handoff_tools.sessions.session import Failure, Said, Session
from handoff_tools.system.record import Record
from handoff_tools.tasks.choosing import Choice
from handoff_tools.tasks.task import Asker, Task, latest_words

OriginKind = Literal["ledger", "own", "borrowed", "named", "sessions", "nothing"]


class Recipient(NamedTuple):
    """The session that is being briefed, and why."""

    session_id: str = ""
    source: Source = "startup"
    transcript: Transcript | None = None
    folder: str = ""  # within the project

    @property
    def asker(self) -> Asker:
        """The same, as far as it bears on which task leads."""
        has_past = self.source in ("resume", "compact", "fork")
        return Asker(self.session_id, has_past, self.folder)


class Origin(NamedTuple):
    """Where the record comes from. A `borrowed` handoff is from another work tree or clone."""

    kind: OriginKind
    written: datetime
    name: str = ""
    author: str = ""
    is_stale: bool = False
    written_on: str = ""  # the branch of the ledger on disk, if that is not the present one


class Offer(NamedTuple):
    """A record of this branch that `resume` would take up. With no `author`, it is our own."""

    name: str
    author: str
    next_action: str
    last_words: str = ""  # the user's, if it holds a session
    has_plan: bool = True


class LastHandoff(NamedTuple):
    """A handoff that closed a session, and the summary that somebody gave it."""

    header: Header
    summary: str


class Passage(NamedTuple):
    """A piece of a quoted record. Where room is short, the one of least `worth` goes first."""

    text: str
    worth: float


class Departure(NamedTuple):
    """A session that began in this work tree, and has gone on in another."""

    session: Session
    root: str


class LostWork(NamedTuple):
    """Files whose uncommitted changes are gone, and that one copy holds."""

    copy: str
    paths: tuple[str, ...]
    is_whole: bool  # the copy has no other file
    conflicts: bool  # with later commits
    replaces_edits: bool
    is_stash: bool
    author: str  # if it came from another clone


class AbsentCommits(NamedTuple):
    """Another clone's, on a task's branch, which `sync` has fetched and HEAD lacks."""

    number: int
    whose: str
    ref: str
    task_id: str  # empty unless the task was last worked on there


class Drift(NamedTuple):
    """How the work tree has moved since the record was last touched."""

    branches: tuple[str, str] | None = None  # then and now, if they differ
    is_rewritten: bool = False
    unknown_commit: str = ""  # at which the record was made, if this clone lacks it
    commits: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()  # files that the ledger names
    undone: tuple[str, ...] = ()  # files whose recorded changes are gone, and in no commit or copy
    lost: tuple[LostWork, ...] = ()
    taken_back: tuple[str, ...] = ()  # files whose latest changes were undone on purpose
    absent: AbsentCommits | None = None


class Briefing(Record):
    """Everything that a briefing says."""

    origin: Origin
    now: datetime
    recipient: Recipient = Recipient()
    state: State = State()  # which is shared, and never edited
    steps: list[str] = []  # the next action first; empty if it is unclear
    quote: list[Passage] = []  # of a record that is not in our own format
    is_foreign: bool = False  # its steps are only our best reading
    offer: Offer | None = None
    goal: list[str] = []
    rules: list[str] = []  # the record's, and those of all work trees
    choice: Choice = Choice()
    is_asked_for: bool = False  # the task that leads
    departures: list[Departure] = []
    task_handoff: str = ""  # the name of the latest that holds the task's session
    other_work_tree: str = ""  # that all this is of, if it is not the reader's
    branch: str = ""
    operation: str = ""  # of git's, that is under way
    git: GitStatus | None = None
    last_handoff: LastHandoff | None = None
    deadlines: dict[str, datetime | None] = {}
    long_blockers: list[str] = []
    dropped_promises: list[str] = []
    drift: Drift = Drift()
    ledger_error: str = ""
    lacks_sessions: bool = False  # some could not be read, as `troubles` tells
    troubles: list[str] = []

    @property
    def task(self) -> Session:
        """The facts of the task whose sessions are told; empty if there is none."""
        return self.choice.told.facts if self.choice.told else Session(client="")

    @property
    def owner_of_record(self) -> Task | None:
        """The task whose plan the record is, unless that is the one that the briefing is about."""
        lead = self.choice.lead
        plan = lead and lead.plan
        is_leads = plan and (plan.is_in_use or (plan.handoff and plan.handoff == self.origin.name))
        if is_leads or self.origin.kind == "named":
            return None
        owners = (task for task in self.choice.tasks if task.plan and task.plan.is_in_use)
        return next((task for task in owners if task.steps or task.is_open), None)

    @property
    def is_in_short(self) -> bool:
        """Whether that task gets only a few lines, as it needs nothing more.

        Whoever asks for a settled task, or is at work on one that was closed, needs all of it.
        """
        told = self.choice.told
        if not (told and told.is_settled) or self.is_asked_for:
            return False
        return not told.is_own or told.settled_by == "finished"

    @property
    def latest_words(self) -> list[Said]:
        """The latest real request, and all that the user has said since."""
        return latest_words(self.task)

    @property
    def failures(self) -> list[Failure]:
        """Those that a briefing lists, the latest first."""
        return [] if self.is_in_short else self.task.failures[::-1][:3]

    @property
    def ledger_action(self) -> str:
        """The next action that the ledger states beyond doubt; empty if it states none."""
        return self.steps[0] if self.steps and not self.is_foreign else ""

    @property
    def next_action(self) -> str | None:
        """The ledger's, by our best reading, or else the latest request."""
        lead = self.choice.lead
        if self.steps and not (lead and lead.is_settled):
            return self.steps[0]
        return self.choice.subject.next_action if self.choice.subject else None
