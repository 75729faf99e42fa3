"""Which branch a session was on, and what has become of that branch."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from operator import attrgetter

from handoff_tools.git import branches, reflog
from handoff_tools.git.branches import Arrival, Tips
from handoff_tools.git.reflog import Life, Switch
from handoff_tools.git.repository import Git
from handoff_tools.project.cache import CacheFile
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.record import Record
from handoff_tools.tasks.evidence import BranchFate
from handoff_tools.tasks.task import began, last_active
from handoff_tools.view import WorkTreeView

_MOST_CACHED = 300


class _Merges(Record):
    """Whether one commit has reached another, by both of their ids. That never changes."""

    arrivals: dict[str, Arrival] = {}


def branch_of(session: Session, view: WorkTreeView) -> str:
    """The branch on which a session of this work tree was last active.

    Some clients record only the first, so a checkout while it ran counts for more.
    """
    switches = view.switches
    end = int(last_active(session).timestamp())
    first = bisect_left(switches, int(began(session).timestamp()), key=attrgetter("time"))
    before = bisect_left(switches, end, key=attrgetter("time"))
    after = bisect_right(switches, end, key=attrgetter("time"))
    if session.branch and first == after:
        return session.branch
    # Within the last second, the reflog cannot tell what came first.
    possible = [view.redact_branch(switch.left) for switch in switches[before : after + 1]]
    if after == len(switches):
        possible.append(view.branch_name)
    return session.branch if session.branch and session.branch in possible else possible[-1]


class Branches:
    """The branches, by their redacted names. Git is asked only what is needed."""

    def __init__(self, view: WorkTreeView) -> None:
        self._view = view
        self._redact = view.redact_branch
        self._new_merges: dict[str, Arrival] = {}

    def present_name(self, branch: str) -> str:
        """What a branch is called now."""
        if branch in ("", self._view.branch_name) or branch in self._local:
            return branch
        return self._renamed.get(branch, branch)

    @property
    def renamed(self) -> dict[str, str]:
        """The present name of each branch that has had another, by that one."""
        return {old: self.present_name(old) for old in self._renamed}

    def real_name(self, branch: str) -> str:
        """What git calls a local branch; empty if there is none."""
        return self._local.get(branch, "")

    def committed_on(self, time: int) -> str:
        """The branch on which this work tree made a commit in that second, if it made one."""
        view = self._view
        if not any(move.time == time and move.action.startswith("commit") for move in view.moves):
            return ""
        since = takewhile(lambda m: m.time > time or not m.action.startswith("commit"), view.moves)
        later = reflog.switches_in(list(since))
        return self.present_name(self._redact(later[0].left)) if later else view.branch_name

    def last_commits_of_deleted(self, names: set[str]) -> list[str]:
        """Where those of these branches that have been deleted since stood when they were left."""
        left = (s for s in self._view.switches if s.left and self._redact(s.left) in names)
        return [s.left_at for s in left if s.left_at and self._was_deleted_after(s)]

    def fate(self, branch: str) -> BranchFate:
        """What has become of a branch that this clone has had."""
        view = self._view
        if not (branch and view.git and view.tips) or branch == view.tips.default:
            return BranchFate()
        if not (name := self._local.get(branch)):
            return BranchFate(is_deleted=branch != view.branch_name)  # which has no commit yet
        life = self._view.lives.get(name, Life())
        is_recreated = any(s.left == name and self._was_deleted_after(s) for s in view.switches)
        fate = BranchFate(recreated=_time(life.created) if is_recreated else None)
        if life.own_commit:
            with suppress(GitError):
                merged = self._merged_at(view.git, view.tips, name, life)
                return fate._replace(committed=_time(life.committed), merged=merged)
        return fate

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        if self._new_merges and self._view.project.may_cache:
            latest = dict([*(self._merges | self._new_merges).items()][-_MOST_CACHED:])
            with suppress(OSError, ContinuityError):
                self._file().store(_Merges(arrivals=latest))

    def _was_deleted_after(self, switch: Switch) -> bool:
        """Whether the branch that was left is gone, or another has been made under its name."""
        if self._redact(switch.left) not in self._local:
            return True
        return switch.time < self._view.lives.get(switch.left, Life()).created

    def _merged_at(self, git: Git, tips: Tips, name: str, life: Life) -> datetime | None:
        # A squash may have been made from the tip, if the default branch was merged into that.
        for commit in dict.fromkeys([life.own_commit, tips.local[name]]):
            for into in tips.default_tips:
                has_arrived, time = self._arrival(git, commit, into)
                if time:
                    return _time(time)
                if has_arrived and commit == life.own_commit:
                    # If no reflog tells when, the earliest time leaves all later work open.
                    forwards = dict(self._view.lives.get(tips.default, Life()).merges)
                    return _time(max(forwards.get(name, 0), life.committed))
        return None

    def _arrival(self, git: Git, commit: str, into: str) -> Arrival:
        key = f"{commit} {into}"
        if key in self._merges:
            return self._merges[key]
        if key not in self._new_merges:
            region = self._view.project.users_files
            self._new_merges[key] = branches.arrival(git, commit, into, region)
        return self._new_merges[key]

    def _file(self) -> CacheFile[_Merges]:
        return CacheFile(str(self._view.project.root), "merges", _Merges)

    @cached_property
    def _merges(self) -> dict[str, Arrival]:
        with suppress(ContinuityError):
            return self._file().load().arrivals
        return {}

    @cached_property
    def _local(self) -> dict[str, str]:
        tips = self._view.tips
        return {self._redact(name): name for name in tips.local} if tips else {}

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {
            self._redact(old): self._redact(name)
            for name, life in self._view.lives.items()
            for old in life.former_names
        }


def _time(seconds: int) -> datetime:
    """The end of one of git's whole seconds."""
    return datetime.fromtimestamp(seconds + 0.999, UTC)
