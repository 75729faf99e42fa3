"""Follows each file through a work tree's copies, to the version in which its changes ended."""

from collections import defaultdict
from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.copies import AFTER, BEFORE, Copy

_LATEST_DRAFTS = 3  # of one run


class Draft(NamedTuple):
    """A kept version of a file, and the last copy that holds it. `base` is what HEAD had."""

    copy: Copy
    path: str
    blob: str
    base: str


class Run(NamedTuple):
    """The drafts of a file while it had changes without a break, the latest first."""

    drafts: list[Draft]
    ended_by: str = ""  # the name of the copy that shows the break, unless none does yet


def runs_in(git: Git, line: list[Copy]) -> list[Run]:
    """Those in one work tree's copies, which are given the oldest first."""
    if not line:
        return []
    follower = _Follower()
    differences = objects.changes_along(git, [copy.tree for copy in line])
    for copy, changes in zip(line, differences, strict=True):
        follower.move_to(copy, changes)
    return follower.runs()


class _Follower:
    """It stands at one copy, and knows the runs up to there."""

    def __init__(self) -> None:
        self._copy: Copy | None = None
        self._sides: dict[str, dict[str, str]] = {BEFORE: {}, AFTER: {}}  # blobs, by path
        self._earlier: dict[str, list[Draft]] = {}  # in each open run
        self._ended: dict[str, list[Run]] = defaultdict(list)

    def move_to(self, copy: Copy, changes: dict[str, TreeEntry | None]) -> None:
        """Go on to the next copy, in which these places differ."""
        blobs: dict[str, dict[str, str]] = {BEFORE: {}, AFTER: {}}  # empty where a file has gone
        for place, entry in changes.items():
            side, _, path = place.partition("/")
            if side in blobs:
                blobs[side][path] = entry.id if entry else ""
        kept = self._sides[AFTER]
        arrived = {blob for path, blob in blobs[AFTER].items() if path not in kept}
        touched = list(kept) if copy.about.follows_clean else kept.keys() & blobs[AFTER]
        for path in touched:
            drafts = self._take_drafts(path)
            if not copy.about.follows_clean and blobs[AFTER][path]:
                self._earlier[path] = drafts
            elif not self._was_moved(drafts[0], blobs, arrived):
                self._ended[path].append(Run(drafts, copy.name))
        for side, changed in blobs.items():
            for path, blob in changed.items():
                if blob:
                    self._sides[side][path] = blob
                else:
                    del self._sides[side][path]
        self._copy = copy

    def runs(self) -> list[Run]:
        """All of them, once it stands at the last copy."""
        for path in self._sides[AFTER]:
            drafts = self._take_drafts(path)
            self._ended[path].append(Run(drafts))
        return [run for runs in self._ended.values() for run in runs]

    def _take_drafts(self, path: str) -> list[Draft]:
        """Those of a file's open run."""
        assert self._copy
        blob = self._sides[AFTER][path]
        # A draft that has come back, from the stash or by a restore, had not ended after all.
        self._ended[path] = [run for run in self._ended[path] if run.drafts[0].blob != blob]
        draft = Draft(self._copy, path, blob, self._sides[BEFORE].get(path, ""))
        return [draft, *self._earlier.pop(path, [])][:_LATEST_DRAFTS]

    def _was_moved(self, draft: Draft, blobs: dict[str, dict[str, str]], arrived: set[str]) -> bool:
        """Whether the next copy has the draft under a new name, and no file under the old one."""
        # A tracked file has a side before its deletion, and none once it is as HEAD has it.
        is_as_in_head = draft.path in blobs[BEFORE] and not blobs[BEFORE][draft.path]
        is_deleted = not (draft.base and is_as_in_head)
        return is_deleted and draft.blob in arrived


def last_held(git: Git, line: list[Copy], drafts: list[Draft]) -> dict[tuple[str, str], Copy]:
    """The last copy of such a line that has each of these versions, by path and blob."""
    wanted = {f"{AFTER}/{draft.path}" for draft in drafts}
    blobs: dict[str, str] = {}  # in the copy at hand, by path
    found: dict[tuple[str, str], Copy] = {}
    differences = objects.changes_along(git, [copy.tree for copy in line])
    for copy, changes in zip(line, differences, strict=True):
        for place in wanted.intersection(changes):
            entry = changes[place]
            blobs[place.partition("/")[2]] = entry.id if entry else ""
        found |= dict.fromkeys(blobs.items(), copy)
    return found
