"""The latest handoff of each session and of each plan, without reading the archive each time."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from handoff_tools.archive.fetched import plain_name
from handoff_tools.archive.listing import AT_HAND
from handoff_tools.evidence.plan_in_use import holds_session_alone
from handoff_tools.evidence.plans import plan_of_handoff
from handoff_tools.handoffs import older
from handoff_tools.handoffs.header import Handoff, Trigger
from handoff_tools.handoffs.stored import stored_session
from handoff_tools.project.cache import CacheFile
from handoff_tools.sessions.session import Session
from handoff_tools.system.errors import ContinuityError, GitError
from handoff_tools.system.record import Record
from handoff_tools.system.typed_json import from_json, to_json
from handoff_tools.tasks.gist import essentials_of, gist_of
from handoff_tools.tasks.task import Elsewhere, Plan
from handoff_tools.view import WorkTreeView

_LOOK_BACK = AT_HAND  # handoffs. What was found in older ones stays for as long as the cache does


class Indexed(Record):
    """One handoff."""

    name: str = ""
    order: str = ""
    work_tree: str = ""
    sequence: int = 0
    branch: str = ""
    has_exited: bool = False  # the client of its session
    is_replaced: bool = False  # its ledger
    committer: str | None = None  # once that has been looked up
    content: str | None = None  # its session's gist or its plan as JSON, once that has been read


class _Index(Record):
    fingerprint: int = 0
    seen: list[str] = []
    has_records: bool = False  # any handoff holds more than a session, or less
    sessions: dict[str, Indexed] = {}  # by id
    plans: dict[str, Indexed] = {}  # by the handoff's name


class Archived:
    """An index of the archive, brought up to date. Nothing is written until `remember`."""

    def __init__(self, view: WorkTreeView) -> None:
        self._view = view
        self._index = _Index(fingerprint=view.project.cache_fingerprint)
        with suppress(ContinuityError):
            if (stored := self._file().load()).fingerprint == self._index.fingerprint:
                self._index = stored
        self._is_changed = False
        self._update()

    @property
    def sessions(self) -> dict[str, Indexed]:
        """The latest handoff of each session, by its id."""
        return self._index.sessions

    @property
    def has_only_own_sessions(self) -> bool:
        """Whether the archive has nothing that could stand in for a ledger."""
        return not self._index.has_records and all(map(self.is_own, self.sessions.values()))

    def gist(self, entry: Indexed) -> Session | None:
        """That of an entry's session; None if it cannot be read."""
        if entry.content is None and (handoff := self.handoff(entry)):
            essentials = stored_session(handoff, self._view.project, essentials_of)
            self._keep(entry, essentials and gist_of(essentials))
        with suppress(ValueError):
            session = from_json(Session, json.loads(entry.content or ""))
            session.branch = session.branch or entry.branch
            return session
        return None

    def plans(self) -> Iterator[Plan]:
        """Each branch's latest plan in each work tree, and the earlier ones as replaced.

        Those of the project's other work trees are left to them.
        """
        entries = sorted(self._index.plans.values(), key=lambda each: each.order, reverse=True)
        places = set()
        for entry in entries:
            if self.is_of_sibling(entry) or not (plan := self._plan(entry)):
                continue
            place = "" if self.is_own(entry) else entry.work_tree, entry.branch
            yield plan._replace(is_replaced=place in places, elsewhere=self.elsewhere(entry))
            places.add(place)

    def handoff(self, entry: Indexed) -> Handoff | None:
        """An entry's handoff, if it can be read."""
        return next(iter(self._view.archive.readable([entry.name])), None)

    def is_own(self, entry: Indexed) -> bool:
        """Whether this work tree wrote it. A fetched header can claim any work tree."""
        identity = self._view.project.identity
        is_fetched = entry.name in self._view.archive.fetched
        return not is_fetched and identity.has_written(entry.work_tree, entry.sequence)

    def is_of_sibling(self, entry: Indexed) -> bool:
        """Whether a work tree of this clone that still exists wrote it."""
        return entry.work_tree in self._siblings and entry.name not in self._view.archive.fetched

    def elsewhere(self, entry: Indexed) -> Elsewhere | None:
        """Where a handoff comes from; None for this work tree."""
        if self.is_own(entry):
            return None
        if fetched := self._view.archive.fetched.get(entry.name):
            return Elsewhere(
                entry.work_tree, self._teammate(fetched.clone.person), fetched.clone.id
            )
        if entry.committer is None:
            entry.committer = _committer_of(entry.name, self._view)
            self._is_changed = True
        return Elsewhere(
            entry.work_tree, self._teammate(entry.committer) if entry.committer else ""
        )

    def remember(self) -> None:
        """Store what has been learnt, in a project that has opted in."""
        if self._is_changed and self._view.project.may_cache:
            with suppress(OSError, ContinuityError):
                self._file().store(self._index)
            self._is_changed = False

    def _file(self) -> CacheFile[_Index]:
        return CacheFile(str(self._view.project.root), "archived", _Index)

    @cached_property
    def _siblings(self) -> set[str]:
        project = self._view.project
        return {tree.identity.id for tree in project.work_trees if tree is not project} - {""}

    def _teammate(self, person: str) -> str:
        return teammate_named(person, self._view)

    def _update(self) -> None:
        index = self._index
        archive = self._view.archive
        known = [*index.sessions.values(), *index.plans.values()]
        if not all(archive.is_on_disk(each.name) or archive.blob_of(each.name) for each in known):
            # An earlier one may now be the latest.
            index = self._index = _Index(fingerprint=index.fingerprint)
        recent = archive.recent_names(_LOOK_BACK)
        new = sorted(set(recent).difference(index.seen))
        if not new:
            return
        latest_plans: dict[tuple[str, str], Indexed] = {}
        for start in range(0, len(new), 200):
            for handoff in sorted(archive.readable(new[start : start + 200]), key=Handoff.order):
                self._add_session(handoff)
                if holds_session_alone(handoff):
                    continue
                index.has_records = True
                if handoff.header.ledger:
                    entry = _entry_of(handoff, handoff.header.plan_branch)
                    place = entry.work_tree, entry.name if entry.is_replaced else entry.branch
                    latest_plans[place] = entry
        index.plans |= {entry.name: entry for entry in latest_plans.values()}
        self._drop_older_copies()
        index.seen = recent
        self._is_changed = True

    def _add_session(self, handoff: Handoff) -> None:
        header = handoff.header
        if header.transcript:
            entry = _entry_of(handoff, header.branch)
            entry.has_exited = older.process_in(header) == "exited"
            earlier = self._index.sessions.get(header.session_id)
            if not earlier or _is_later(entry, earlier):
                self._index.sessions[header.session_id] = entry

    def _drop_older_copies(self) -> None:
        """Keep only the latest handoff of each plan in each place."""
        latest = {}
        for entry in sorted(self._index.plans.values(), key=lambda each: each.order):
            plan = None if self.is_of_sibling(entry) else self._plan(entry)
            latest[entry.work_tree, entry.branch, plan and plan.id] = entry
        self._index.plans = {entry.name: entry for entry in latest.values()}

    def _plan(self, entry: Indexed) -> Plan | None:
        if entry.content is None and (handoff := self.handoff(entry)):
            self._keep(entry, plan_of_handoff(handoff, self._view, self.elsewhere(entry)))
        with suppress(ValueError):
            return from_json(Plan, json.loads(entry.content or ""))
        return None

    def _keep(self, entry: Indexed, content: Session | Plan | None) -> None:
        entry.content = json.dumps(to_json(content, omit_defaults=True))
        self._is_changed = True


