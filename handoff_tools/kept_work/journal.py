"""Notes the starts and the ends of turns, as the hooks see them."""

import os
from collections.abc import Iterable
from contextlib import suppress

from handoff_tools.git import objects, reflog
from handoff_tools.kept_work import copies, limits, turns
from handoff_tools.kept_work.copies import SIDES
from handoff_tools.kept_work.disk import Disk
from handoff_tools.kept_work.limits import Reason
from handoff_tools.kept_work.look import Look
from handoff_tools.kept_work.turns import State, Turn, Turns
from handoff_tools.kept_work.watch import Watch
from handoff_tools.system.errors import GitError
from handoff_tools.view import WorkTreeView

_MOST_TURNS = 30


class Journal:
    """The turns of a work tree, at a look whose result is the copy with this name.

    `seen` is the watch as it stood until that look.
    """

    def __init__(self, view: WorkTreeView, look: Look, copy: str, seen: Watch) -> None:
        record = turns.file_of(view.project).load()
        self.turns = record.turns
        self.count = record.count
        self.state = State(view.now, view.branch_name, view.head, copy)
        self.look = look
        self._view = view
        self._git = copies.git_of(view.project)
        self._disk = Disk(self._git)
        self._seen = seen

    def is_in_turn(self, session: str) -> bool:
        """Whether a session has begun a turn that has not ended for certain."""
        return self._turn_of(session) is not None

    def begin(self, session: str, client: str) -> None:
        """Note the start of a turn."""
        self.leave(session)
        self.count += 1
        turn = Turn(number=self.count, session=session, client=client, start=self.state)
        turn.ignored = self.look.ignored
        self.turns.append(turn)

    def go_on(self, session: str, client: str) -> None:
        """Note that a session is at work, in a turn whose start we may have missed."""
        if turn := self._turn_of(session):
            turn.end = None
            turn.ignored = sorted({*turn.ignored, *self.look.ignored})
            self._note_written(turn)
        else:
            self.begin(session, client)

    def stop(self, session: str) -> None:
        """Note that a session's turn ends at this moment."""
        if turn := self._turn_of(session):
            self._end(turn, quiet_since=0)
            _close(turn)

    def leave(self, session: str) -> None:
        """Note that a session's turn is over. Any other session may have died in its own."""
        for turn in self.turns:
            if not turn.end:
                quiet_since = self._seen.quiet_since.get(turn.session, 0)
                self._end(turn, quiet_since)
                turn.is_cut_off = not quiet_since
            if turn.session == session:
                _close(turn)

    def leave_all(self) -> None:
        """End every turn, so that what follows counts for none."""
        for session in {turn.session for turn in self.turns}:
            self.leave(session)

    def store(self) -> None:
        """Store the turns that matter. Hold the archive's lock."""
        kept = [turn for turn in self.turns if turn.session or turn.may_have_changed_files]
        turns.file_of(self._view.project).store(Turns(turns=kept[-_MOST_TURNS:], count=self.count))

    def _turn_of(self, session: str) -> Turn | None:
        return next((turn for turn in self.turns if turn.session == session), None)

    def _end(self, turn: Turn, quiet_since: float) -> None:
        turn.end = self.state
        turn.is_cut_off = False
        self._note_ignored(turn)
        turn.arrived_at = self._arrival_of(turn)
        turn.left_at = ""
        if turn.has_left_its_commit:
            turn.left_at = self._git.resolve(f"refs/heads/{turn.start.branch}")[0]
        left_out = self.look.left_out
        changed = self._changed_since(turn.start.date.timestamp(), left_out)
        turn.unkept |= {path: left_out[path] for path in changed}
        self._note_written(turn)
        paths = self._paths_that_may_differ(turn) if quiet_since else []
        turn.not_its_own = self._changed_since(quiet_since, paths)

    def _arrival_of(self, turn: Turn) -> str:
        if self.state.branch and self.state.branch == turn.start.branch:
            return ""
        return reflog.last_checked_out(self._view.moves, turn.start.date)

    def _note_ignored(self, turn: Turn) -> None:
        """Which ignored files have gone or come to light, and which moved with their folder."""
        now = set(self.look.ignored)
        arrived = {_name_of(path): path for path in sorted(now.difference(turn.ignored))}
        turn.no_longer_ignored = []
        for path in (path for path in turn.ignored if path not in now):
            if self._disk.exists(path) or _name_of(path) not in arrived:
                turn.no_longer_ignored.append(path)
            else:
                turn.unkept[arrived[_name_of(path)]] = Reason.IGNORED

    def _note_written(self, turn: Turn) -> None:
        """Only the agent's own tools show an edit in a submodule, or to an ignored file."""
        unkept = dict.fromkeys(self.look.ignored, Reason.IGNORED) | self.look.left_out
        kept = {change.path for change in self.look.contents.changes}
        for path in set(map(self._disk.from_top, self._seen.written)) - kept:
            if reason := limits.reason_for(path, unkept):
                turn.unkept[path] = reason

    def _paths_that_may_differ(self, turn: Turn) -> list[str]:
        paths = {change.path for change in self.look.contents.changes}
        if copy := copies.named(self._git, turn.start.copy):
            paths.update(*(copies.side_of(self._git, copy, side) for side in SIDES))
        if turn.start.commit != self.state.commit:
            with suppress(GitError):  # there was no commit, or it is gone
                commits = turn.start.commit, self.state.commit
                region = self._view.project.users_files
                paths.update(objects.changed_paths(self._git, *commits, region))
        return sorted(paths)

    def _changed_since(self, time: float, paths: Iterable[str]) -> list[str]:
        found = []
        for path in paths:
            with suppress(OSError):
                if (facts := self._disk.facts(path)) and facts.changed >= time:
                    found.append(path)
        return found


def _close(turn: Turn) -> None:
    turn.session = ""
    turn.ignored = []


def _name_of(path: str) -> str:
    return os.path.basename(path.removesuffix("/"))
