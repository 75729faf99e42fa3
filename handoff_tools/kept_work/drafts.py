"""Follows each file through a work tree's copies, to the version in which its changes ended."""

from typing import NamedTuple

from handoff_tools.git import objects
from handoff_tools.git.objects import TreeEntry
from handoff_tools.git.repository import Git
from handoff_tools.kept_work.copies import AFTER, BEFORE, Copy

_LATEST_DRAFTS = 3  # of one run
_LATEST_RUNS = 3  # of one file


class Draft(NamedTuple):
    """A kept version of a file, and the last copy that holds it. `base` is what HEAD had."""

    copy: Copy
    path: str
    blob: str
    base: str


class Run(NamedTuple):
    """The drafts of a file while it had changes without a break, the latest first."""

    drafts: list[Draft]
    is_open: bool = False  # no copy shows that they have ended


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
        self._ended: dict[str, list[Run]] = {}

    def move_to(self, copy: Copy, changes: dict[str, TreeEntry | None]) -> None:
        """Go on to the next copy, in which these places differ."""
        blobs: dict[str, dict[str, str]] = {BEFORE: {}, AFTER: {}}  # empty where a file has gone
        for place, entry in changes.items():
            side, _, path = place.partition("/")
            if side in blobs:
                blobs[side][path] = entry.id if entry else ""
        kept = self._sides[AFTER]
        for path in list(kept) if copy.about.follows_clean else kept.keys() & blobs[AFTER]:
            drafts = self._take_drafts(path)
            if copy.about.follows_clean or not blobs[AFTER][path]:
                self._end(path, Run(drafts))
            else:
                self._earlier[path] = drafts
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
            self._end(path, Run(self._take_drafts(path), is_open=True))
        return [run for runs in self._ended.values() for run in runs]

    def _take_drafts(self, path: str) -> list[Draft]:
        """Those of a file's open run."""
        assert self._copy
        blob = self._sides[AFTER][path]
        # A draft that has come back, from the stash or by a restore, had not ended after all.
        ended = self._ended.get(path, [])
        ended[:] = [run for run in ended if run.drafts[0].blob != blob]
        draft = Draft(self._copy, path, blob, self._sides[BEFORE].get(path, ""))
        return [draft, *self._earlier.pop(path, [])][:_LATEST_DRAFTS]

    def _end(self, path: str, run: Run) -> None:
        self._ended[path] = [*self._ended.get(path, []), run][-_LATEST_RUNS:]
