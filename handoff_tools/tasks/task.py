"""A task, and the plain data from which tasks are worked out."""

from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, get_args

from handoff_tools.sessions.session import Said, Session
from handoff_tools.sessions.words import says_nothing_new
from handoff_tools.system.record import Record
from handoff_tools.system.text import one_line
from handoff_tools.tasks.ids import id_of_session, key_of_plan

Group = list[Session]  # the sessions of one task, in the order in which they began
# What needs the user most comes first.
TaskState = Literal["died", "limited", "waiting", "running", "open", "settled"]
# `replaced`: another plan has taken its place in the ledger.
Settlement = Literal["finished", "closed", "merged", "deleted", "replaced"]

LAST_CALL = timedelta(seconds=10)  # for so long after a session's last row, its call may still act
LONG_AGO = datetime.fromtimestamp(0, UTC)
_LONGEST_TITLE = 100
_SHORT_REPLY = 15  # characters


class Elsewhere(NamedTuple):
    """Where a session or a plan comes from that is not this work tree's."""

    work_tree: str  # its id
    teammate: str = ""  # the person's name, unless that is the user's own
    clone: str = ""  # the id of the one that `sync` has fetched it from

    @property
    def is_synced(self) -> bool:
        """Whether it came that way, so that its branch need never have been in this clone."""
        return bool(self.clone)


class Plan(NamedTuple):
    """What a ledger, or a handoff of one, says is to be done."""

    id: str
    written: datetime
    goal: str = ""
    steps: tuple[str, ...] = ()  # the open ones, the next first
    branch: str = ""
    file: str = ""  # the ledger's path
    handoff: str = ""  # its name, unless the plan is the ledger on disk
    is_blocked: bool = False  # by a blocker or an open question
    done: tuple[str, ...] = ()  # the latest steps that are
    is_in_use: bool = False  # `save` would edit it
    is_replaced: bool = False
    elsewhere: Elsewhere | None = None


class Task(Record):
    """What the user wants done. `facts` are those of all its sessions, under the latest's name."""

    id: str
    ids: set[str]  # all that lead to it
    facts: Session
    sessions: Group
    plan: Plan | None = None
    branch: str = ""
    state: TaskState = "open"
    settled_by: Settlement | None = None
    elsewhere: Elsewhere | None = None  # where it was last worked on, unless that was here
    is_own: bool = False  # the asker is one of its sessions
    is_side_question: bool = False  # or a program's run that ended well; neither is listed
    uncommitted: list[str] = []
    committed_at: int = 0  # when the last of its edits here was, in git's whole seconds
    undone: list[str] = []  # its edits are gone without a commit
    stashed: list[str] = []  # their latest changes are in the stash
    passed_by_others: list[str] = []  # checks that had failed in it

    @property
    def is_settled(self) -> bool:
        """Whether it needs nothing more."""
        return self.state == "settled"

    @property
    def is_open(self) -> bool:
        """Whether `tasks` lists it."""
        return not (self.is_settled or self.is_side_question)

    @property
    def is_held(self) -> bool:
        """Whether an agent's process is known to have it, and can work on it."""
        return self.facts.process == "running" and self.state != "limited"

    @property
    def teammate(self) -> str:
        """Who last worked on it, unless that was the user."""
        return self.elsewhere.teammate if self.elsewhere else ""

    @property
    def closing_keys(self) -> set[str]:
        """All that it is closed under. Another clone may know of only one of its sessions."""
        keys = {id_of_session(each.id) for each in self.sessions}
        if self.plan and (self.plan.goal or self.plan.steps or not keys):
            keys.add(key_of_plan(self.plan.goal, self.plan.steps))
        return keys

    @property
    def goal(self) -> str:
        """The goal that a ledger has given it, if any."""
        saved = (each.saved.goal for each in reversed(self.sessions))
        return (self.plan and self.plan.goal) or next(filter(None, saved), "")

    @property
    def steps(self) -> list[str]:
        """Its open steps in a ledger."""
        return list(self.plan.steps) if self.plan and not self.plan.is_replaced else []

    @property
    def title(self) -> str:
        """Its goal, or else its first real request."""
        names = [self.goal, _first_request(self.facts), *self.steps[:1], self.facts.request]
        return one_line(next(filter(None, names), "(untitled)"), _LONGEST_TITLE)

    @property
    def active(self) -> datetime:
        """When it was last worked on."""
        return max(last_active(self.facts), self.plan.written if self.plan else LONG_AGO)

    @property
    def folder(self) -> str:
        """Where in the project it is worked on; empty for the root, or a folder outside."""
        folder = self.facts.folder
        return "" if folder.startswith(("/", "~")) else folder

    @property
    def next_action(self) -> str | None:
        """Its next step, or else the latest request. A short reply says too little alone."""
        if self.is_settled:
            return None
        if self.steps:
            return self.steps[0]
        latest = "\n".join(said.text for said in latest_words(self.facts))
        if 0 < len(latest) <= _SHORT_REPLY and latest != _first_request(self.facts):
            return f"{self.title}\nThen: {latest}"
        return latest or self.facts.request or self.goal or None