def entry_of(handoff: Handoff) -> Indexed:
    """An entry for a handoff that is at hand, whether or not the index has it."""
    return _entry_of(handoff, handoff.header.branch)


def whose(handoff: Handoff, view: WorkTreeView) -> str:
    """Who a handoff is from, in words; empty for this work tree."""
    if handoff.name in view.archive.fetched:
        return f"synced from {view.archive.fetched[handoff.name].whose}"
    if view.archive.is_own(handoff.header):
        return ""
    committer = _committer_of(handoff.name, view)
    return f"committed by {committer}" if committer else "written elsewhere"


def teammate_named(person: str, view: WorkTreeView) -> str:
    """A person's name; empty if it is the one that the user gives git."""
    own = plain_name(view.git.person) if view.git else ""
    return "" if person == own else person or "someone"


def _entry_of(handoff: Handoff, branch: str) -> Indexed:
    header = handoff.header
    return Indexed(
        name=handoff.name,
        order=handoff.order(),
        work_tree=header.worktree,
        sequence=header.sequence,
        branch=branch,
        is_replaced=header.trigger == Trigger.REPLACED,
    )


def _is_later(entry: Indexed, other: Indexed) -> bool:
    """Within one work tree the sequence alone counts, since the clock may have been set back."""
    if entry.work_tree == other.work_tree and entry.sequence != other.sequence:
        return entry.sequence > other.sequence
    return entry.order >= other.order


def _committer_of(name: str, view: WorkTreeView) -> str:
    archive = view.archive
    with suppress(GitError):  # a partial clone may lack the trees
        if archive.branch:
            return plain_name(archive.branch.author_of(name))
    return ""
