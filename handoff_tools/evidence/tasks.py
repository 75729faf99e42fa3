"""Works out a work tree's tasks. Every command asks here, so each task has one state."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from handoff_tools.archive import fetched
from handoff_tools.clients.base.client import Transcript
from handoff_tools.evidence.archived import Archived, entry_of, teammate_named
from handoff_tools.evidence.branches import Branches, branch_of
from handoff_tools.evidence.catalog import Catalog
from handoff_tools.evidence.files import file_facts
from handoff_tools.evidence.plan_in_use import PlanInUse, plan_in_use
from handoff_tools.evidence.plans import plan_of_handoff, plan_of_ledger
from handoff_tools.evidence.sessions import SessionFinder
from handoff_tools.git import index
from handoff_tools.handoffs.header import Handoff
from handoff_tools.handoffs.stored import stored_session
from handoff_tools.ledger.file import Ledger
from handoff_tools.project import task_marks
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError, GitError, explain
from handoff_tools.system.meanwhile import Meanwhile
from handoff_tools.system.text import count
from handoff_tools.tasks.choosing import Choice, Standpoint, choose
from handoff_tools.tasks.evidence import BranchFate, Closing, Evidence
from handoff_tools.tasks.files import FileFacts
from handoff_tools.tasks.ids import id_of_plan
from handoff_tools.tasks.standing import facts_of, settled_by_branch, tasks_of
from handoff_tools.tasks.task import Asker, Plan, Task
from handoff_tools.view import WorkTreeView

BRIEFING_TIMEOUT = 2.5  # seconds, after which a briefing begins no further unread transcript
LISTING_TIMEOUT = 60  # the same for a person who has asked for all tasks
_TO_FINISH = 8  # seconds more, for the transcript that is being read then
_NOBODY = Asker()


class Survey:
    """The tasks of one work tree, and those that came to it from other clones.

    `own` is the asker's transcript. Nothing is written until `remember`.
    """

    def __init__(
        self,
        view: WorkTreeView,
        asker: Asker = _NOBODY,
        own: Transcript | None = None,
        timeout: float = BRIEFING_TIMEOUT,
    ) -> None:
        self.view = view
        self.asker = asker
        self.ledger: Ledger | None = None
        self.ledger_error = ""
        try:
            self.ledger = Ledger.read(view.project, view.now)
        except (ContinuityError, OSError) as error:
            self.ledger_error = explain(error)
        self.branches = Branches(view)
        self.marks = task_marks.of(view.project)
        view.ask_ahead()
        self._archived = Archived(view)
        self._catalog = Catalog(view.project, view.now, timeout + _TO_FINISH)
        self.plan = self._plan_in_use()
        finder = self._find_sessions(own, timeout)
        self.sessions = finder.found
        view.await_answers()
        self._name_branches()
        asking_of_files = self._ask_of_files()
        finder.add_processes()
        self.new_task_at = self.plan.ledger.new_task_at if self.plan.ledger else None
        self.plans = list(self._plans())  # each version, from every clone
        evidence = self._evidence(asking_of_files.result())
        self.tasks = self._settled_by_branches(tasks_of(evidence, asker))

    @property
    def shortfall(self) -> str:
        """A warning, if there was no time to read all transcripts."""
        if not (unread := self.sessions.unread):
            return ""
        return f"Not read yet: {count(unread, 'older session')}. `continuity tasks` reads on."

    @cached_property
    def alarms(self) -> list[str]:
        """A line for each client of which a store or a recent session could not be read."""
        return list(map(self.view.project.redact, self._catalog.alarms.in_words()))

    def sessions_begun_here(self) -> list[Session]:
        """The gists of those that a client on this machine has begun in this work tree."""
        found = self.sessions
        began_here = self._catalog.began_here
        return [found.gists[id] for id, each in found.transcripts.items() if began_here(each)]

    @property
    def later_ids(self) -> dict[str, str]:
        """That of each plan whose goal was reworded or whose branch was renamed, by its former."""
        renamed = self.branches.renamed.items()
        by_branch = {id_of_plan("", old): id_of_plan("", new) for old, new in renamed}
        return by_branch | self.marks.renamed

    def choice(self, asked: Task | None = None) -> Choice:
        """How the tasks line up for the asker, who may have asked for one of them."""
        handoff = self.plan.handoff
        borrowed = handoff.header.session_id if handoff and handoff.header.transcript else ""
        standpoint = Standpoint(
            self.view.branch_name,
            self.asker.folder,
            borrowed if borrowed in self.sessions.elsewhere else "",
            self.new_task_at,
        )
        return choose(self.tasks, standpoint, asked)

    def in_full(self, task: Task) -> Task:
        """A task with all that a briefing tells of its sessions, in the place of their gists."""
        sessions = list(map(self._whole, task.sessions))
        facts = facts_of(sessions, task.passed_by_others, self.new_task_at)
        return task._replace(sessions=sessions, facts=facts)

    def remember(self) -> None:
        """Cache what has been learnt, in a project that has opted in."""
        self._catalog.remember()
        self._archived.remember()
        self.branches.remember()

    def _plan_in_use(self) -> PlanInUse:
        has_ledger = self.ledger and not self.ledger.is_unused
        if not has_ledger and self._archived.has_only_own_sessions:  # which spares the search
            return PlanInUse()
        return plan_in_use(self.view, self.ledger)

    def _find_sessions(self, own: Transcript | None, timeout: float) -> SessionFinder:
        finder = SessionFinder(self.view, self._catalog, self._archived, timeout)
        finder.add_transcripts(own, self.asker.session_id)
        finder.add_handoffs()
        finder.add_predecessors()
        if (borrowed := self.plan.handoff) and borrowed.header.transcript:
            finder.add_handoff(borrowed.header.session_id, entry_of(borrowed))
        return finder

    def _whole(self, gist: Session) -> Session:
        whole = None
        entry = self.sessions.handoffs.get(gist.id)
        if transcript := self.sessions.transcripts.get(gist.id):
            with suppress(OSError):
                whole = self._catalog.session(transcript)
        elif entry and (handoff := self._archived.handoff(entry)):
            whole = stored_session(handoff, self.view.project)
        if not whole:
            return gist
        # The gist has what git and the archive have added.
        edits = gist.edits | whole.edits
        return whole._replace(id=gist.id, branch=gist.branch, process=gist.process, edits=edits)

    def _name_branches(self) -> None:
        """Give each gist its branch, by today's name."""
        for id, gist in self.sessions.gists.items():
            branch = gist.branch if id in self.sessions.elsewhere else branch_of(gist, self.view)
            gist.branch = self.branches.present_name(branch)

    def _ask_of_files(self) -> Meanwhile[FileFacts]:
        here, there = self.sessions.here_and_elsewhere()
        tips = self.branches.last_commits_of_deleted({each.branch for each in here})
        ledger = self.ledger.name if self.ledger else ""
        return Meanwhile(lambda: file_facts(here + there, self.view, ledger, tips))

    def _evidence(self, files: FileFacts) -> Evidence:
        here, there = self.sessions.here_and_elsewhere()
        return Evidence(
            self.view.now,
            files.with_shell_edits(here) + there,
            self.plans,
            files,
            self.sessions.elsewhere,
            self._closings(),
            self.new_task_at,
        )

    def _plans(self) -> Iterator[Plan]:
        view = self.view
        on_disk = None
        if self.ledger and not self.ledger.is_unused:
            branch = self.branches.present_name(self.plan.written_on or view.branch_name)
            on_disk = plan_of_ledger(self.ledger, branch, view)
            yield on_disk._replace(is_in_use=bool(self.plan.ledger))
        if handoff := self.plan.handoff:
            elsewhere = self._archived.elsewhere(entry_of(handoff))
            plan = self._on_present_branch(plan_of_handoff(handoff, view, elsewhere))
            if plan.goal or plan.steps or plan.is_blocked:
                yield plan._replace(is_in_use=True)
        for plan in map(self._on_present_branch, self._archived.plans()):
            if on_disk and not plan.elsewhere and plan.branch == on_disk.branch:
                plan = plan._replace(is_replaced=True)
            if not (plan.is_replaced and plan.id in self.marks.renamed):
                yield plan

    def _on_present_branch(self, plan: Plan) -> Plan:
        branch = self.branches.present_name(plan.branch)
        if branch != plan.branch and plan.id == id_of_plan("", plan.branch):
            plan = plan._replace(id=id_of_plan("", branch))
        return plan._replace(branch=branch)

    def _closings(self) -> dict[str, list[Closing]]:
        view = self.view
        found = [(mark, "") for mark in self.marks.marks]
        if view.git:
            with suppress(GitError):
                for clone in fetched.clones(view.git):
                    published = map(task_marks.published_as, fetched.marks_of(view.git, clone))
                    teammate = teammate_named(clone.person, view)
                    found += [(m, teammate) for m in published if m and m.time <= view.now]
        closings: dict[str, list[Closing]] = {}
        for mark, teammate in found:
            closings.setdefault(mark.id, []).append(Closing(mark.time, mark.is_closed, teammate))
        return closings

    def _settled_by_branches(self, tasks: list[Task]) -> list[Task]:
        self._drop_ignored([task for task in tasks if task.undone and not task.is_settled])
        fates: dict[str, BranchFate] = {}
        for number, task in enumerate(tasks):
            if not task.is_open or _may_be_of_another_clone(task):
                continue
            task.branch = self._branch_of_edits(task) or task.branch
            if task.branch not in fates:
                fates[task.branch] = self.branches.fate(task.branch)
            tasks[number] = settled_by_branch(task, fates[task.branch])
        return tasks

    def _branch_of_edits(self, task: Task) -> str:
        """Where the user has since committed what a task left uncommitted; empty if nowhere."""
        is_later = not task.uncommitted and task.committed_at > task.active.timestamp()
        if is_later and self.branches.real_name(task.branch):
            return self.branches.committed_on(task.committed_at)
        return ""

    def _drop_ignored(self, tasks: list[Task]) -> None:
        """A file that git ignores is not in its status, and yet is not lost."""
        prefix = self.view.project.prefix
        if not (tasks and self.view.git):
            return
        with suppress(GitError):
            ignored = index.ignored(self.view.git, [prefix + p for t in tasks for p in t.undone])
            for task in tasks:
                task.undone = [path for path in task.undone if prefix + path not in ignored]


def task_of_handoff(handoff: Handoff, view: WorkTreeView) -> Task | None:
    """The task of the session that a handoff holds, taken alone."""
    if not (session := stored_session(handoff, view.project)):
        return None
    tasks = tasks_of(Evidence(view.now, [session], files=file_facts([session], view)), _NOBODY)
    return tasks[0]._replace(undone=[]) if tasks else None  # its edits may never have been here


def _may_be_of_another_clone(task: Task) -> bool:
    """Whether its branch need never have been in this one."""
    is_in_use = bool(task.plan and task.plan.is_in_use)
    return bool(task.elsewhere and (task.elsewhere.is_synced or is_in_use))