class Asker(NamedTuple):
    """Who wants to know: a session, or a person in a folder."""

    session_id: str = ""
    has_past: bool = False  # it was resumed, forked or compacted, and has not just begun
    folder: str = ""  # within the project


def urgency(task: Task) -> tuple[int, float]:
    """What sorts tasks by how much they need the user, and then the latest first."""
    return get_args(TaskState).index(task.state), -task.active.timestamp()


def distinct(tasks: list[Task]) -> list[int]:
    """The positions of the tasks that count, where several work trees know of the same one."""

    def precedence(position: int) -> tuple[bool, bool, bool, float]:
        task = tasks[position]
        return bool(task.elsewhere), not task.sessions, task.is_settled, -task.active.timestamp()

    seen: set[str] = set()
    kept = []
    for position in sorted(range(len(tasks)), key=precedence):
        task = tasks[position]
        # Two work trees may each be at work on the same goal, and so share its id.
        own = task.ids - {task.plan.id} if task.plan and task.sessions else task.ids
        if seen.isdisjoint(own):
            kept.append(position)
            seen |= task.ids
    return sorted(kept)


def last_active(session: Session) -> datetime:
    """When a session was last active; long ago if that is unknown."""
    return session.active or LONG_AGO


def began(session: Session) -> datetime:
    """When it began, or else when it was last active."""
    return session.began or last_active(session)


def last_spoken(session: Session) -> datetime:
    """When the user last said anything in it; long ago if they never did."""
    return max((said.time for said in session.said if said.time), default=LONG_AGO)


def latest_words(session: Session) -> list[Said]:
    """The latest real request, and all that the user has said since."""
    latest: list[Said] = []
    for said in reversed(session.said):
        if says_nothing_new(said.text):
            continue
        if said.text:
            latest.insert(0, said)
        if said.channel in ("prompt", "goal"):
            break
    return latest


def has_worked(session: Session) -> bool:
    """Whether a session has done more than talk and look."""
    has_planned = session.plan or session.proposal or session.saved.goal or session.saved.opened
    return bool(has_planned or session.edits or session.failures or session.published)


def is_side_question(session: Session) -> bool:
    """Whether a session only asked something, or was a program's run that ended well."""
    # With a second prompt, a person may have resumed it: not every client records that.
    if session.is_headless and sum(said.channel == "prompt" for said in session.said) < 2:
        return session.ending == "finished"
    is_brief = len(session.said) <= 2 and not (session.in_flight or session.open_todos)
    was_cut_short = session.ending == "unfinished" or session.is_limited
    return is_brief and not (was_cut_short or has_worked(session))


def _first_request(session: Session) -> str:
    for said in session.said:
        if said.brings_plan:
            return session.plan.lstrip("# \n").partition("\n")[0]
        if said.text and not says_nothing_new(said.text):
            return said.text
    return session.assignment
